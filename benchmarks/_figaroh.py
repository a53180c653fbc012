"""FIGAROH as a peer: its physically consistent fit, and its design of a motion."""

import logging
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from figaroh.identification.physical_fit import build_problem, solve_direct_effort_fit
from figaroh.optimal import base_optimal_trajectory as optimal
from figaroh.optimal.config import create_config
from figaroh.tools.robot import Robot

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.dynamics import Rows
from learning_control.plants import UrdfRobot

_INERTIAL = ("m", "mx", "my", "mz", "Ixx", "Ixy", "Iyy", "Ixz", "Iyz", "Izz")
_ITERATIONS, _RATE = 10, 16  # its defaults of 200 and 100 Hz would take hours for five arms


def physical_fit(robot: UrdfRobot, training: Rows, states: Array) -> Array:
    """Its torques at `states`, after a fit of what a URDF holds: inertias and friction."""

    def regressor(rows: Array) -> Array:
        q, qd, qdd = np.hsplit(rows, 3)
        friction = [term[:, :, None] * np.eye(q.shape[1]) for term in (np.sign(qd), qd)]
        return np.concatenate([list(map(robot.regressor, q, qd, qdd)), *friction], axis=2)

    names = [f"{key}_{robot.names[joint]}" for joint in robot.to_model for key in _INERTIAL]
    names += [f"{key}_{joint}" for key in ("fs", "fv") for joint in robot.names]
    prior = np.concatenate([robot.inertial_parameters().ravel(), robot.friction, robot.damping])
    stacked = regressor(training.states).reshape(-1, len(names))
    problem = build_problem(stacked, training.torque.ravel(), names, robot.names, prior=prior)
    solved = solve_direct_effort_fit(problem, solver="cvxopt")
    if not solved.accepted:
        raise RuntimeError(f"FIGAROH's fit failed: {solved.solver_status}, {solved.exception}")
    return regressor(states) @ solved.theta


class _Designer(optimal.BaseOptimalTrajectory):
    def create_ipopt_problem(self, *arguments: Any) -> Any:
        return optimal.BaseTrajectoryIPOPTProblem(self, *arguments)


def design(
    arm: UrdfRobot, home: Array, swing: float, duration: float, acceleration: float
) -> Trajectory | None:
    """Its motion from `home`, without obstacles; None if IPOPT finds none.

    It has no limit on acceleration, so its waypoints are as close in time as keeps to ours.
    """
    # Each waypoint must fall on a sample.
    spacing = math.ceil(_RATE * math.sqrt(6 * 2 * swing / acceleration)) / _RATE
    waypoints = math.ceil(duration / spacing) + 1
    path = {"waypoints": waypoints, "frequency": _RATE, "segment_duration": spacing}
    settings = create_config({"trajectory": path, "problem": {"max_iterations": _ITERATIONS}})
    terms = dict.fromkeys(("has_friction", "has_actuator_inertia", "has_joint_offset"), True)
    terms["act_idxv"] = list(range(len(home)))
    with TemporaryDirectory() as folder:
        Path(folder, "arm.urdf").write_text(arm.text)
        robot = Robot(str(Path(folder, "arm.urdf")), folder)
    robot.model, robot.data = arm.model.copy(), arm.model.createData()
    robot.q0, robot.v0 = home, np.zeros_like(home)
    robot.model.lowerPositionLimit, robot.model.upperPositionLimit = home - swing, home + swing

    logging.getLogger("figaroh").setLevel(logging.CRITICAL)
    np.random.seed(0)  # noqa: NPY002  (FIGAROH draws from NumPy's global generator)
    with patch.object(optimal, "load_param", return_value=(settings, terms)):
        designer = _Designer(robot, list(arm.names))
    designer.initialize()
    designer.WP.gen_rand_pool(designer.soft_lim_pool)
    if not designer._solve_segment(0, home, robot.v0, robot.v0, None):
        return None
    time, *state = (np.asarray(designer.results[key][0]) for key in ("T_F", "P_F", "V_F", "A_F"))
    return Trajectory.through(time.ravel(), np.stack(state, axis=1))
