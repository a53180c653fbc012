"""Coupling terms learned at a few heights, and the Gaussian process that fills in the rest."""

from typing import TYPE_CHECKING, Any

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

if TYPE_CHECKING:
    from learning_control.regression.gaussian_process import GaussianProcess

TERMS_FORMAT = FileFormat("coupling terms", 1)
TERM_SIZE = 31  # weights: 30 basis functions, and the last value. The file's format fixes it
SAME_HEIGHT = 5e-4  # m: a term for this much higher a table lands as gently
_SAME_TASK = 1e-5  # in m, rad, s and N: above the rounding of angles that are given as text
_MOST_TERMS = 1000  # beyond which the Gaussian process takes many seconds to fit


class TermDatabase:
    """The coupling terms of one primitive on one kind of table, by the table's height.

    Args:
        task: The `CouplingLearner.task` that the terms suit, if that is to be recorded.

    Attributes:
        heights: (n,) in m.
        terms: (n, 31) in m/s.
        last_term: The one (31,) that was learned last, whether or not its height was known; or
            None.
        arm: Any text that tells the arm on which they were learned from others; "" for none.
    """

    def __init__(self, task: Array | None = None) -> None:
        self.heights = np.zeros(0)
        self.terms = np.zeros((0, TERM_SIZE))
        self.last_term: Array | None = None
        self.task = task
        self.arm = ""
        self._process: GaussianProcess | None = None

    def __len__(self) -> int:
        return len(self.heights)

    def add(self, height: float | None, term: Array) -> None:
        """Store a term, in place of any at the same height.

        Args:
            height: Of the table in m. With None, the term is kept only as `last_term`.
            term: A learner's (31,), in m/s.

        Raises:
            InputError: If the term has another size, or the database is full.
        """
        term = finite(term, "term").copy()
        if term.shape != (TERM_SIZE,):
            raise InputError(f"a term has {TERM_SIZE} weights, not {term.shape}")
        if height is not None:
            others = np.abs(self.heights - finite(height, "height")) > SAME_HEIGHT
            if others.sum() >= _MOST_TERMS:
                raise InputError(f"a database holds {_MOST_TERMS} terms at most; start another")
            self.heights = np.append(self.heights[others], height)
            self.terms = np.vstack([self.terms[others], term])
            self._process = None
        self.last_term = term

    def suits(self, task: Array) -> bool:
        """Whether the terms are known to have been learned for this `CouplingLearner.task`."""
        if self.task is None or self.task.shape != task.shape:
            return False
        return bool(np.abs(self.task - task).max() < _SAME_TASK)

    def covers(self, height: float) -> bool:
        """Whether `height` in m is near enough to those learned for its term to be used at speed.

        It may lie as far outside of them as they lie apart.
        """
        if not len(self):
            return False
        reach = np.ptp(self.heights) + SAME_HEIGHT
        return bool(self.heights.min() - reach <= height <= self.heights.max() + reach)

    def predict(self, height: float) -> Array:
        """The term (31,) in m/s for a table at any `height` in m.

        The Gaussian process has a linear prior mean, as a higher table needs a larger term.

        Raises:
            InputError: If the database is empty.
        """
        if not len(self):
            raise InputError("the database is empty; add a learned term first")
        if self._process is None:
            from learning_control.regression.gaussian_process import GaussianProcess  # slow

            process = GaussianProcess("matern52", mean="linear")
            process.fit(self.heights[:, None], self.terms)
            self._process = process
        mean, _ = self._process.predict(finite([[height]], "height"))
        return mean[0]

    def save(self, path: PathLike) -> None:
        """Write the database to the file `path`, all or nothing."""
        arrays: dict[str, Any] = {"heights": self.heights, "terms": self.terms}
        for name, array in (("last_term", self.last_term), ("task", self.task)):
            if array is not None:
                arrays[name] = array
        TERMS_FORMAT.save(path, {"arm": self.arm}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "TermDatabase":
        """Read a database from the file `path`.

        Raises:
            InputError: If the file is missing, damaged or of another kind.
        """
        database = cls()
        with TERMS_FORMAT.open(path) as (header, arrays):
            for height, term in zip(arrays["heights"], arrays["terms"], strict=True):
                database.add(height, term)
            if "last_term" in arrays:
                database.add(None, arrays["last_term"])
            if "task" in arrays:
                database.task = finite(arrays["task"], "task")
            database.arm = str(header.get("arm", ""))
        return database
