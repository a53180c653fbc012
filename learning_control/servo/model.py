"""The learned model of an arm's position servos, and its file."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.dynamics import dahl_states
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression import one_thread
from learning_control.servo.filters import IntegralAction, ends_at_rest, pchip, smooth_states
from learning_control.servo.regressor import DAHL_WIDTHS, ServoRegressor
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

SERVO_FORMAT = FileFormat("servo model", 1)

_FINEST_STEP = 0.004  # s between a path's corrections; the filter leaves nothing finer
_FEWEST_STEPS = 4  # as a difference of fourth order needs
_LONGEST_PATH = 4 * 3600.0  # s; a longer one probably has its time in milliseconds
_SETTLING_SECONDS = 0.5  # for the filter to forget a motion
_ROWS_AT_ONCE = 1000  # so that the terms of a long path need not all be in memory
MOST_RADIANS = 2.1 * math.tau  # few joints make over two turns, so a larger angle is in degrees


class ServoParameters(NamedTuple):
    """What is fitted.

    Attributes:
        delay: In s.
        integral_rate: In 1/s.
        weights: (joints, terms).
        covariance: Of those, (joints, terms, terms).
    """

    delay: float
    integral_rate: float
    weights: Array
    covariance: Array


class ServoModel:
    """What to command so that an arm that takes positions follows a wanted path.

    Get one from `fit` or `load`. With the arm's delay d, each joint's command is

        u(t - d) = q + lag qd + friction z + (M(q) qdd + C(q, qd) qd + g(q)) / stiffness

    where z are Dahl's states, which stand for backlash too. Positions are in the unit of the log
    that it was learned from.

    Attributes:
        names: The joints, in the order of all arrays.
        delay: In s, from a command to the start of its effect.
        integral_rate: The servos' integral gain over their proportional one, in 1/s; often 0.
        reach: (joints,): about the largest position in its log, of either sign.
        summary: Figures of the fit, most of them with a value for each joint: `lag` in s,
            `friction` with backlash, and the log's RMS `plain_error`, `shifted_error` after the
            best time shift, and `held_out_error`.
    """

    def __init__(
        self,
        names: Sequence[str],
        regressor: ServoRegressor,
        parameters: ServoParameters,
        summary: dict[str, Any],
    ) -> None:
        self.names = tuple(names)
        self.regressor = regressor
        self.summary = summary
        self.delay = parameters.delay
        self.integral_rate = parameters.integral_rate
        self._weights = parameters.weights
        self._covariance = parameters.covariance
        self.reach = np.abs(self.regressor.centre) + self.regressor.span / 2
        self._usual_variance = np.square(self.summary["usual_error"])

    @classmethod
    def fit(cls, log: Log | Sequence[Log], urdf: PathLike | None = None) -> "ServoModel":
        """Learn from one log or several, each with `time`, `position` and `command`.

        Args:
            log: Varied motion of all joints, both ways, over the poses and speeds of the task.
            urdf: The arm's URDF, with which sag carries over to poses that the log lacks. The log
                must then be in radians.

        Raises:
            InputError: The log is too short, lacks commands, or a joint does not follow its own.
        """
        # Fitting needs SciPy's slow modules, and a node that only loads a model does not.
        from learning_control.servo.fitting import fit_servo

        with one_thread():
            return fit_servo([log] if isinstance(log, Log) else list(log), urdf)

    def commands(self, time: ArrayLike, wanted: ArrayLike, limit: ArrayLike | None = None) -> Array:
        """Compute the commands that make the arm follow a path.

        Args:
            time: (samples,) in s, rising. Send commands about as often as the log's were sent.
            wanted: (samples, joints). If it ends at rest, the last command keeps the arm there.
            limit: One value or (joints,). If given, corrections shrink where the model is unsure,
                and no command is further than this from `wanted`.

        Returns:
            The positions (samples, joints) to command at `time`.
        """
        elapsed, path = self._checked_path(time, wanted)
        if len(path) == 1:  # a pose is a path that rests
            return self.commands([0.0, 1.0], path.repeat(2, axis=0), limit)[:1]
        step = max(float(np.median(np.diff(elapsed))), _FINEST_STEP)
        grid = np.linspace(0.0, elapsed[-1], max(round(elapsed[-1] / step), _FEWEST_STEPS) + 1)
        step = grid[1]
        ahead = elapsed + self.delay  # the times at which the commands take effect
        if ends_at_rest(pchip(grid, elapsed, path)):
            # The last command stays in force, so it must be that of the rest, not of the braking.
            grid = step * np.arange(len(grid) + math.ceil(_SETTLING_SECONDS / step))
            ahead[-1] = grid[-1]
        errors = self._errors_along(pchip(grid, elapsed, path), step, limit is not None)
        commands = pchip(ahead, elapsed, path) + pchip(ahead, grid, errors)
        if limit is None:
            return commands
        bound = finite(limit, "limit").ravel()
        if len(bound) not in (1, len(self.names)) or (bound <= 0).any():
            raise InputError(f"limit needs one value above 0, or {len(self.names)}")
        return np.clip(commands, path - bound, path + bound)

    def errors(self, terms: Array) -> Array:
        """Command minus position (samples, joints), for the regressor's `terms`."""
        # s is the sample, j the joint and t the term.
        return np.asarray(np.einsum("sjt,jt->sj", terms, self._weights))

    def confidence(self, terms: Array) -> Array:
        """(samples, joints): the share of those errors that it is wise to correct, from 0 to 1.

        It is s² / (s² + variance), for the usual size s of the joint's error. So a correction is
        halved where the model's standard deviation is as large as the error that it would remove.
        """
        by_joint = terms.transpose(1, 0, 2)
        variance = np.sum((by_joint @ self._covariance) * by_joint, axis=2).T
        return np.asarray(self._usual_variance / (self._usual_variance + np.abs(variance)))

    def require_radians(self) -> None:
        """Refuse a model whose log was plainly in degrees or in an encoder's steps."""
        if (reach := self.reach.max()) > MOST_RADIANS:
            raise InputError(
                f"has {self.names[self.reach.argmax()]} out to {reach:.3g}, so it is not in "
                "radians; fit it again with --degrees, or to a recording of the joint states"
            )

    def save(self, path: PathLike) -> None:
        """Write the model to exactly `path`, all or nothing."""
        regressor = self.regressor
        header = {
            "names": self.names,
            "delay": self.delay,
            "integral_rate": self.integral_rate,
            "frequency": regressor.frequency,
            "urdf": regressor.robot.text if regressor.robot else None,
            "summary": self.summary,
        }
        arrays = {
            "centre": regressor.centre,
            "span": regressor.span,
            "weights": self._weights,
            "covariance": self._covariance,
        }
        SERVO_FORMAT.save(path, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "ServoModel":
        """Read a file from `save` or from `fit --servo`.

        Raises:
            InputError: The file is missing, damaged or of another kind.
        """
        with SERVO_FORMAT.open(path) as (header, arrays):
            names = header["names"]
            urdf = header["urdf"]
            robot = None if urdf is None else UrdfRobot(urdf, names, expand_xacro=False)
            centre = arrays["centre"]
            regressor = ServoRegressor(centre, arrays["span"], float(header["frequency"]), robot)
            parameters = ServoParameters(
                delay=float(header["delay"]),
                integral_rate=float(header["integral_rate"]),
                weights=arrays["weights"],
                covariance=arrays["covariance"],
            )
            model = cls(names, regressor, parameters, header["summary"])
            # Arrays that do not fit each other, or are not finite, show in any one command.
            if not np.isfinite(model.commands([0.0], [centre], limit=1.0)).all():
                raise ValueError("it holds values that are not finite")
            return model

    def _errors_along(self, position: Array, step: float, is_cautious: bool) -> Array:
        """Command minus position (samples, joints), for positions that are `step` s apart."""
        states = smooth_states(position, step)
        states[:, 0] = position
        friction = dahl_states(position / self.regressor.span, DAHL_WIDTHS)
        integrator = IntegralAction(self.integral_rate)
        errors = np.empty_like(position)
        for first in range(0, len(position), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            terms = integrator.filtered(self.regressor.terms(states[rows], friction[rows]), step)
            errors[rows] = self.errors(terms)
            if is_cautious:
                errors[rows] *= self.confidence(terms)
        return errors

    def _checked_path(self, time: Any, wanted: Any) -> tuple[Array, Array]:
        """The times counted from the first, and the positions as (samples, joints)."""
        times = finite(time, "time").ravel()
        path = finite(wanted, "wanted")
        shape = len(times), len(self.names)
        if path.ndim == 1 and len(self.names) == 1:
            path = path[:, None]
        if path.shape != shape or not len(times):
            raise InputError(f"wanted must be (samples, joints) = {shape}, not {path.shape}")
        if (np.diff(times) <= 0).any():
            raise InputError("time must rise from each sample to the next")
        if times[-1] - times[0] > _LONGEST_PATH:
            raise InputError(f"the path lasts over {_LONGEST_PATH:g} s; give its time in seconds")
        return times - times[0], path
