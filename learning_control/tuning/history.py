"""A search's settings and trials, and the JSON file that holds them."""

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
MAX_EVALUATIONS = 2000  # a Gaussian process's time grows with the cube of their number
_MAX_FILE_BYTES = 16 * 2**20  # room for that many trials, of as many parameters as are allowed
_MAX_ERROR_LENGTH = 500  # characters, so that errors cannot fill that room

Self = TypeVar("Self", bound="History")


class SearchTrial(NamedTuple):
    """One point of a search, with its result once it has been evaluated.

    Attributes:
        point: Each parameter's value, by name.
        value: The objective's. None if the evaluation failed, or has not ended yet.
        error: Why it failed; "" if it did not.
        constraint: As measured, or None if none was. The point kept it if it is at most 0.
    """

    point: Point
    value: float | None = None
    error: str = ""
    constraint: float | None = None

    @classmethod
    def from_result(
        cls, point: Point, value: Any, error: str = "", constraint: Any = None
    ) -> "SearchTrial":
        """A trial that has ended.

        It failed if there is an `error`, if the `value` is None, or if the value or the
        `constraint` is NaN or infinite.

        Raises:
            InputError: If the value or the constraint is not one number.
        """
        number = _finite_number(value, "value")
        measured = _finite_number(constraint, "constraint")
        if not error and number is None:
            error = f"the value was {value}"
        elif not error and constraint is not None and measured is None:
            error = f"the constraint was {constraint}"
        return cls(point, None if error else number, error[:_MAX_ERROR_LENGTH], measured)

    @property
    def ended(self) -> bool:
        """Whether it has a value or has failed."""
        return self.value is not None or bool(self.error)

    @property
    def broke_constraint(self) -> bool:
        """Whether a constraint was measured, and was above 0."""
        return self.constraint is not None and self.constraint > 0

    @property
    def is_feasible(self) -> bool:
        """Whether it has a value and kept its constraint."""
        return self.value is not None and not self.broke_constraint


@dataclass
class History:
    """A search as its file holds it. The arguments are those of `Optimizer`.

    Attributes:
        trials: In the order in which they were asked for, whichever ended first.
        space: The parameters that `bounds` describes.
    """

    bounds: Bounds
    seed: int = 0
    acquisition: str = "ei"
    _: KW_ONLY
    margin: float | None = None
    minimise: bool = False
    safe_start: Point | None = None
    objective: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    trials: list[SearchTrial] = field(default_factory=list, init=False, repr=False)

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
        self.seed = int(self.seed)  # JSON takes none of NumPy's types
        self.minimise = bool(self.minimise)
        if self.safe_start is not None:
            self.safe_start = self.space.checked(self.safe_start)
            if self.acquisition != "ei":
                raise InputError("a search with a safe start takes only the acquisition ei")

    @property
    def evaluations(self) -> list[SearchTrial]:
        """The trials that have ended, failed ones too."""
        return [trial for trial in self.trials if trial.ended]

    @property
    def pending(self) -> list[Point]:
        """The points that were asked for and have no result yet."""
        return [dict(trial.point) for trial in self.trials if not trial.ended]

    @property
    def best(self) -> SearchTrial | None:
        """The first trial with the best value, of those that kept the constraint, or None."""
        feasible = [trial for trial in self.trials if trial.is_feasible]
        return max(feasible, key=self.score, default=None)

    def score(self, trial: SearchTrial) -> float:
        """The trial's value with the sign that makes more better, or NaN if it has none."""
        if trial.value is None:
            return math.nan
        return -trial.value if self.minimise else trial.value

    def settings(self) -> dict[str, Any]:
        """All but the trials, in JSON's types, so that they compare equal to those of a file."""
        settings = {name: getattr(self, name) for name in _SETTING_NAMES}
        return dict(json.loads(json.dumps(settings)))

    def to_json(self) -> bytes:
        """The file's content, with a line for each setting and each trial."""
        header = FORMAT.header(**self.settings())
        settings = [f' "{key}": {json.dumps(value)},' for key, value in header.items()]
        trials = ",\n".join(f"  {json.dumps(trial._asdict())}" for trial in self.trials)
        lines = ["{", *settings, ' "trials": [', trials, " ]", "}", ""]
        return "\n".join(lines).encode()

    def save(self, path: PathLike) -> None:
        """Write the run to the JSON file `path`, atomically."""
        write_bytes(path, self.to_json())

    @classmethod
    def load(cls: type[Self], path: PathLike) -> Self:
        """Read the run that is saved in `path`. Nothing is written back to it.

        Raises:
            InputError: If the file is no run, is damaged, or is of a newer version.
        """
        file = Path(path)
        with FORMAT.reading(path):
            if not file.is_file() or file.stat().st_size > _MAX_FILE_BYTES:
                raise InputError("is not a file of at most 16 MiB; give the .json that tune wrote")
            content = json.loads(file.read_bytes())
            FORMAT.check(content)
            if len(content["trials"]) > MAX_EVALUATIONS:
                raise InputError(f"holds over {MAX_EVALUATIONS} trials, the limit; remove some")
            if content["version"] == 1:
                content |= {"safe_start": None, "fingerprint": ""}
            content["objective"] = dict(content["objective"])
            history = cls(**{name: content[name] for name in _SETTING_NAMES})
            history.trials = [_read_trial(row, history.space) for row in content["trials"]]
        return history


_SETTING_NAMES = [setting.name for setting in fields(History) if setting.init]


def _read_trial(row: dict[str, Any], space: Space) -> SearchTrial:
    point = space.checked(row["point"])
    error = str(row["error"] or "")
    if row["value"] is None and not error:
        return SearchTrial(point)
    return SearchTrial.from_result(point, row["value"], error, row.get("constraint"))


def _finite_number(given: Any, what: str) -> float | None:
    """None for None, NaN and infinity."""
    if given is None:
        return None
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError) as cause:
        raise InputError(f"a {what} must be one number, not {given!r:.60}") from cause
    return number if math.isfinite(number) else None
