"""Where a simulated arm and its learned inverse come from."""

from collections.abc import Sequence

from learning_control.errors import InputError
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import Progress
from learning_control.plants.arm import Arm


def arm_and_model(
    links: Sequence[float], path: str, progress: Progress
) -> tuple[Arm, InverseKinematics]:
    """The model at `path`; or one learned now for `links`; or, with neither, the shipped one."""
    model = InverseKinematics.load(path or None)
    pairs = model.anchors, model.tip(model.anchors)
    arm = Arm(links) if links else Arm.behind(*pairs)
    if arm is None:
        raise InputError(
            f"{path}: its arm is no chain of links from the origin, so it cannot be simulated; "
            "use it from Python"
        )
    if path and not arm.explains(*pairs):
        raise InputError(f"{path}: is the model of other links; give only the model or the links")
    if path or not links:
        return arm, model
    from learning_control.kinematics.default import learn  # SciPy would slow every other start

    return arm, learn(Samples.of(arm), progress=progress).model
