"""The margin of stability that the gains claim, tried on MuJoCo."""

import numpy as np
import pytest

from learning_control.control import gain_margin, least_inertias, stable_gains
from learning_control.control.gains import rated_torque
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.mujoco_arm import DriveBehaviour, Flaws, MujocoArm
from learning_control.plants.mujoco_scene import STEP, Scene
from learning_control.plants.urdf_model import UrdfModel

pytest.importorskip("mujoco")
PANDA = ROBOTS["panda"]
DELAY, NUDGE = 0.01, 0.05  # s, rad/s


@pytest.fixture(scope="module")
def panda():
    return UrdfModel(PANDA.urdf, PANDA.joints)


def last_speed(gains, factor):
    """The top speed in the last 0.3 s, after a nudge to a frictionless Panda without rotors."""
    scene = Scene(PANDA.urdf, PANDA.joints, PANDA.home)
    arm, speeds = MujocoArm(scene, Flaws(delay=DELAY), DriveBehaviour(carry_weight=True)), []
    arm.brake_at(np.array(PANDA.home), NUDGE)
    for _ in range(1000):
        arm.command(factor * (gains.kp * (PANDA.home - arm.position) - gains.kd * arm.velocity))
        arm.step()
        speeds.append(arm.velocity)
    return np.abs(speeds[-300:]).max()


def test_the_arm_oscillates_just_beyond_the_stated_margin(panda):
    inertias, delay = panda.inertia(np.array(PANDA.home))[None], DELAY + STEP / 2
    gains = stable_gains(inertias, delay)
    margin = gain_margin(inertias, gains, delay)
    assert margin == pytest.approx(2.4, abs=0.05)
    assert last_speed(gains, 0.9 * margin) < NUDGE < 4 * NUDGE < last_speed(gains, 1.1 * margin)


def test_the_margin_holds_at_other_poses_and_noise_lowers_kd(panda):
    gains = stable_gains(least_inertias(panda, geared=False), DELAY)
    poses = np.random.default_rng(5).uniform(panda.limits.lower, panda.limits.upper, (500, 7))
    assert gain_margin(np.array([panda.inertia(q) for q in poses]), gains, DELAY) > 2
    assert stable_gains(least_inertias(panda), DELAY, highest_kd=1.0).kd.max() == 1.0


def test_a_placeholder_for_the_torque_limit_is_not_believed(panda):
    assert rated_torque(panda)[4:].tolist() == [12, 12, 12]
    hobby = UrdfModel(ROBOTS["so101"].urdf, ROBOTS["so101"].joints)
    assert hobby.limits.effort.min() == 10 and rated_torque(hobby).max() < 2
