"""Poses that were shown by hand on a real arm are each left out in turn, beside
movement_primitives.

The data (Sayantan Auddy et al., clfd, MIT) has two tasks of nine demonstrations, with no time, and
with lengths that are taken as cm. A method learns eight, and is given the ends of the ninth. An
error is the RMS distance or angle over that demonstration in normalised time, and a figure is the
mean of the nine. The peer's figure is the best in hindsight of its CartesianDMP (of the first, of
the nearest, and of the mean demonstration) and of its ProMP conditioned on both ends, each with 10
and 30 weights. Since `teach` cuts idle ends off, its rows give every method the trimmed data.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from movement_primitives.dmp import CartesianDMP
from movement_primitives.promp import ProMP
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control import Log
from learning_control.arrays import Array
from learning_control.primitives import POSE_COLUMNS, PoseDMP, demonstrations, teach

PHASE = np.linspace(0, 1, 334)  # every third row
W_FIRST, W_LAST = [0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]
Method = Callable[[Array, Array, Array], Array]  # (demonstrations, start, goal) -> poses


def blend(shown: Array, start: Array, goal: Array) -> Array:
    primitive = PoseDMP.blend([(PHASE, poses) for poses in shown])
    return primitive.rollout(start, goal, 1.0, dt=PHASE[1]).position


def taught(shown: Array, start: Array, goal: Array) -> Array:
    primitive = teach([Log(poses, time=PHASE, names=POSE_COLUMNS) for poses in shown]).primitive
    return primitive.rollout(start, goal, 1.0, dt=PHASE[1]).position


def peer_dmp(which: str, weights: int, shown: Array, start: Array, goal: Array) -> Array:
    nearest = np.linalg.norm(shown[:, [0, -1]] - [start, goal], axis=(1, 2)).argmin()
    poses = {"first": shown[0], "nearest": shown[nearest], "mean": shown.mean(axis=0)}[which].copy()
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    dmp = CartesianDMP(1.0, PHASE[1], weights)
    dmp.imitate(PHASE, poses[:, W_FIRST])
    dmp.configure(start_y=start[W_FIRST], goal_y=goal[W_FIRST])
    time, path = dmp.open_loop()
    return np.column_stack([np.interp(PHASE, time, column) for column in path.T])[:, W_LAST]


def peer_promp(weights: int, shown: Array, start: Array, goal: Array) -> Array:
    """One ProMP for position and one for the quaternion, on every ninth row: its EM is slow."""
    parts = []
    for columns in (slice(0, 3), slice(3, 7)):
        rows = shown[:, ::3, columns]
        model = ProMP(rows.shape[2], weights)
        model.imitate(np.tile(PHASE[::3], (len(rows), 1)), rows, n_iter=5)
        for time, end in ((0.0, start[columns]), (1.0, goal[columns])):
            noise = 0.1 * rows.var(axis=0).mean() * np.eye(len(end))
            model = model.condition_position(end, noise, t=time)
        parts.append(model.mean_trajectory(PHASE))
    return np.hstack(parts)


def trimmed(task: Array) -> Array:
    logs = demonstrations([Log(poses, time=PHASE, names=POSE_COLUMNS) for poses in task], "pose")
    return np.array(
        [make_interp_spline(np.linspace(0, 1, len(log)), log.position, 1)(PHASE) for log in logs]
    )


def left_out(method: Method, task: Array) -> Array:
    """The mean error of position in cm, and of orientation in degrees."""
    errors = []
    for index, truth in enumerate(task):
        poses = method(np.delete(task, index, axis=0), truth[0], truth[-1])
        turn = Rotation.from_quat(poses[:, 3:]) * Rotation.from_quat(truth[:, 3:]).inv()
        distance = np.linalg.norm(poses[:, :3] - truth[:, :3], axis=1)
        misses = 100 * distance, np.degrees(turn.magnitude())
        errors.append(np.sqrt(np.mean(np.square(misses), axis=1)))
    return np.array(errors).mean(axis=0)


def run() -> Iterator[Row]:
    peers: dict[str, Method] = {}
    for weights in (10, 30):
        peers[f"ProMP, {weights}"] = partial(peer_promp, weights)
        for which in ("first", "nearest", "mean"):
            peers[f"DMP of the {which}, {weights}"] = partial(peer_dmp, which, weights)
    for file in sorted((OUTSIDE_DATA / "poses").glob("*.npy")):
        whole = np.load(file)[:, ::3, W_LAST]
        whole[..., :3] /= 100
        for name, method, task in (
            ("`PoseDMP.blend`", blend, whole),
            ("`teach`", taught, trimmed(whole)),
        ):
            theirs = np.array([left_out(peer, task) for peer in peers.values()])
            ours = left_out(method, task)
            for column, (what, unit) in enumerate((("position", " cm"), ("orientation", "°"))):
                best = theirs[:, column].argmin()
                yield Row(
                    f"{file.stem}, {name}: {what}",
                    f"{ours[column]:.2f}{unit}",
                    f"{theirs[best, column]:.2f}{unit} ({list(peers)[best]})",
                    "better",
                    ours[column] < theirs[best, column],
                )
