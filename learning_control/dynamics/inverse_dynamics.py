"""The torques that a motion needs, learned from logs of the robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.dynamics.model_file import MODEL_FORMAT, migrated, pack, unpack
from learning_control.dynamics.predictor import Predictor
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.regression.sampling import chunks
from learning_control.storage.atomic import PathLike

if TYPE_CHECKING:
    from learning_control.dynamics.learning import Progress

_CHUNK = 500  # states at a time, to bound memory


@dataclass(eq=False)
class InverseDynamics:
    """torque(q, qd, qdd) = rigid bodies + friction + a learned residual, with its variance.

    Vectors are in SI units and in the order of `names`. `includes_gravity` is the log's convention:
    False where the arm carried its own weight, so that the logged effort left it out. `summary`
    says how the fit went; it is what `learning-control fit --json` prints. `effort_scale` (joints,)
    is the N m for each unit of the effort that the arm reports, if the logs were read with one.
    """

    names: tuple[str, ...]
    method: str
    includes_gravity: bool
    predictor: Predictor = field(repr=False)
    summary: dict[str, Any] = field(repr=False)
    effort_scale: Array | None = None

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
        progress: "Progress | None" = None,
        check: bool = True,
    ) -> "InverseDynamics":
        """Learn from one log or several, with "gpr" or "lwr" for the residual.

        `urdf`, a path or XML text, is the prior; without it the arm's structure is found from the
        data. `classic` is the h or p2 of the classic method, which has no prior. `cutoff` is that
        of `prepare`, in Hz. `includes_gravity` is taken to be True unless the URDF shows otherwise.
        `progress` is called with a stage and the fraction done. With `check`, a log is refused if
        its effort is dead, unsigned or vanishing, or if it contradicts the URDF.
        """
        from learning_control.dynamics.fitting import FitOptions, fit_logs  # not needed to predict

        options = FitOptions(method, urdf, classic, includes_gravity, cutoff, check)
        names, gravity, predictor, summary, effort_scale = fit_logs(
            log, options, progress or (lambda *_: None)
        )
        return cls(names, method, gravity, predictor, summary, effort_scale)

    @property
    def noise_variance(self) -> Array:
        """(joints,): add it to the variance of `predict` to get that of a measured torque."""
        return self.predictor.noise

    def predict(self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike) -> tuple[Array, Array]:
        """Torque and the variance of that estimate, for one state (joints,) or (n, joints)."""
        states = self._joined(q, qd, qdd)
        if states.ndim == 1:
            return self.predictor.predict(states)
        torque, variance = np.empty((2, len(states), len(self.names)))
        for part in chunks(len(states), _CHUNK):
            torque[part], variance[part] = self.predictor.predict(states[part])
        return torque, variance

    def gravity(self, q: ArrayLike) -> Array:
        """The part of the prediction that holds the arm still at q; zero if the log had none."""
        rest = np.zeros(np.shape(q))
        return self.predict(q, rest, rest)[0] if self.includes_gravity else rest

    def update(self, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike, tau: ArrayLike) -> None:
        """Keep learning from one sample or a batch in order of time, at a fixed cost for each."""
        inputs = 3 * len(self.names)
        for row in np.atleast_2d(self._joined(q, qd, qdd, tau)):
            self.predictor.update(row[:inputs], row[inputs:])

    def save(self, path: PathLike) -> None:
        """Write one self-contained file, all or nothing."""
        header, arrays = pack(self.predictor)
        header |= {"names": self.names, "method": self.method, "summary": self.summary}
        header["includes_gravity"] = self.includes_gravity
        header["effort_scale"] = None if self.effort_scale is None else self.effort_scale.tolist()
        MODEL_FORMAT.save(path, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "InverseDynamics":
        """Read what `save` wrote. No code in the file is run."""
        with MODEL_FORMAT.open(path) as stored:
            header, arrays = migrated(*stored)
            names, gravity = tuple(map(str, header["names"])), bool(header["includes_gravity"])
            model = cls(names, header["method"], gravity, unpack(header, arrays), header["summary"])
            if header["effort_scale"] is not None:
                scale = finite(header["effort_scale"], "effort_scale")
                model.effort_scale = scale.reshape(len(names))
            return model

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
