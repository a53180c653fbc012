"""Trials of PD gains on our own controller, which measures them and guards the arm itself."""

import math
import random
from dataclasses import asdict
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Bool, Float64MultiArray

from learning_control.arrays import Array
from learning_control.control.gain_trial import SILENT, TrialResult
from learning_control.control.gains import least_inertias
from learning_control.control.laws import Gains
from learning_control.dynamics import InverseDynamics
from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import PATIENCE_SECONDS, Connection
from learning_control.nodes.parts.feedback.gain_trials import (
    LONGEST_TRIAL,
    STOPPED,
    TrialRequest,
    read_result,
)
from learning_control.nodes.parts.robot import per_joint
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file
from learning_control.tuning import Evaluation, Optimizer
from learning_control.tuning.arm_task import SAFE_USAGE, GainSpace, TrackingCost
from learning_control.tuning.history import outcome
from learning_control.tuning.space import Point

_RENEWAL_SECONDS = 0.05  # many of these fit in the controller's SILENCE_SECONDS
_RECOVERY_SECONDS = 1.0  # on the good gains, after a trial that was cut short
_MOST_ATTEMPTS = 3  # at one point, if the tuner keeps stalling
_SLOWEST_CLOCK = 20  # times slower than the wall's, that a simulator's may be
_LEAST_SPEED = 1e-3  # rad/s RMS of a reference that moves


class GainExperiment:
    """Tries gains on `node` while the arm repeats its motion. It never enables the controller.

    Args:
        node: Its full name.
        shape: A motion to start, and to end afterwards; by default the present one is left alone.
        seconds: Of each trial. With a shape it is rounded to whole rounds, and by default one.

    Attributes:
        present: The figures of the present gains, once `prepare` has measured them.
    """

    def __init__(
        self,
        connection: Connection,
        node: str,
        cost: TrackingCost,
        shape: str | None = None,
        seconds: float | None = None,
    ) -> None:
        if seconds is not None and not 0 < seconds <= LONGEST_TRIAL:
            raise InputError(f"--seconds must be above 0 and at most {LONGEST_TRIAL:g}")
        self._connection, self.node, self._cost = connection, node, cost
        self._shape, self._seconds = shape, seconds
        own, namespace = connection.node, node.rpartition("/")[0]
        self._source = f"{namespace}/trajectory_publisher"
        self._feedforward = f"{namespace}/feedforward"
        self._requests = Output(Float64MultiArray, f"{namespace}/tuning/trial", "").open(own)
        self._results = Input(DiagnosticStatus, f"{namespace}/tuning/result", "").open(own)
        self._active = Input(Bool, f"{namespace}/active", "", latched=True).open(own)
        self._reports = Input(DiagnosticArray, "/diagnostics", "", depth=64).open(own)
        self.space = self._gain_space()
        self._motion = self._describe_motion()
        self.present: TrialResult | None = None
        self._tried: dict[str, TrialResult] = {}
        self._request: TrialRequest | None = None
        self._shape_before: dict[str, Any] | None = None
        self._renewed_at = -math.inf
        connection.while_waiting.append(self._renew)

    def optimizer(self, seed: int) -> Optimizer:
        note = {
            "name": self.node,
            "gains": np.array(self.space.present).tolist(),
            "shifts": self.space.shifts.tolist(),
            **self._motion,
            **asdict(self._cost),
        }
        space = self.space
        return Optimizer(space.bounds, seed, minimise=True, safe_start=space.start, objective=note)

    def prepare(self) -> None:
        if self.present:
            self._connection.wait_for(lambda: False, _RECOVERY_SECONDS)
            self._require_same_conditions()
            return
        self._require_controller()
        self._require_no_rival()
        if self._shape:
            self._shape_before = self._connection.get(self._source, ["shape"])
            self._connection.set(self._source, {"shape": self._shape})
        if self._motion.get("shape", "hold") != "hold":  # only whole rounds can be compared
            period = self._period()
            self._seconds = period * max(1, round((self._seconds or 0.0) / period))
        present = self._measure(self.space.present)
        if present.problem or present.usage > SAFE_USAGE:
            problem = present.problem or f"they use {present.usage:.0%} of the room before a guard"
            raise InputError(
                f"{self.node}: the present gains are no safe start ({problem}); "
                "choose a slower motion, a better model or other gains"
            )
        self.present = present

    def run(self, point: Point) -> Evaluation:
        assert self.present is not None
        is_start = point == self.space.start
        result = self.present if is_start else self._measure(self.space.gains(point))
        self._tried[str(point)] = result
        cost, constraint = self._cost(result, self.present)
        if not result.problem:
            self._require_same_conditions()
        return outcome(point, cost, result.problem, constraint)

    def restore(self) -> None:
        """If the message is lost, silence does the same."""
        if self._request:
            self._request = None
            self._requests.publish(Float64MultiArray())
        before, self._shape_before = self._shape_before, None
        # A stop has ended the motion, and then none may be set again.
        if before and self._connection.get(self._source, ["shape"]) == {"shape": self._shape}:
            self._connection.set(self._source, before)

    def parameters(self, point: Point) -> dict[str, Any]:
        gains = self.space.gains(point)._asdict()
        return {name: [float(f"{gain:.4g}") for gain in gains[name]] for name in gains}

    def figures(self, point: Point) -> dict[str, float]:
        result = self.present if point == self.space.start else self._tried.get(str(point))
        if result is None:
            return {}
        error_mrad, effort, roughness = 1000 * result.error, result.effort, result.roughness
        return {"error_mrad": error_mrad, "effort_nm": effort, "roughness_nm_s": roughness}

    def _measure(self, gains: Gains) -> TrialResult:
        assert self._seconds is not None
        for _ in range(_MOST_ATTEMPTS):
            self._request = TrialRequest(random.randrange(1, 2**52), self._seconds, gains)
            self._renewed_at = -math.inf
            longest = _SLOWEST_CLOCK * self._seconds + PATIENCE_SECONDS
            result = self._connection.wait_for(self._take_result, longest)
            if result is None:
                raise InputError(f"{self.node} gave no result; check that its clock runs")
            if not result.problem and result.speed < _LEAST_SPEED:
                raise InputError(f"{self.node}: the arm stands still; keep it moving while tuning")
            if result.problem != SILENT:
                return result
        raise InputError(
            f"{self.node} keeps losing touch with the tuner; lessen the machine's load"
        )

    def _take_result(self) -> TrialResult | None:
        assert self._request is not None
        if not self._requests.get_subscription_count():
            return TrialResult(problem=STOPPED)
        answers = (m for m in self._results.take() if m.name == str(self._request.number))
        return next(map(read_result, answers), None)

    def _renew(self) -> None:
        clock = self._connection.clock()
        if self._request and clock >= self._renewed_at + _RENEWAL_SECONDS:
            self._renewed_at = clock
            self._requests.publish(self._request.to_message())

    def _require_controller(self) -> None:
        connection = self._connection
        if not connection.wait_for(self._requests.get_subscription_count):
            raise InputError(f"{self.node} runs no trials; to tune another node, give --range")
        active = connection.wait_for(self._active.newest)
        if not (active and active.data):
            raise InputError(f"{self.node} is not tracking; enable it, and repeat the command")

    def _require_no_rival(self) -> None:
        own = self._connection.node
        publishers = own.get_publishers_info_by_topic(self._requests.topic_name)
        if any(publisher.node_name != own.get_name() for publisher in publishers):
            raise InputError(f"{self.node} is being tuned already; wait for that to end")

    def _require_same_conditions(self) -> None:
        """Costs under other conditions could not be compared with those so far."""
        self._require_controller()
        gains = self._present_gains(len(self.space.present.kp))
        if not np.array_equal(gains, self.space.present) or self._present_motion() != self._motion:
            raise InputError(f"{self.node}: its gains or its motion were changed; set them back")

    def _present_motion(self) -> dict[str, Any]:
        if not self._connection.has_node(self._source):
            return {}
        return self._connection.get(self._source, ["shape", "speed"])

    def _describe_motion(self) -> dict[str, Any]:
        if self._shape or not self._seconds:
            self._connection.wait_for(lambda: self._connection.has_node(self._source))
        motion = self._present_motion() | ({"shape": self._shape} if self._shape else {})
        if not self._seconds and (motion.get("shape", "hold") == "hold" or not motion.get("speed")):
            raise InputError(
                f"{self.node}: the arm repeats no motion; give --shape, or repeat one of your own "
                "and give its length as --seconds"
            )
        return motion

    def _period(self) -> float:
        """The seconds of one round, which the source knows once it has played a whole one."""

        def reported() -> float:
            statuses = [status for report in self._reports.take() for status in report.status]
            ours = [status for status in statuses if status.name == self._source]
            figures = {pair.key: pair.value for pair in ours[-1].values} if ours else {}
            if figures.get("shape") == self._motion["shape"] and figures["preparing"] == "False":
                return float(figures["period"])
            if ours and self._present_motion() != self._motion:
                raise InputError(f"{self._source} has dropped the shape ({ours[-1].message})")
            return 0.0

        self._reports.take()  # which may be of another motion
        period = self._connection.wait_for(reported, 2 * LONGEST_TRIAL)
        if not 0 < period <= LONGEST_TRIAL:
            raise InputError(f"one round takes over {LONGEST_TRIAL:g} s; choose a shorter shape")
        return period

    def _gain_space(self) -> GainSpace:
        robot = self._connection.get(self.node, ["urdf", "joints", "command_interface", "kp"])
        if robot["kp"] is None or robot["urdf"] is None:
            raise InputError(f"{self.node} is not our controller; to tune it, give --range")
        if robot["command_interface"] == "position":
            raise InputError(f"{self.node} sends positions, so it has no gains to tune")
        names = [str(name) for name in np.atleast_1d(robot["joints"] or [])]
        inertia = self._inertia(robot["urdf"], names)
        joints = len(names or (Pendulum.names if inertia is None else inertia))
        return GainSpace(self._present_gains(joints), inertia)

    def _present_gains(self, joints: int) -> Gains:
        gains = self._connection.get(self.node, ["kp", "kd"])
        return Gains(*(per_joint(n, np.atleast_1d(gains[n]).tolist(), joints) for n in gains))

    def _inertia(self, urdf: str, names: list[str]) -> Array | None:
        """Each joint's mean inertia, by the URDF and by the model that the arm runs on."""
        if not urdf or (names and not find_file(urdf).is_file()):  # it may be on another host
            return None
        model = None
        if self._connection.wait_for(lambda: self._connection.has_node(self._feedforward)):
            file = find_file(self._connection.get(self._feedforward, ["model"])["model"] or "")
            model = InverseDynamics.load(file) if file.is_file() else None
        matrices = least_inertias(UrdfModel(find_file(urdf), names or None), model)
        return matrices.diagonal(axis1=1, axis2=2).mean(axis=0)
