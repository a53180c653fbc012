"""What a column's name means: in known formats, through the aliases, and by --columns."""

import numpy as np
import pytest

from learning_control import InputError, read_log
from learning_control.dynamics.checks import matched_for_fit
from learning_control.logs import check_learnable
from learning_control.logs.columns.aliases import readings
from support.logs import assert_same, swing, write_table

LOG = swing(100, hertz=(0.5, 0.8, 0.3))
T, Q, QD, TAU = LOG.time, LOG.position, LOG.velocity, LOG.effort


def each(form, joints=(1, 2, 3)):
    return ",".join(form.format(joint) for joint in joints)


@pytest.fixture
def read(tmp_path):
    return lambda table, **options: read_log(write_table(tmp_path / "log.csv", table), **options)


def ignored(log):
    return [column.name for column in log.columns if column.reason]


@pytest.mark.parametrize(
    "header",
    [
        "x,y,z,qx,qy,qz,qw",
        "pos_x,pos_y,pos_z,q_x,q_y,q_z,q_w",
        each("pose.position.{}", "xyz") + "," + each("pose.orientation.{}", "xyzw"),
    ],
)
def test_a_pose_is_seven_columns(read, header):
    pose = np.hstack([Q, QD, Q[:, :1]])
    log = read({"time": T, header: pose})
    assert log.names == ("x", "y", "z", "qx", "qy", "qz", "qw")
    np.testing.assert_allclose(log.position, pose)


@pytest.mark.parametrize(
    "names",
    [("arm_s0", "arm_e0", "arm_w0"), ("s0", "w0", "w1"), ("u", "alpha", "w"), ("S", "U", "T")],
)
def test_letters_in_names_are_no_quantities(read, names):
    named = LOG.replace(names=names)
    forms = {each("ang_{}", names): Q, each("vel_{}", names): QD, each("torq_{}", names): TAU}
    assert_same(read({"time": T, **forms}), named)
    assert_same(read({"time": T, ",".join(names): Q}), named, ["position"])


def test_a_qualifier_may_be_part_of_a_name(read):
    names = ("shoulder", "wrist_ext", "speed")
    log = read({"t": T, each("{}_pos", names): Q, each("{}_vel", names): QD})
    assert_same(log, LOG.replace(names=names), ["position", "velocity"])


def test_two_names_that_contain_a_third_are_no_second_set_of_joints(read):
    names = ("w1", "w_e1", "e_w1")
    assert_same(read({"time": T, ",".join(names): Q}), LOG.replace(names=names), ["position"])


def test_a_letter_among_bare_joints_with_a_qualifier_is_asked_about(read):
    columns = {"time": T, "u_z,real_0,real_z": Q}
    with pytest.raises(InputError, match="u_z could be another angle, or the effort of z"):
        read(columns)
    np.testing.assert_allclose(read(columns, columns="position=*").position, Q)


@pytest.mark.parametrize("other", ["hip_dot", "hip_ref", "speed_hip", "u_hip"])
def test_a_name_that_may_be_a_joint_or_a_quantity_of_another_is_asked_about(read, other):
    columns = {"time": T, f"hip,knee,{other}": Q}
    with pytest.raises(InputError, match=r"could be .*, or .*--columns position=hip,knee"):
        read(columns)
    assert read(columns, columns="position=*").names == ("hip", "knee", other)


def test_the_values_show_that_a_lone_column_is_a_velocity(read):
    log = read({"time": T, "hip": Q[:, 0], "hip_dot": QD[:, 0]})
    np.testing.assert_allclose(log.velocity, QD[:, :1])


def test_a_name_of_a_thousand_aliases_has_few_readings():
    assert len(readings("pos_ref_" * 1000)) < 50


def test_joints_called_rev_are_not_in_revolutions(read):
    log = read({"time": T, each("position_Rev{}"): Q})
    assert_same(log, LOG.replace(names=["Rev1", "Rev2", "Rev3"]), ["position"])


def test_a_pose_stays_whole_beside_forces_and_a_gripper(read):
    pose = {"pos_x,pos_y,pos_z": Q, "quat_x,quat_y,quat_z": QD, "quat_w,gripper": Q[:, :2]}
    log = read({"time": T, **pose, each("force_{}", "xyz"): TAU})
    assert log.names == ("x", "y", "z", "qx", "qy", "qz", "qw", "gripper")


def test_two_angles_or_an_acceleration(read):
    columns = {"time": T, "theta,alpha": Q[:, :2], "u": TAU[:, 0]}
    with pytest.raises(
        InputError, match=r"another angle, or the acceleration.*position=theta,alpha "
    ):
        read(columns)
    log = read(columns, columns="position=theta,alpha,effort:theta=u")
    assert log.names == ("theta", "alpha")
    np.testing.assert_allclose(log.position, Q[:, :2])
    np.testing.assert_allclose(log.effort[:, 0], TAU[:, 0])
    with_rates = read({**columns, "theta_dot,alpha_dot": QD[:, :2]})
    assert with_rates.names == ("theta", "alpha") and ignored(with_rates) == ["u"]
    np.testing.assert_allclose(with_rates.velocity, QD[:, :2])


@pytest.mark.parametrize(
    ("joints", "others"),
    [
        (each("joint{}"), "x,y,z,roll,pitch,yaw"),
        (each("q{}"), "joint_position_deviation_ratio"),
        (each("q{}"), "pos_x,pos_y,pos_z"),
        (each("Position{}"), each("PositionCmptd{}")),
        (each("{}_pos", "abc"), each("{}_pos_lowpass", "abc")),
        (each("q_{}"), each("q_d_{}")),
        (each("q_{}", "abc"), each("q_d_{}", "abc") + "," + each("q_lp_{}", "abc")),
        (each("{}_pos", "abc"), each("tcp_{}_pos", "xyz")),
        (each("{}_pos", "abc"), each("base_pos_{}", "xyz") + ",base_pos_yaw"),
        (each("{}_pos", "abc"), "position_tolerance,temperature"),
    ],
)
def test_other_columns_become_no_joints(read, joints, others):
    log = read({"time": T, others: np.tile(QD, 2)[:, : others.count(",") + 1], joints: Q})
    np.testing.assert_allclose(log.position, Q)
    assert ignored(log) == others.split(",")
    assert others.split(",")[0] in log.notes[-1]


def test_a_pose_beside_named_joints_is_asked_about(read):
    columns = {"time": T, "x,y,z,roll,pitch,yaw": np.hstack([QD, TAU]), "hip,knee,toe": Q}
    with pytest.raises(InputError, match="--columns position=hip,knee,toe"):
        read(columns)
    np.testing.assert_allclose(read(columns, joints="hip,knee,toe").position, Q)


def test_rtde(read):
    fields = {"target_q": Q + 0.01, "target_moment": QD, "actual_q": Q, "actual_qd": QD}
    fields |= {"actual_current": TAU / 11, "actual_TCP_force": Q, "joint_temperatures": Q}
    columns = {each(f"{name}_{{}}", range(3)): values for name, values in fields.items()}
    columns |= {"timestamp": T, "joint_position_deviation_ratio": T}
    assert "effort is in A" in read(columns).doubts[0]
    log = read(columns, effort_scale=11)
    assert_same(log, LOG)
    np.testing.assert_allclose(log.command, Q + 0.01)


@pytest.mark.parametrize(
    ("clock", "rate", "state", "command"),
    [("time", "success_rate", "state.", "cmd."), ("duration", " success rate", "", "")],
)
def test_libfranka(read, clock, rate, state, command):
    fields = {"q": Q, "q_d": Q + 0.01, "dq": QD, "dq_d": Q, "tau_J": TAU, "tau_ext_hat_filtered": Q}
    columns = {each(f"{state}{name}[{{}}]", range(3)): values for name, values in fields.items()}
    sent = {each(f" {command}q_d[{{}}]", range(3)): 0 * Q}
    log = read({clock: 73000 + 1000 * T, rate: 1 + 0 * T, **columns, **sent})
    assert_same(log, LOG)
    np.testing.assert_allclose(log.command, Q + 0.01)


def test_the_plain_torque_is_read_and_the_others_are_named(read):
    columns = {"Time": T, each("Position{}"): Q, each("TorqueCur{}"): 2 * TAU}
    columns |= {each("Velocity{}"): QD, each("Torque{}"): TAU, each("Cur{}"): TAU / 9}
    log = read(columns)
    assert_same(log, LOG)
    assert "TorqueCur1" in log.notes[-1]
    np.testing.assert_allclose(read(columns, columns="effort=TorqueCur*").effort, 2 * TAU)


def test_desired_positions_are_the_command_if_the_joints_follow_them(read):
    columns = {"time": T, each("q{}"): Q}
    np.testing.assert_allclose(read({**columns, each("q_des{}"): Q + 0.1}).command, Q + 0.1)
    unused = read({**columns, each("q_des{}"): 0 * Q + 3})
    assert unused.command is None and ignored(unused) == ["q_des1", "q_des2", "q_des3"]


def test_columns_by_name_and_pattern(read):
    columns = {"clock [ms]": 1000 * T, each("E{} [deg]"): np.degrees(Q), "la,lb,lc": TAU}
    log = read(
        {**columns, each("vel{} [rad/s]"): QD}, columns="time=clock,position=e*,effort=la,lb,lc"
    )
    assert_same(log, LOG)
    assert "in order" in log.notes[0]
    with pytest.raises(InputError, match="no column matches 'load"):
        read(columns, columns="position=e*,effort=load*")
    with pytest.raises(InputError, match="write MEANING=NAME"):
        read(columns, columns="e*")


def test_each_quantity_may_have_a_clock_in_the_same_table(read):
    log = read(
        {"t_pos": T, each("pos{}"): Q, "t_tau": T - 0.005, each("tau{}"): np.tile(T, (3, 1)).T}
    )
    np.testing.assert_allclose(log.effort[:-1, 0], T[:-1] + 0.005)


@pytest.mark.parametrize("unit", ["0.1%", "raw", "A"])
def test_an_effort_that_only_the_user_can_convert(read, unit):
    with pytest.raises(InputError, match=f"effort is in {unit}.*--effort-scale"):
        check_learnable(read({"time": T, each("q{}"): Q, each(f"tau{{}} [{unit}]"): TAU}))


def test_a_unit_with_a_factor(read):
    columns = {
        "t": T,
        each("q{} [0.1 deg]"): np.degrees(10 * Q),
        each("tau{} [0.01 Nm]"): 100 * TAU,
    }
    assert_same(read(columns), LOG, ["position", "effort"])


def test_positions_in_counts(read):
    columns = {"t": T, each("q{} [ticks]"): np.degrees(Q) / 0.088}
    assert "--units" in read(columns).doubts[0]
    assert_same(read(columns, units="*=0.088 deg"), LOG, ["position"])


def test_degrees_spare_a_prismatic_joint(read):
    moving = {"time": T, "mast": 0.1 * Q[:, 0], "hip,knee": np.degrees(Q[:, 1:])}
    assert "--units mast=m" in read(moving, degrees=True).doubts[0]
    log = read(moving, degrees=True, units="mast=m")
    np.testing.assert_allclose(log.position, Q * [0.1, 1, 1])
    assert not log.doubts


def test_degrees_spare_the_point_of_a_pose(read):
    table = {"time": T, "x,y,z": 400 * Q, "roll,pitch,yaw": np.degrees(Q)}
    assert "--units x=mm" in read(table, degrees=True).doubts[0]
    log = read(table, degrees=True, units="x=mm,y=mm,z=mm")
    np.testing.assert_allclose(log.position, np.hstack([0.4 * Q, Q]))
    assert not log.doubts


def test_quarters_of_a_millisecond_are_not_taken_for_seconds(read):
    quick = swing(2000, rate=4000)
    columns = {"time": 1000 * quick.time, "q1,q2": quick.position}
    with pytest.raises(InputError, match=r"499\.8 s or 499\.8 ms; give --time-unit"):
        read(columns)
    assert_same(read(columns, time_unit="ms"), quick, ["position"])
    slow = swing(400, rate=4, hertz=(0.05, 0.1))
    assert_same(read({"time": slow.time, "q1,q2": slow.position}), slow, ["position"])


def test_joints_counted_from_zero_keep_their_numbers(read):
    log = read({"time": T, each("q{}", range(3)): Q})
    robot = ["joint0", "joint1", "joint2", "joint3"]
    other = swing(50, hertz=(1, 2, 3, 4), names=robot)
    first, second = (match.log for match in matched_for_fit([log, other], None))
    assert first.names == second.names == ("joint0", "joint1", "joint2")
    np.testing.assert_allclose(first.position, Q)
    np.testing.assert_allclose(second.position, other.position[:, :3])


def test_named_logs_after_a_numbered_one_are_matched_by_name():
    named = LOG.replace(names=["hip", "knee", "toe"])
    matches = matched_for_fit([LOG, named, named.joints(["toe", "hip", "knee"])], None)
    for log, _ in matches:
        assert log.names == named.names
        np.testing.assert_allclose(log.position, Q)
    assert "by order" in matches[0].by_order and not matches[2].by_order
