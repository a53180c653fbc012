"""The default learners control two-link pendulums, without ROS. The loop has Kp 100, Kd 20 and the
classic Euler step. The peer is one scikit-learn GP for each joint, with a fitted length scale for
each input (searched on 501 rows). "Covered" is the share of true torques within ±2σ, and "σ/e" the
mean σ over the RMS error. The twelve other pendulums have random sizes, point masses or rods,
viscous and Coulomb friction and 0.3 N m of noise. They learn 10 s of sines or a small circle, and
follow a figure of eight or the large circle.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row
from benchmarks._peer_gp import PeerGP
from learning_control import InverseDynamics, Log, read_log
from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states, tip_error, track
from learning_control.control.tasks import circle, excitation, figure_of_eight
from learning_control.dynamics import leave_one_out
from learning_control.plants import Pendulum
from learning_control.storage.resources import data_file
from support.learning import noisy_log, rms

CLASSIC = {
    "lwr": {100: 0.7276, 1000: 1.4032, 10000: 2.5039},
    "gpr": {30: 2.0850, 50: 3.3250, 100: 3.6204},
}


def run() -> Iterator[Row]:
    course = read_log(OUTSIDE_DATA / "course" / "doublependulumdata.mat")
    for method, expected in CLASSIC.items():
        found = [leave_one_out(course, method, setting)[0] for setting in expected]
        yield Row(
            f"Classic {method.upper()} leave-one-out at {', '.join(map(str, expected))}",
            ", ".join(f"{error:.4f}" for error in found),
            target=", ".join(f"{error:.4f}" for error in expected.values()),
            met=np.allclose(found, list(expected.values()), rtol=0, atol=1e-3),
        )
    yield from shipped_data()
    yield from _compared("Course data", [(course, Pendulum(), circle(Pendulum()).sample())], 1, 25)
    yield from _compared("Worst other pendulum", list(map(_other, range(100, 112))), 2, None)


def shipped_data() -> Iterator[Row]:
    """What `make demo` learns from."""
    log, pendulum = read_log(data_file("pendulum_training.mat")), Pendulum()
    return _compared("Shipped data", [(log, pendulum, circle(pendulum).sample())], None, None)


def _other(seed: int) -> tuple[Log, Pendulum, Log]:
    rng = np.random.default_rng(seed)
    masses, lengths = tuple(rng.uniform(0.8, 3, 2)), tuple(rng.uniform(0.4, 1, 2))
    plant = Pendulum(masses, lengths, seed % 2 == 1, 0.0, rng.uniform(0, 1), rng.uniform(0, 1.5))
    lesson = excitation(plant.home, plant.limits, 10, seed=seed) if seed % 3 else circle(plant, 0.2)
    state = desired_states(lesson.sample(0.004))
    task = (figure_of_eight if seed % 4 < 2 else circle)(plant)
    return noisy_log(state, plant.torque(*state), 0.3, seed), plant, task.sample()


def _compared(
    title: str,
    cases: list[tuple[Log, Pendulum, Log]],
    gpr_limit: float | None,
    lwr_limit: float | None,
) -> Iterator[Row]:
    peer = _worst([_judged(PeerGP(log, 501), *rest) for log, *rest in cases])
    for method, limit in (("gpr", gpr_limit), ("lwr", lwr_limit)):
        ours = _worst([_judged(InverseDynamics.fit(log, method), *rest) for log, *rest in cases])
        yield Row(
            f"{title}, {method.upper()}: tip error",
            f"{ours[0]:.2f} mm",
            f"{peer[0]:.0f} mm",
            f"≤ {limit} mm" if limit else "",
            ours[0] <= limit if limit else None,
        )
        shown = [f"{covered:.0%}, {ratio:.2f}" for _, covered, ratio in (ours, peer)]
        met = ours[1] >= 0.9 and ours[2] <= 3
        yield Row(f"{title}, {method.upper()}: covered, σ/e", *shown, "≥ 90%, ≤ 3", met)


def _judged(model: InverseDynamics | PeerGP, plant: Pendulum, task: Log) -> list[float]:
    state = desired_states(task)
    torque, variance = model.predict(*state)
    error, std = torque - plant.torque(*state), np.sqrt(variance)
    tip = 1e3 * tip_error(plant, task, track(plant, task, torque))
    return [tip, np.mean(np.abs(error) <= 2 * std), std.mean() / rms(error)]


def _worst(results: list[list[float]]) -> Array:
    tip, covered, ratio = np.transpose(results)
    return np.array([tip.max(), covered.min(), ratio.max()])
