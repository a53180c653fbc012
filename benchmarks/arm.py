"""Each of five seeds draws 2,000 random poses of the classic arm to learn from, and 10,000 others
whose tips are the targets. Misses are measured on the true arm, in % of reach, and pooled over the
seeds. Times are on one thread; those of training are CPU time.

The forward models race scikit-learn's MLPRegressor, with 50 tanh units and no penalty, on the same
rows and codes. It gets 2,000 iterations of L-BFGS or 1,000 epochs of Adam, whichever does better.
Delta-bar-delta and the peer are each timed to the higher of their final training errors. The
default is timed to its own end, far below the peer's. These times are medians of three seeds.
"""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks._measure import Row, seconds
from learning_control.arrays import Array
from learning_control.kinematics import InverseKinematics, Samples, classic, default
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.training import farthest_points
from learning_control.plants import Arm
from learning_control.studies.arm import miss_statistics

ARM = Arm()


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        yield from _accuracy()
        yield from _answers()
        yield from _races()


def _accuracy() -> Iterator[Row]:
    errors, durations = defaultdict(list), []
    for seed in range(5):
        samples = Samples.of(ARM, seed)
        targets = ARM.tip(ARM.random_poses(10_000, np.random.default_rng(1000 + seed)))
        even = targets[farthest_points(targets, 1000)]
        old = classic.learn_classic(samples, seed).model
        start = time.process_time()
        new = default.learn(samples, seed).model
        durations.append(time.process_time() - start)
        errors["direct"].append(ARM.tip(old.predict(targets, "direct")) - targets)
        errors["distal"].append(ARM.tip(old.predict(targets)) - targets)
        errors["pass"].append(ARM.tip(new.predict(targets)) - targets)
        errors["even"].append(ARM.tip(new.predict(even)) - even)
        errors["refined"].append(ARM.tip(new.solve(targets).joints) - targets)
    direct, distal, one, even, refined = (
        miss_statistics(np.vstack(parts), np.zeros(2), ARM.reach) for parts in errors.values()
    )
    by_seed = [100 * np.linalg.norm(part, axis=1).mean() for part in errors["distal"]]
    yield Row(
        "Classic distal teacher, mean miss",
        f"{distal['mean']:.2f}% (seeds: {min(by_seed):.2f} to {max(by_seed):.2f})",
        f"direct inverse {direct['mean']:.1f}%, {direct['mean'] / distal['mean']:.1f}x",
        "≤ 3, and 4x",
        bool(distal["mean"] <= min(3, direct["mean"] / 4)),
    )
    summary = "mean {mean:.3f}%, 95th {p95:.3f}%, 99th {p99:.3f}%, worst {worst:.2f}%".format_map
    for name, miss in (("Default, one pass", one), ("The same, on targets even in area", even)):
        met = bool(miss["mean"] <= 0.3 and miss["p95"] <= 0.8)
        yield Row(name, summary(miss), "", "mean ≤ 0.3, 95th ≤ 0.8", met)
    yield Row("Default, refined", summary(refined), "", "99th ≤ 0.5", bool(refined["p99"] <= 0.5))
    slowest = max(durations)
    yield Row("Training the default, slowest seed", f"{slowest:.1f} s", "", "15 s", slowest <= 15)


def _answers() -> Iterator[Row]:
    model = InverseKinematics.load()
    many = ARM.tip(ARM.random_poses(100_000, np.random.default_rng(2000)))
    calls: dict[str, Callable[[], object]] = {
        "Opening the shipped model": InverseKinematics.load,
        "One target, one pass": lambda: model.predict(many[0]),
        "One target, refined": lambda: model.solve(many[0]),
        "One target, out of reach": lambda: model.solve((2.0, 1.0)),
        "100,000 targets, one pass": lambda: model.predict(many),
        "100,000 targets, refined": lambda: model.solve(many),
    }
    for name, call in calls.items():
        yield Row(name, f"{1000 * seconds(call):.3g} ms")


def _races() -> Iterator[Row]:
    for name, race in (("default", _default_race), ("delta-bar-delta", _classic_race)):
        ours, theirs = np.median([race(seed) for seed in range(3)], axis=0)
        yield Row(
            f"Forward model to the same error, {name}",
            f"{ours:.3f} s",
            f"MLPRegressor {theirs:.2f} s, {theirs / ours:.1f}x",
            "2x",
            bool(theirs >= 2 * ours),
        )


def _default_race(seed: int) -> tuple[float, float]:
    """Ours is timed to its own end, which must be below the peer's."""
    samples = Samples.of(ARM, seed)
    encoding = Encoding.of(samples)
    poses, tips = encoding.encode_joints(samples.joints), encoding.encode_tips(samples.tips)
    start = time.process_time()
    network = default.learn_forward(poses, tips, encoding, np.random.default_rng(seed)).network
    ours = time.process_time() - start
    theirs = min(_peer_runs(poses, tips, seed), key=lambda curve: curve[-1, 1])
    return ours if ((network(poses) - tips) ** 2).sum() < theirs[-1, 1] else np.inf, theirs[-1, 0]


def _classic_race(seed: int) -> tuple[float, float]:
    samples = Samples.of(ARM, seed)
    encoding = Encoding.of(samples, cosine=True)
    poses, tips = encoding.encode_joints(samples.joints), encoding.encode_tips(samples.tips)
    start = time.process_time()
    _, descent = classic.forward_descent(poses, tips, np.random.default_rng(seed))
    ours = np.array([(time.process_time() - start, sse) for _, sse in descent])
    theirs = _peer_runs(poses, tips, seed)
    goal = max(ours[-1, 1], min(curve[:, 1].min() for curve in theirs))

    def arrival(curve: Array) -> float:
        return float(curve[curve[:, 1] <= goal, 0].min(initial=np.inf))

    return arrival(ours), min(map(arrival, theirs))


def _peer_runs(poses: Array, tips: Array, seed: int) -> list[Array]:
    """Rows of (seconds, sum of squared errors) for L-BFGS and for Adam."""
    evaluations = []

    class Watched(MLPRegressor):
        def _loss_grad_lbfgs(self, *arguments: Any) -> Any:
            """scikit-learn keeps no curve for L-BFGS."""
            loss, gradient = super()._loss_grad_lbfgs(*arguments)
            evaluations.append((time.process_time() - start, loss))
            return loss, gradient

    shared = {"activation": "tanh", "alpha": 0, "tol": 0, "random_state": seed}
    adam = MLPRegressor(
        hidden_layer_sizes=(50,),
        learning_rate_init=0.01,
        max_iter=1000,
        n_iter_no_change=1000,
        **shared,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        start = time.process_time()
        Watched(hidden_layer_sizes=(50,), solver="lbfgs", max_iter=2000, **shared).fit(poses, tips)
        start = time.process_time()
        losses = adam.fit(poses, tips).loss_curve_
    times = np.linspace(0, time.process_time() - start, len(losses) + 1)[1:]
    # Its loss is half the mean squared error of a coordinate.
    return [
        np.array(c) * (1, 2 * tips.size) for c in (evaluations, np.column_stack([times, losses]))
    ]
