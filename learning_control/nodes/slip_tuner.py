"""The gait search as a node."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from std_srvs.srv import Trigger

from learning_control.errors import InputError
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Output
from learning_control.plots.shapes import Shape
from learning_control.plots.slip_scene import GaitPlayback
from learning_control.tuning import GaitTask, Optimizer, SearchTrial
from learning_control.tuning.batch_search import evaluate
from learning_control.tuning.gait_task import BOUNDS, STARTS
from learning_control.tuning.history import ACQUISITIONS, MAX_EVALUATIONS

_SEARCH_SETTINGS = ("gait", "acquisition", "seed")  # a change of any is another search


class SlipTuner(DrawingNode):
    """Searches for a gait and plays the best so far. Its Trigger services are ~/start (from the
    beginning, or from the saved run), ~/pause and ~/resume."""

    NAME = "slip_tuner"
    rate = 30.0

    gait = Setting("walk", "A change starts a new search.", choices=tuple(STARTS), live=True)
    acquisition = Setting(
        "ei", "Expected improvement, or its probability.", choices=ACQUISITIONS, live=True
    )
    seed = Setting(0, "Another seed is another search.", limits=(0, 999), live=True)
    running = Setting(True, "If false, the search pauses.", live=True)
    pace = Setting(4.0, "Evaluations a second, at most.", limits=(0.5, 30), live=True)
    evaluation = Setting(
        0, "The one to play; 0 is the best.", limits=(0, MAX_EVALUATIONS), live=True
    )
    height_change = Setting(0.0, "Disturbs the played start, in %.", limits=(-5, 5), live=True)
    speed_change = Setting(0.0, "Disturbs the played start, in %.", limits=(-20, 20), live=True)
    evaluations = Setting(100, "The length of a search.", limits=(1, MAX_EVALUATIONS))
    folder = Setting("", "If given, each search is saved here, and resumed from here.")
    simulated = Setting(True, "Lets the page change this graph.")

    progress = Output(Float64, "progress", "The share of the evaluations that is done, 0 to 1.")
    fitness = Output(Float64, "fitness", "The latest evaluation's mean distance, in m.")
    best_fitness = Output(Float64, "best_fitness", "The best mean distance so far, in m.")
    history = Output(Float64MultiArray, "plot/evaluations", "The fitness of each so far, in m.")
    best_parameters = Output(
        JointState, "best_parameters", "Stiffness in N/m and angles in degrees, as positions."
    )

    def setup(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._writer = JointWriter(self.best_parameters, list(BOUNDS))
        self._now = 0
        self._next_due = 0  # when the next evaluation may begin, in ns
        self._begin_search()
        # A first run compiles the integrator, which would otherwise stall the loop.
        self._task.run({name: limits[0] for name, limits in BOUNDS.items()})
        # The page's slider ends at this search's length.
        slider = replace(SlipTuner.evaluation, limits=(0, max(self.evaluations, self.evaluation)))
        self.set_descriptor("evaluation", slider.descriptor())
        self.create_service(Trigger, "~/start", self._on_start)
        self.create_service(Trigger, "~/pause", self._on_pause)
        self.create_service(Trigger, "~/resume", self._on_resume)

    def check(self, name: str, value: Any) -> None:
        if name in _SEARCH_SETTINGS:
            self._new_search(**{name: value})  # which refuses a saved run that cannot be resumed
        elif name == "evaluation":
            done = len(self._optimizer.evaluations)
            if value > done:
                raise InputError(f"only {done} evaluations are done; pick 1 to {done}, or 0")

    def changed(self, name: str) -> None:
        if name in _SEARCH_SETTINGS:
            self._restart()

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._next_due = 0

    def step(self, now: int) -> None:
        self._now = now
        self._advance_search(now)
        done, best = self._optimizer.evaluations, self._optimizer.best
        self.progress.publish(Float64(data=min(1.0, len(done) / self.evaluations)))
        if self.history.subscribers:
            self.history.publish(Float64MultiArray(data=[trial.value or 0.0 for trial in done]))
        if best:
            self.fitness.publish(Float64(data=done[-1].value or 0.0))
            self.best_fitness.publish(Float64(data=best.value))
            self._writer.publish(now, position=np.array([best.point[name] for name in BOUNDS]))
            number = min(self.evaluation, len(done)) if self.evaluation else done.index(best) + 1
            changes = self.height_change / 100, self.speed_change / 100
            self._playback.choose(self._task, number, done[number - 1].point, changes)

    def shapes(self) -> list[Shape]:
        return self._playback.shapes(self._now / SECOND)

    def status(self) -> dict[str, Any]:
        done, best = len(self._optimizer.evaluations), self._optimizer.best
        state = "running" if self.running else "paused"
        if done >= self.evaluations:
            state = "finished"
        found = {"best_fitness": best.value, **best.point} if best else {}
        return {"state": state, "evaluations": done, **found, "playing": self._playback.caption}

    def close(self) -> None:
        self._thread.shutdown()

    def _new_search(self, **changes: Any) -> tuple[GaitTask, Optimizer]:
        """The search that the settings describe, with any `changes` to them."""
        gait = changes.get("gait", self.gait)
        acquisition = changes.get("acquisition", self.acquisition)
        seed = changes.get("seed", self.seed)
        task = GaitTask(*STARTS[gait])
        optimizer = task.optimizer(seed, acquisition)
        if self.folder:
            optimizer.resume(Path(self.folder, f"slip_{gait}_{acquisition}_{seed}.json"))
        return task, optimizer

    def _begin_search(self) -> None:
        self._task, self._optimizer = self._new_search()
        self._job: Future[SearchTrial] | None = None
        self._playback = GaitPlayback()

    def _restart(self) -> None:
        self._begin_search()
        self.change("evaluation", 0)

    def _advance_search(self, now: int) -> None:
        """Evaluate in a thread: without numba, a good gait takes longer than many frames."""
        if not self.running or (self._job and not self._job.done()):
            return
        if self._job:
            job, self._job = self._job, None
            try:
                self._optimizer.tell(*job.result())
            except InputError as error:
                self.health.warn("file", f"paused: {error}", error=True)
                self.change("running", False)
        elif now >= self._next_due and len(self._optimizer.evaluations) < self.evaluations:
            # Half a tick early, so that rounding does not put it off by a whole one.
            self._next_due = now + round((1 / self.pace - 0.5 / self.rate) * SECOND)
            self._job = self._thread.submit(evaluate, self._task, self._optimizer.ask())

    def _on_start(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            self._restart()
        except InputError as error:
            response.message = str(error)
            return response
        return self._set_running(True, response)

    def _on_pause(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._set_running(False, response)

    def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._set_running(True, response)

    def _set_running(self, running: bool, response: Trigger.Response) -> Trigger.Response:
        self.change("running", running)
        response.success = True
        response.message = self.status()["state"]
        return response
