"""Teaching by demonstration in the workcell, at the press of three buttons."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs import Log
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import doubles
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plots.shapes import GREEN, GREY, Shape

_MOST_SAMPLES = 3000  # a minute
_LEAST_MOTION = 0.05  # rad, of the joint that moves most: less is sag and noise
_TRAJECTORY_POINTS = 100  # three for each basis function; quintics join them
_APPROACH_SPEED = 0.4  # rad/s on the way to the start, a calm pace
_SHORTEST_APPROACH = 1.0  # s
_DRAWN_EVERY = 5  # samples, which gives a point of the line each 0.1 s
_LINE_WIDTH = 0.006  # m


class Teacher(DrawingNode):
    """`~/record` starts to take the arm's motion, `~/teach` ends that and learns a primitive from
    it, and `~/play` sends the primitive to be checked and followed.
    """

    NAME = "teacher"
    PARTS = (Robot,)
    rate: Any = 50.0

    states = Input(JointState, "plot/actual", "The arm, as it is guided.", depth=32)
    trajectories = Output(JointTrajectory, "joint_trajectory", "The primitive's motion.")

    def setup(self) -> None:
        self._robot = Robot(self)
        self._states = JointStream(self.states, self._robot.names, ["position"], self.health)
        self._recording: list[JointSample] | None = None
        self._recorded_tips: list[Array] = []
        self._motion: Log | None = None
        self._motion_shapes: list[Shape] = []
        self._playing_until = 0
        actions = {"record": self._record, "teach": self._teach, "play": self._play}
        for name, action in actions.items():
            self.create_service(Trigger, f"~/{name}", partial(_answer, action))

    def step(self, now: int) -> None:
        samples = self._states.read(now)
        if (recording := self._recording) is None:
            return
        for sample in samples[: _MOST_SAMPLES - len(recording)]:
            if len(recording) % _DRAWN_EVERY == 0:
                self._recorded_tips += self._tips(sample.values[:1])
            recording.append(sample)
        if len(recording) == _MOST_SAMPLES:
            self.health.warn("full", "the recording has ended after a minute; call teach")

    def interrupted(self, cause: str) -> None:
        """It steers nothing, so a late tick is no problem."""

    def status(self) -> dict[str, Any]:
        if self._recording is not None:
            lesson = "recording"
        elif self.host.now < self._playing_until:
            lesson = "playing"
        else:
            lesson = "none" if self._motion is None else "taught"
        return {"lesson": lesson}

    def shapes(self) -> list[Shape]:
        return [_line("recording", self._recorded_tips, GREY), *self._motion_shapes]

    def _record(self) -> str:
        self._recording = []
        self._recorded_tips = []
        self._motion = None
        self._motion_shapes = []
        return "recording"

    def _teach(self) -> str:
        from learning_control.primitives import DMP, teach  # slow, and most launches never teach

        if not self._recording:
            raise InputError("nothing is recorded; call record, and then move the arm")
        time = np.array([sample.time - self._recording[0].time for sample in self._recording])
        position = np.array([sample.values[0] for sample in self._recording])
        if np.ptp(position, axis=0).max() < _LEAST_MOTION:
            raise InputError("the arm has not moved; guide it, and then teach")
        log = Log(position, time=time / SECOND, names=self._robot.names)
        primitive = cast(DMP, teach([log], "discrete").primitive)
        self._motion = primitive.rollout(dt=primitive.duration / _TRAJECTORY_POINTS)
        self._motion_shapes = [_line("primitive", self._tips(self._motion.position), GREEN)]
        self._recording = None
        return f"learned a motion of {primitive.duration:.1f} s"

    def _play(self) -> str:
        motion = self._motion
        if motion is None:
            raise InputError("nothing is taught; record a motion, and then teach")
        distance = np.abs(motion.position[0] - self._states.values[0]).max()
        times = np.asarray(motion.time) + max(distance / _APPROACH_SPEED, _SHORTEST_APPROACH)
        rates = np.array([motion.velocity, motion.acceleration])
        rates[:, [0, -1]] = 0.0  # the way there ends at rest, and so must the trajectory
        points = [
            JointTrajectoryPoint(
                positions=doubles(q),
                velocities=doubles(qd),
                accelerations=doubles(qdd),
                time_from_start=Duration(seconds=float(time)).to_msg(),
            )
            for time, q, qd, qdd in zip(times, motion.position, *rates, strict=True)
        ]
        self.trajectories.publish(JointTrajectory(joint_names=list(motion.names), points=points))
        self._playing_until = self.host.now + round(times[-1] * SECOND)
        return "sent"

    def _tips(self, positions: Array) -> list[Array]:
        model = self._robot.model
        return [model.skeleton(q)[-1] for q in positions] if model else []


def _line(name: str, points: list[Array], colour: Any) -> Shape:
    return Shape(name, "line", np.reshape(points, (-1, 3)), _LINE_WIDTH, colour)


def _answer(action: Callable[[], str], request: Any, response: Any) -> Any:
    """A Trigger service's response, with the message of `action` or the reason for its refusal."""
    try:
        response.message = action()
        response.success = True
    except InputError as error:
        response.message = str(error)
    return response
