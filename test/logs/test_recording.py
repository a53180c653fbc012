import resource
from pathlib import Path

import numpy as np
import pytest

from learning_control import InputError, read_log
from learning_control.logs.recording import CommandHistory, Recording, Sample

SAMPLE = Path(__file__).parents[1] / "samples" / "recording_v1.csv"


def samples(rows, names=("a", "b")):
    fields = np.arange(1.0, 1 + 3 * len(names)).reshape(3, -1) / 8
    return [Sample(100 + row / 1e3, 7 + row / 500, names, fields + row) for row in rows]


@pytest.fixture
def recording(tmp_path):
    opened = Recording(tmp_path / "arm.csv")
    yield opened
    opened.close()


def test_version_1_opens():
    log = read_log(SAMPLE)
    assert log.names == ("shoulder", "left wrist")
    np.testing.assert_allclose(log.time - 1.8e9, [0, 0.001, 0.002], atol=1e-6)
    np.testing.assert_allclose(log.position[:, 0], [0.5, 0.501, 0.502])
    np.testing.assert_array_equal(log.effort, [[12.5, np.nan], [12.75, 0.125], [13, 0.25]])


def test_joints_may_swap_and_join_later(recording):
    recording.append(samples(range(2)))
    recording.append(samples(range(2, 9), ("c", "b", "a")))
    log = read_log(recording.path)
    assert log.names == ("a", "b", "c")
    np.testing.assert_array_equal(log.position[1:3], [[1.125, 1.25, np.nan], [2.375, 2.25, 2.125]])
    np.testing.assert_allclose(log.time, 100 + np.arange(9) / 1e3)


def test_a_cut_anywhere_in_the_last_row_gives_no_wrong_value(recording, tmp_path):
    recording.append(samples(range(5)))
    content, whole = recording.path.read_bytes(), read_log(recording.path)
    for end in range(content.rindex(b"\n", 0, -1), len(content)):
        (tmp_path / "cut.csv").write_bytes(content[:end])
        log = read_log(tmp_path / "cut.csv")
        assert len(log) >= 4
        np.testing.assert_array_equal(log.effort, whole.effort[: len(log)])
        np.testing.assert_array_equal(log.time, whole.time[: len(log)])


def test_a_full_disk_keeps_whole_rows(recording):
    recording.append(samples(range(10)))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(InputError, match=r"stopped after \d+ rows, which are kept"):
            recording.append(samples(range(10, 500)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert recording.path.read_bytes().endswith(b"\n")
    assert 10 < len(read_log(recording.path)) == recording.rows


def test_an_old_file_stays_until_there_is_something_to_replace_it(tmp_path):
    path = tmp_path / "arm.csv"
    late = Recording(path)
    path.write_text("precious")
    with pytest.raises(InputError, match="--overwrite"):
        late.append(samples(range(3)))
    Recording(path, overwrite=True).close()
    assert path.read_text() == "precious"


def test_an_old_file_stays_until_the_new_one_is_whole(tmp_path):
    (path := tmp_path / "arm.csv").write_text("precious")
    path.chmod(0o600)
    recording = Recording(path, overwrite=True)
    recording.append(samples(range(2)))
    recording.append(samples(range(2, 9), ("c", "b", "a")))
    recording.close()
    assert path.read_text() == "precious" and len(read_log(recording.path)) == 9
    recording.replace_old()
    assert list(tmp_path.iterdir()) == [path] and len(read_log(path)) == 9
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ([0.1, 0.2, 0.3], [np.nan, 0.125, 0.2, 0.3]),  # positions, which stand during a pause
        ([5.0, 6.0, 7.0], [np.nan, 5.0, 6.0, 7.0]),  # torques
    ],
)
def test_each_state_gets_the_command_of_its_time(sent, expected):
    history = CommandHistory()
    for received, value in zip((1.0, 1.02, 2.0), sent, strict=True):
        history.add(received, ["hip"], [value])
    states = [Sample(time, time, ["hip"], ([0.1], [], [])) for time in (0.9, 1.005, 1.5, 2.5)]
    np.testing.assert_allclose([history.added_to(one).fields[3][0] for one in states], expected)
