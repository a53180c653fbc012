"""This times one query (the mean and variance of all joints), one online update, and a fit. The
peer is one scikit-learn GP for each joint with a length scale for each input; where only its query
is timed, it searches on 200 rows. Two joints are a simulated pendulum with friction and noise, and
seven the first 2,000 rows of SARCOS, without a URDF. Memory is the peak that `tracemalloc` sees. "σ
against exact" is the largest difference on new motion from the same model with an exact residual
GP; "rippled" adds a torque that no rigid body explains, so that the residual has much to learn.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row, seconds
from benchmarks._peer_gp import PeerGP
from learning_control import InverseDynamics, Log, read_log
from learning_control.dynamics import Rows
from learning_control.dynamics.residual import gaussian_process_learner
from learning_control.plants import Pendulum
from learning_control.regression import GPR, GaussianProcess, Hyperparameters
from support.learning import noisy_log, waves

SARCOS = OUTSIDE_DATA / "sarcos" / "sarcos_inv_test.mat"
SARCOS_LAYOUT = "position:7,velocity:7,acceleration:7,effort:7"


def run() -> Iterator[Row]:
    small, rippled = _pendulum(2000), _pendulum(2000, ripple=1.0)
    yield from _queries("2 joints, 2,000 rows", small, {"gpr": 30, "lwr": 10})
    yield from _queries("2 joints, 2,000 rows, rippled", rippled, {"gpr": 30})
    yield from _queries("2 joints, 10,000 rows", _pendulum(10_000), {"gpr": 500})
    sarcos = read_log(SARCOS, layout=SARCOS_LAYOUT, rows=":2000")
    yield from _queries("7 joints, 2,000 rows", sarcos, {"gpr": 30, "lwr": 10})
    for rows in (2000, 10_000):
        gap = _gap_to_exact(_pendulum(rows))
        yield Row(f"σ against exact, {rows:,} rows", f"{gap:.2%}", "", "≤ 1%", gap <= 0.01)
    yield Row("σ against exact, 2,000 rows, rippled", f"{_gap_to_exact(rippled):.2%}")

    peer = _cost(lambda: PeerGP(small, len(small)), repeat=0)
    x = np.hstack([small.position, small.velocity, small.acceleration])
    fits = {
        "InverseDynamics.fit": lambda: InverseDynamics.fit(small),
        "GPR.fit": lambda: GPR().fit(x, small.effort),
    }
    for name, fit in fits.items():
        ours = _cost(fit, repeat=2)
        shown = [f"{time:.2f} s, {peak / 2**20:.0f} MiB" for time, peak in (ours, peer)]
        met = 4 * ours[0] <= peer[0] and 4 * ours[1] <= peer[1]
        yield Row(f"{name}, 2 joints, 2,000 rows", *shown, "≥ 4x, in ≤ 1/4 of the memory", met)


def _pendulum(rows: int, ripple: float = 0.0) -> Log:
    state = waves(2, seed=100, rows=rows, seconds=40)
    torque = Pendulum(viscous=0.3, coulomb=0.5).torque(*state) + ripple * np.sin(4 * state[0])
    return noisy_log(state, torque, 1.0)


def _queries(title: str, log: Log, targets: dict[str, int]) -> Iterator[Row]:
    *state, torque = (values[len(log) // 2] for values in log.quantities.values())
    peer = seconds(partial(PeerGP(log, 200).predict, *state), 5)
    for method, target in targets.items():
        model = InverseDynamics.fit(log, method)
        query = seconds(partial(model.predict, *state), 200, 10)
        update = seconds(partial(model.update, *state, torque), 200)
        yield Row(
            f"{method.upper()} query (and update), {title}",
            f"{1e6 * query:.0f} µs, {peer / query:.0f}x ({1e6 * update:.0f} µs)",
            f"{1e6 * peer:,.0f} µs",
            f"≥ {target}x",
            peer >= target * query,
        )


def _gap_to_exact(log: Log) -> float:
    """With the residual at full weight, whatever share of it the fit went on to use."""
    predictor = InverseDynamics.fit(log).predictor
    states = np.hstack([log.position, log.velocity, log.acceleration])
    rigid, _ = predictor.predict(states, with_residual=False)
    errors = Rows(states, log.effort - rigid)
    sparse = gaussian_process_learner(errors, predictor.structure.terms.size, len(states))(errors)
    noise = sparse.noise[0] / sparse.prior_variance[0]
    exact = GaussianProcess(sparse.kernel, "zero", scale_outputs=False, max_iterations=0)
    exact.hyperparameters = Hyperparameters(sparse.length_scales, 1.0, noise)

    x = np.hstack(waves(2, seed=101, rows=200))
    rigid_variance = predictor.parameters.variance(predictor.structure.features(x))
    wanted = rigid_variance + exact.fit(*errors).predict(x)[1] ** 2 * sparse.prior_variance
    return float(np.abs(np.sqrt((rigid_variance + sparse.predict(x)[1]) / wanted) - 1).max())


def _cost(call: Callable[[], object], repeat: int) -> tuple[float, int]:
    """Seconds and peak bytes. Tracing slows many small allocations, so quick calls are repeated."""
    tracemalloc.start()
    traced = seconds(call, repeat=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds(call, repeat=repeat) if repeat else traced, peak
