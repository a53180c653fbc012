"""Coupling terms learned at a few heights, and the Gaussian process that fills in the rest."""

from typing import TYPE_CHECKING

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.primitives.coupling import BASES
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

if TYPE_CHECKING:
    from learning_control.regression.gaussian_process import GaussianProcess

FORMAT = FileFormat("coupling terms", 1)
SAME_HEIGHT = 5e-4  # m
MAX_TERMS = 1000


class TermDatabase:
    """`terms` (n, BASES + 1) at `heights` (n,) in m, for one primitive and one kind of table."""

    def __init__(self) -> None:
        self.heights, self.terms = np.zeros(0), np.zeros((0, BASES + 1))
        self._process: GaussianProcess | None = None

    def __len__(self) -> int:
        return len(self.heights)

    def add(self, height: float, term: Array) -> None:
        """Store a term, in place of any at the same height."""
        if finite(term, "term").shape != (BASES + 1,):
            raise InputError(f"a term has {BASES + 1} weights, not {np.shape(term)}")
        others = np.abs(self.heights - finite(height, "height")) > SAME_HEIGHT
        if others.sum() >= MAX_TERMS:
            raise InputError(f"a database holds {MAX_TERMS} terms at most; start another")
        self.heights = np.append(self.heights[others], height)
        self.terms = np.vstack([self.terms[others], term])
        self._process = None

    def covers(self, height: float) -> bool:
        """Whether `height` is near enough to those learned for its term to be trusted at speed.

        It may lie as far outside of them as they lie apart.
        """
        if not len(self):
            return False
        reach = np.ptp(self.heights) + SAME_HEIGHT
        return bool(self.heights.min() - reach <= height <= self.heights.max() + reach)

    def predict(self, height: float) -> Array:
        """The term for any height. The prior mean is linear, as a higher table needs more."""
        if not len(self):
            raise InputError("the database is empty; add a learned term first")
        if self._process is None:
            from learning_control.regression.gaussian_process import GaussianProcess  # slow

            self._process = GaussianProcess("matern52", mean="linear")
            self._process.fit(self.heights[:, None], self.terms)
        return self._process.predict(finite([[height]], "height"))[0][0]

    def save(self, path: PathLike) -> None:
        """Write a versioned file, all or nothing."""
        FORMAT.save(path, {}, {"heights": self.heights, "terms": self.terms})

    @classmethod
    def load(cls, path: PathLike) -> "TermDatabase":
        database = cls()
        with FORMAT.open(path) as (_, arrays):
            for height, term in zip(arrays["heights"], arrays["terms"], strict=True):
                database.add(height, term)
        return database
