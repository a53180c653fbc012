"""The real arms of the outside data: what is learned, what is scored, and the targets in N m."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import butter, filtfilt

from learning_control import Log, read_log
from learning_control.dynamics import Scores

_NEWTON_METRES_AN_AMPERE = [14.87, 13.26, 11.13, 10.62, 11.03, 11.47]


class Task(NamedTuple):
    """`target` is the error with the URDF, if there is one, and `target_without` that without."""

    training: list[Log]
    test: Log
    urdf: Path | None
    target: float | None
    target_without: float | None = None


def kuka(folder):
    first, third = (read_log(folder / "kuka" / f"measurements_{run}.npz") for run in (1, 3))
    return Task([first], scored(third, 8), folder / "kuka" / "kuka_lwr4.urdf", 0.40, 4.5)


def ur10e(folder):
    training, test = ur10e_logs(folder)
    return Task([training], scored(test, 5), folder / "ur10e" / "ur10e.urdf", 1.0, 4.5)


def ur10e_logs(folder):
    def read(name, rows):
        layout = "time,position:6,velocity:6,effort:6,skip:12"
        path = folder / "ur10e" / name
        return read_log(path, layout=layout, effort_scale=_NEWTON_METRES_AN_AMPERE, rows=rows)

    training = read("ur-20_02_19_14harm50sec.csv", "195:4966")
    return training, read("ur-20_01_17-ptp_10_points.csv", "700:4200")


def gen3(folder):
    """The torque sensors' columns. The first file's last row is corrupt, so both lose theirs."""
    layout = "skip,position:7,velocity:7,skip:7,effort:7"
    paths = sorted(folder.glob("gen3/*.csv"))
    first, second = (read_log(path, layout=layout, rate=1000).rows(slice(-1)) for path in paths)
    return Task([first], scored(second, 5), folder / "gen3" / "gen3.urdf", None)


def dfki(folder):
    *training, last = map(read_log, sorted((folder / "dfki").glob("*.csv")))
    return Task(training, scored(last, 15), None, 0.22)


def clean_logs(folder):
    """Every real log whose effort is in N m, with its URDF or None."""
    for run in (1, 3):
        yield read_log(folder / f"kuka/measurements_{run}.npz"), folder / "kuka/kuka_lwr4.urdf"
    for log in ur10e_logs(folder):
        yield log, folder / "ur10e/ur10e.urdf"
    for path in sorted(folder.glob("gen3/*.csv")):
        log = read_log(path, layout="skip,position:7,velocity:7,effort:7", rate=1000)
        yield log, folder / "gen3/gen3.urdf"
    yield read_log(folder / "bags/ur10_exciting_trajectory.db3"), folder / "urdf/ur10_robot.urdf"
    yield read_log(folder / "sarcos/sarcos_inv_test.mat", layout="q,qd,qdd,tau"), None
    for path in (*sorted(folder.glob("dfki/*.csv")), folder / "course/doublependulumdata.mat"):
        yield read_log(path), None


def scored(log, cutoff):
    """A test log as it is always scored, whatever the learner's own smoothing."""
    step = np.median(np.diff(log.time))
    time = np.arange(log.time[0], log.time[-1], step)

    def smooth(values):
        even = np.column_stack([np.interp(time, log.time, column) for column in values.T])
        return filtfilt(*butter(4, cutoff, fs=1 / step), even, axis=0)

    q, qd, effort = map(smooth, (log.position, log.velocity, log.effort))
    return Log(q, qd, np.gradient(qd, step, axis=0), effort, time).rows(slice(20, -20))


def scores(model, log):
    """For each joint, along the motion."""
    torque, variance = model.predict_motion(log)
    return Scores.of(log.effort, torque, variance + model.noise_variance)
