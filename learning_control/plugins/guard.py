"""Calling a user's code so that it can neither end the program nor hold it up for ever."""

import signal
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError

Result = TypeVar("Result")

HANG_SECONDS = 0.5  # a call in the loop that takes longer is cut short
_LARGEST_TORQUE = 1e6  # N m; beyond any robot, so the result of a mistake
_PACKAGE = str(Path(__file__).parents[1])


class PluginError(InputError):
    """A plug-in failed. The message names it, and the line of its own that was running."""


class PluginHangError(PluginError):
    """It did not return in time."""


class _Timeout(BaseException):
    """Not an Exception, so that a plug-in's own `except Exception` lets it through."""


def guarded(name: str, call: Callable[[], Result], seconds: float | None = None) -> Result:
    """The result of `call`, or a PluginError if that raises or takes over `seconds`."""
    try:
        return call() if seconds is None else _ALARM.within(seconds, call)
    except _Timeout as error:
        raise PluginHangError(f"{name} hung for {seconds:g} s{_place(error)}") from None
    except (Exception, SystemExit) as error:
        raise PluginError(f"{name} raised {describe(error)}") from error


def torques(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    """What a plug-in has `given` as an array of `shape`, or a PluginError."""
    try:
        values = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise PluginError(f"{name} gave a {type(given).__name__}, not numbers") from None
    if values.squeeze().shape != tuple(size for size in shape if size != 1):
        raise PluginError(f"{name} gave the shape {values.shape}, not {shape}")
    if not np.abs(values).max() < _LARGEST_TORQUE:
        raise PluginError(f"{name} gave NaN, infinity or a torque beyond {_LARGEST_TORQUE:g} N m")
    return values.reshape(shape)


def describe(error: BaseException) -> str:
    """An error of the user's code in one line, with the place."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{_place(error)}"


def _place(error: BaseException) -> str:
    """The deepest line that is neither ours nor a library's."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith((_PACKAGE, "<")) and "-packages" not in frame.filename:
            return f" at {Path(frame.filename).name}:{frame.lineno}"
    return ""


class _Alarm:
    """SIGALRM, shared with whoever else uses it. Only a main thread on Unix can be interrupted."""

    def __init__(self) -> None:
        self._is_ours = False
        self._other_handler: Any = None

    def within(self, seconds: float, call: Callable[[], Result]) -> Result:
        if not hasattr(signal, "setitimer") or threading.current_thread().name != "MainThread":
            return call()
        if signal.getsignal(signal.SIGALRM) != self._ring:
            self._other_handler = signal.signal(signal.SIGALRM, self._ring)
        self._is_ours = True
        other_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return call()
        finally:
            self._is_ours = False
            signal.setitimer(signal.ITIMER_REAL, *other_timer)

    def _ring(self, number: int, frame: Any) -> None:
        if self._is_ours:
            raise _Timeout
        if callable(self._other_handler):
            self._other_handler(number, frame)


_ALARM = _Alarm()
