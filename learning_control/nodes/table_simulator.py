"""The simulated robot that holds a glass over a table."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, set_stamp
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import reference_stream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.table import HEIGHTS, STIFFNESSES, GlassRobot, Table
from learning_control.plots.primitive_scenes import table_shapes
from learning_control.plots.shapes import Shape
from learning_control.primitives.examples import placing

_CLEAR = 0.24  # m; the table moves only while the glass is above this


class TableSimulator(DrawingNode):
    """Simulates a lagging robot, its force sensor and a table. Without a reference, it stays."""

    NAME = "table_simulator"

    height = Setting(
        0.05,
        "Above the shown table, in m. It changes once the glass is clear.",
        limits=HEIGHTS,
        live=True,
    )
    stiffness = Setting(2000.0, "Of the table, in N/m.", limits=STIFFNESSES, live=True)
    noise = Setting(0.1, "Of the force sensor, σ in N.", limits=(0, 0.2), live=True)
    simulated = Setting(True, "Lets the page change this graph.")

    references = Input(JointTrajectory, "reference", "Where the glass should be: x and z in m.")
    states = Output(JointState, "joint_states", "Where the glass is.", exclusive=True)
    forces = Output(WrenchStamped, "force", "The measured force on the glass.")
    tables = Output(PointStamped, "table", "The table's height as z, as a camera would see it.")
    plotted = Output(WrenchStamped, "plot/force", "The true force's peak in each 20 ms.")

    def setup(self) -> None:
        table = Table(self.height, self.stiffness, self.noise)
        self._robot = GlassRobot(table, placing().start, 1 / self.rate)
        self._stream = reference_stream(self.references, GlassRobot.names, self.health)
        self._wrench, self._table, self._peak = WrenchStamped(), PointStamped(), 0.0
        self._wrench.header.frame_id = self._table.header.frame_id = FRAME

    def start(self) -> None:
        self._writer = JointWriter(self.states, GlassRobot.names)

    def step(self, now: int) -> None:
        robot, table = self._robot, self._robot.table
        if robot.position[1] > _CLEAR:
            table.height, table.stiffness = self.height, self.stiffness
        table.noise = self.noise
        self._stream.read(now)
        following = self._stream.fresh(now)
        if self._stream.history and not following:
            self.health.warn("reference", "no reference: holding still")
        robot.step(self._stream.values[0] if following else robot.position)
        self._writer.publish(now, position=robot.position)
        self._publish_force(self.forces, now, robot.sense())
        self._peak = max(self._peak, robot.force)
        if now % PLOT_PERIOD == 0:
            self._publish_force(self.plotted, now, self._peak)
            self._table.point.z, self._peak = table.height, 0.0
            set_stamp(self._table, now)
            self.tables.publish(self._table)

    def status(self) -> dict[str, Any]:
        return {"height": self._robot.table.height, "simulated": True}

    def shapes(self) -> Iterable[Shape]:
        return table_shapes(self._robot.position, self._robot.table.height, self._robot.force)

    def _publish_force(self, publisher: Any, now: int, force: float) -> None:
        self._wrench.wrench.force.z = force
        set_stamp(self._wrench, now)
        publisher.publish(self._wrench)
