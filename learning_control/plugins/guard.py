"""Calling a user's code so that it can neither end the program nor hold it up for ever."""

import os
import signal
import sysconfig
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError

Result = TypeVar("Result")

# A call in the loop that takes longer is cut short. A busy machine alone delays none so much.
HANG_SECONDS = 0.5
_LARGEST_TORQUE = 1e6  # N m; beyond any robot, so the result of a mistake
# How the file names of code that is not the user's begin: ours, Python's own, and "<frozen ...>".
_FOREIGN_FILES = (f"{Path(__file__).parents[1]}{os.sep}", sysconfig.get_path("stdlib"), "<")


class PluginError(InputError):
    """A plug-in failed. The message names it, and the line of its own that was running."""


class PluginHangError(PluginError):
    """A plug-in did not return in time."""


class _Timeout(BaseException):
    """Not an Exception, so that a plug-in's own `except Exception` lets it through."""


def guarded(name: str, call: Callable[[], Result], seconds: float | None = None) -> Result:
    """Run a user's code, and return its result.

    Args:
        name: The plug-in's, for messages.
        call: Calls the code.
        seconds: How long it may take; by default for ever.

    Raises:
        PluginError: It raised, or tried to end the program.
        PluginHangError: It took too long.
    """
    try:
        return call() if seconds is None else _ALARM.call_within(seconds, call)
    except _Timeout as error:
        raise PluginHangError(f"{name} hung for {seconds:g} s{_place(error)}") from None
    except (Exception, SystemExit) as error:
        raise PluginError(f"{name} raised {describe_error(error)}") from error


def checked_torques(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    """What the plug-in `name` has `given`, as a new array of `shape` in N m.

    Axes of length 1 may be missing or added, as they are with a single joint or a single row.

    Raises:
        PluginError: It is not numbers, has another shape, or is not finite and plausible.
    """
    if given is None:
        raise PluginError(f"{name} gave None; return the torques")
    try:
        values = np.array(given, dtype=float)
    except Exception as error:  # a tensor converts itself, and raises its library's own errors
        kind = type(given).__name__
        raise PluginError(f"{name} gave a {kind}, not numbers ({describe_error(error)})") from None
    if values.squeeze().shape != tuple(size for size in shape if size != 1):
        raise PluginError(f"{name} gave the shape {values.shape}, not {shape}")
    if not np.abs(values).max() < _LARGEST_TORQUE:  # written so that NaN fails too
        raise PluginError(f"{name} gave NaN, infinity or a torque beyond {_LARGEST_TORQUE:g} N m")
    return values.reshape(shape)


def describe_error(error: BaseException) -> str:
    """An `error` of the user's code in one line: its type, its message, and its file and line."""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}{_place(error)}"


def _place(error: BaseException) -> str:
    """The deepest line of the traceback that is neither ours nor a library's, if there is one."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_FOREIGN_FILES) and "-packages" not in frame.filename:
            return f" at {Path(frame.filename).name}:{frame.lineno}"
    return ""


class _Alarm:
    """Interrupts a call by SIGALRM, and leaves the signal working for whoever else uses it."""

    def __init__(self) -> None:
        self._is_armed = False
        self._other_handler: Any = None

    def call_within(self, seconds: float, call: Callable[[], Result]) -> Result:
        """Raise _Timeout inside `call` after `seconds`. Only a main thread on Unix allows that."""
        if not hasattr(signal, "setitimer") or threading.current_thread().name != "MainThread":
            return call()
        if signal.getsignal(signal.SIGALRM) != self._on_signal:
            self._other_handler = signal.signal(signal.SIGALRM, self._on_signal)
        self._is_armed = True
        other_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return call()
        finally:
            self._is_armed = False
            signal.setitimer(signal.ITIMER_REAL, *other_timer)

    def _on_signal(self, number: int, frame: Any) -> None:
        if self._is_armed:
            raise _Timeout
        if callable(self._other_handler):
            self._other_handler(number, frame)


_ALARM = _Alarm()
