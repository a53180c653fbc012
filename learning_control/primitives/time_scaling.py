"""Slowing a path where it is too fast for its limits, so that it keeps its shape.

Predictive control alone would hold back only the joints that are at their limit, and bend the path.
"""

import math
from collections.abc import Sequence

import numpy as np

from learning_control.control.trajectory import Trajectory
from learning_control.primitives.constraints import ACCELERATION, VELOCITY, Constraint, Limits
from learning_control.primitives.execution import NominalPaths
from learning_control.primitives.predictive_control import LONGEST_OVERTIME
from learning_control.primitives.quadratic_programme import PLANNING_PERIOD

_FEWEST_SAMPLES = 200  # several for each of the default 30 basis functions
_SAMPLES_PER_PIECE = 4  # for a path with more of them
_OVERSPEED = 1.02  # a slowed path stays this much too fast, and predictive control trims it exactly
_SMOOTHING_SHARE = 0.05  # of the path, on either side, over which a change of pace is spread


def slowed_to_limits(nominal: NominalPaths, constraints: Sequence[Constraint]) -> NominalPaths:
    """Retime `nominal` to the limits on speed and acceleration among the `constraints`.

    A constraint that comes and goes was set against the motion's own timing, so with any such the
    timing stays.
    """
    if not all(constraint.always_holds for constraint in constraints):
        return nominal
    paths, joints = nominal.paths, len(nominal.goal)
    samples = max(_FEWEST_SAMPLES, _SAMPLES_PER_PIECE * len(paths.time))
    time = np.linspace(0, paths.duration, samples)
    states = paths.along(time)
    speed, acceleration = np.abs(nominal.weights @ states[1:].reshape(2, samples, -1, joints))

    stretch = np.ones(samples)  # the seconds that each second of the path will take
    for limits in constraints:
        if isinstance(limits, Limits):
            limits.check(joints)
            for_speed = (speed / np.asarray(limits.speed)).max(axis=1) / _OVERSPEED
            # A change of pace is an acceleration too, so for that limit the whole path is slowed.
            for_acceleration = math.sqrt((acceleration / np.asarray(limits.acceleration)).max())
            stretch = np.maximum(stretch, np.maximum(for_speed, for_acceleration))
    if not 0 < (stretch.mean() - 1) * paths.duration < LONGEST_OVERTIME:
        return nominal

    half_width = int(_SMOOTHING_SHARE * samples)
    window = np.hanning(2 * half_width + 1)
    stretch = np.convolve(np.pad(stretch, half_width, "edge"), window / window.sum(), "valid")
    slow_time = np.append(0.0, np.cumsum((stretch[1:] + stretch[:-1]) / 2 * time[1]))

    # The chain rule, with the path's own time s: q' = q_s s', and q'' = q_ss s'² + q_s s''.
    rate = 1 / stretch[:, None]
    rate_change = rate * np.gradient(rate, time, axis=0)
    states[ACCELERATION] = states[ACCELERATION] * rate**2 + states[VELOCITY] * rate_change
    states[VELOCITY] *= rate
    slow_paths = Trajectory.through(slow_time, states.swapaxes(0, 1))

    # With a whole number of periods, a rollout's rows fall on the times that are checked.
    duration = math.ceil(slow_paths.duration / PLANNING_PERIOD) * PLANNING_PERIOD
    return nominal._replace(paths=slow_paths.slowed(duration / slow_paths.duration))
