"""Plans like MoveIt's."""

import numpy as np


def time_optimal(start, end, speed, acceleration, spacing=0.1):
    """Times and states (3, points, joints) of the quickest straight move within the limits.

    It is what MoveIt's time-optimal parameterisation gives: the acceleration steps, the first
    point is the start, and the last follows the one before it after whatever time is left.
    """
    way = end - start
    top, slope = (np.min(limit / np.abs(way).clip(1e-9)) for limit in (speed, acceleration))
    top = min(top, np.sqrt(slope))
    ramp, duration = top / slope, 1 / top + top / slope
    time = np.append(np.arange(0, duration - 1e-5, spacing), duration)
    phases = [time < ramp, time > duration - ramp]
    left = duration - time
    share = np.select(
        phases, [slope * time**2 / 2, 1 - slope * left**2 / 2], top * (time - ramp / 2)
    )
    rates = np.select(phases, [slope * time, slope * left], top), np.select(phases, [slope, -slope])
    states = np.array([share, *rates])[:, :, None] * way
    states[0] += start
    return time, states
