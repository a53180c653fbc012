"""The built-in motions. Each starts and ends at rest in one pose, so it can repeat."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, minimum_jerk
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum

_CLASSIC_REACH = Pendulum().reach
_REST_SECONDS = 0.5  # after each round of a shape, as in the classic task
_SHAPE_KNOT_SPACING = 0.002  # s: two ticks, so the quintics match the shape to within rounding
_EIGHT_SECONDS = 2.0
_EIGHT_HALF_WIDTH = 0.4  # m
_EIGHT_HALF_HEIGHT = 0.15  # m

# The excitation's frequencies span slow motion, which shows gravity and friction, and quick
# motion, which shows inertia.
_SINES = 7
_FREQUENCY_RANGE = (0.07, 1.1)  # Hz
_DETUNING_RANGE = (0.8, 1.25)  # a random factor on each, so that no two joints move in step
_AMPLITUDE_EXPONENT = 0.8  # amplitudes fall as 1 / f^0.8, so each sine adds about the same speed
_FADE_SECONDS = 2.0
_EXCITATION_KNOT_SPACING = 0.05  # s: some fifteen knots in a period of the quickest sine
# The shares of the limits that it uses. The rest is left for the tracking error.
_RANGE_SHARE = 0.8
_SPEED_SHARE = 0.7
_MAX_SPEED = 5.0  # rad/s, for a joint that has no limit of its own


def circle(pendulum: Pendulum, radius: float = 0.25, turn: float = 0.75) -> Trajectory:
    """The classic task: the tip goes once round (0, 1) anticlockwise, once back, and rests 0.5 s.

    Lengths are in m for the classic pendulum, and scale with the reach of another.

    Args:
        pendulum: The robot that draws it.
        radius: The circle's radius in m.
        turn: The time in s for each of the two turns.

    Returns:
        The motion of the joints.
    """

    def angles(time: Array) -> Array:
        phase = 2 * np.pi * (minimum_jerk(time / turn) - minimum_jerk(time / turn - 1))
        return _angles(pendulum, radius * np.sin(phase), 1 - radius * np.cos(phase))

    return Trajectory.of(angles, 2 * turn + _REST_SECONDS, _SHAPE_KNOT_SPACING)


def figure_of_eight(pendulum: Pendulum) -> Trajectory:
    """The tip draws a lying eight, 0.8 m by 0.3 m about (0, 1), in 2 s, and then rests 0.5 s.

    Args:
        pendulum: The robot that draws it. The figure scales with its reach.

    Returns:
        The motion of the joints.
    """

    def angles(time: Array) -> Array:
        phase = 2 * np.pi * minimum_jerk(time / _EIGHT_SECONDS)
        forward = _EIGHT_HALF_WIDTH * np.sin(phase)
        up = 1 + _EIGHT_HALF_HEIGHT * np.sin(2 * phase)
        return _angles(pendulum, forward, up)

    return Trajectory.of(angles, _EIGHT_SECONDS + _REST_SECONDS, _SHAPE_KNOT_SPACING)


def excitation(
    home: Array, limits: JointLimits, duration: float = 60.0, swing: float = 1.2, seed: int = 0
) -> Trajectory:
    """A motion to learn from: a sum of sines on each joint, faded in and out.

    It uses at most 80% of the room to the nearer position limit, and 70% of the speed limit. It
    knows no obstacles; for an arm with a URDF, `design_excitation` does.

    Args:
        home: The pose (joints,) in rad about which it swings.
        limits: The joints' limits.
        duration: In s.
        swing: The largest amplitude in rad.
        seed: For the frequencies and phases.

    Returns:
        The motion, which starts and ends at rest at `home`.
    """
    random = np.random.default_rng(seed)
    detuning = random.uniform(*_DETUNING_RANGE, (_SINES, len(home)))
    frequencies = np.geomspace(*_FREQUENCY_RANGE, _SINES)[:, None] * detuning
    phases = random.uniform(0, 2 * np.pi, frequencies.shape)

    def waves(time: Array) -> Array:
        fade = minimum_jerk(time / _FADE_SECONDS) * minimum_jerk((duration - time) / _FADE_SECONDS)
        angles = 2 * np.pi * frequencies * time[:, None, None] + phases  # (samples, sines, joints)
        sines = np.sin(angles) / frequencies**_AMPLITUDE_EXPONENT
        return fade[:, None] * sines.sum(axis=1)

    unscaled = Trajectory.of(waves, duration, _EXCITATION_KNOT_SPACING)
    amplitude, speed, _ = np.abs(unscaled.knots).max(axis=0)
    room = np.minimum(limits.upper - home, home - limits.lower)
    allowed_amplitude = np.clip(_RANGE_SHARE * room, 0.0, swing)
    allowed_speed = np.minimum(_SPEED_SHARE * limits.velocity, _MAX_SPEED)
    knots = unscaled.knots * np.minimum(allowed_amplitude / amplitude, allowed_speed / speed)
    knots[:, 0] += home
    return Trajectory.through(unscaled.time, knots)


def _angles(pendulum: Pendulum, forward: Array, up: Array) -> Array:
    """The joints' angles (samples, 2) for these places of the classic pendulum's tip, in m."""
    return pendulum.angles(np.column_stack([forward, up]) * pendulum.reach / _CLASSIC_REACH)
