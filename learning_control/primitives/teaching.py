"""From logs to a primitive of the right kind, and back from its file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from learning_control.errors import InputError, choose
from learning_control.logs.cleaning import clean, complete_rows
from learning_control.logs.log import Log
from learning_control.logs.repairs import Repairs
from learning_control.primitives import quaternions
from learning_control.primitives.dmp import DMP
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import PoseDMP
from learning_control.primitives.primitive import read_primitive
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.storage.atomic import PathLike

AnyPrimitive: TypeAlias = DMP | MultiDMP | RhythmicDMP | PoseDMP
MOTIONS = ("discrete", "rhythmic", "pose")


class Lesson(NamedTuple):
    primitive: AnyPrimitive
    errors: list[float]  # how closely it repeats each demonstration, RMS in rad or m


def teach(
    logs: Sequence[Log],
    motion: str = "discrete",
    bases: int | None = None,
    period: float | None = None,
) -> Lesson:
    """A DMP from one log, a MultiDMP from several, or a rhythmic or pose primitive from one."""
    choose(motion, MOTIONS, "motion")
    if not logs or (len(logs) > 1 and motion != "discrete"):
        raise InputError(f"a {motion} primitive takes one demonstration, not {len(logs)}")
    if period is not None and motion != "rhythmic":
        raise InputError("only a rhythmic motion has a period; add --motion rhythmic")
    shown = demonstrations(logs, motion)
    primitive = _fit(shown, motion, bases, period)
    return Lesson(primitive, [_error(primitive, log) for log in shown])


def load_primitive(path: PathLike) -> AnyPrimitive:
    """Read a primitive of any kind."""
    kinds = {kind.kind: kind for kind in (DMP, MultiDMP, RhythmicDMP, PoseDMP)}
    return cast(AnyPrimitive, read_primitive(path, kinds))


def demonstrations(logs: Sequence[Log], motion: str = "discrete") -> list[Log]:
    """Each log's positions, mended, with the joints of the first log in its order."""
    names, shown = logs[0].names, []
    for log in logs:
        by_name = log.is_named and logs[0].is_named
        with _naming(log):
            if not by_name and len(log.names) != len(names):
                raise InputError(f"has {len(log.names)} joints, not {len(names)}; use --joints")
            ordered = log.joints(names) if by_name else log.replace(names=names)
            bare = ordered.replace(velocity=None, acceleration=None, effort=None, command=None)
            if motion == "pose":
                bare = _without_flips(bare)
        shown.append(clean(bare, bridge_gaps=True)[0][0])
    return shown


def _fit(shown: list[Log], motion: str, bases: int | None, period: float | None) -> AnyPrimitive:
    first = shown[0]
    if len(shown) > 1:
        return MultiDMP.fit([(log.time, log.position) for log in shown], bases, first.names)
    with _naming(first):
        if motion == "pose":
            return PoseDMP.fit(first.time, first.position, bases)
        if motion == "rhythmic":
            return RhythmicDMP.fit(first.time, first.position, bases, first.names, period)
        return DMP.fit(first.time, first.position, bases, first.names)


def _error(primitive: AnyPrimitive, shown: Log) -> float:
    """RMS over rows and joints, between a demonstration and the primitive asked to repeat it."""
    time = np.asarray(shown.time) - np.asarray(shown.time)[0]
    if isinstance(primitive, RhythmicDMP):
        path = primitive.rollout(duration=time[-1], dt=time[1])
    else:
        path = primitive.rollout(shown.position[0], shown.position[-1], time[-1], dt=time[1])
    return float(np.sqrt(np.mean((path.position - shown.position) ** 2)))


def _without_flips(log: Log) -> Log:
    """Before cleaning, which would interpolate between q and -q."""
    log = complete_rows(log, Repairs())
    turns = quaternions.continuous(log.position[:, -4:])
    return log.replace(position=np.hstack([log.position[:, :-4], turns]))


@contextmanager
def _naming(log: Log) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{log.source}: {error}") from error
