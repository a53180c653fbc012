"""Reading a whole JointTrajectory, as joint_trajectory_controller reads its stamp."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds

# Reading more would stall the loop.
MAX_POINTS = 2000
_LONGEST_WAIT = 10.0  # s
_START_TOLERANCE = 0.05  # rad
_JOINING_SECONDS = 0.25


def seconds_since_start(message: Any, now: int) -> float:
    """Negative while a stamp in the future makes a trajectory wait. A stamp of zero means now."""
    stamp = nanoseconds(message.header.stamp)
    late = (now - stamp) / SECOND if stamp and message.points else 0.0
    if late < -_LONGEST_WAIT:
        raise InputError(f"its stamp is {-late:.0f} s ahead of this clock; leave the stamp at zero")
    return late


def read_waypoints(message: Any, names: Sequence[str], position: Array, late: float) -> Log:
    """The points that are still to come, in the order of `names`, with times in s from now.

    A point at time zero must lie near `position`, and is given a moment to be reached. A
    trajectory that is `late` by more than that moment is joined where it now is.
    """
    if sorted(message.joint_names) != sorted(names):
        raise InputError(f"it must name exactly the joints {', '.join(names)}")
    if len(message.points) > MAX_POINTS:
        raise InputError(f"it has {len(message.points)} points; send {MAX_POINTS} at most")
    order = [message.joint_names.index(name) for name in names]

    def column(field: str) -> Array | None:
        rows = [getattr(point, field) for point in message.points]
        if field != "positions" and not any(rows):
            return None
        if any(len(row) != len(names) for row in rows):
            raise InputError(f"each point needs {len(names)} {field}")
        return finite(rows, field)[:, order]

    positions: Any = column("positions")
    time = np.array([nanoseconds(point.time_from_start) / SECOND for point in message.points])
    waypoints = Log(positions, column("velocities"), column("accelerations"), names=names)
    if late > _JOINING_SECONDS:
        if time[-1] <= late:
            raise InputError(
                f"by its stamp it ended {late - time[-1]:.3g} s ago; leave the stamp at zero"
            )
        first = min(
            int(np.argmax(np.append(time, np.inf) > late + _JOINING_SECONDS)), len(time) - 1
        )
        return waypoints.rows(slice(first, None)).replace(time=time[first:] - late)
    if time[0] <= 0:
        if (gap := np.abs(positions[0] - position).max()) > _START_TOLERANCE:
            raise InputError(
                f"it starts {gap:.3g} rad from the robot; give its first point a later time"
            )
        time += _JOINING_SECONDS - time[0]
    return waypoints.replace(time=time)
