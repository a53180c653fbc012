"""Bayesian optimisation with ask and tell."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike, check_writable
from learning_control.tuning.history import MAX_EVALUATIONS, Evaluation, History, outcome
from learning_control.tuning.space import Point
from learning_control.tuning.suggestion import Observations, most_promising, suggest


class Optimizer(History):
    """Finds the maximum of a costly function of a few numbers, in few evaluations.

    bounds: {name: (low, high)}, or (low, high, "log") for a range over orders of magnitude.
    acquisition: "ei", expected improvement, or the classic "pi", probability of improvement.
    margin: by how much "pi" first tries to beat the best value; None is the values' spread.
    minimise: look for the least value instead.
    objective: a JSON note of what is evaluated; a file with another note is not resumed.

    A suggestion depends only on the settings and the trials, so a resumed run goes on exactly
    as an unbroken one.

    >>> optimizer = Optimizer({"k": (1e3, 5e4)}, seed=0)
    >>> point = optimizer.ask()
    >>> optimizer.tell(point, measure(point["k"]))
    """

    path: PathLike | None = None
    _interrupted: tuple[Evaluation, ...] = ()

    def resume(self, path: PathLike) -> "Optimizer":
        """Take up the run in `path` if there is one, and save there at every `tell`."""
        check_writable(path)
        if Path(path).exists():
            stored = History.load(path)
            ours, theirs = self.settings(), stored.settings()
            if differing := [name for name in ours if ours[name] != theirs[name]]:
                raise InputError(
                    f"{path}: holds a run with {differing[0]} {theirs[differing[0]]}; "
                    "use the same settings to go on with it, or choose another file"
                )
            if self.trials:
                raise InputError(f"{path}: holds a run already; resume before any ask or tell")
            self.bounds, self.space, self.trials = stored.bounds, stored.space, stored.trials
            self._interrupted = tuple(trial for trial in self.trials if not trial.ended)
        self.path = path
        return self

    def ask(self) -> Point:
        """The next point to evaluate. Ask again before `tell` for a batch of different points."""
        while self._interrupted:
            trial, self._interrupted = self._interrupted[0], self._interrupted[1:]
            if trial in self.trials:
                return dict(trial.point)
        self._check_room()
        unit = suggest(self.observations(), self.acquisition, self.margin, self.seed)
        self.trials.append(Evaluation(self.space.from_unit(unit)))
        return dict(self.trials[-1].point)

    def tell(self, point: Mapping[str, float], value: float | None, error: str = "") -> None:
        """Record a result. None, NaN, infinity or an `error` is a failure, never the best.

        The point may have been rounded, or not asked for at all.
        """
        evaluation = outcome(self.space.checked(point), value, error)
        waiting = [index for index, trial in enumerate(self.trials) if not trial.ended]
        if waiting:
            offsets = self.space.to_unit(self.pending) - self.space.to_unit([evaluation.point])
            self.trials[waiting[np.abs(offsets).sum(axis=1).argmin()]] = evaluation
        else:
            self._check_room()
            self.trials.append(evaluation)
        if self.path is not None:
            self.save(self.path)

    def recommend(self) -> Evaluation | None:
        """The evaluation that the model rates highest. Under noise, `best` is often mere luck."""
        if self.best is None:
            return None
        return self.evaluations[most_promising(self.observations())]

    def observations(self) -> Observations:
        """The trials as the model sees them."""
        ended = self.evaluations
        points: Array = self.space.to_unit([trial.point for trial in ended])
        scores = np.array([self.score(trial) for trial in ended])
        return Observations(points, scores, self.space.to_unit(self.pending))

    def _check_room(self) -> None:
        if len(self.trials) >= MAX_EVALUATIONS:
            raise InputError(f"a run holds at most {MAX_EVALUATIONS} trials; start a narrower one")
