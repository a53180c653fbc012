"""Bayesian optimisation with ask and tell."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.notebook import html_summary
from learning_control.regression import one_thread
from learning_control.storage.atomic import PathLike
from learning_control.tuning import safe_search, strategy
from learning_control.tuning.history import MAX_EVALUATIONS, History, SearchTrial
from learning_control.tuning.observations import Observations
from learning_control.tuning.run_file import RunFile
from learning_control.tuning.space import Point

_NOTEBOOK_ROWS = 10  # the latest evaluations that a notebook shows


class Optimizer(History):
    """Finds the maximum of a costly function of a few parameters, in few evaluations.

    A suggestion depends only on the settings and the trials, so a resumed run goes on exactly
    as an unbroken one.

    >>> optimizer = Optimizer({"k": (1e3, 5e4)}, seed=0)
    >>> point = optimizer.ask()
    >>> optimizer.tell(point, measure(point["k"]))

    Args:
        bounds: {name: (low, high)}. Add "log" for a range over orders of magnitude, or "int" for
            whole numbers; or give a list of choices.
        seed: The same seed gives the same search.
        acquisition: "ei", expected improvement, or the classic "pi", probability of improvement.
        margin: By how much "pi" first tries to beat the best value, in the value's units. None
            stands for the standard deviation of the values.
        minimise: Look for the least value instead.
        safe_start: A point that keeps the constraint. The search begins there, and tries only
            points that its model is confident will keep the constraint too.
        objective: A description of what is evaluated, in JSON's types. A file with another is not
            resumed.
        fingerprint: A digest or version of the function's code. A file with another is not
            resumed either, unless one of the two is empty.

    Raises:
        InputError: If a setting is not valid.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._file: RunFile | None = None
        self._queue: list[SearchTrial] = []  # pending, but not yet handed out by this object

    def resume(self, path: PathLike) -> "Optimizer":
        """Take up the run in `path` if there is one, and save there at every `tell`.

        Returns:
            This optimiser.

        Raises:
            InputError: If the file holds another search, or cannot be read or written.
        """
        file = RunFile(path)
        if Path(path).exists():
            stored = History.load(path)
            self._require_same_run(stored, path)
            # The file's order of the parameters holds, since the suggestions depend on it.
            self.bounds = stored.bounds
            self.space = stored.space
            self.trials = stored.trials
            self.fingerprint = self.fingerprint or stored.fingerprint
            self._queue = [trial for trial in self.trials if not trial.ended]
        self._file = file
        return self

    def reserved(self) -> AbstractContextManager[None]:
        """A `with` block in which no other process can begin a search on the run's file."""
        return self._file.reserved() if self._file else nullcontext()

    def enqueue(self, point: Mapping[str, Any]) -> None:
        """Have `ask` give this `point` before any of its own, as for the values now in use."""
        self._require_room()
        trial = SearchTrial(self.space.checked(point))
        self.trials.append(trial)
        self._queue.append(trial)

    def ask(self) -> Point:
        """Choose the next point to evaluate. Ask again before `tell` for a batch of them.

        Returns:
            Each parameter's value, by name.

        Raises:
            InputError: If the run is full, or its safe start was measured as unsafe.
        """
        while self._queue:
            trial = self._queue.pop(0)
            if trial in self.trials:  # else its result has been told meanwhile
                return dict(trial.point)
        self._require_room()
        with one_thread():
            point = self._suggest()
        self.trials.append(SearchTrial(point))
        return dict(point)

    def tell(
        self,
        point: Mapping[str, Any],
        value: float | None,
        error: str = "",
        constraint: float | None = None,
    ) -> None:
        """Record a result, and save the run if it has a file.

        Args:
            point: One that was asked for, perhaps rounded, or any other within the bounds.
            value: The objective's. None, NaN or infinity is a failure, which is never the best.
            error: Why it failed, if it did.
            constraint: A measurement that must be at most 0. Of several, give the largest.

        Raises:
            InputError: If the point is outside the bounds, a safe search is told no constraint, or
                the file cannot be written.
        """
        trial = SearchTrial.from_result(self.space.checked(point), value, error, constraint)
        if self.safe_start is not None and constraint is None and not trial.error:
            raise InputError("a search with a safe start needs the constraint with each value")
        index = self._pending_index(trial.point)
        if index is None:
            self._require_room()
            self.trials.append(trial)
        else:
            self.trials[index] = trial
        if self._file:
            self._file.write(self.to_json())

    def recommend(self) -> SearchTrial | None:
        """Choose the evaluation to use. Under noise, `best` is often mere luck.

        Returns:
            Of those that kept the constraint and were measured within the noise of the best, the
            one that the model rates highest. None if none kept the constraint.
        """
        if self.best is None:
            return None
        with one_thread():
            return self.evaluations[strategy.recommend(self.observations())]

    def observations(self) -> Observations:
        """The trials as arrays in the unit cube."""
        ended = self.evaluations
        return Observations(
            self.space,
            points=self.space.to_unit([trial.point for trial in ended]),
            scores=np.array([self.score(trial) for trial in ended]),
            constraints=np.array([trial.constraint for trial in ended], dtype=float),
            pending=self.space.to_unit(self.pending),
        )

    def _repr_html_(self) -> str:
        """For a notebook: the evaluation to use, and the latest ones."""
        numbered = [(str(number), trial) for number, trial in enumerate(self.evaluations, start=1)]
        shown = numbered[-_NOTEBOOK_ROWS:]
        if recommended := self.recommend():
            shown.insert(0, ("use this", recommended))
        rows = [
            [label, *trial.point.values(), trial.error or trial.value] for label, trial in shown
        ]
        return html_summary([f"{len(numbered)} evaluations"], ["", *self.bounds, "value"], rows)

    def _suggest(self) -> Point:
        if self.safe_start is None:
            row = strategy.suggest(self.observations(), self.acquisition, self.margin, self.seed)
            return self.space.from_unit(row)
        if self.best is not None:
            return self.space.from_unit(safe_search.suggest(self.observations(), self.seed))
        for trial in self.evaluations:
            if trial.point == self.safe_start:
                cause = trial.error or f"its constraint was {trial.constraint:.3g}, above 0"
                raise InputError(f"the safe start was not safe ({cause}); begin anew from another")
        return self.safe_start

    def _pending_index(self, point: Point) -> int | None:
        """The place in `trials` of the pending point that `point` answers, if there is one."""
        indices = [
            index
            for index, trial in enumerate(self.trials)
            if not trial.ended and self.space.is_rounding(point, trial.point)
        ]
        if not indices:
            return None
        if len(indices) == 1:
            return indices[0]
        asked = self.space.to_unit([self.trials[index].point for index in indices])
        distances = np.abs(asked - self.space.to_unit([point])).sum(axis=1)
        return indices[distances.argmin()]

    def _require_same_run(self, stored: History, path: PathLike) -> None:
        ours, theirs = self.settings(), stored.settings()
        for name in ours:
            if name != "fingerprint" and ours[name] != theirs[name]:
                raise InputError(
                    f"{path}: holds a run with {name} {theirs[name]}; "
                    "use the same settings to go on with it, or choose another file"
                )
        if self.fingerprint and stored.fingerprint not in ("", self.fingerprint):
            raise InputError(
                f"{path}: holds the values of another function, or of this one before it was "
                "changed; choose another file, or give --same-function if the values still hold"
            )
        if self.trials:
            raise InputError(f"{path}: holds a run already; resume before any ask or tell")

    def _require_room(self) -> None:
        if len(self.trials) >= MAX_EVALUATIONS:
            raise InputError(f"a run holds at most {MAX_EVALUATIONS} trials; start a narrower one")
