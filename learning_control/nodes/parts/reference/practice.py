"""Iterative learning of the motions that a node plays."""

import hashlib
import time
from importlib import import_module
from typing import Any

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from learning_control.control.practice.iterative_learning import TrialOutcome
from learning_control.control.practice.repertoire import CORRECTIONS_FORMAT, Repertoire
from learning_control.control.practice.session import PracticeSession
from learning_control.control.reference.player import Player
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.background import Background, Saver
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Output
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file

_DEFAULT_LIMIT = 0.05  # rad: more than a model leaves, and little for an arm to press with


class IterativeLearning(Part):
    """Publishes the correction of each motion that is played, and learns it.

    Args:
        node: Its owner.
        robot: The robot that practises.
        player: The source of the reference.
        states: The robot's measured positions.
    """

    practice = Setting(
        "none",
        "learn improves each motion that recurs; replay only applies what was learned.",
        choices=("none", "learn", "replay"),
        live=True,
    )
    practice_file = Setting(
        "", "Corrections to start from, and where `~/save_practice` writes; by default a new file."
    )
    practice_limit = Setting(
        NUMBERS, f"The largest correction; by default {_DEFAULT_LIMIT} rad.", limits=(1e-6, 1)
    )

    practised = Output(JointState, "practice/correction", "`position` in rad, for each reference.")

    def __init__(self, node: Any, robot: Robot, player: Player, states: JointStream) -> None:
        super().__init__(node)
        self._player = player
        self._states = states
        limit = robot.per_joint("practice_limit", _DEFAULT_LIMIT)
        self._repertoire = Repertoire(robot.names, limit, _identity(robot, states.topic))
        if self.practice_file:
            file = find_file(self.practice_file)
            if file.exists() or self.practice == "replay":  # for which a missing one is an error
                self._repertoire.load(file)
        if robot.is_real:  # importing it for the first trial would stall the loop
            import_module("scipy.fft")
        self._session = PracticeSession(self._repertoire, robot.dt)
        self._writer = JointWriter(self.practised, robot.names)
        self._learning: Background[TrialOutcome | None] = Background(node.host.lockstep)
        self._saving = Saver(CORRECTIONS_FORMAT, node.host.lockstep)
        self._outcomes = dict.fromkeys(TrialOutcome, 0)
        self.changed("practice")
        node.create_service(Trigger, "~/save_practice", self._save)

    def changed(self, name: str) -> None:
        if name == "practice":
            self._session.applies = self.practice != "none"
            self._session.learns = self.practice == "learn"

    def status(self) -> dict[str, Any]:
        """While it learns, the number of trials with each outcome."""
        if self.practice != "learn":
            return {}
        return {f"trials_{outcome.value}": count for outcome, count in self._outcomes.items()}

    def step(self, now: int, stamp: int, is_moving: bool) -> None:
        """Publish the correction, and take the newest state. Call it after each player's step.

        Args:
            now: The tick's time in ns.
            stamp: The time in ns at which that step's reference holds.
            is_moving: Whether the robot follows the reference.
        """
        if self._learning.busy or self._saving.busy:
            self._poll()
        session = self._session
        if session.is_idle:
            return
        if not is_moving:
            session.reset()
        playing = self._player.playing if is_moving else None
        self._writer.publish(stamp, position=session.correction(stamp / SECOND, playing))
        if session.refusal and playing:
            self.node.health.warn("practice", session.refusal)
        self._states.read_newest(now)
        if self._states.fresh(now):
            measured = self._states.history[-1]
            trial = session.observe(measured.time / SECOND, measured.values[0])
            if trial and not self._learning.busy:
                self._learning.request(trial.judge)

    def _poll(self) -> None:
        try:
            if outcome := self._learning.poll():
                self._outcomes[outcome] += 1
            if outcome is TrialOutcome.DISTURBED:
                self.node.health.warn("practice", "a trial was disturbed, and is discarded")
        except InputError as error:
            self.node.health.warn("practice", f"a trial is discarded: {error}")
        self._saving.poll()

    async def _save(self, request: Any, response: Any) -> Any:
        name = self.practice_file or time.strftime("corrections_%Y%m%d_%H%M%S.npz")
        return await self._saving.save(self._repertoire.save, find_file(name).absolute(), response)


def _identity(robot: Robot, state_topic: str) -> str:
    """What tells this arm from another with the same joints, such as its twin in the workcell."""
    identity = f"{state_topic}, {robot.command_interface} commands"
    if isinstance(robot.model, UrdfModel):
        digest = hashlib.sha256("".join(robot.model.text.split()).encode()).hexdigest()
        identity += f", URDF {digest[:8]}"
    return identity
