"""The torques that a motion needs, learned from logs of the robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.dynamics.checks import matched
from learning_control.dynamics.classic import CLASSIC_ROWS, classic_model
from learning_control.dynamics.identification import Progress, identify
from learning_control.dynamics.migration import migrated
from learning_control.dynamics.model_file import MODEL_FORMAT, pack, unpack
from learning_control.dynamics.motion import Follower, states_along
from learning_control.dynamics.parameters import Parameters, friction_features, named_parameters
from learning_control.dynamics.payload import Payload, estimate_payload, with_payload
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.summary import fit_summary
from learning_control.dynamics.training_logs import TrainingLogs
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.plants.description import is_text, read_description, read_source
from learning_control.regression.sampling import chunks
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike

_SAMPLE_ROWS = 500  # kept in the model, to show what its logs covered
_CHUNK = 500  # states at a time, to bound memory


@dataclass(eq=False)
class InverseDynamics:
    """torque(q, qd, qdd) = rigid bodies + friction + a learned residual, with its variance.

    Vectors are in SI units and in the order of `names`.

    Attributes:
        method: "gpr" or "lwr", the residual's.
        includes_gravity: The log's convention: False where the arm carried its own weight, so that
            the logged effort left it out.
        summary: How the fit went, as `learning-control fit --json` prints it.
        effort_scale: (joints,) N m for each unit of the effort that the arm reports, if the logs
            were read with one.
        urdf: The plain URDF whose rigid bodies the model corrects, if there is one.
        urdf_source: The same as its author wrote it, with comments. Version 1 did not keep it.
        sample: A spread of the prepared rows that it learned from. Version 1 did not keep it.
    """

    names: tuple[str, ...]
    method: str
    includes_gravity: bool
    predictor: Predictor = field(repr=False)
    summary: dict[str, Any] = field(repr=False)
    effort_scale: Array | None = None
    urdf: str | None = field(default=None, repr=False)
    urdf_source: str | None = field(default=None, repr=False)
    sample: Rows | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        log: Log | Sequence[Log],
        method: str = "gpr",
        urdf: PathLike | None = None,
        *,
        classic: float | None = None,
        includes_gravity: bool | None = None,
        cutoff: float | None = None,
        progress: Progress | None = None,
        check: bool = True,
    ) -> "InverseDynamics":
        """Learn from one log or several, with "gpr" or "lwr" for the residual.

        `urdf`, a path or XML text, is the prior; without it the arm's structure is found from the
        data. `classic` is the h or p2 of the classic method, which has no prior. `cutoff` is that
        of `prepare`, in Hz. `includes_gravity` is taken to be True unless the URDF shows otherwise.
        `progress` is called with a stage and the fraction done. With `check`, a log is refused if
        its effort is dead, unsigned or vanishing, or if it contradicts the URDF.
        """
        method = choose(method, LEARNERS, "method")
        if classic is not None and urdf is not None:
            raise InputError("the classic settings use no URDF; leave out one of the two")
        try:
            with one_thread():
                training = TrainingLogs(log, urdf, includes_gravity, cutoff, check)
                model = cls._learned(training, method, classic, progress or (lambda *_: None))
        except MemoryError as error:
            raise InputError(
                "the fit ran out of memory; free some, or use less with --seconds or --joints"
            ) from error
        if urdf is not None and model.predictor.structure.kind == "urdf":
            model.urdf, model.urdf_source = read_description(urdf), read_source(urdf)
            model.summary["urdf"] = None if is_text(urdf) else str(Path(urdf).resolve())
        return model

    @classmethod
    def _learned(
        cls, training: TrainingLogs, method: str, classic: float | None, progress: Progress
    ) -> "InverseDynamics":
        if classic is None:
            rows = training.selection.rows()
            predictor, scores = identify(training.selection, method, training.bodies, progress)
        else:
            rows = Rows.of(training.prepared, CLASSIC_ROWS)
            predictor, scores = classic_model(rows, method, classic)
        progress("done", 1.0)
        summary = fit_summary(training, rows, predictor, scores, is_classic=classic is not None)
        model = cls(training.names, method, training.includes_gravity, predictor, summary)
        model.effort_scale, model.sample = training.effort_scale, rows.thinned(_SAMPLE_ROWS)
        return model

    @property
    def noise_variance(self) -> Array:
        """(joints,): add it to the variance of `predict` to get that of a measured torque."""
        return self.predictor.noise

    @property
    def delay(self) -> float:
        """How long after the logged effort its motion came, in s; 0 if the log showed no delay."""
        return self.predictor.delay

    def predict(
        self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike, *, residual: bool = True
    ) -> tuple[Array, Array]:
        """Torque and the variance of that estimate, for one state (joints,) or (n, joints).

        Each state stands alone, so friction is its average over the ways that led to such a speed
        in the log. With `residual` false, the torque is that of the physical parameters alone.
        """
        states = self._joined(q, qd, qdd)
        if states.ndim == 1:
            return self.predictor.predict(states, None, residual)
        return self._predict_many(states, None, residual)

    def predict_motion(
        self, log: Log, *, rows: ArrayLike | None = None, residual: bool = True
    ) -> tuple[Array, Array]:
        """The effort that a log of this motion would show, with friction's memory and the delay.

        Args:
            log: One motion, in order of time. Its joints are matched by name, and its effort is
                not used. Rates that it lacks are derived, with the smoothing of the model's logs.
            rows: The indices of the rows that are wanted; by default all.
            residual: False leaves the torque of the physical parameters alone.

        Returns:
            Torque in N m and its variance, each (rows, joints) in the order of `names`.
        """
        if not isinstance(log, Log):
            raise InputError("predict_motion takes a Log; read a file with read_log(path)")
        log = matched([log], self.names)[0].log
        wanted = np.arange(len(log)) if rows is None else np.arange(len(log))[np.asarray(rows)]
        with one_thread():
            states, dahl = states_along(log, self.predictor, self.summary["cutoff"], wanted)
            return self._predict_many(states, dahl, residual)

    def follower(self) -> Follower:
        """A predictor for a control loop, which keeps friction's memory from tick to tick."""
        return Follower(self.predictor)

    def gravity(self, q: ArrayLike) -> Array:
        """The part of the prediction that holds the arm still at q; zero if the log had none."""
        rest = np.zeros(np.shape(q))
        return self.predict(q, rest, rest)[0] if self.includes_gravity else rest

    def friction(self, qd: ArrayLike) -> Array:
        """N m in steady motion at qd, (joints,) or (n, joints), under the log's mean load."""
        velocity = self._joined(qd)
        features = friction_features(self.predictor, np.atleast_2d(velocity))
        return (features @ self.predictor.parameters.mean).reshape(velocity.shape)

    def mass_matrix(self, q: ArrayLike) -> Array:
        """M(q), (joints, joints) in kg m², with the rotors' inertia, for one pose (joints,)."""
        joints, structure = len(self.names), self.predictor.structure
        states = np.zeros((joints + 1, 3 * joints))  # at rest, then each joint accelerating alone
        states[:, :joints], states[1:, 2 * joints :] = self._joined(q), np.eye(joints)
        torque = structure.features(states) @ self.predictor.parameters.mean
        return torque[1:] - torque[0]

    def parameters(self) -> Parameters:
        """The links' inertias, the joints' friction, gravity and the delay, with deviations."""
        return named_parameters(self.predictor, self.names)

    def payload(self, without: "InverseDynamics | None" = None) -> Payload:
        """The mass and centre of what the last link carries beyond the URDF.

        Args:
            without: A model of the same arm without the payload, fitted with the same URDF. It
                makes the estimate far closer, and the payload is then the difference of the two.
        """
        if not (without is None or isinstance(without, InverseDynamics)):
            raise InputError(
                "`without` must be a model; read a file with InverseDynamics.load(path)"
            )
        return estimate_payload(self.predictor, None if without is None else without.predictor)

    def carrying(self, mass: float, centre: ArrayLike | None = None) -> "InverseDynamics":
        """A new model, with a point of `mass` kg at `centre` (3,) in the last link's frame, in m.

        A negative mass takes off a payload that the log had.
        """
        place = np.zeros(3) if centre is None else finite(centre, "centre")
        if place.shape != (3,):
            raise InputError(f"a payload's centre is x, y and z in m, not {place.size} numbers")
        loaded = with_payload(self.predictor, float(finite(mass, "mass")), place)
        return replace(self, predictor=loaded)

    def update(self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike, tau: ArrayLike) -> None:
        """Keep learning from one sample or a batch in order of time, at a fixed cost for each."""
        inputs = 3 * len(self.names)
        for row in np.atleast_2d(self._joined(q, qd, qdd, tau)):
            self.predictor.update(row[:inputs], row[inputs:])

    def save(self, path: PathLike) -> None:
        """Write one self-contained file, all or nothing."""
        header, arrays = pack(self.predictor, self.urdf)
        header |= {"names": self.names, "method": self.method, "summary": self.summary}
        header["includes_gravity"] = self.includes_gravity
        header["effort_scale"] = None if self.effort_scale is None else self.effort_scale.tolist()
        header["urdf_source"] = self.urdf_source
        if self.sample is not None:
            arrays |= {"sample.states": self.sample.states, "sample.torque": self.sample.torque}
        MODEL_FORMAT.save(path, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "InverseDynamics":
        """Read what `save` wrote. No code in the file is run."""
        with MODEL_FORMAT.open(path) as stored:
            header, arrays = migrated(*stored)
            names, gravity = tuple(map(str, header["names"])), bool(header["includes_gravity"])
            model = cls(names, header["method"], gravity, unpack(header, arrays), header["summary"])
            model.urdf, model.urdf_source = header["bodies"].get("text"), header["urdf_source"]
            if "sample.states" in arrays:
                states = arrays["sample.states"].reshape(-1, 3 * len(names))
                model.sample = Rows(
                    states, arrays["sample.torque"].reshape(len(states), len(names))
                )
            if header["effort_scale"] is not None:
                scale = finite(header["effort_scale"], "effort_scale")
                model.effort_scale = scale.reshape(len(names))
            return model

    def _repr_html_(self) -> str:
        """For a notebook: each joint's error on held-out motion, and the verdict."""
        from learning_control.dynamics.verdict import html_verdict, verdict_of_fit

        title = f"A model by {self.method}, scored on held-out motion of its log"
        return html_verdict(title, verdict_of_fit(self), self.summary["held_out"]["joints"])

    def _predict_many(
        self, states: Array, dahl: Array | None, residual: bool
    ) -> tuple[Array, Array]:
        torque, variance = np.empty((2, len(states), len(self.names)))
        for part in chunks(len(states), _CHUNK):
            memory = None if dahl is None else dahl[part]
            torque[part], variance[part] = self.predictor.predict(states[part], memory, residual)
        return torque, variance

    def _joined(self, *parts: Any) -> Array:
        """The parts side by side, checked. One good sample takes the short way."""
        joints = len(self.names)
        try:
            row = np.concatenate(parts, dtype=float)
            is_sample = row.shape == (len(parts) * joints,) and set(map(len, parts)) == {joints}
            if is_sample and math.isfinite(row.dot(row)):
                return row
        except (TypeError, ValueError):
            pass
        named = zip(parts, ("q", "qd", "qdd", "tau"), strict=False)
        arrays = [np.atleast_1d(finite(part, name)) for part, name in named]
        if joints == 1:
            arrays = [
                part[:, None] if part.shape == (part.size,) != (1,) else part for part in arrays
            ]
        shapes = [part.shape for part in arrays]
        if len(set(shapes)) > 1 or shapes[0][-1] != joints or len(shapes[0]) > 2:
            raise InputError(
                f"the model has {joints} joints, so give arrays that are all ({joints},) "
                f"or all (n, {joints}), not {', '.join(map(str, shapes))}"
            )
        return np.concatenate(arrays, axis=-1)
