import numpy as np
import pytest

from learning_control import InputError
from learning_control.plants import Arm


def test_angles_add_along_the_chain():
    arm = Arm([0.5, 0.3, 0.2])
    pose = [np.pi / 2, np.pi / 2, 0]
    np.testing.assert_allclose(
        arm.points(pose), [(0, 0), (0, 0.5), (-0.3, 0.5), (-0.5, 0.5)], atol=1e-12
    )
    np.testing.assert_allclose(arm.tip([pose, [0, 0, 0]]), [(-0.5, 0.5), (1, 0)], atol=1e-12)


def test_links_are_recovered_from_pairs_unless_the_base_is_elsewhere():
    arm = Arm([0.4, 0.1, 0.3, 0.2])
    joints = arm.random_poses(100, np.random.default_rng(0))
    np.testing.assert_allclose(Arm.fit(joints, arm.tip(joints)).links, arm.links)
    assert Arm.fit(joints, arm.tip(joints) + 0.5) is None


@pytest.mark.parametrize("links", [[1.0], [1.0] * 13, [1.0, 0.0], [1.0, np.nan]])
def test_impossible_links_are_refused(links):
    with pytest.raises(InputError, match="link"):
        Arm(links)
