from pathlib import Path

import numpy as np
import pytest

from learning_control import DMP, InputError, MultiDMP
from learning_control.primitives import (
    PRIMITIVE_FORMAT,
    PoseDMP,
    RhythmicDMP,
    TermDatabase,
    load_primitive,
)
from learning_control.primitives.examples import placing, reaches, reaching
from learning_control.storage.formats import FileFormat

SAMPLES = Path(__file__).parents[1] / "samples"
TIME = np.linspace(0, 2, 101)


@pytest.mark.parametrize(
    "make",
    [
        placing,
        reaching,
        lambda: RhythmicDMP.fit(TIME, np.sin(2 * np.pi * TIME)),
        lambda: PoseDMP.fit([0, 1], [[0, 0, 0, 0, 0, 0, 1], [1, 2, 3, 0.6, 0, 0, 0.8]]),
    ],
)
def test_every_kind_comes_back_from_its_file(make, tmp_path):
    primitive = make()
    primitive.save(tmp_path / "motion")
    loaded = load_primitive(tmp_path / "motion")
    assert (type(loaded), loaded.names) == (type(primitive), primitive.names)
    assert loaded.rollout().position == pytest.approx(primitive.rollout().position, abs=1e-12)


def test_version_1_of_a_primitive_opens():
    path = MultiDMP.load(SAMPLES / "primitive_v1.npz").rollout(start=(-0.5, 0.9), dt=0.9)
    assert path.names == ("x", "z")
    assert path.position == pytest.approx(
        np.array([[-0.5, 0.9], [0, 1.025], [0.5, 0.75]]), abs=1e-4
    )


def test_version_1_of_a_blend_keeps_its_default_start_and_a_pose_opens(tmp_path):
    fields, arrays = MultiDMP.fit(reaches()[::2])._contents()
    old = {name: arrays[name] for name in ("weights", "durations")}
    FileFormat("primitive", 1).save(tmp_path / "blend", fields, old)
    assert load_primitive(tmp_path / "blend").rollout().position[0] == pytest.approx([-0.5, 0.75])

    fields, arrays = DMP.fit([0, 1], [[0, 0, 0, 0, 0, -1], [1, 2, 3, 0, 0, 0]])._contents()
    arrays["orientation"] = np.array([0, 0, np.sin(0.5), np.cos(0.5)])
    FileFormat("primitive", 1).save(tmp_path / "pose", fields | {"kind": "pose"}, arrays)
    ends = load_primitive(tmp_path / "pose").rollout().position[[0, -1]]
    assert ends == pytest.approx(np.array([np.eye(7)[6], [1, 2, 3, *arrays["orientation"]]]))


def test_version_1_of_coupling_terms_opens_and_is_saved_again(tmp_path):
    TermDatabase.load(SAMPLES / "coupling_terms_v1.npz").save(tmp_path / "terms")
    database = TermDatabase.load(tmp_path / "terms")
    assert database.heights == pytest.approx([0, 0.02, 0.04, 0.06, 0.08])
    # At rest, a term of w / 2 for each metre holds the glass 1 mm into the table.
    assert database.predict(0.05)[24] == pytest.approx(12.5 / 1.5 / 2 * 0.049, rel=0.02)


def test_wrong_files_are_named(tmp_path):
    path = tmp_path / "motion"
    fields, arrays = placing()._contents()
    for message, write in {
        "newer": lambda: FileFormat("primitive", 3).save(path, fields, arrays),
        "'blend' primitive": lambda: reaching().save(path),
        "do not match": lambda: PRIMITIVE_FORMAT.save(path, fields | {"names": ["x"]}, arrays),
        "finite": lambda: PRIMITIVE_FORMAT.save(
            path, fields, arrays | {"weights": arrays["weights"] * np.nan}
        ),
        "cut off": lambda: path.write_bytes(path.read_bytes()[:500]),
    }.items():
        write()
        with pytest.raises(InputError, match=f"motion: .*{message}"):
            DMP.load(path)
