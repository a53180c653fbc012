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
from learning_control.plots.slip_playback import Playback
from learning_control.tuning.gait_task import BOUNDS, STARTS, GaitTask
from learning_control.tuning.history import ACQUISITIONS, MAX_EVALUATIONS, Evaluation
from learning_control.tuning.optimizer import Optimizer
from learning_control.tuning.workers import evaluate

_SEARCH_SETTINGS = ("gait", "acquisition", "seed")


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
        self._now, self._next_due = 0, 0
        self._begin()
        self._task.run({name: limits[0] for name, limits in BOUNDS.items()})  # compiles it now
        slider = replace(SlipTuner.evaluation, limits=(0, max(self.evaluations, self.evaluation)))
        self.set_descriptor("evaluation", slider.descriptor())
        for name in ("start", "pause", "resume"):
            self.create_service(Trigger, f"~/{name}", lambda _, reply, n=name: self._obey(n, reply))

    def check(self, name: str, value: Any) -> None:
        if name in _SEARCH_SETTINGS:
            self._new_search(**{name: value})
        elif name == "evaluation" and value > (done := len(self._optimizer.evaluations)):
            raise InputError(f"only {done} evaluations are done; pick 1 to {done}, or 0")

    def changed(self, name: str) -> None:
        if name in _SEARCH_SETTINGS:
            self._begin()
            self.change("evaluation", 0)

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._next_due = 0

    def step(self, now: int) -> None:
        self._now = now
        self._advance_search(now)
        done, best = self._optimizer.evaluations, self._optimizer.best
        self.progress.publish(Float64(data=min(1.0, len(done) / self.evaluations)))
        if self.history.subscribers:
            self.history.publish(Float64MultiArray(data=[each.value or 0.0 for each in done]))
        if best:
            self.fitness.publish(Float64(data=done[-1].value or 0.0))
            self.best_fitness.publish(Float64(data=best.value))
            self._writer.publish(now, position=np.array([best.point[name] for name in BOUNDS]))
            number = min(self.evaluation, len(done)) or done.index(best) + 1
            changes = self.height_change / 100, self.speed_change / 100
            self._playback.choose(self._task, number, done[number - 1].point, changes)

    def shapes(self) -> list[Shape]:
        return self._playback.shapes(self._now / SECOND)

    def status(self) -> dict[str, Any]:
        done, best = len(self._optimizer.evaluations), self._optimizer.best
        state = "finished" if done >= self.evaluations else "running" if self.running else "paused"
        found = {"best_fitness": best.value, **best.point} if best else {}
        return {"state": state, "evaluations": done, **found, "playing": self._playback.caption}

    def close(self) -> None:
        self._thread.shutdown()

    def _new_search(self, **changes: Any) -> tuple[GaitTask, Optimizer]:
        gait, acquisition, seed = (changes.get(n, getattr(self, n)) for n in _SEARCH_SETTINGS)
        task = GaitTask(*STARTS[gait])
        optimizer = task.optimizer(seed, acquisition)
        if self.folder:
            optimizer.resume(Path(self.folder, f"slip_{gait}_{acquisition}_{seed}.json"))
        return task, optimizer

    def _begin(self) -> None:
        self._task, self._optimizer = self._new_search()
        self._job: Future[Evaluation] | None = None
        self._playback = Playback()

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
            self._next_due = now + round((1 / self.pace - 0.5 / self.rate) * SECOND)
            self._job = self._thread.submit(evaluate, self._task, self._optimizer.ask())

    def _obey(self, order: str, reply: Any) -> Any:
        try:
            if order == "start":
                self._begin()
                self.change("evaluation", 0)
        except InputError as error:
            reply.message = str(error)
            return reply
        self.change("running", order != "pause")
        reply.success, reply.message = True, self.status()["state"]
        return reply
