"""Trials of PD gains on our own controller, which measures them and guards the arm itself."""

from dataclasses import asdict
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.control.gain_trial import TrialResult
from learning_control.control.gains import least_inertias
from learning_control.control.laws import Gains
from learning_control.dynamics import InverseDynamics
from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.live_tuning.trial_client import TrialClient
from learning_control.nodes.live_tuning.trial_motion import TrialMotion
from learning_control.nodes.parts.robot import per_joint
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file
from learning_control.tuning import GainSpace, Optimizer, SearchTrial, TrackingCost
from learning_control.tuning.arm_task import SAFE_USAGE
from learning_control.tuning.space import Point

_RECOVERY_SECONDS = 1.0  # on the good gains, after a trial that was cut short


class GainExperiment:
    """An `Experiment` that tries gains while the arm repeats a motion. It never enables the arm.

    Args:
        connection: To the graph.
        node: The controller's full name.
        cost: How a trial is judged.
        shape: A motion to start, and to end afterwards. None leaves the present one alone.
        seconds: Of each trial. With a shape it is rounded to whole rounds, and None stands for one.

    Attributes:
        space: The gains that are searched.

    Raises:
        InputError: If the node is not our torque controller, or the arm repeats no motion.
    """

    def __init__(
        self,
        connection: Connection,
        node: str,
        cost: TrackingCost,
        shape: str | None = None,
        seconds: float | None = None,
    ) -> None:
        self.node = node
        self._connection = connection
        self._cost = cost
        self._client = TrialClient(connection, node)
        self.space = self._gain_space()
        self._motion = TrialMotion(connection, node, shape, seconds)
        self._trial_seconds = 0.0
        self._baseline: TrialResult | None = None  # of the present gains
        self._results: dict[str, TrialResult] = {}  # by the point as text

    def optimizer(self, seed: int) -> Optimizer:
        objective = {
            "name": self.node,
            "gains": np.array(self.space.present).tolist(),
            "shifts": self.space.shifts.tolist(),
            **self._motion.settings,
            **asdict(self._cost),
        }
        return Optimizer(
            self.space.bounds, seed, minimise=True, safe_start=self.space.start, objective=objective
        )

    def prepare(self) -> None:
        """Start the motion and measure the present gains, or let the arm recover on them."""
        if self._baseline is not None:
            self._connection.pause(_RECOVERY_SECONDS)
            self._require_same_conditions()
            return
        self._client.require_tracking()
        self._client.require_no_other_tuner()
        self._trial_seconds = self._motion.start()
        result = self._client.measure(self.space.present, self._trial_seconds)
        if result.problem or result.usage > SAFE_USAGE:
            problem = result.problem or f"they use {result.usage:.0%} of the room before a guard"
            raise InputError(
                f"{self.node}: the present gains are no safe start ({problem}); "
                "choose a slower motion, a better model or other gains"
            )
        self._baseline = result
        self._results[str(self.space.start)] = result

    def run(self, point: Point) -> SearchTrial:
        assert self._baseline is not None
        if point == self.space.start:
            result = self._baseline
        else:
            result = self._client.measure(self.space.gains(point), self._trial_seconds)
        self._results[str(point)] = result
        if not result.problem:
            self._require_same_conditions()
        cost, constraint = self._cost(result, self._baseline, self.space.compliance(point))
        return SearchTrial.from_result(point, cost, result.problem, constraint)

    def restore(self) -> None:
        self._client.end()
        self._motion.restore()

    def parameters(self, point: Point) -> dict[str, Any]:
        """`kp` and `kd` of each joint, to four significant digits."""
        gains = self.space.gains(point)._asdict()
        return {name: [float(f"{gain:.4g}") for gain in values] for name, values in gains.items()}

    def figures(self, point: Point) -> dict[str, float]:
        result = self._results.get(str(point))
        if result is None:
            return {}
        return {
            "error_mrad": 1000 * result.error,
            "effort_nm": result.effort,
            "roughness_nm_s": result.roughness,
        }

    def _require_same_conditions(self) -> None:
        """Costs under other conditions could not be compared with those so far."""
        self._client.require_tracking()
        gains = self._present_gains(len(self.space.present.kp))
        if not np.array_equal(gains, self.space.present) or self._motion.has_changed():
            raise InputError(f"{self.node}: its gains or its motion were changed; set them back")

    def _gain_space(self) -> GainSpace:
        robot = self._connection.get(self.node, ["urdf", "joints", "command_interface", "kp"])
        if robot["kp"] is None or robot["urdf"] is None:
            raise InputError(f"{self.node} is not our controller; to tune it, give --range")
        if robot["command_interface"] == "position":
            raise InputError(f"{self.node} sends positions, so it has no gains to tune")
        names = [str(name) for name in np.atleast_1d(robot["joints"] or [])]
        inertia = self._inertia(robot["urdf"], names)
        if inertia is not None:
            return GainSpace(self._present_gains(len(inertia)), inertia)
        # With neither a URDF nor names of joints, the robot is the pendulum.
        return GainSpace(self._present_gains(len(names or Pendulum.names)), None)

    def _present_gains(self, joints: int) -> Gains:
        gains = self._connection.get(self.node, ["kp", "kd"])
        kp = per_joint("kp", np.atleast_1d(gains["kp"]).tolist(), joints)
        kd = per_joint("kd", np.atleast_1d(gains["kd"]).tolist(), joints)
        return Gains(kp, kd)

    def _inertia(self, urdf: str, names: list[str]) -> Array | None:
        """Each joint's mean inertia (joints,) in kg m², or None without a URDF to read."""
        if not urdf or (names and not find_file(urdf).is_file()):  # it may be on another host
            return None
        matrices = least_inertias(UrdfModel(find_file(urdf), names or None), self._learned_model())
        return matrices.diagonal(axis1=1, axis2=2).mean(axis=0)

    def _learned_model(self) -> InverseDynamics | None:
        """The model that the arm runs on, if it has one that can be read here."""
        feedforward = f"{self.node.rpartition('/')[0]}/feedforward"
        if not self._connection.wait_for(lambda: self._connection.has_node(feedforward)):
            return None
        file = find_file(self._connection.get(feedforward, ["model"])["model"] or "")
        return InverseDynamics.load(file) if file.is_file() else None
