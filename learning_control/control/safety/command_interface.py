"""What the supervisor needs of the way in which an arm is commanded: by torque or by position.

The supervisor decides when the arm tracks and when it is held. A command interface decides what
is sent in each case, and bounds it. Arrays are (joints,), and a state is (3, joints) of position,
velocity and effort.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from learning_control.arrays import Array
from learning_control.control.laws import Setpoint
from learning_control.plants.limits import JointLimits


@dataclass(frozen=True)
class SafetySettings:
    """The bounds within which an arm is run.

    Attributes:
        names: The joints.
        limits: Of position, speed and commanded torque. All that are used must be finite.
        error_limit: The largest tracking error, (joints,) in rad.
        timeout: The age in s at which a state is stale.
        longest_step: In s. However late it comes, a command differs from the last by at most this
            much time at its fastest rate.
    """

    names: Sequence[str]
    limits: JointLimits
    error_limit: Array
    timeout: float = 0.05
    longest_step: float = 0.001


class CommandInterface(Protocol):
    """Makes the commands of one supervisor.

    Attributes:
        longest_state_interval: In s. It cannot track on states that come less often.
    """

    longest_state_interval: float

    @property
    def command(self) -> Array | None:
        """The last command that the arm was sent, unless something else has moved it since."""

    @property
    def is_ready(self) -> bool:
        """Whether it has all that it needs to track or to hold."""

    @property
    def breach(self) -> str:
        """In words, a limit that the last command from `track` has broken; otherwise ""."""

    @property
    def runaways(self) -> list[str]:
        """The joints that the hold could not stop."""

    def blocking_reason(self, pose: Array) -> str:
        """Why it must not start to track at `pose`; "" if it may."""

    def begin_tracking(self, setpoint: Setpoint) -> None:
        """End any hold, with no jump in the command."""

    def track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        """The command `dt` s after the last; None if the control law gave no finite one."""

    def begin_hold(self, pose: Array, error: Array | None = None) -> None:
        """Stop the arm.

        Args:
            pose: Where to hold it, in rad.
            error: The desired minus the measured position, if it may be pressing on something.
        """

    def hold(self, state: Array | None, dt: float, seconds: float) -> Array | None:
        """The safe output, if any is to be sent.

        Args:
            state: The newest. With None, the output is the constant one that is best left for ever.
            dt: The time in s for which the command may change at its fastest rate.
            seconds: The time that has really passed since the last command, which may be longer.
        """

    def states_back(self, pose: Array) -> None:
        """There were no states for a while, and the held arm is now at `pose`."""

    def ignore_jump(self, pose: Array) -> None:
        """The reading has jumped to `pose`, but the held arm has not."""

    def hold_plan(self) -> Array | None:
        """What a watchdog needs for `take_over`, beside the last command."""

    def take_over(self, pose: Array, command: Array, plan: Array | None) -> None:
        """Hold an arm whose controller fell silent after `command`, by its last `hold_plan`."""

    def hand_back(self) -> None:
        """End the hold that `take_over` began."""

    def continue_from(self, command: Array, state: Array | None) -> None:
        """Another node has sent `command` since our last, so go on from there."""
