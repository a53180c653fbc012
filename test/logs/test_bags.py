import numpy as np
import pytest

from learning_control import InputError, read_log
from learning_control.logs.checks import check_learnable
from support.logs import State, assert_same, states_of, swing, write_bag

LOG = swing(60, names=["shoulder", "elbow"])
STATES = states_of(LOG)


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
