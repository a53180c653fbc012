"""Tables as people save them give the values of the clean one, or a reason."""

import re

import numpy as np
import pytest

from learning_control import InputError, read_log
from learning_control.logs import check_learnable
from support.logs import assert_same, swing

LOG = swing(60)
TABLE = np.column_stack([LOG.time, LOG.position, LOG.velocity, LOG.effort])
HEADER = "time,q1,q2,qd1,qd2,tau1,tau2"


def text(header=HEADER, table=TABLE):
    return "\n".join([header, *(",".join(map(repr, row)) for row in table.tolist())]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        (tmp_path / "log.csv").write_bytes(content.encode(encoding))
        return read_log(tmp_path / "log.csv", **options)

    return read


def german(content):
    return content.replace(",", ";").replace(".", ",")


SAVINGS = {
    "semicolons and decimal commas": german,
    "tabs and decimal commas": lambda s: german(s).replace(";", "\t"),
    "quoted decimal commas": lambda s: re.sub(r"[^;\n]+", r'"\g<0>"', german(s)).replace(";", ","),
    "aligned with spaces": lambda s: "  " + s.replace(",", "   "),
    "space after commas": lambda s: s.replace(",", ", "),
    "byte-order mark and CRLF": lambda s: "\ufeff" + s.replace("\n", "\r\n"),
    "CR": lambda s: s.replace("\n", "\r"),
    "titles": lambda s: 'Run 3, "left arm,,,,,\nrate,100,,,,,\n,,,,,,\n' + s,
    "sep line": lambda s: "sep=;\n" + german(s),
    "header as a comment": lambda s: "# made by savetxt\n# " + s,
    "row of units": lambda s: s.replace("\n", "\ns,rad,rad,rad/s,rad/s,N m,Nm\n", 1),
    "wordy units": lambda s: s.replace("\n", "\nsec,radians,radians,,,Nm,newton metres\n", 1),
    "units under the names": lambda s: s.replace("time,q1", '"time\n[s]","q1\n[rad]"'),
    "row of types": lambda s: s.replace("\n", "\n" + ",".join(["float"] * 7) + "\n", 1),
    "sorted by a position": lambda s: text(table=TABLE[np.argsort(TABLE[:, 2])]),
    "blank rows": lambda s: s.replace("\n", "\n\n,,,,,,\n", 9),
    "capitals": str.upper,
    "trailing separators": lambda s: s.replace("\n", ",\n"),
    "empty first column": lambda s: re.sub(r"(?m)^(?=.)", ",", s),
    "no last newline": str.rstrip,
    "footer": lambda s: s + "Mean,1,2,3,4,5,6\nEnd of log\n",
    "header again": lambda s: s.replace("\n0.3,", f"\n{HEADER}\n0.3,"),
    "cut off": lambda s: s + "0.6,0.12,0.3",
    "typeset minus": lambda s: s.replace(",-", ",−"),
    "column of remarks": lambda s: s.replace("\n", ",fine\n"),
    "newest first": lambda s: text(table=TABLE[::-1]),
    "reordered": lambda s: text(",".join(HEADER.split(",")[::-1]), TABLE[:, ::-1]),
    "on its side": lambda s: "\n".join(
        map(",".join, zip(*(line.split(",") for line in s.split()), strict=True))
    ),
    "dates": lambda s: re.sub(r"(?m)^0\.", "2026-05-01 12:00:00.", s),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_ways_of_saving(read, saving):
    assert_same(read(SAVINGS[saving](text())), LOG)


@pytest.mark.parametrize(
    "header",
    [
        "t,pos1,pos2,vel1,vel2,tau_1,tau_2",
        "Time (s),Joint 1 Position [rad],Joint 2 Position [rad],Joint 1 Velocity [rad/s],"
        "Joint 2 Velocity [rad/s],Joint 1 Torque [N·m],Joint 2 Torque [N·m]",
        "timestamp,actual_q_0,actual_q_1,actual_qd_0,actual_qd_1,effort0,effort1",
        "time,q[0],q[1],dq[0],dq[1],tau_J[0],tau_J[1]",
        "time_s,theta1,theta2,theta1_dot,theta2_dot,u1,u2",
        "T,Q1,Q2,Q1DOT,Q2DOT,TAU1,TAU2",
        "time,joint1,joint2,joint1_vel,joint2_vel,joint1_effort,joint2_effort",
        "time,pos_meas1,pos_meas2,vel_meas1,vel_meas2,tau_con1,tau_con2",
        "time,q0,q1,v0,v1,torque1,torque2",
        "secs,J1_angle_rad,J2_angle_rad,J1_speed_rad_s,J2_speed_rad_s,J1_torque_Nm,J2_torque_Nm",
        "time,current_position_1,current_position_2,velocities.1,velocities.2,efforts.1,efforts.2",
        ",position,,velocity,,effort,\ntime,joint1,joint2,joint1,joint2,joint1,joint2",
    ],
)
def test_spellings(read, header):
    assert_same(read(text(header)), LOG)


@pytest.mark.parametrize(
    "form", ["{j}_{q}", "{q}_{j}", "{j}.{q}", "{j}/{q}", "/arm/joint_states/{j}/{q}"]
)
def test_joint_names_are_kept(read, form):
    names = ("shoulder_pan_joint", "wrist_1_joint")
    cells = [form.format(j=j, q=q) for q in ("position", "velocity", "effort") for j in names]
    assert_same(read(text(",".join(["time", *cells]))), LOG.replace(names=names))


def test_measured_joints_win_over_targets_and_the_tool(read):
    others = "q_d1,q_d2,target_q1,tau_des1,tau_ext2,tcp_pos_x,current1,pos_error1"
    header = f"{others},time,q1,q2,dq1,dq2,tau1,tau2"
    assert_same(read(text(header, np.hstack([np.full((60, 8), 7.0), TABLE]))), LOG)


@pytest.mark.parametrize(
    ("start", "ticks"), [(1.7e9, 1), (1.7e9, 1e3), (1.7e9, 1e9), (0, 1e3), (5, 1e6)]
)
def test_time_units(read, start, ticks):
    assert_same(read(text(table=np.column_stack([(LOG.time + start) * ticks, TABLE[:, 1:]]))), LOG)


@pytest.mark.parametrize(("unit", "ticks"), [("0.1 ms", 1e4), ("min", 1 / 60), ("h", 1 / 3600)])
def test_other_units_of_time(read, unit, ticks):
    table = np.column_stack([LOG.time * ticks, LOG.position])
    assert_same(read(text(f"time [{unit}],q1,q2", table)), LOG, ["position"])


def test_time_without_a_clue_to_its_unit_is_not_guessed(read):
    content = text("time,q1,q2", np.column_stack([LOG.time * 1e3, LOG.position]))
    with pytest.raises(InputError, match="--time-unit"):
        read(content)
    assert_same(read(content, time_unit="ms"), LOG, ["position"])
    assert_same(read(content, rate=100), LOG, ["position"])


def test_degrees(read):
    table = TABLE * [1, *[180 / np.pi] * 4, 1, 1]
    with_units = text("t,q1 [°],q2 [°],qd1 [°/s],qd2 [°/s],tau1,tau2", table)
    assert_same(read(with_units), LOG)
    assert_same(read(with_units, encoding="cp1252"), LOG)
    assert_same(read(text(table=table), degrees=True), LOG)
    with pytest.raises(InputError, match="--degrees"):
        check_learnable(read(text(table=table)))


def test_currents_need_a_scale(read):
    content = text("t,q1,q2,qd1,qd2,current1,current2", TABLE / [1, 1, 1, 1, 1, 10, 4])
    with pytest.raises(InputError, match="--effort-scale"):
        check_learnable(read(content))
    assert_same(read(content, effort_scale="10,4"), LOG)


def test_an_unknown_unit_is_not_taken_for_si(read):
    content = text("t,q1,q2,qd1,qd2,tau1 [kgf cm],tau2 [kgf cm]", TABLE * [1, 1, 1, 1, 1, 10, 10])
    with pytest.raises(InputError, match="effort is in kgf cm"):
        check_learnable(read(content))
    assert_same(read(content, effort_scale=0.1), LOG)


def test_velocity_in_another_unit_is_noticed(read):
    content = text(table=TABLE * [1, 1, 1, 9.55, 9.55, 1, 1])
    with pytest.raises(InputError, match="--ignore velocity"):
        check_learnable(read(content))
    check_learnable(read(content, ignore="velocity"))


def test_layout_and_selection(read):
    content = text("", np.hstack([TABLE, TABLE[:, :2]]))
    assert_same(read(content, layout="time,position:2,velocity:2,effort:2"), LOG)
    assert_same(read(content, layout="t,q,qd,tau,skip:2"), LOG)
    part = read(content, layout="t,q:2", names="a,b", joints="b", rows="10:50", seconds=(0, 0.295))
    assert part.names == ("b",)
    np.testing.assert_allclose(part.position[:, 0], LOG.position[10:30, 1])


def test_plotjuggler_among_other_topics(read):
    cells = [
        f"/joint_states/joint{j}/{q}" for q in ("position", "velocity", "effort") for j in "12"
    ]
    stamps = "/joint_states/header/stamp/sec,/joint_states/header/stamp/nanosec"
    lines = [f"__time,/odom/pose/position/x,{stamps},{','.join(cells)}"]
    for time, *values in TABLE.tolist():
        lines.append(f"{50 + 3 * time},,9,{round(time * 1e9)},{','.join(map(repr, values))}")
        lines.append(f"{50.001 + 3 * time},0.5,,,,,,,,")
    assert_same(read("\n".join(lines)), LOG)


def message_rows(form, gripper=None):
    rows = []
    for row, (time, *values) in enumerate(TABLE.tolist()):
        order = -1 if row % 2 else 1
        q, qd, tau = (",".join(map(repr, values[i : i + 2][::order])) for i in (0, 2, 4))
        names = ",".join(LOG.names[::order])
        rows.append(form.format(ns=round(time * 1e9), t=time, names=names, q=q, qd=qd, tau=tau))
        rows += [gripper] if gripper and row % 9 == 4 else []
    return "\n".join(rows)


def test_rostopic_echo_with_shuffled_joints_and_a_gripper(read):
    fields = [f"field.{f}{j}" for f in ("name", "position", "velocity", "effort") for j in "01"]
    header = ",".join(["%time,field.header.seq,field.header.stamp,field.header.frame_id", *fields])
    log = read(
        header + "\n" + message_rows("5,1,{ns},,{names},{q},{qd},{tau}", "5,1,7,,finger,0.01")
    )
    assert_same(log, LOG)
    assert "finger" in log.notes[0]


def test_ros2_topic_echo(read):
    rows = message_rows("17,{ns},base,{names},{q},{qd},{tau}")
    assert_same(read(rows), LOG)
    assert_same(read(german(rows.replace("\n", "\n,,,,,,,,,,\n", 2))), LOG)


def test_lists_in_cells(read):
    rows = message_rows('{t},"[{names}]","({q})","({qd})","({tau})"')
    assert_same(read("time,name,position,velocity,effort\n" + rows), LOG)


def test_a_row_for_each_joint(read):
    rows = [f"{r[0]},joint{j},{r[j]},{r[j + 2]},{r[j + 4]}" for r in TABLE.tolist() for j in (1, 2)]
    assert_same(read("\n".join(["time,joint,position,velocity,effort", *rows])), LOG)


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows of numbers"),
        ("<robot/>", {}, "XML"),
        (text(""), {}, "7 columns and no names.*--layout"),
        (text(""), {"layout": "time,q:6,tau:6"}, "fewer than --layout"),
        (text(""), {"layout": "time,q:2,banana:2"}, "'banana:2'"),
        (text("a,b,c,d,e,f,g"), {}, "no joint positions among a, b"),
        (text("time,q1,q1,qd1,qd2,tau1,tau2"), {}, "two columns for the same position"),
        (text("time,q1,other,qd1,qd2,tau1,tau2"), {}, "tau2 but no position"),
        (text().replace(".", ","), {}, "decimal commas"),
        (text().replace("\n0.3,", "\n0.3,1,"), {}, "line 32 has more cells"),
        (text().replace("\n0.3,", "\n0.3,1,2,3,"), {}, "line 32 has more cells"),
        (text().replace("\n0.0,", "\n0.0,1,2,3,"), {}, "line 2 has more cells"),
        (text("t,pos 1,pos 2", TABLE[:, :3]).replace(",", " "), {}, "5 words but its rows have 3"),
        (text("t,hip,knee", TABLE[:, :3]).replace("\n", "-\n"), {}, "knee- has text such as"),
        (text().replace(",-", ",minus "), {}, "has text such as 'minus"),
        (re.sub(r"(\n[\d.]+)", r"\1 s", text()), {}, "time has text such as '0.0 s'"),
        ("# learning_control log version 2\n" + text(), {}, "version 2, newer"),
        (text(), {"joints": "elbow"}, "unknown joint 'elbow'.*joint1, joint2"),
        (text(), {"effort_scale": [1, 2, 3]}, "3 factors for 2 joints"),
        (text(), {"rows": "70:"}, "none of its 60 rows"),
        (text(), {"seconds": "soon"}, "not a range"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_refusals_name_file_and_cause(read, content, options, reason):
    with pytest.raises(InputError, match=rf"log\.csv: .*{reason}"):
        read(content, **options)


def test_utf16_is_refused_with_the_remedy(read):
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read(text(), encoding="utf-16")


def test_lists_that_numpy_broke_over_two_lines(read):
    wide = np.hstack([TABLE[:, 1:], 1e-5 * LOG.position])
    rows = [f'{time},"{row}"' for time, row in zip(LOG.time, wide, strict=True)]
    assert "\n" in rows[0]
    np.testing.assert_allclose(read("\n".join(["Time,Position", *rows])).position, wide, atol=1e-6)


def test_ros2_topic_echo_without_velocity(read):
    log = read(message_rows("17,{ns},,{names},{q},,{tau}"))
    assert_same(log, LOG, ["position", "effort"])
    assert log.velocity is None


@pytest.mark.parametrize("form", ["{!r}", "{:.3f}", "{:.5e}"])
def test_a_last_number_that_is_cut_short_gives_no_wrong_value(read, form):
    effort = 12.5 + LOG.position[:, 1] / 10
    rows = zip(LOG.time, LOG.position[:, 0], effort.tolist(), strict=True)
    whole = "\n".join(["time,q1,tau1", *(f"{t},{q},{form.format(tau)}" for t, q, tau in rows)])
    assert len(read(whole)) == 60
    for end in range(whole.rindex(","), len(whole)):
        log = read(whole[:end])
        np.testing.assert_allclose(log.effort[:, 0], effort[: len(log)], atol=0.01)
        assert len(log) == 60 or "cut off" in log.notes[0]
