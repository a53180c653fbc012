"""A model as a URDF, an MJCF or a table of parameters, and an account of what that file lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from learning_control.arrays import Array
from learning_control.dynamics.export.description_parameters import DescriptionParameters
from learning_control.dynamics.export.mjcf import Mjcf
from learning_control.dynamics.export.urdf import rewritten_urdf
from learning_control.dynamics.export.xml_text import number_text, readable
from learning_control.dynamics.model import InverseDynamics
from learning_control.dynamics.parameters import ModelParameters
from learning_control.dynamics.rigid_body.gravity import tilt_of
from learning_control.dynamics.rigid_body.inertia import DOWN
from learning_control.dynamics.rigid_body.urdf import UrdfBodies, urdf_torque
from learning_control.dynamics.scores import rms
from learning_control.dynamics.verdict import verdict_of_fit
from learning_control.errors import InputError
from learning_control.logs.wording import listing
from learning_control.plants.description import folder_of, is_text, naming_errors, read_source
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.numerics import one_thread
from learning_control.storage.atomic import PathLike, write_bytes

FORMATS = {".urdf": "URDF", ".xml": "MJCF", ".mjcf": "MJCF", ".yaml": "YAML", ".yml": "YAML"}
_LEVEL = np.radians(2.0)  # a base that tilts less is taken as level by whoever loads the URDF
_YAML_HEAD = """\
# Fitted by learning-control. Units are SI. Each parameter has its value, its standard deviation,
# its prior, and whether the log determined it. A link is all that its joint moves, in the frame of
# the named link, with the inertia about its centre. A joint's spring is slack at mean_position.
"""


@dataclass(frozen=True)
class Export:
    """What was written.

    Attributes:
        format: "URDF", "MJCF" or "YAML".
        undetermined: For each joint, those of its own and its link's parameters that the log did
            not fix one by one. They rest on the prior, or only their sum with others is known.
        errors: RMS errors (joints,) in N m on a sample of the model's own log, of the "model", of
            the model "without_residual", and for a description of the "file" and of the
            "original" URDF. Empty for a model of version 1, which holds no sample.
        notes: What else the user must know, in sentences.
    """

    format: str
    undetermined: dict[str, list[str]]
    errors: dict[str, Array]
    notes: tuple[str, ...]


@one_thread()
def export_model(model: InverseDynamics, path: PathLike, urdf: PathLike | None = None) -> Export:
    """Write the model's physical parameters, all or nothing. The suffix chooses the format.

    Args:
        model: For a URDF or an MJCF, one that was fitted with a URDF.
        path: `.urdf` for the model's own URDF with new inertias and <dynamics>; `.xml` for an
            MJCF; `.yaml` for every parameter with its deviation.
        urdf: A file of the same arm to start from, in place of the one that the model holds.

    Returns:
        What the file holds, and what it lacks.

    Raises:
        InputError: The suffix names no format, the model lacks what that format needs, or `urdf`
            is of another arm.
    """
    kind = FORMATS.get(Path(path).suffix.lower())
    if kind is None:
        raise InputError(f"{path}: its suffix names no format; use .urdf, .xml (MJCF) or .yaml")
    if model.summary["structure"] == "classic":
        raise InputError(f"{path}: a classic model has no parameters; fit without --classic")
    if kind != "YAML" and model.urdf is None:
        raise InputError(f"{path}: the model holds no URDF; fit with --urdf, or export to .yaml")
    parameters = model.parameters()
    errors = _model_errors(model)
    undetermined = _undetermined(parameters)
    notes = list(_untrusted(model))
    if kind == "YAML":
        written = _as_yaml(model, parameters, undetermined, errors)
    else:
        description = _Description(model, parameters, urdf)
        written = description.as_urdf() if kind == "URDF" else description.as_mjcf()
        errors.update(description.errors)
        notes += [*description.notes, *_left_out(model, parameters, errors)]
    if model.sample is None:
        notes.append("the model holds none of its log, so the loss of accuracy is not known; refit")
    write_bytes(path, written)
    return Export(kind, undetermined, errors, tuple(notes))


class _Description:
    """The model's URDF with its fitted parameters. Writing it fills `errors` and `notes`."""

    def __init__(
        self, model: InverseDynamics, parameters: ModelParameters, urdf: PathLike | None
    ) -> None:
        assert model.urdf is not None and parameters.gravity is not None
        self._model = model
        self._gravity = parameters.gravity.value
        self.errors: dict[str, Array] = {}
        self.notes: list[str] = []
        # A model file is data: its URDF must not run xacro's code.
        self._original = UrdfRobot(model.urdf, model.names, expand_xacro=False)
        source = model.urdf_source or model.urdf
        if urdf is not None:
            source = read_source(urdf)
        if not is_text(source):
            raise InputError("the model's URDF is not XML; give the arm's with --urdf")
        self._source = source
        with naming_errors(urdf or source):
            self._robot = UrdfRobot(readable(source), model.names, expand_xacro=False)
            _check_same_arm(self._robot, self._original)
        if urdf is None and model.urdf_source is None:
            self.notes.append("the model holds its URDF without visuals; to keep all, give --urdf")
        place = urdf or model.summary.get("urdf")
        self._folder = None if place is None else folder_of(place)
        self._fitted = DescriptionParameters.of(parameters, self._robot)
        bodies = model.predictor.structure.bodies
        assert isinstance(bodies, UrdfBodies)
        described = UrdfBodies(self._original, model.includes_gravity)
        if not np.allclose(bodies.placements, described.placements):
            self.notes.append("the model corrects the URDF's geometry, which this file does not")

    def as_urdf(self) -> bytes:
        tilt = tilt_of(self._gravity)
        gravity = DOWN
        if tilt >= _LEVEL:
            gravity = self._gravity
            self.notes.append(
                f"the base tilts by {np.degrees(tilt):.0f}°, which a URDF cannot say: set gravity "
                f"to {number_text(*gravity.round(3))} m/s² where you load it"
            )
        sample = self._model.sample
        if sample is None:
            fitted = self._fitted._replace(armature=np.zeros_like(self._fitted.armature))
            self.notes.append("a URDF has no place for the rotors' inertia, which is left out")
        else:
            robot = self._robot.under_gravity(gravity)
            fitted = self._fitted.without_armature(self._model, robot, sample.states)
            self.notes.append(
                "a URDF has no place for the rotors' inertia, so the links' inertias stand in for "
                "it; if you add armature yourself, take all values from an MJCF or a YAML"
            )
        return self._rewritten(fitted, gravity).encode("utf-8", "surrogateescape")

    def as_mjcf(self) -> bytes:
        armature = dict(zip(self._model.names, self._fitted.armature.tolist(), strict=True))
        urdf = self._rewritten(self._fitted, self._gravity)
        mjcf = Mjcf(readable(urdf), self._folder, armature, self._gravity)
        self.notes += mjcf.notes
        return mjcf.text.encode()

    def _rewritten(self, fitted: DescriptionParameters, gravity: Array) -> str:
        """The URDF's new text. Its error is measured by reading that text back."""
        text, notes = rewritten_urdf(self._source, self._robot, fitted)
        self.notes += notes
        model = self._model
        written = UrdfRobot(readable(text), model.names).under_gravity(gravity)
        if model.sample is not None:
            states, torque = model.sample
            rotors = fitted.armature * np.hsplit(states, 3)[2]
            by_file = urdf_torque(written, states, model.includes_gravity) + rotors
            by_original = urdf_torque(self._original, states, model.includes_gravity)
            self.errors["file"] = rms(torque - by_file)
            self.errors["original"] = rms(torque - by_original)
        return text


def _as_yaml(
    model: InverseDynamics,
    parameters: ModelParameters,
    undetermined: dict[str, list[str]],
    errors: dict[str, Array],
) -> bytes:
    errors_by_joint = {
        name: dict(zip(model.names, values.tolist(), strict=True))
        for name, values in errors.items()
    }
    centre = model.predictor.structure.terms.centre[: len(model.names)]
    content = {
        **parameters.as_dict(),
        "mean_position": dict(zip(model.names, centre.tolist(), strict=True)),
        "undetermined": undetermined,
        "rms_error": errors_by_joint,
    }
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=100)
    return (_YAML_HEAD + text).encode()


def _untrusted(model: InverseDynamics) -> Iterator[str]:
    """A note on the joints that the fit's verdict does not trust, since no file can say that."""
    verdict = verdict_of_fit(model)
    joints = [name for name in model.names if verdict.status(name) == "not trusted"]
    if joints:
        reason = next(finding.reason for finding in verdict.findings[joints[0]] if finding.proven)
        yield (
            f"the fit's verdict does not trust {listing(joints)} ({reason}); evaluate the model on "
            "another log before you use this file"
        )


def _left_out(
    model: InverseDynamics, parameters: ModelParameters, errors: dict[str, Array]
) -> Iterator[str]:
    """Notes on what matters of the model, and no description holds."""
    offset = max(abs(joint.offset.value) for joint in parameters.joints.values())
    if errors and offset > errors["without_residual"].max():
        yield f"the file leaves out the efforts' offsets, of up to {offset:.2g} N m"
    travels = model.predictor.structure.terms.size[: len(model.names)]  # RMS, about the mean
    springs = [
        name
        for joint, (name, own) in enumerate(parameters.joints.items())
        if errors and abs(own.stiffness.value) * travels[joint] > errors["without_residual"].max()
    ]
    if springs:
        yield f"the file leaves out the spring that the model has on {listing(springs)}"
    if not model.includes_gravity:
        yield "the log left out the arm's weight, so only inertia shaped the masses"


def _check_same_arm(given: UrdfRobot, own: UrdfRobot) -> None:
    """The regressor depends on the geometry alone, so one state is enough to compare that."""
    state = np.random.default_rng(0).uniform(-1, 1, (3, len(own.names)))
    if not np.allclose(given.regressor(*state), own.regressor(*state), atol=1e-6):
        raise InputError("its joints are not where the model's are; fit the model with this URDF")


def _model_errors(model: InverseDynamics) -> dict[str, Array]:
    if model.sample is None:
        return {}
    q, qd, qdd = np.hsplit(model.sample.states, 3)
    whole, _ = model.predict(q, qd, qdd)
    physical, _ = model.predict(q, qd, qdd, residual=False)
    return {
        "model": rms(model.sample.torque - whole),
        "without_residual": rms(model.sample.torque - physical),
    }


def _undetermined(parameters: ModelParameters) -> dict[str, list[str]]:
    """For each joint, the names of such parameters: "mass", "cx", "ixy", "viscous" and so on."""
    axes = "xyz"
    undetermined = {}
    for joint, own in parameters.joints.items():
        names = []
        link = parameters.links.get(joint)
        if link is not None:
            if not link.mass.determined:
                names.append("mass")
            for axis in np.flatnonzero(~link.centre.determined):
                names.append(f"c{axes[axis]}")
            for row, column in np.argwhere(np.triu(~link.inertia.determined)):
                names.append(f"i{axes[row]}{axes[column]}")
        names += [name for name, estimate in vars(own).items() if not estimate.determined]
        undetermined[joint] = names
    return undetermined
