import pytest

from learning_control import InverseDynamics
from support.real_arms import dfki, gen3, kuka, scores, ur10e


@pytest.mark.parametrize("arm", [kuka, ur10e, dfki, gen3])
def test_error_and_coverage_on_another_motion(outside_data, arm):
    task = arm(outside_data)
    by_joint = scores(InverseDynamics.fit(task.training, urdf=task.urdf), task.test)
    found = by_joint.overall()
    assert task.target is None or found.error <= task.target
    assert by_joint.coverage.min() >= 0.85 and found.std <= 2 * found.error


def test_a_chain_is_as_sure_as_it_should_be_on_another_motion(outside_data):
    task = ur10e(outside_data)
    by_joint = scores(InverseDynamics.fit(task.training), task.test)
    found = by_joint.overall()
    assert by_joint.coverage.min() >= 0.85 and found.std <= 2 * found.error
