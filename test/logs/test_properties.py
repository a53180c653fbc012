"""Seeded properties of the readers, and their limits."""

import io
import re
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io import savemat

from learning_control import InputError, Log, read_log
from learning_control.logs import clean, prepare, write_csv
from support.logs import State, swing, write_bag

NAMES = st.lists(
    st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1),
    min_size=2,
    max_size=2,
    unique=True,
)
VALUES = arrays(
    float, st.tuples(st.just(3), st.integers(1, 30), st.just(2)), elements=st.floats(-1e6, 1e6)
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@given(NAMES, VALUES, st.floats(1e-4, 100))
@example(["=1+1;=cmd|' /C calc'!A0", '@x,"y"\n-2'], np.ones((3, 1, 2)), 1.0)
def test_our_csv_round_trips_and_names_stay_text(folder, names, values, step):
    log = Log(values[0], None, *values[1:], np.arange(values.shape[1]) * step, names)
    write_csv(log, folder / "log.csv")
    back = read_log(folder / "log.csv")
    assert back.names == log.names
    np.testing.assert_allclose(back.time, log.time, rtol=1e-12)
    np.testing.assert_allclose(list(back.quantities.values()), values, rtol=1e-12, atol=1e-15)
    header = (folder / "log.csv").read_text().splitlines()[0]
    assert all(cell[0].isalpha() for cell in re.split(r"[,;\s]", header))


@given(
    VALUES,
    st.permutations(range(6)),
    st.sampled_from([",.", ";,", ";.", "\t,", " .", "|."]),
    st.integers(0, 9),
)
def test_dialect_and_column_order_do_not_matter(folder, values, order, marks, digits):
    table = np.hstack(values).round(digits)[:, order]
    rows = [np.array(["q1", "q2", "qd1", "qd2", "tau1", "tau2"])[order], *table.tolist()]
    lines = (marks[0].join(str(cell).replace(".", marks[1]) for cell in row) for row in rows)
    (folder / "log.csv").write_text("\n".join(lines))
    read = list(read_log(folder / "log.csv").quantities.values())
    np.testing.assert_allclose(read, values.round(digits), rtol=1e-12)


@settings(max_examples=10)
@given(NAMES, VALUES, st.sampled_from(["sqlite3", "mcap", "ros1"]), st.text("abc", max_size=9))
def test_bags_give_back_every_bit(tmp_path_factory, names, values, kind, frame):
    states = [
        State(1 + i, 1 + i, names, *row, frame=frame) for i, row in enumerate(values.swapaxes(0, 1))
    ]
    log = read_log(write_bag(tmp_path_factory.mktemp("bag") / "run.bag", states, kind))
    assert log.names == tuple(names)
    np.testing.assert_array_equal(list(log.quantities.values()), values)


@settings(max_examples=150)
@given(
    st.sampled_from(["csv", "npz", "mat"]),
    st.floats(0, 1),
    st.integers(0, 3000),
    st.binary(max_size=6),
)
def test_a_damaged_file_is_read_or_refused(folder, suffix, where, removed, inserted):
    log, path = swing(40), folder / f"damaged.{suffix}"
    savers = {
        "csv": lambda: write_csv(log, path),
        "npz": lambda: np.savez(path, **log.quantities),
        "mat": lambda: savemat(path, log.quantities, do_compression=True),
    }
    savers[suffix]()
    content = path.read_bytes()
    at = int(where * len(content))
    path.write_bytes(content[:at] + inserted + content[at + removed :])
    with suppress(InputError):
        assert np.isfinite(prepare(read_log(path)).joined().acceleration).all()


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([0.01] * 6 + [0, -0.01, 0.013, 1, -5, np.nan]), max_size=80),
    st.booleans(),
)
def test_any_clock_gives_finite_even_stretches_or_a_reason(steps, bridge):
    time = np.nancumsum(steps) + 0 * np.array(steps)
    with suppress(InputError):
        for stretch in clean(Log(np.sin(time), time=time), bridge)[0]:
            assert np.isfinite(stretch.position).all()
            np.testing.assert_allclose(
                np.diff(stretch.time), np.ptp(stretch.time) / (len(stretch) - 1), rtol=0.01
            )


def test_files_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "long.csv").write_bytes(b"t,q\n" + b"0,1\n" * 10_001_000)
    (tmp_path / "wide.csv").write_text(",".join(f"q{i}" for i in range(300)) + "\n" + "1," * 300)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(9 * 2**30)
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (9_000_000, 200)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "bomb.npz", "w") as archive:
        archive.writestr("q.npy", header.getvalue())
    script = """
import resource, sys
from learning_control import InputError, read_log
resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20, 300 * 2**20))
for path in sys.argv[1:]:
    try:
        read_log(path)
    except InputError as error:
        print(error)
"""
    reasons = {
        "long.csv": "10,000,000 rows",
        "wide.csv": "300 joints",
        "huge.csv": "8 GiB",
        "bomb.npz": "300,000,000 numbers",
    }
    command = [sys.executable, "-c", script, *(tmp_path / name for name in reasons)]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert all(reason in line for reason, line in zip(reasons.values(), lines, strict=True)), lines
