import pytest

from learning_control import InverseDynamics
from support.real_arms import dfki, kuka, scores, ur10e


@pytest.mark.parametrize("arm", [kuka, ur10e, dfki])
def test_error_and_coverage_on_another_motion(outside_data, arm):
    task = arm(outside_data)
    found = scores(InverseDynamics.fit(task.training, urdf=task.urdf), task.test)
    assert found.error <= (task.target_with_urdf or task.target_without)
    assert found.coverage >= 0.9 and found.std <= 2 * found.error
