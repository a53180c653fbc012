"""A change of the model is told from a change of the pose, on a link with a mass at its end."""

import numpy as np
import pytest

from learning_control.control.safety.support import Support

PLACEHOLDER_LIMIT = np.array([1000.0])


def urdf_gravity(q):
    return 5.0 * np.sin(q)


def model_change(gravity, poses, payload_moments):
    support = Support(gravity, PLACEHOLDER_LIMIT)
    reports = zip(poses[:, None], payload_moments, strict=True)
    return sum(support.update(urdf_gravity(q) + moment * np.sin(q), q)[0] for q, moment in reports)


@pytest.mark.parametrize(("gravity", "tolerance"), [(urdf_gravity, 0.01), (None, 0.1)])
def test_a_new_model_is_noticed_while_the_arm_creeps(gravity, tolerance):
    creeping = np.linspace(1.5, 1.501, 25)
    change = model_change(gravity, creeping, np.linspace(0.0, 1.0, 25))
    assert change == pytest.approx(1.0, abs=tolerance)


@pytest.mark.parametrize("gravity", [urdf_gravity, None])
def test_motion_is_not_taken_for_a_new_model(gravity):
    assert model_change(gravity, np.linspace(0.2, 2.9, 200), np.ones(200)) == 0.0
