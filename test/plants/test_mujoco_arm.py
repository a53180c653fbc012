import numpy as np
import pytest

pytest.importorskip("mujoco", reason="mujoco is not installed")
pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control import InputError
from learning_control.plants import (
    ROBOTS,
    DriveBehaviour,
    Flaws,
    MujocoArm,
    Scene,
    UrdfModel,
    typical_flaws,
)

MJCF = """<mujoco><worldbody><body>
  <joint name="hinge" axis="0 1 0" range="-60 60" actuatorfrcrange="-30 30"/>
  <geom type="sphere" size="0.01" pos="0.25 0 0" mass="2"/>
  <body name="tool" pos="0.5 0 0"/>
</body></worldbody><actuator><position joint="hinge" kp="500"/></actuator></mujoco>"""
WEIGHT = -2 * 9.81 * 0.25


@pytest.fixture
def lever(tmp_path):
    """Makes a level bar on one hinge, from an MJCF file."""
    (file := tmp_path / "lever.xml").write_text(MJCF)
    return lambda flaws=None, drives=None, **scene: MujocoArm(Scene(file, **scene), flaws, drives)


def run(arm, command, seconds):
    arm.command(np.atleast_1d(command))
    for _ in range(round(1000 * seconds)):
        arm.step()
    return arm.position[0]


@pytest.mark.parametrize("name", ROBOTS)
def test_each_example_weighs_what_pinocchio_says_and_has_its_tool_there(name):
    robot = ROBOTS[name]
    arm, model = (
        MujocoArm(Scene(robot.urdf, robot.joints, robot.home)),
        UrdfModel(robot.urdf, robot.joints),
    )
    assert arm.measure()[2, : len(arm.names)] == pytest.approx(
        model.gravity(arm.position), abs=1e-3
    )
    assert arm.skeleton() == pytest.approx(model.skeleton(arm.position), abs=1e-6)


def test_the_pandas_flaws_are_the_reference_rigs():
    panda = ROBOTS["panda"]
    flaws = typical_flaws(MujocoArm(Scene(panda.urdf, panda.joints)))
    assert flaws.payload == 1.2
    assert flaws.rotor_inertia[[0, -1]] == pytest.approx([0.6, 0.2])
    assert flaws.coulomb[[0, -1]] == pytest.approx([1.2, 0.35])


def test_brakes_hold_until_a_command_arrives_late_and_stops_end_a_fall(lever):
    arm = lever(Flaws(delay=0.01))
    arm.step()
    assert run(arm, 0.0, 0.01) == 0
    assert run(arm, 0.0, 2.0) == pytest.approx(np.radians(60), abs=0.01)


def test_a_joint_sticks_up_to_its_stiction_and_then_slides_on_less(lever):
    arm = lever(Flaws(coulomb=1.0, stiction=1.4, rotor_inertia=0.875))
    assert abs(run(arm, WEIGHT + 1.3, 1.0)) < 1e-5
    run(arm, WEIGHT + 1.5, 0.2)
    before = arm.velocity[0]
    run(arm, WEIGHT + 1.2, 0.1)
    assert (arm.velocity[0] - before) / 0.1 == pytest.approx(0.2, abs=0.02)


def test_sensors_have_steps_noise_and_their_own_unit(lever):
    flaws = Flaws(encoder_bits=8, velocity_noise=0.01, effort_noise=0.1)
    arm = lever(flaws, DriveBehaviour(effort_scale=2.0), home=[0.03])
    q, qd, effort = np.array([arm.measure()[:, 0] for _ in range(2000)]).T
    assert set(q) == {2 * np.pi / 256}
    assert (qd.std(), effort.std()) == pytest.approx((0.01, 0.05), rel=0.1)
    assert effort.mean() == pytest.approx(WEIGHT / 2, abs=0.01)


def test_drives_carry_only_the_payload_that_they_are_told_of(lever):
    for declared, falls in ((0.0, True), (1.0, False)):
        arm = lever(
            Flaws(payload=1.0), DriveBehaviour(carry_weight=True, declared_payload=declared)
        )
        assert (run(arm, 0.0, 0.2) > 0.1) == falls


def test_drives_cancel_friction_and_take_positions(lever):
    flaws = Flaws(viscous=10.0)
    for share, speed in ((0.0, 0.02), (0.8, 0.1)):
        run(arm := lever(flaws, DriveBehaviour(True, cancelled_friction=share)), 0.2, 0.6)
        assert arm.velocity[0] == pytest.approx(speed, rel=0.02)
    servo = lever(drives=DriveBehaviour(servo_gains=np.array([[100.0], [5.0]])))
    assert run(servo, 0.0, 1.0) == pytest.approx(-WEIGHT / 100, rel=0.01)


def test_the_table_carries_the_arm_and_a_push(lever):
    arm = lever(table=-0.01)
    arm.push = np.array([0.0, 0.0, -10.0])
    run(arm, 0.0, 1.0)
    assert arm.contact_force() == pytest.approx(2 * 9.81 / 2 + 10, rel=0.1)


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        ({"joints": ["knee"]}, "no moving joint knee"),
        ({"home": [2.0]}, "outside"),
        ({"home": [0, 0]}, "2 values"),
    ],
)
def test_bad_settings_are_named(lever, scene, words):
    with pytest.raises(InputError, match=words):
        lever(**scene)


def test_an_arm_with_a_table_goes_on_exactly_as_the_one_that_it_took_over_from(lever):
    flaws = Flaws(mass_error=0.2, payload=0.3, viscous=0.5, delay=0.01)
    bare, with_table = lever(flaws), lever(flaws, table=-2.0)
    run(bare, WEIGHT, 0.1)
    run(bare, 0.0, 0.005)  # this command is still on its way
    with_table.take_over(bare)
    assert run(with_table, WEIGHT, 0.1) == pytest.approx(run(bare, WEIGHT, 0.1), abs=1e-9)
    assert with_table.time == bare.time
