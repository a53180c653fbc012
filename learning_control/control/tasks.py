"""The built-in motions. Each starts and ends at rest in one pose, so it can repeat."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, minimum_jerk
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum

_CLASSIC_REACH = Pendulum().reach


def circle(pendulum: Pendulum, radius: float = 0.25, turn: float = 0.75) -> Trajectory:
    """The classic task: a turn of `turn` s anticlockwise about (0, 1), one back, 0.5 s of rest.

    Lengths are in m for the classic pendulum, and scale with the reach of another.
    """

    def angles(time: Array) -> Array:
        phase = 2 * np.pi * (minimum_jerk(time / turn) - minimum_jerk(time / turn - 1))
        return _angles(pendulum, radius * np.sin(phase), 1 - radius * np.cos(phase))

    return Trajectory.of(angles, 2 * turn + 0.5, spacing=0.002)


def figure_of_eight(pendulum: Pendulum) -> Trajectory:
    """A lying eight, 0.8 m by 0.3 m about (0, 1), in 2 s; then 0.5 s of rest."""

    def angles(time: Array) -> Array:
        phase = 2 * np.pi * minimum_jerk(time / 2)
        return _angles(pendulum, 0.4 * np.sin(phase), 1 + 0.15 * np.sin(2 * phase))

    return Trajectory.of(angles, 2.5, spacing=0.002)


def excitation(
    home: Array, limits: JointLimits, duration: float = 60.0, swing: float = 1.2, seed: int = 0
) -> Trajectory:
    """A sum of sines for each joint about `home`, faded in and out: motion to learn from.

    It uses 80% of the room to the nearer position limit (`swing` rad at most), and 70% of the
    speed limit (5 rad/s at most).
    """
    random = np.random.default_rng(seed)
    hertz = np.geomspace(0.07, 1.1, 7)[:, None] * random.uniform(0.8, 1.25, (7, len(home)))
    phases = random.uniform(0, 2 * np.pi, hertz.shape)

    def waves(time: Array) -> Array:
        fade = minimum_jerk(time / 2) * minimum_jerk((duration - time) / 2)
        sines = np.sin(2 * np.pi * hertz * time[:, None, None] + phases) / hertz**0.8
        return fade[:, None] * sines.sum(axis=1)

    unit = Trajectory.of(waves, duration, spacing=0.05)
    extent, speed, _ = np.abs(unit.knots).max(axis=0)
    room = np.clip(0.8 * np.minimum(limits.upper - home, home - limits.lower), 0.0, swing)
    knots = unit.knots * np.minimum(room / extent, np.minimum(0.7 * limits.velocity, 5.0) / speed)
    knots[:, 0] += home
    return Trajectory.through(unit.time, knots)


def _angles(pendulum: Pendulum, forward: Array, up: Array) -> Array:
    return pendulum.angles(np.column_stack([forward, up]) * pendulum.reach / _CLASSIC_REACH)
