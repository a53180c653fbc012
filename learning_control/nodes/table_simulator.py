"""The simulated robot that holds a glass over a table."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, Throttle, set_stamp
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import reference_stream
from learning_control.nodes.runtime.topics import Input, Outbox, Output
from learning_control.plants.table import HEIGHTS, STIFFNESSES, GlassRobot, Table
from learning_control.plots.primitive_scenes import table_shapes
from learning_control.plots.shapes import Shape
from learning_control.primitives.examples import placing

_CLEAR_HEIGHT = 0.24  # m, just below the start: the table moves only while the glass is up there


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
        self._references = reference_stream(self.references, GlassRobot.names, self.health)
        self._plots = Throttle(PLOT_PERIOD)
        self._peak_force = 0.0  # since the last plot
        self._wrench_message = WrenchStamped()
        self._wrench_message.header.frame_id = FRAME
        self._table_message = PointStamped()
        self._table_message.header.frame_id = FRAME

    def start(self) -> None:
        self._writer = JointWriter(self.states, GlassRobot.names)

    def step(self, now: int) -> None:
        robot = self._robot
        table = robot.table
        if robot.position[1] > _CLEAR_HEIGHT:
            table.height = self.height
            table.stiffness = self.stiffness
        table.noise = self.noise

        self._references.read(now)
        is_following = self._references.fresh(now)
        if self._references.history and not is_following:
            self.health.warn("reference", "no reference: holding still")
        robot.step(self._references.values[0] if is_following else robot.position)
        self._writer.publish(now, position=robot.position)
        self._publish_force(self.forces, now, robot.sense())

        self._peak_force = max(self._peak_force, robot.force)
        if self._plots.is_due(now):
            self._publish_force(self.plotted, now, self._peak_force)
            self._peak_force = 0.0
            self._table_message.point.z = table.height
            set_stamp(self._table_message, now)
            self.tables.publish(self._table_message)

    def status(self) -> dict[str, Any]:
        return {"height": self._robot.table.height, "simulated": True}

    def shapes(self) -> Iterable[Shape]:
        return table_shapes(self._robot.position, self._robot.table.height, self._robot.force)

    def _publish_force(self, publisher: Outbox, now: int, force: float) -> None:
        self._wrench_message.wrench.force.z = force
        set_stamp(self._wrench_message, now)
        publisher.publish(self._wrench_message)
