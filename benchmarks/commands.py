"""CPU time of each feature on one thread, through Python and through its command, beside release
0.1.1 where that had the feature. A command's time runs from start to exit, with its imports and
its reading of CSV files. Where a cell has two times, the first is for a small input and the second
for ten times the usual size; no setting was tuned on either. The logs are of a simulated UR5 at
500 Hz, or without a URDF of the pendulum at 1 kHz. A demo runs for 0.1 s, so its time is that of
starting its nodes.

The two versions take turns, and each time is the least of three rounds, since the machine's speed
drifts. A difference of under 15% or under 1 ms counts as none. Other libraries are compared in each
feature's own section. What runs in real time is in [live_cpu](#live_cpu), [first_day](#first_day)
and [tuning_live](#tuning_live).
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks._feature_inputs import UR5, write_inputs
from benchmarks._measure import ROOT, Row
from benchmarks._release import RELEASE, process_cpu, unpack_commit

RELATIVE_NOISE = 0.15
ABSOLUTE_NOISE = 0.001  # s
ROUNDS = 3  # One run's time can be off by more than RELATIVE_NOISE.


class Feature(NamedTuple):
    """One thing to time.

    Attributes:
        title: What it is, with its sizes.
        call: The name of its function in _feature_calls.py, if it is timed through Python.
        command: Its command line, if it has one. {size} stands for "small" or "large", and {n}
            for the matching one of `counts`. A line with neither has only one size.
        counts: The small and the large value of {n}.
        is_new: Whether release 0.1.1 lacked it.
        gain: What it now does beyond that release, if that takes longer.
    """

    title: str
    call: str = ""
    command: str = ""
    counts: tuple[int, int] = (0, 0)
    is_new: bool = False
    gain: str = ""


# CPU times in s at each size, by feature and interface ("Python" or "command").
Timings = dict[tuple[Feature, str], list[float]]

REACHES = "reach0_{size}.csv reach1_{size}.csv reach2_{size}.csv"
BRIEFLY = "--headless --duration 0.1"
FIT_GAIN = "checks the log against physics, and learns friction's memory and the effort's delay"

# In an order in which each model is written before it is read.
FEATURES = [
    Feature("Help", command="--help"),
    Feature("Reading 5; 300 s of log", "read"),
    Feature("Inspecting it", command="inspect arm_{size}.csv", is_new=True),
    Feature(
        "Fit without a URDF, 5; 300 s", "fit", "fit pendulum_{size}.csv -o gpr.npz", gain=FIT_GAIN
    ),
    Feature(
        "The same by LWR",
        "fit_lwr",
        "fit pendulum_{size}.csv --method lwr -o lwr.npz",
        gain=FIT_GAIN,
    ),
    Feature(
        "Fit with a URDF",
        "fit_urdf",
        "fit arm_{size}.csv --urdf {urdf} -o arm_{size}.npz",
        gain=FIT_GAIN,
    ),
    Feature("Predicting 5; 300 s", "predict"),
    Feature(
        "Evaluating on them",
        command="evaluate arm_large.npz arm_{size}.csv --out report",
        gain="checks the log, judges each joint and draws the parameters",
    ),
    Feature("Export", "export", "export arm_{size}.npz -o fitted.urdf --overwrite", is_new=True),
    Feature(
        "Designing 5; 300 s of excitation",
        "excite",
        "excite --urdf {urdf} --home=0,-1.4,1.4,-1.57,-1.57,0 --duration {n} -o out.csv",
        counts=(5, 300),
        is_new=True,
    ),
    Feature(
        "Servo fit, 5; 300 s at 100 Hz",
        "fit_servo",
        "fit servo_{size}.csv --servo -o servo_{size}.npz",
        is_new=True,
    ),
    Feature(
        "Correcting a trajectory as long",
        "correct",
        "correct servo_large.npz servo_{size}.csv -o out.csv",
        is_new=True,
    ),
    Feature(
        "Teaching from three of 1; 50 s",
        "teach",
        f"teach {REACHES} -o reach_{{size}}.npz",
        gain="trims idle ends, aligns the timings and mends bad rows",
    ),
    Feature(
        "The same for the tool's pose",
        "teach_pose",
        f"teach {REACHES} --urdf {{urdf}} -o pose.npz",
        is_new=True,
    ),
    Feature(
        "Rollout of 1; 50 s",
        "rollout",
        "rollout reach_{size}.npz --dt 0.001 -o out.csv",
        gain="gives the demonstrations one timing",
    ),
    Feature("Rollout of 1; 10 s within a speed limit", "constrained_rollout"),
    Feature(
        "Placing, 2; 100 trials", "place", gain="makes its first trial slowly, for a gentle contact"
    ),
    Feature("Inverse kinematics, 1; 100,000 targets", "reach"),
    Feature("Walking 10; 1,000 m", "walk"),
    Feature(
        "Optimising a function, 20; 300 evaluations",
        "optimise",
        "tune function trial.py:score --range x=-2:2 --range y=-2:2 --range z=-2:2 "
        "--evaluations {n} -o run.json",
        counts=(20, 300),
    ),
    Feature("Tuning gains, 20 evaluations", command="tune gains --evaluations 20 -o run.json"),
    Feature("Tuning a gait, likewise", command="tune slip --gait run --evaluations 20 -o run.json"),
    Feature("Comparing learners and laws", command="compare --plugins plugins.py", is_new=True),
    *(
        Feature(f"Study `{name}`", command=f"study {name} --out {name}")
        for name in ("lwr", "gpr", "arm", "bo1d", "slip", "primitives", "placing")
    ),
    *(
        Feature(f"Starting the demo `{name}`", command=f"demo {name} {BRIEFLY}")
        for name in ("pendulum", "arm", "slip", "primitives", "placing")
    ),
    Feature(
        "Starting the demo `robot`",
        command=f"demo robot {BRIEFLY}",
        gain="designs its excitation for the arm, clear of collisions",
    ),
    Feature("Starting the demo `workcell`", command=f"demo workcell {BRIEFLY}", is_new=True),
]


class Version:
    """The source of one version of the package, and a folder of its own with the inputs."""

    def __init__(self, source: Path, inputs: Path, folder: Path) -> None:
        compileall.compile_dir(source / "learning_control", quiet=1)
        folder.mkdir()
        for file in inputs.iterdir():
            (folder / file.name).hardlink_to(file)
        self._folder = folder
        self._environment = {
            **os.environ,
            "PYTHONPATH": str(source),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._run("tune slip --evaluations 1 -o run.json")  # numba compiles the walker once.

    def command_seconds(self, feature: Feature) -> list[float]:
        """The CPU time of the feature's command at each of its sizes."""
        lines = [
            feature.command.format(size=size, n=count, urdf=UR5.urdf)
            for size, count in zip(("small", "large"), feature.counts, strict=True)
        ]
        return [self._run(line) for line in dict.fromkeys(lines)]

    def call_seconds(self, features: Sequence[Feature]) -> Timings:
        """The CPU time of the features' calls at both sizes."""
        script = ROOT / "benchmarks" / "_feature_calls.py"
        calls = [feature.call for feature in features if feature.call]
        command = [sys.executable, script, UR5.urdf, *calls]
        output = subprocess.check_output(command, cwd=self._folder, env=self._environment)
        seconds = json.loads(output)
        return {(feature, "Python"): seconds[feature.call] for feature in features if feature.call}

    def _run(self, line: str) -> float:
        for result in ("run.json", "out.csv"):  # A search would resume, and a table be refused.
            (self._folder / result).unlink(missing_ok=True)
        for path in self._folder.iterdir():
            if path.is_dir():  # Every round writes its reports afresh.
                shutil.rmtree(path)
        command = [sys.executable, "-m", "learning_control", *line.split()]
        return process_cpu(command, cwd=self._folder, env=self._environment)


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        inputs = Path(scratch, "inputs")
        inputs.mkdir()
        write_inputs(inputs)
        released_source = unpack_commit(RELEASE, Path(scratch, "source"))
        ours = Version(ROOT, inputs, Path(scratch, "ours"))
        release = Version(released_source, inputs, Path(scratch, "release"))
        yield from compare_versions(ours, release, FEATURES)


def compare_versions(ours: Version, release: Version, features: Sequence[Feature]) -> Iterator[Row]:
    """A row for each feature's call, and one for its command."""
    rounds = [_time_one_round(ours, release, features) for _ in range(ROUNDS)]
    our_rounds, released_rounds = zip(*rounds, strict=True)
    now, before = _least_times(our_rounds), _least_times(released_rounds)
    for feature in features:
        for interface in ("Python", "command"):
            if (feature, interface) in now:
                yield _row(
                    feature, interface, now[feature, interface], before.get((feature, interface))
                )


def _time_one_round(
    ours: Version, release: Version, features: Sequence[Feature]
) -> tuple[Timings, Timings]:
    """Our times and the release's. They take turns at each command, to share the drift."""
    now: Timings = {}
    before: Timings = {}
    for feature in features:
        if feature.command:
            now[feature, "command"] = ours.command_seconds(feature)
            if not feature.is_new:
                before[feature, "command"] = release.command_seconds(feature)
    now |= ours.call_seconds(features)
    before |= release.call_seconds([feature for feature in features if not feature.is_new])
    return now, before


def _least_times(rounds: Sequence[Timings]) -> Timings:
    """The least of the rounds at each size, since noise only adds."""
    return {key: np.min([times[key] for times in rounds], axis=0).tolist() for key in rounds[0]}


def _row(feature: Feature, interface: str, now: list[float], before: list[float] | None) -> Row:
    title = f"{feature.title}: {interface}"
    if before is None:
        return Row(title, _times(now))
    peer = f"0.1.1: {_times(before)}"
    is_slower = any(
        new - old > max(RELATIVE_NOISE * old, ABSOLUTE_NOISE)
        for new, old in zip(now, before, strict=True)
    )
    if is_slower and feature.gain:
        return Row(title, _times(now), peer, f"slower, since it {feature.gain}")
    return Row(title, _times(now), peer, "no slower", not is_slower)


def _times(times: Sequence[float]) -> str:
    return "; ".join(f"{1000 * each:.3g} ms" if each < 0.1 else f"{each:.2f} s" for each in times)
