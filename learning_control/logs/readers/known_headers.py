"""Exact readers for the tables whose headers a program writes.

Each knows its format's names and units. A column that it does not know is left undecided, for the
table of aliases, which may find another quantity in it but never another joint.
"""

import re
from urllib.parse import unquote

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import bare_readings, readings
from learning_control.logs.columns.clocks import is_episode, parse_clock_name
from learning_control.logs.columns.header import EXTRA_JOINT
from learning_control.logs.columns.signals import POSE_COLUMNS, Source, choose_topic
from learning_control.logs.columns.unit_names import split_bracket
from learning_control.logs.log import QUANTITIES, SIGNALS

_OURS = re.compile(rf"({'|'.join(SIGNALS)}):(\S+)", re.IGNORECASE)
# The fields of arrays, as (quantity, role, unit).
_LIBFRANKA = {  # src/log.cpp
    "q": ("position", "measured", "rad"),
    "q_d": ("position", "commanded", "rad"),
    "dq": ("velocity", "measured", "rad/s"),
    "tau_j": ("effort", "measured", "Nm"),
}
_RTDE = {
    "actual_q": ("position", "measured", "rad"),
    "actual_qd": ("velocity", "measured", "rad/s"),
    "actual_current": ("effort", "measured", "A"),
    "actual_current_as_torque": ("effort", "measured", "Nm"),
    "target_q": ("position", "desired", "rad"),
    "target_qd": ("velocity", "desired", "rad/s"),
    "target_qdd": ("acceleration", "desired", "rad/s^2"),
    "target_current": ("effort", "desired", "A"),
    "target_moment": ("effort", "desired", "Nm"),
}
_RTDE_OTHERS = re.compile(r"(actual|target|tool|tcp|elbow|joint|speed|ft|payload)_\w+")
_PLOTJUGGLER_ROLES = {
    **dict.fromkeys(("", "feedback", "actual"), "measured"),
    **dict.fromkeys(("reference", "desired"), "desired"),
    "output": "commanded",
}
_FIELDS = {
    **{quantity: quantity for quantity in QUANTITIES},
    "positions": "position",
    "velocities": "velocity",
    "accelerations": "acceleration",
}
# PlotJuggler's paths within a topic, such as elbow/position or feedback/positions[2].
_BY_NAME = re.compile(rf"(?P<joint>.+)/(?P<field>{'|'.join(QUANTITIES)})", re.IGNORECASE)
_BY_INDEX = re.compile(
    rf"(?:(?P<point>\w+)/)?(?P<field>{'|'.join(_FIELDS)})[\[./](?P<joint>\d+)\]?", re.IGNORECASE
)
_TOPIC = re.compile(
    r"(.+)/(?:[^/]+/position|(?:position|(?:feedback|actual)/positions)[\[./]\d+\]?)", re.IGNORECASE
)
# The columns of a pose, such as x, tx or position.x, and qw or orientation.w.
_POSE_AXIS = re.compile(r"(?:.*[\W_])?(?:p|t|pos)?([xyz])", re.IGNORECASE)
_POSE_TURN = re.compile(
    r"(?:.*[\W_])?(?:q|quat|quaternion|ori|orientation|rot|rotation)[\W_]?([xyzw])", re.IGNORECASE
)


def read_known_header(source: Source, topic: str | None) -> None:
    """Read the signals of `source` if their names are those of a known format."""
    names = {signal.name for signal in source.signals}
    fields = set(map(_plain, names))
    if any(name.startswith("/") for name in names):
        _plotjuggler(source, topic)
    elif any(_OURS.fullmatch(split_bracket(name)[0]) for name in names):
        _ours(source)
    elif "success_rate" in fields and fields & {"state_tau_j_0", "tau_j_0"}:
        _libfranka(source)
    elif "timestamp" in fields and fields & {"actual_q_0", "target_q_0"}:
        _rtde(source)
    else:
        _pose(source)


def _plain(name: str) -> str:
    """`state.tau_J[0]` as `state_tau_j_0`, whatever a spreadsheet's user made of it."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _ours(source: Source) -> None:
    """What `write_csv` and `record` write."""
    source.format = "learning_control CSV"
    source.is_si = True
    for signal in source.signals:
        stem, unit = split_bracket(signal.name)
        if found := _OURS.fullmatch(stem):
            signal.assign(found[1].lower(), unquote(found[2]), unit)
            signal.is_exact = True
        elif signal.name in ("time", "stamp", "received"):
            signal.assign("time", unit="s", rank=("stamp", "time", "received").index(signal.name))


def _libfranka(source: Source) -> None:
    """The log of a ControlException. Older versions lack `state.` and call the time `duration`."""
    source.format = "libfranka log"
    source.is_si = True
    seen = set()
    for signal in source.signals:
        name = _plain(signal.name)
        found = re.fullmatch(r"(?:state_)?(\w+)_(\d+)", name)
        if name in ("time", "duration"):
            signal.assign("time", unit="ms")
        elif found and found[1] in _LIBFRANKA and name not in seen:
            quantity, role, unit = _LIBFRANKA[found[1]]
            signal.assign(quantity, found[2], unit, role)
        else:
            signal.ignore("of libfranka's fields, q, q_d, dq and tau_J are read")
        seen.add(name)  # the commands of older versions repeat the state's names


def _rtde(source: Source) -> None:
    """What record.py of Universal Robots' RTDE client writes."""
    source.format = "Universal Robots RTDE"
    source.is_si = True
    for signal in source.signals:
        name = _plain(signal.name)
        field, _, joint = name.rpartition("_")
        if name == "timestamp":
            signal.assign("time", unit="s")
        elif field in _RTDE and joint.isdecimal():
            quantity, role, unit = _RTDE[field]
            signal.assign(quantity, joint, unit, role)
        elif _RTDE_OTHERS.fullmatch(name) and "torque" not in name:
            signal.ignore("it is no field of a joint's motion")


def _plotjuggler(source: Source, wanted: str | None) -> None:
    """Names are paths into messages, such as /joint_states/elbow/position."""
    source.format = "PlotJuggler export"
    source.is_si = True
    topics = _plotjuggler_topics([signal.name for signal in source.signals])
    prefix = choose_topic(topics, wanted, source.notes) + "/"
    inner_topics = tuple(f"{topic}/" for topic in topics if topic.startswith(prefix))
    for signal in source.signals:
        is_of_topic = signal.name.startswith(prefix) and not signal.name.startswith(inner_topics)
        field = signal.name.removeprefix(prefix)
        indexed = _BY_INDEX.fullmatch(field)
        if "/" in signal.name and not is_of_topic:
            signal.ignore("it belongs to another topic")
        elif indexed and (role := _PLOTJUGGLER_ROLES.get(indexed["point"] or "")):
            signal.assign(_FIELDS[indexed["field"].lower()], indexed["joint"], role=role)
        elif named := _BY_NAME.fullmatch(field):
            signal.assign(named["field"].lower(), named["joint"])
            signal.is_exact = True
        elif (clock := parse_clock_name(field)) and not clock.label:
            signal.assign("time", unit=clock.unit, rank=clock.rank)
        else:
            signal.ignore("it is no field of a joint's motion")


def _plotjuggler_topics(names: list[str]) -> list[str]:
    """The topics that have positions. A joint may have slashes, so a header's path counts most."""
    stamped = {name.partition("/header/")[0] for name in names if "/header/" in name}
    topics = set()
    for name in names:
        if found := _TOPIC.fullmatch(name):
            topics.add(next((one for one in stamped if name.startswith(f"{one}/")), found[1]))
    if not topics:
        raise InputError(
            "holds no JointState (no column like <topic>/<joint>/position); "
            "export the topic of the joint states"
        )
    return sorted(topics)


def _pose(source: Source) -> None:
    """A point and a quaternion under their usual names, with no joints beside but a gripper."""
    parts = {}  # each column's name among `POSE_COLUMNS`, and its unit
    grippers = []
    for signal in source.signals:
        stem, unit = split_bracket(signal.name)
        reading = (readings(signal.name) or bare_readings(signal.name))[0]
        if reading.has_word and reading.quantity != "position":
            continue
        if turn := _POSE_TURN.fullmatch(stem):
            parts[signal] = f"q{turn[1].lower()}", ""
        elif axis := _POSE_AXIS.fullmatch(stem):
            parts[signal] = axis[1].lower(), unit
        elif EXTRA_JOINT.search(stem):
            grippers.append((signal, reading))
        elif signal.name and not parse_clock_name(signal.name) and not is_episode(signal.name):
            return
    if sorted(part for part, _ in parts.values()) == sorted(POSE_COLUMNS):
        source.format = "table of poses"
        for signal, (part, unit) in parts.items():
            signal.assign("position", part, unit)
            signal.is_exact = True
        for signal, reading in grippers:
            signal.assign("position", reading.joint, reading.unit, reading.role)
