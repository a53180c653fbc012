"""A search's settings and evaluations, and the JSON file that holds them."""

import json
import math
from dataclasses import KW_ONLY, dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from learning_control.errors import InputError, choose
from learning_control.storage.atomic import PathLike, write_bytes
from learning_control.storage.formats import FileFormat
from learning_control.tuning.space import Bounds, Point, Space

FORMAT = FileFormat("tuning run", 2)
ACQUISITIONS = ("ei", "pi")
MAX_EVALUATIONS = 2000
MAX_FILE_BYTES = 2**24

Self = TypeVar("Self", bound="History")


class Evaluation(NamedTuple):
    """One trial of a search.

    Attributes:
        value: None if it failed, with the cause in `error`, or if it has not ended yet.
        constraint: As measured, or None if none was. The point kept it if it is at most 0.
    """

    point: Point
    value: float | None = None
    error: str = ""
    constraint: float | None = None

    @property
    def ended(self) -> bool:
        return self.value is not None or bool(self.error)

    @property
    def broke_constraint(self) -> bool:
        return self.constraint is not None and self.constraint > 0


@dataclass
class History:
    """`trials` are in the order in which they were asked for, whichever ended first."""

    bounds: Bounds
    seed: int = 0
    acquisition: str = "ei"
    _: KW_ONLY
    margin: float | None = None
    minimise: bool = False
    safe_start: Point | None = None
    objective: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    trials: list[Evaluation] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        self.space = Space(self.bounds)
        self.bounds = self.space.bounds
        choose(self.acquisition, ACQUISITIONS, "acquisition")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed must be a whole number from 0, not {self.seed!r}")
        if self.margin is not None and not 0 <= self.margin < math.inf:
            raise InputError(f"the margin must be finite and not negative, not {self.margin}")
        if self.minimise not in (True, False):
            raise InputError(f"minimise must be true or false, not {self.minimise!r}")
        self.seed, self.minimise = int(self.seed), bool(self.minimise)
        if self.safe_start is not None:
            self.safe_start = self.space.checked(self.safe_start)
            if self.acquisition != "ei":
                raise InputError("a search with a safe start takes only the acquisition ei")

    @property
    def evaluations(self) -> list[Evaluation]:
        """The trials that have ended, failed ones too."""
        return [trial for trial in self.trials if trial.ended]

    @property
    def pending(self) -> list[Point]:
        """The points that were asked for and have no result yet."""
        return [dict(trial.point) for trial in self.trials if not trial.ended]

    @property
    def best(self) -> Evaluation | None:
        """The first evaluation with the best value, of those that kept the constraint."""
        kept = [t for t in self.trials if t.value is not None and not t.broke_constraint]
        return max(kept, key=self.score, default=None)

    def score(self, trial: Evaluation) -> float:
        """Its value with the sign that makes more better, or NaN if it has none."""
        return math.nan if trial.value is None else -trial.value if self.minimise else trial.value

    def settings(self) -> dict[str, Any]:
        """All but the trials, as the file holds it."""
        given = {item.name: getattr(self, item.name) for item in fields(History) if item.init}
        return dict(json.loads(json.dumps(given)))

    def to_json(self) -> bytes:
        """The file's content, with a line for each setting and each trial."""
        header = FORMAT.header(**self.settings())
        head = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in header.items())
        rows = ",\n".join(f"  {json.dumps(trial._asdict())}" for trial in self.trials)
        return f'{{\n{head} "trials": [\n{rows}\n ]\n}}\n'.encode()

    def save(self, path: PathLike) -> None:
        """Write the file atomically."""
        write_bytes(path, self.to_json())

    @classmethod
    def load(cls: type[Self], path: PathLike) -> Self:
        """Read a saved run. Nothing is written back to it."""
        with FORMAT.reading(path):
            if not Path(path).is_file() or Path(path).stat().st_size > MAX_FILE_BYTES:
                raise InputError("is not a file of at most 16 MiB; give the .json that tune wrote")
            content = json.loads(Path(path).read_bytes())
            FORMAT.check(content)
            if len(content["trials"]) > MAX_EVALUATIONS:
                raise InputError(f"holds over {MAX_EVALUATIONS} trials, the limit; remove some")
            if content["version"] == 1:
                content |= {"safe_start": None, "fingerprint": ""}
            content["objective"] = dict(content["objective"])
            history = cls(**{item.name: content[item.name] for item in fields(cls) if item.init})
            for row in content["trials"]:
                point, error = history.space.checked(row["point"]), str(row["error"] or "")
                if row["value"] is None and not error:
                    history.trials.append(Evaluation(point))
                else:
                    constraint = row.get("constraint")
                    history.trials.append(outcome(point, row["value"], error, constraint))
        return history


def outcome(point: Point, value: Any, error: str = "", constraint: Any = None) -> Evaluation:
    """An evaluation that has ended. With an `error`, None, NaN or infinity, it failed."""
    number, measured = _number(value, "value"), _number(constraint, "constraint")
    if not error and not math.isfinite(number):
        error = f"the value was {value}"
    elif not error and constraint is not None and not math.isfinite(measured):
        error = f"the constraint was {constraint}"
    known = measured if math.isfinite(measured) else None
    return Evaluation(point, None if error else number, error[:500], known)


def _number(given: Any, what: str) -> float:
    try:
        return math.nan if given is None else float(given)
    except (TypeError, ValueError, OverflowError) as cause:
        raise InputError(f"a {what} must be one number, not {given!r:.60}") from cause
