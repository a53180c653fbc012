import numpy as np
import pytest

from learning_control import InputError, read_log
from learning_control.logs import check_learnable
from support.logs import State, assert_same, states_of, swing, write_bag

LOG = swing(60, names=["shoulder", "elbow"])
STATES = states_of(LOG)
POINT, INTERFACES = "trajectory_msgs/msg/JointTrajectoryPoint", "control_msgs/msg/InterfaceValue"


@pytest.mark.parametrize(("kind", "file"), [("sqlite3", "*.db3"), ("mcap", "*.mcap")])
def test_folder_or_bare_file_with_or_without_metadata(tmp_path, kind, file):
    bag = write_bag(tmp_path / "bag", STATES, kind)
    for path in (bag, next(bag.glob(file)), bag / "metadata.yaml"):
        assert_same(read_log(path), LOG)
    (bag / "metadata.yaml").unlink()
    assert_same(read_log(bag), LOG)


@pytest.mark.parametrize(
    "how", [{"little_endian": False}, {"compression": "FILE"}, {"compression": "MESSAGE"}]
)
def test_byte_order_and_compression(tmp_path, how):
    assert_same(read_log(write_bag(tmp_path / "bag", STATES, **how)), LOG)


def test_split_files_are_read_in_number_order(tmp_path):
    for number, states in ((9, STATES[:30]), (10, STATES[30:])):
        part = next(write_bag(tmp_path / str(number), states).glob("*.db3"))
        part.rename(tmp_path / f"run_{number}.db3")
    assert_same(read_log(tmp_path), LOG)


@pytest.mark.parametrize("kind", ["sqlite3", "ros1"])
def test_joints_are_matched_by_name(tmp_path, kind):
    states = [
        State(*s[:2], *(field[::-1] for field in s[2:6]), frame="x" * (row % 9)) if row % 2 else s
        for row, s in enumerate(STATES)
    ]
    assert_same(read_log(write_bag(tmp_path / "run.bag", states, kind)), LOG)


def test_an_empty_field_is_not_taken_for_its_neighbour(tmp_path):
    states = [
        s._replace(**{"effort" if i % 2 else "velocity": np.empty(0)}) for i, s in enumerate(STATES)
    ]
    log = read_log(write_bag(tmp_path / "bag", states))
    np.testing.assert_array_equal(log.effort[::2], LOG.effort[::2])
    assert np.isnan(log.effort[1::2]).all()
    assert np.isnan(log.velocity[::2]).all()


def test_receipt_serves_where_stamps_are_unset(tmp_path):
    log = read_log(write_bag(tmp_path / "none", [s._replace(stamp=0) for s in STATES]))
    np.testing.assert_allclose(np.diff(log.time), 0.02, atol=1e-6)
    assert "times of receipt" in log.notes[0]
    some = [s._replace(stamp=0) if row % 7 == 3 else s for row, s in enumerate(STATES[:-1])]
    assert_same(read_log(write_bag(tmp_path / "some", some)), LOG.rows(slice(59)))


def test_a_gripper_with_messages_of_its_own(tmp_path):
    gripper = [
        State(s.stamp + 1e-3, s.received + 1e-3, ["finger"], np.array([0.02])) for s in STATES
    ]
    bag = write_bag(tmp_path / "bag", sorted(STATES + gripper, key=lambda s: s.received))
    assert_same(read_log(bag), LOG)
    both = read_log(bag, joints="elbow,finger")
    np.testing.assert_allclose(both.position, np.c_[LOG.position[:, 1], np.full(60, 0.02)])
    with pytest.raises(InputError, match="NaN for finger; keep the others with --joints elbow"):
        check_learnable(both)


def test_topics(tmp_path):
    def bag(name, *topics):
        first, second = topics
        others = [s._replace(topic=second, position=0 * s.position) for s in STATES]
        return write_bag(tmp_path / name, [s._replace(topic=first) for s in STATES] + others)

    assert_same(read_log(bag("clear", "/arm/joint_states", "/command")), LOG)
    two = bag("two", "/left/joint_states", "/right/joint_states")
    with pytest.raises(InputError, match="--topic with one of: /left/joint_states, /right"):
        read_log(two)
    assert_same(read_log(two, topic="left/joint_states"), LOG)


@pytest.mark.parametrize("kind", ["sqlite3", "mcap", "ros1"])
def test_a_cut_off_bag_is_refused(tmp_path, kind):
    bag = write_bag(tmp_path / "run.bag", STATES, kind)
    file = bag if bag.is_file() else next(bag.glob("run*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match="cut off or damaged"):
        read_log(bag)


@pytest.mark.parametrize("compression", ["FILE", "MESSAGE"])
def test_a_compressed_bag_without_metadata(tmp_path, compression):
    bag = write_bag(tmp_path / "bag", STATES, compression=compression)
    (bag / "metadata.yaml").unlink()
    assert_same(read_log(bag), LOG)


def control_bag(path, kind, definitions, fields_of):
    """A bag of a type from control_msgs. `fields_of(types, row)` gives those after the names."""
    rosbag2, typesys = map(pytest.importorskip, ("rosbags.rosbag2", "rosbags.typesys"))
    store, kind = typesys.get_typestore(typesys.Stores.ROS2_JAZZY), f"control_msgs/msg/{kind}"
    start = "std_msgs/Header header\nstring[] joint_names\n"
    store.register(typesys.get_types_from_msg("string[] names\nfloat64[] values", INTERFACES))
    store.register(typesys.get_types_from_msg(start + definitions, kind))
    with rosbag2.Writer(path, version=9) as writer:
        connection = writer.add_connection("/state", kind, typestore=store)
        for row, time in enumerate(LOG.time):
            stamp = store.types["builtin_interfaces/msg/Time"](5, round(1e9 * time))
            header = store.types["std_msgs/msg/Header"](stamp, "")
            message = store.types[kind](header, list(LOG.names), *fields_of(store.types, row))
            writer.write(connection, row, store.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize(
    "points",
    [
        "desired actual error",  # up to Foxy
        "reference feedback error output",
        "empty1 empty2 error empty3 desired actual",  # the topic `state` of Humble
    ],
)
def test_controller_state(tmp_path, points):
    def fields_of(types, row):
        nothing = np.empty(0)
        measured = LOG.position[row], LOG.velocity[row], nothing, LOG.effort[row]
        wanted = LOG.position[row] + 0.01, LOG.velocity[row] + 1, nothing, nothing
        filled = {"actual": measured, "feedback": measured, "desired": wanted, "reference": wanted}
        start = types["builtin_interfaces/msg/Duration"](0, row)
        return [types[POINT](*filled.get(name, [nothing] * 4), start) for name in points.split()]

    definitions = "\n".join(f"{POINT.replace('/msg', '')} {name}" for name in points.split())
    kind = "JointTrajectoryControllerState"
    log = read_log(control_bag(tmp_path / "bag", kind, definitions, fields_of))
    assert_same(log, LOG)
    np.testing.assert_allclose(log.command, LOG.position + 0.01)


def test_dynamic_joint_state(tmp_path):
    def fields_of(types, row):
        (q1, q2), (qd1, qd2), (tau1, tau2) = LOG.position[row], LOG.velocity[row], LOG.effort[row]
        shoulder = {"temperature": 40, "effort": tau1, "position": q1, "velocity": qd1}
        elbow = {"position": q2, "velocity": qd2, "current": 0.1, "effort": tau2}
        return [[types[INTERFACES](list(j), np.array([*j.values()])) for j in (shoulder, elbow)]]

    definitions = "control_msgs/InterfaceValue[] interface_values"
    log = read_log(control_bag(tmp_path / "bag", "DynamicJointState", definitions, fields_of))
    assert_same(log, LOG)
    assert "shoulder/temperature, elbow/current" in log.notes[-1]
