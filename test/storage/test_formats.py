import signal
import subprocess
import sys

import numpy as np
import pytest

from learning_control import InputError
from learning_control.storage import FileFormat, replacing, write_bytes

MODEL = FileFormat("model", 1)


def load(path):
    with MODEL.open(path) as (header, arrays):
        return header["name"], arrays["weights"].tolist()


def test_round_trip_keeps_the_exact_file_name(tmp_path):
    MODEL.save(tmp_path / "new" / "arm.model", {"name": "é"}, {"weights": np.arange(2.0)})
    assert load(tmp_path / "new" / "arm.model") == ("é", [0.0, 1.0])


@pytest.mark.parametrize(
    ("written", "message"),
    [(FileFormat("model", 2), "upgrade"), (FileFormat("primitive", 1), "give a model file")],
)
def test_other_versions_and_kinds_are_refused(tmp_path, written, message):
    written.save(tmp_path / "f", {"name": ""}, {"weights": np.zeros(1)})
    with pytest.raises(InputError, match=message):
        load(tmp_path / "f")


def test_a_file_cut_off_anywhere_is_refused(tmp_path):
    path = tmp_path / "f"
    MODEL.save(path, {"name": ""}, {"weights": np.zeros(9)})
    whole = path.read_bytes()
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            load(path)


def test_pickled_arrays_are_never_unpickled(tmp_path):
    MODEL.save(tmp_path / "f", {"name": ""}, {"weights": np.array([{}], dtype=object)})
    with pytest.raises(InputError, match="not a model file"):
        load(tmp_path / "f")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_kill_in_mid_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    write_bytes(tmp_path / "f", b"old")
    program = """
import signal
from learning_control.storage import replacing
with replacing("f") as file:
    file.write(bytes(100_000))
    signal.raise_signal(signal.SIGKILL)"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, timeout=60)
    assert done.returncode == -signal.SIGKILL
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("nameless", [True, False])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(tmp_path, monkeypatch, mode, nameless):
    if not nameless:
        monkeypatch.delattr("os.O_TMPFILE", raising=False)
    path = tmp_path / ("long" * 63)
    write_bytes(path, b"old")
    path.chmod(mode)
    write_bytes(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "f"
    write_bytes(path, b"old")
    with pytest.raises(InputError, match="No space"), replacing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"
