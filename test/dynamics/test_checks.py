"""What `fit` refuses before it learns, and what it must not refuse."""

import re

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics, Log, read_log
from learning_control.dynamics.checks import check_effort
from learning_control.logs import write_csv
from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, refusal, rms, waves
from support.logs import write_table
from support.named_arm import NAMED_ARM, NAMES, named_log
from support.real_arms import clean_logs

LOG = named_log()
POSE = np.array([0.0, -0.5, 0.8]), np.zeros(3), np.zeros(3)
SWAP = [0, 2, 1]


def with_effort(effort):
    return LOG.replace(effort=effort)


def with_motion(matrix):
    rates = ("position", "velocity", "acceleration")
    return LOG.replace(**{name: getattr(LOG, name) @ np.transpose(matrix) for name in rates})


def numbered(log):
    return Log(**log.quantities, time=log.time)


@pytest.mark.parametrize(
    ("factor", "cause"),
    [
        ([-1, -1, -1], "waist, shoulder, elbow seems reversed: shoulder has \\+.* needs -"),
        ([1, 1, -1], "effort of elbow seems reversed"),
        ([1 / 11] * 3, "times too small for N m: shoulder has"),
        ([1, 1 / 11, 1], "effort of shoulder seems .* times too small"),
        ([100] * 3, "times too large"),
        ([1, -1, -1], "effort of shoulder, elbow seems reversed"),
        ([1 / 14, 1 / 11, 1 / 5], "waist, shoulder, elbow seems .* to .* times too small"),
    ],
    ids=["reaction", "one sign", "amperes", "one in amperes", "milliamperes", "two", "drives"],
)
def test_the_advised_effort_scale_settles_a_sign_or_unit(tmp_path, factor, cause):
    write_csv(with_effort(LOG.effort * factor), tmp_path / "log.csv")
    message = refusal(read_log(tmp_path / "log.csv"), NAMED_ARM)
    assert re.search(f"log.csv: .*{cause}", message)
    advice = re.search(r"--effort-scale (\S+)", message)[1]
    log = read_log(tmp_path / "log.csv", effort_scale=advice)
    assert log.effort_scale * factor == pytest.approx(1.0, rel=0.1)
    assert refusal(log, NAMED_ARM) is None


def test_advice_takes_in_the_scale_that_was_given(tmp_path):
    write_csv(with_effort(LOG.effort / [5, 5, -5]), tmp_path / "log.csv")
    log = read_log(tmp_path / "log.csv", effort_scale=5)
    assert "--effort-scale 5,5,-5 for waist, shoulder, elbow" in refusal(log, NAMED_ARM)


@pytest.mark.parametrize("urdf", [NAMED_ARM, None], ids=["URDF", "no URDF"])
@pytest.mark.parametrize(
    ("effort", "message"),
    [
        (np.round(40 * LOG.effort) % 2**16, "waist seems to have lost its sign.*jumps"),
        (np.round(40 * LOG.effort - 9000) % 2**32, "waist .* just below 4,294,967,296"),
        (np.abs(LOG.effort), "waist seems to have lost its sign.*bounces"),
        (1e-309 * LOG.effort, "never exceeds .*--effort-scale"),
        (LOG.effort * [1, 1, 0], "elbow is dead: it is 0 .*--joints waist,shoulder"),
        (LOG.effort * [0, 1, 1] + [2.5, 0, 0], "waist is dead: it is 2.5 "),
        (LOG.effort * [1, 1, 1e-30], "elbow is dead: it never exceeds"),
    ],
    ids=["16 bits", "32 bits", "magnitude", "tiny", "dead", "stuck", "one tiny"],
)
def test_effort_that_no_arm_has_is_refused(effort, message, urdf):
    assert re.search(message, refusal(with_effort(effort), urdf))


def only_noise(joint):
    effort = LOG.effort.copy()
    effort[:, joint] = np.random.default_rng(0).normal(0.02, 0.04, len(LOG))
    return with_effort(effort)


def test_a_sensor_with_only_noise_between_loaded_joints_is_dead():
    assert "shoulder is dead: it is only noise, between waist and elbow" in refusal(only_noise(1))


def test_only_noise_at_the_end_of_an_arm_is_noted_since_a_wrist_may_be_that_light():
    assert check_effort(LOG) == []
    notes = InverseDynamics.fit(only_noise(2).rows(slice(300))).summary["notes"]
    assert any("the effort of elbow is only noise" in note for note in notes)


def test_a_still_joint_may_report_nothing_unless_it_holds_a_weight():
    still_waist = named_log(moving=[0, 1, 1])
    assert refusal(still_waist.replace(effort=still_waist.effort * [0, 1, 1]), NAMED_ARM) is None
    still_elbow = named_log(moving=[1, 1, 0])
    silent = still_elbow.replace(effort=still_elbow.effort * [1, 1, 0])
    assert "elbow is dead: it is 0 where the URDF needs" in refusal(silent, NAMED_ARM)


@pytest.mark.parametrize("order", [SWAP, [1, 2, 0]])
def test_numbered_joints_in_another_order_get_their_names(order):
    true_names = [NAMES[joint] for joint in order]
    log = numbered(LOG.joints(true_names))
    assert f"give --names {','.join(true_names)} " in refusal(log, NAMED_ARM)
    assert refusal(log.replace(names=true_names), NAMED_ARM) is None


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (with_motion([[1, 0, 0], [0, 1, 0], [0, 1, 1]]), "elbow .* its own plus that of shoulder"),
        (
            with_motion(np.diag([1, 1, -1])).replace(effort=LOG.effort * [1, 1, -1]),
            "<axis> of elbow",
        ),
        (LOG.replace(position=LOG.position - [0, np.pi / 2, 0]), "zero of shoulder .* 90°"),
        (with_effort(LOG.effort[:, SWAP]), "efforts of shoulder and elbow seem swapped"),
    ],
    ids=["coupled", "axis", "zero", "efforts"],
)
def test_other_geometry_is_named(log, message):
    assert re.search(message, refusal(log, NAMED_ARM))


def test_counts_around_an_offset_are_refused():
    message = refusal(with_effort(np.round(40 * LOG.effort) + 2048), NAMED_ARM)
    assert "--effort-scale" in message


@pytest.mark.parametrize(("kind", "reach"), [("revolute", 8), ("continuous", 8), ("revolute", 2.5)])
def test_small_angles_in_degrees_are_refused(kind, reach):
    log = named_log(moving=[np.radians(reach) / np.abs(LOG.position).max()] * 3)
    motion = {name: np.degrees(values) for name, values in log.quantities.items()}
    in_degrees = log.replace(**motion | {"effort": log.effort})
    assert "give --degrees" in refusal(in_degrees, NAMED_ARM.replace("revolute", kind))


@pytest.mark.parametrize("header", ["waist,shoulder,elbow", "q1,q2,q3"])
def test_degrees_do_not_shrink_a_prismatic_joint(tmp_path, header):
    urdf = NAMED_ARM.replace("revolute", "prismatic", 1)
    log = named_log(urdf).rows(slice(None, None, 2))
    efforts = ",".join(f"{name}_torque" for name in header.split(","))
    position = np.c_[log.position[:, 0], np.degrees(log.position[:, 1:])]
    columns = {"time": log.time, header: position, efforts: log.effort}
    path = write_table(tmp_path / "log.csv", columns)
    assert re.search("waist slides.*--units waist=m", refusal(read_log(path, degrees=True), urdf))
    settled = read_log(path, degrees=True, units="waist=m", names=NAMES)
    torque, _ = InverseDynamics.fit(settled, urdf=urdf).predict(*POSE)
    assert rms(torque - UrdfRobot(urdf).torque(*POSE)) < 0.5


def test_motion_far_beyond_a_limit_is_refused():
    narrow = NAMED_ARM.replace('lower="-3" upper="3"', 'lower="-0.3" upper="0.3"', 1)
    assert re.search("waist moves from .* limits are -0.3 to 0.3 rad", refusal(LOG, narrow))


def test_angles_may_count_from_another_turn():
    assert refusal(LOG.replace(position=LOG.position + 2 * np.pi), NAMED_ARM) is None


@pytest.mark.parametrize(
    "urdf",
    [
        NAMED_ARM.replace('"2.25"', '"13.5"'),
        NAMED_ARM.replace('"2.25"', '"0.375"'),
        NAMED_ARM.replace('"3.0"', '"18.0"'),
        re.sub("<inertial>.*?</inertial>", "", NAMED_ARM, flags=re.DOTALL),
        re.sub('mass value="[^"]*"', 'mass value="0.001"', NAMED_ARM),
    ],
    ids=["heavy forearm", "light forearm", "heavy upper arm", "no inertias", "placeholders"],
)
def test_an_inexact_urdf_passes(urdf):
    assert urdf != NAMED_ARM and refusal(LOG, urdf) is None


def test_a_payload_heavier_than_the_arm_passes():
    assert refusal(named_log(NAMED_ARM.replace('"2.25"', '"20"')), NAMED_ARM) is None


@pytest.mark.parametrize("friction", [0.5, 0.0])
@pytest.mark.parametrize("down", [(0, 0, 1), (-1, 0, 0), (0, 0.6, -0.8), (0, 0, 0)])
def test_no_mounting_is_told_to_reverse_its_effort(down, friction):
    assert refusal(named_log(down=down, friction=friction), NAMED_ARM) is None


def test_a_ceiling_is_told_from_a_reversed_effort():
    log = named_log(down=(0, 0, 1))
    assert "--effort-scale -1" in refusal(log.replace(effort=-log.effort), NAMED_ARM)


def test_each_log_is_checked_by_itself():
    second = with_effort(-LOG.effort)
    second.source = "second.csv"
    assert refusal([LOG, LOG, LOG, second, LOG], NAMED_ARM).startswith("second.csv: ")


def test_the_checks_can_be_left_out():
    assert refusal(with_effort(LOG.effort * [-1, -1, 0]), NAMED_ARM, check=False) is None


def test_numbers_from_zero_are_not_shifted_by_one(tmp_path):
    urdf = arm_urdf("zyyy")
    for number in range(4):
        urdf = urdf.replace(f'"joint{number + 1}"', f'"joint{number}"')
    state = waves(3, seed=0, rows=100)
    for numbers in ((0, 1, 2), (1, 2, 3)):
        names = tuple(f"joint{number}" for number in numbers)
        header = ",".join(f"{kind}{n}" for kind in ("q", "qd", "qdd", "tau") for n in numbers)
        rows = np.hstack([*state, arm_torque(UrdfRobot(urdf, names), state)])
        np.savetxt(tmp_path / "log.csv", rows, delimiter=",", header=header, comments="")
        assert InverseDynamics.fit(read_log(tmp_path / "log.csv"), urdf=urdf).names == names


def test_named_logs_after_a_numbered_one_are_matched_by_name():
    few = LOG.rows(slice(None, None, 4))
    model = InverseDynamics.fit([numbered(few), few, few.joints(NAMES[::-1])])
    assert model.names == NAMES and "matched by order to waist" in model.summary["notes"][0]
    assert rms(model.predict(*POSE)[0] - UrdfRobot(NAMED_ARM).torque(*POSE)) < 0.1
    with pytest.raises(InputError, match="give --names waist,elbow,shoulder"):
        InverseDynamics.fit([few, numbered(few.joints([NAMES[joint] for joint in SWAP]))])


def test_a_numbered_log_of_some_joints_needs_names():
    assert "say which they are with --names" in refusal(numbered(LOG.joints(NAMES[:2])), NAMED_ARM)


def test_no_clean_real_log_is_refused(outside_data):
    pytest.importorskip("rosbags")
    messages = [refusal(log, urdf) for log, urdf in clean_logs(outside_data)]
    assert messages == [None] * 13


def test_on_mujocos_arms_faults_are_caught_and_clean_logs_pass():
    pytest.importorskip("mujoco")
    from support.mujoco_arms import simulated, with_fault

    for seed, kind in enumerate(["reversed", "amperes", "swapped"]):
        arm = simulated(seed)
        assert refusal(arm.log, arm.urdf) is None
        log, joints = with_fault(arm, kind, seed)
        assert joints[0] in refusal(log, arm.urdf)
