"""One recording of a robot's joints."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from learning_control.arrays import Array, numbers
from learning_control.errors import InputError


def joint_names(count: int) -> tuple[str, ...]:
    """The names of joints that were given none: joint1, joint2, ..."""
    return tuple(f"joint{index + 1}" for index in range(count))


class Log:
    """Rows in order of time. Arrays are (samples, joints) in SI units; `time` is (samples,) in s.

    All but `position` may be None.
    """

    def __init__(
        self,
        position: ArrayLike,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        effort: ArrayLike | None = None,
        time: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.position = _columns(position, "position")
        self.velocity = self._like_position(velocity, "velocity")
        self.acceleration = self._like_position(acceleration, "acceleration")
        self.effort = self._like_position(effort, "effort")
        self.time = None if time is None else numbers(time, "time").ravel()
        samples, joints = self.position.shape
        self.names = joint_names(joints) if names is None else tuple(names)
        if self.time is not None and len(self.time) != samples:
            raise InputError(f"time has {len(self.time)} rows but position has {samples}")
        if len(set(self.names)) != joints or len(self.names) != joints:
            raise InputError(f"{joints} joints need {joints} different names, not {self.names}")

    def __len__(self) -> int:
        return len(self.position)

    def _like_position(self, values: ArrayLike | None, what: str) -> Array | None:
        if values is None:
            return None
        array = _columns(values, what)
        if array.shape != self.position.shape:
            raise InputError(f"{what} is {array.shape} but position is {self.position.shape}")
        return array


def _columns(values: ArrayLike, what: str) -> Array:
    array = numbers(values, what)
    if array.ndim not in (1, 2):
        raise InputError(f"{what} must be (samples, joints), not {array.shape}")
    return array[:, None] if array.ndim == 1 else array
