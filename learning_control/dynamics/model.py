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
from learning_control.dynamics.dataset import (
    Rows,
    has_clock,
    interpolated,
    smoother,
    states_of_motion,
)
from learning_control.dynamics.friction import dahl_states
from learning_control.dynamics.identification import Progress, TrainingLogs, fit_summary, identify
from learning_control.dynamics.model_file import read_model, write_model
from learning_control.dynamics.parameters import ModelParameters, named_parameters
from learning_control.dynamics.payload import Payload, estimate_payload, with_payload
from learning_control.dynamics.predictor import LivePredictor, Predictor
from learning_control.dynamics.residual import LEARNERS
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.plants.description import is_text, read_description, read_source
from learning_control.regression.numerics import chunks, one_thread
from learning_control.storage.atomic import PathLike

_SAMPLE_ROWS = 500  # kept in the model, to show what its logs covered
_CHUNK = 500  # states at a time, to bound memory


@dataclass(eq=False)
class InverseDynamics:
    """torque(q, qd, qdd) = rigid bodies + friction + a learned residual, with its variance.

    Get one from `fit` or `load`. Vectors are in SI units and in the order of `names`. For a joint
    that slides, read m and N for rad and N m.

    Attributes:
        names: The joints.
        method: "gpr" or "lwr", the residual's.
        includes_gravity: The log's convention: False where the arm carried its own weight, so that
            the logged effort left it out.
        predictor: The model's numbers.
        summary: How the fit went, as `learning-control fit --json` prints it.
        effort_scale: (joints,) N m for each unit of the effort that the arm reports, if the logs
            were read with one.
        urdf: The plain URDF whose rigid bodies the model corrects, if there is one.
        urdf_source: The same as its author wrote it, with comments. A file of version 1 lacks it.
        sample: A spread of the prepared rows that it learned from. A file of version 1 lacks it.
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
        """Learn a model.

        Args:
            log: One log or several, with positions and efforts.
            method: "gpr" or "lwr", for the residual.
            urdf: A path or XML text, which gives the geometry and the prior. Without it, the
                arm's structure is found from the data.
            classic: The h (for "lwr") or p2 (for "gpr") of the classic method, which has no prior.
            includes_gravity: Whether the logged effort holds the arm up. By default it does,
                unless the URDF clearly shows otherwise.
            cutoff: Of the smoothing, in Hz. By default it is chosen from the data.
            progress: Is called with the name of each stage and the fraction that is done.
            check: Whether to refuse a log whose effort is dead, unsigned or vanishing, or that
                contradicts the URDF.

        Raises:
            InputError: A log cannot be learned from or fails a check, or memory ran out.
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
            model.urdf = read_description(urdf)
            model.urdf_source = read_source(urdf)
            model.summary["urdf"] = None if is_text(urdf) else str(Path(urdf).resolve())
        return model

    @classmethod
    def load(cls, path: PathLike) -> "InverseDynamics":
        """Read a file that `save` wrote, in this release or an earlier one. No code in it is run.

        Raises:
            InputError: The file is missing, damaged, or of a newer version.
        """
        return cls(**read_model(path))

    def save(self, path: PathLike) -> None:
        """Write one self-contained `.npz` file, all or nothing."""
        write_model(self, path)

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
        """The torque for one state or for many, each taken alone.

        Friction's memory is not known, so friction is its average over the ways that led to such a
        speed in the log. `predict_motion` does better along a motion.

        Args:
            q: (joints,) or (n, joints), in rad.
            qd: Likewise, in rad/s.
            qdd: Likewise, in rad/s².
            residual: False leaves the torque of the physical parameters alone.

        Returns:
            The torque in N m and its variance without the noise, each in the shape of `q`.

        Raises:
            InputError: The arrays are not finite, or not of those shapes.
        """
        states = self._side_by_side(q=q, qd=qd, qdd=qdd)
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
            The torque in N m and its variance without the noise, each (rows, joints).

        Raises:
            InputError: The log lacks a joint, is not finite, or runs backward in time.
        """
        if not isinstance(log, Log):
            raise InputError("predict_motion takes a Log; read a file with read_log(path)")
        log = matched([log], self.names)[0].log
        wanted = np.arange(len(log))
        if rows is not None:
            wanted = wanted[np.asarray(rows)]
        cutoff = self.summary["cutoff"]
        memory = self.predictor.structure.memory
        with one_thread():
            states = states_of_motion(log, cutoff)
            if self.delay and len(log) and has_clock(log):
                time = np.asarray(log.time)
                states = interpolated(time + self.delay, time, states)
            dahl = None
            if memory is not None:
                position = np.hsplit(states, 3)[0]
                dahl = dahl_states(position, memory.widths, wanted, smoother(log, cutoff))
            return self._predict_many(states[wanted], dahl, residual)

    def follower(self) -> LivePredictor:
        """A predictor for a control loop, which keeps friction's memory from tick to tick."""
        return LivePredictor(self.predictor)

    def gravity(self, q: ArrayLike) -> Array:
        """The torque that holds the arm still; zero if the log had no gravity.

        Args:
            q: (joints,) or (n, joints), in rad.

        Returns:
            In N m, in the shape of `q`.
        """
        zeros = np.zeros(np.shape(q))
        return self.predict(q, zeros, zeros)[0] if self.includes_gravity else zeros

    def friction(self, qd: ArrayLike) -> Array:
        """Friction in steady motion, under the log's mean load.

        Args:
            qd: (joints,) or (n, joints), in rad/s.

        Returns:
            In N m, in the shape of `qd`.
        """
        velocity = self._side_by_side(qd=qd)
        features = self.predictor.structure.steady_friction_features(np.atleast_2d(velocity))
        return (features @ self.predictor.parameters.mean).reshape(velocity.shape)

    def mass_matrix(self, q: ArrayLike) -> Array:
        """M(q), with the rotors' inertia.

        Args:
            q: (joints,) in rad.

        Returns:
            (joints, joints) in kg m².
        """
        joints = len(self.names)
        states = np.zeros((joints + 1, 3 * joints))  # at rest, then each joint accelerating alone
        states[:, :joints] = self._side_by_side(q=q)
        states[1:, 2 * joints :] = np.eye(joints)
        torque = self.predictor.structure.features(states) @ self.predictor.parameters.mean
        return torque[1:] - torque[0]

    def parameters(self) -> ModelParameters:
        """The links' inertias, the joints' friction, gravity and the delay, with deviations."""
        return named_parameters(self.predictor, self.names)

    def payload(self, without: "InverseDynamics | None" = None) -> Payload:
        """The mass and centre of what the last link carries beyond the URDF.

        Args:
            without: A model of the same arm without the payload, fitted with the same URDF. It
                makes the estimate far closer, and the payload is then the difference of the two.

        Raises:
            InputError: A model has no URDF or several arms, or the two differ in their URDF.
        """
        if without is None:
            return estimate_payload(self.predictor, None)
        if not isinstance(without, InverseDynamics):
            raise InputError(
                "`without` must be a model; read a file with InverseDynamics.load(path)"
            )
        return estimate_payload(self.predictor, without.predictor)

    def carrying(self, mass: float, centre: ArrayLike | None = None) -> "InverseDynamics":
        """A new model whose last link carries a point mass as well.

        Args:
            mass: In kg. A negative one takes off a payload that the log had.
            centre: (3,) in m, in the frame of the last link; by default its origin.

        Raises:
            InputError: The model has no URDF, or has several arms.
        """
        place = np.zeros(3) if centre is None else finite(centre, "centre")
        if place.shape != (3,):
            raise InputError(f"a payload's centre is x, y and z in m, not {place.size} numbers")
        loaded = with_payload(self.predictor, float(finite(mass, "mass")), place)
        return replace(self, predictor=loaded)

    def update(self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike, tau: ArrayLike) -> None:
        """Keep learning the physical parameters, at a fixed cost for each sample.

        Args:
            q: (joints,) for one sample, or (n, joints) in order of time, in rad.
            qd: Likewise, in rad/s.
            qdd: Likewise, in rad/s².
            tau: Likewise, the measured torque in N m.

        Raises:
            InputError: The arrays are not finite, or not of those shapes. Nothing is learned then.
        """
        state_size = 3 * len(self.names)
        for row in np.atleast_2d(self._side_by_side(q=q, qd=qd, qdd=qdd, tau=tau)):
            self.predictor.update(row[:state_size], row[state_size:])

    def _repr_html_(self) -> str:
        """For a notebook: each joint's error on held-out motion, and the verdict."""
        from learning_control.dynamics.verdict import html_verdict, verdict_of_fit

        title = f"A model by {self.method}, scored on held-out motion of its log"
        return html_verdict(title, verdict_of_fit(self), self.summary["held_out"]["joints"])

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
        return cls(
            training.names,
            method,
            training.includes_gravity,
            predictor,
            summary=fit_summary(training, rows, predictor, scores, is_classic=classic is not None),
            effort_scale=training.effort_scale,
            sample=rows.thinned(_SAMPLE_ROWS),
        )

    def _predict_many(
        self, states: Array, dahl: Array | None, residual: bool
    ) -> tuple[Array, Array]:
        torque, variance = np.empty((2, len(states), len(self.names)))
        for part in chunks(len(states), _CHUNK):
            memory = None if dahl is None else dahl[part]
            torque[part], variance[part] = self.predictor.predict(states[part], memory, residual)
        return torque, variance

    def _side_by_side(self, **parts: Any) -> Array:
        """The arrays, checked and joined along their last axis. Their names are for the errors."""
        joints = len(self.names)
        # One good sample takes a short way, since the full checks cost as much as a prediction.
        try:
            values = tuple(parts.values())
            row = np.concatenate(values, dtype=float)
            is_sample = row.ndim == 1 and set(map(len, values)) == {joints}
            if is_sample and math.isfinite(row.dot(row)):
                return row
        except (TypeError, ValueError):
            pass

        arrays = []
        for name, part in parts.items():
            array = np.atleast_1d(finite(part, name))
            if joints == 1 and array.ndim == 1 and array.size != 1:  # many samples of one joint
                array = array[:, None]
            arrays.append(array)
        shapes = [array.shape for array in arrays]
        if len(set(shapes)) > 1 or shapes[0][-1] != joints or len(shapes[0]) > 2:
            raise InputError(
                f"the model has {joints} joints, so give arrays that are all ({joints},) "
                f"or all (n, {joints}), not {', '.join(map(str, shapes))}"
            )
        return np.concatenate(arrays, axis=-1)
