import numpy as np
import pytest

from learning_control import InputError
from learning_control.storage.atomic import replacing, write_bytes
from learning_control.storage.formats import FileFormat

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


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "f"
    write_bytes(path, b"old")
    with pytest.raises(InputError, match="No space"), replacing(path) as partial:
        partial.write_bytes(b"half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"
