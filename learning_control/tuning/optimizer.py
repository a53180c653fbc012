"""Bayesian optimisation with ask and tell."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.notebook import html_summary
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike
from learning_control.tuning import safe_search, strategy
from learning_control.tuning.history import MAX_EVALUATIONS, Evaluation, History, outcome
from learning_control.tuning.observations import Observations
from learning_control.tuning.run_file import RunFile
from learning_control.tuning.space import Point


class Optimizer(History):
    """Finds the maximum of a costly function of a few parameters, in few evaluations.

    Args:
        bounds: {name: (low, high)}. Add "log" for a range over orders of magnitude, or "int" for
            whole numbers; or give a list of choices.
        acquisition: "ei", expected improvement, or the classic "pi", probability of improvement.
        margin: By how much "pi" first tries to beat the best value; None is the values' spread.
        minimise: Look for the least value instead.
        safe_start: A point that keeps the constraint. The search begins there, and tries only
            points that its model is confident will keep the constraint too.
        objective: A JSON note of what is evaluated; a file with another note is not resumed.
        fingerprint: A digest or version of the function's code. A file with another is not
            resumed either, unless one of the two is empty.

    A suggestion depends only on the settings and the trials, so a resumed run goes on exactly
    as an unbroken one.

    >>> optimizer = Optimizer({"k": (1e3, 5e4)}, seed=0)
    >>> point = optimizer.ask()
    >>> optimizer.tell(point, measure(point["k"]))
    """

    _file: RunFile | None = None
    _queued: tuple[Evaluation, ...] = ()  # pending, but not yet handed out by this object

    def resume(self, path: PathLike) -> "Optimizer":
        """Take up the run in `path` if there is one, and save there at every `tell`."""
        file = RunFile(path)
        if Path(path).exists():
            stored = History.load(path)
            self._require_same_run(stored, path)
            self.bounds, self.space, self.trials = stored.bounds, stored.space, stored.trials
            self.fingerprint = self.fingerprint or stored.fingerprint
            self._queued = tuple(trial for trial in self.trials if not trial.ended)
        self._file = file
        return self

    def reserved(self) -> AbstractContextManager[None]:
        """Within this block, no other process can begin a search on the run's file."""
        return self._file.reserved() if self._file else nullcontext()

    def enqueue(self, point: Mapping[str, Any]) -> None:
        """Have `ask` give this point before any of its own, as for the values now in use."""
        self._check_room()
        self.trials.append(Evaluation(self.space.checked(point)))
        self._queued += (self.trials[-1],)

    def ask(self) -> Point:
        """The next point to evaluate. Ask again before `tell` for a batch of different points."""
        while self._queued:
            trial, self._queued = self._queued[0], self._queued[1:]
            if trial in self.trials:
                return dict(trial.point)
        self._check_room()
        with one_thread():
            self.trials.append(Evaluation(self._suggest()))
        return dict(self.trials[-1].point)

    def tell(
        self,
        point: Mapping[str, Any],
        value: float | None,
        error: str = "",
        constraint: float | None = None,
    ) -> None:
        """Record a result.

        Args:
            point: One that was asked for, perhaps rounded, or any other within the bounds.
            value: None, NaN or infinity is a failure, which is never the best.
            error: Why it failed, if it did.
            constraint: A measurement that must be at most 0. Of several, give the largest.
        """
        evaluation = outcome(self.space.checked(point), value, error, constraint)
        if self.safe_start is not None and constraint is None and not evaluation.error:
            raise InputError("a search with a safe start needs the constraint with each value")
        index = self._pending_index(evaluation.point)
        if index is None:
            self._check_room()
            self.trials.append(evaluation)
        else:
            self.trials[index] = evaluation
        if self._file:
            self._file.write(self.to_json())

    def recommend(self) -> Evaluation | None:
        """The evaluation to use. Under noise, `best` is often mere luck.

        Of those that kept the constraint and were measured within the noise of the best, it is
        the one that the model rates highest. None if there is none.
        """
        if self.best is None:
            return None
        with one_thread():
            return self.evaluations[strategy.most_promising(self.observations())]

    def observations(self) -> Observations:
        """The trials as the models see them."""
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
        advised = self.recommend()
        trials = [("use this", advised)] if advised else []
        trials += [(str(n), one) for n, one in enumerate(self.evaluations, start=1)][-10:]
        names = [*trials[0][1].point] if trials else []
        rows = [
            [label, *map(one.point.get, names), one.error or one.value] for label, one in trials
        ]
        return html_summary([f"{len(self.evaluations)} evaluations"], ["", *names, "value"], rows)

    def _suggest(self) -> Point:
        seen = self.observations()
        if self.safe_start is None:
            row = strategy.suggest(seen, self.acquisition, self.margin, self.seed)
        elif self.best is None and all(t.point != self.safe_start for t in self.evaluations):
            return self.safe_start
        elif self.best is None:
            start = next(t for t in self.evaluations if t.point == self.safe_start)
            cause = start.error or f"its constraint was {start.constraint:.3g}, above 0"
            raise InputError(f"the safe start was not safe ({cause}); begin anew from another")
        else:
            row = safe_search.suggest(seen, self.seed)
        return self.space.from_unit(row)

    def _pending_index(self, point: Point) -> int | None:
        """The place in `trials` of the pending point that `point` answers, if there is one."""
        indices = [
            index
            for index, trial in enumerate(self.trials)
            if not trial.ended and self.space.is_rounding(point, trial.point)
        ]
        if len(indices) < 2:
            return indices[0] if indices else None
        asked = self.space.to_unit([self.trials[index].point for index in indices])
        return indices[np.abs(asked - self.space.to_unit([point])).sum(axis=1).argmin()]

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

    def _check_room(self) -> None:
        if len(self.trials) >= MAX_EVALUATIONS:
            raise InputError(f"a run holds at most {MAX_EVALUATIONS} trials; start a narrower one")
