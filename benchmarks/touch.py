"""The hardware nodes run in lockstep with the reference rig (the driver's seed 1), on a model from
30 s of its designed excitation. Moves go to random poses within 0.7 rad of home.

The varied motion has moves from 0.8 to 5 s long, with and without rests between them. For the least
push, a force on the moving tool rises by 10 N a second in a random direction, until each detector
has fired. The peer is the URDF's model through the same filter, with a fixed threshold for each
joint: its largest error in the varied motion, so that it has no false stop there and no margin. The
real test logs are replayed row by row, with their own velocity and unfiltered effort.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control import InverseDynamics, Log, read_log
from learning_control.arrays import Array
from learning_control.control.contact.collisions import COLLISION_THRESHOLD
from learning_control.control.contact.observer import OBSERVATION_PERIOD, TorqueObserver
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.urdf_model import UrdfModel
from support import real_arms, rig, touching

SEED = ("mujoco_driver.seed=1",)
PANDA = ROBOTS["panda"]
FREE_SECONDS, TRIALS, POSES = 1800, 20, 20


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "rig.npz")
        InverseDynamics.fit(rig.excited(assignments=SEED), urdf=PANDA.urdf).save(model)
        yield from _pushes(model)
        yield from _guiding(model)
        yield from _real_logs()
        stops, thresholds = _varied_motion(model)
        yield Row("False stops in 30 minutes of varied motion", f"{stops}", "", "0", not stops)
        yield _least_push(model, thresholds)


def _pushes(model: Path) -> Iterator[Row]:
    random, errors, delays = np.random.default_rng(1), [], []
    with touching.enabled(SEED, model=model, error_limit=0.4) as cell:
        home = cell.arm.position
        for _ in range(TRIALS):
            force = 30 * touching.unit_vector(random)
            cell.set("feedforward", "allowed_force", 60.0)
            touching.start_move(cell, touching.random_pose(cell, random, home), 2.0)
            errors.append(100 * np.linalg.norm(touching.force_read(cell, force) - force) / 30)
            cell.run(1.2)
            cell.set("feedforward", "allowed_force", 0.0)
            touching.start_move(cell, touching.random_pose(cell, random, home), 2.0)
            cell.run(random.integers(10) / 1000)
            assert cell.is_enabled, cell.problems()
            delays.append(1000 * touching.seconds_to_brake(cell, force))
            cell.run(0.6)
            cell.enable(0.3)
    error, delay = max(errors), max(delays)
    name = f"A 30 N push on the moving tool, worst of {TRIALS}"
    yield Row(f"{name}: error of the force", f"{error:.1f}%", "", "≤ 10%", error <= 10)
    yield Row("The same: until braking begins", f"{delay:.0f} ms", "", "≤ 50 ms", delay <= 50)


def _guiding(model: Path) -> Iterator[Row]:
    random, drifts, travels = np.random.default_rng(2), [], []
    with touching.enabled(SEED, model=model) as cell:
        home = cell.arm.position
        for _ in range(POSES):
            cell.send([touching.random_pose(cell, random, home)], [2.0])
            cell.run(2.5)
            touching.guide(cell)
            drifts.append(touching.drift(cell, 10.0))
            for axis in np.eye(3):
                travels.append(touching.travel_under(cell, 5 * random.choice([-1, 1]) * axis, 0.7))
                cell.run(0.7)
            assert touching.state_of(cell) == "guiding", cell.problems()
            cell.enable(0.2)
    drift, moves = max(drifts), np.reshape(travels, (POSES, 3)) > 10
    name = f"Guiding: drift in 10 s, worst of {POSES} poses"
    yield Row(name, f"{drift:.2f} mm", "", "≤ 5 mm", drift <= 5)
    moved = moves.any(axis=1).sum()
    name = "Guiding: poses at which 5 N along an axis moves the tool over 1 cm in 0.7 s"
    yield Row(name, f"{moved}", "", f"{POSES}", moved == POSES)
    yield Row("The same: pushes that do, along x, y and z", ", ".join(map(str, moves.sum(axis=0))))


def _real_logs() -> Iterator[Row]:
    kuka, ur10e = real_arms.kuka(OUTSIDE_DATA), real_arms.ur10e(OUTSIDE_DATA)
    for name, task, test in (
        ("KUKA", kuka, read_log(OUTSIDE_DATA / "kuka/measurements_3.npz")),
        ("UR10e", ur10e, real_arms.ur10e_logs(OUTSIDE_DATA)[1]),
    ):
        largest = largest_error(InverseDynamics.fit(task.training, urdf=task.urdf), test)
        measure = f"The real {name}'s test log: largest external torque"
        yield Row(
            measure,
            f"{largest:.1f} σ",
            "",
            f"< {COLLISION_THRESHOLD:g} σ",
            largest < COLLISION_THRESHOLD,
        )


def largest_error(model: InverseDynamics, log: Log) -> float:
    """Of the observer along `log`, in standard deviations."""
    observer, largest, period = TorqueObserver(model, model.names), 0.0, -1
    for time, *state in zip(log.time, log.position, log.velocity, log.effort, strict=True):
        observer.add(time, np.array(state))
        if period != (period := int(time / OBSERVATION_PERIOD)) and (felt := observer.observe()):
            largest = max(largest, np.abs(felt.torque / felt.deviation).max())
    return largest


class UrdfObserver:
    """The peer. `error` (joints,) is the size of its newest external torque."""

    def __init__(self, cell: Any) -> None:
        urdf, zero = UrdfModel(PANDA.urdf, PANDA.joints), np.zeros(len(PANDA.joints))
        follower = SimpleNamespace(
            step=lambda *state: (urdf.torque(*state), zero),
            friction=lambda: zero,
            features=np.zeros((len(zero), 0)),
        )
        model = SimpleNamespace(
            names=urdf.names,
            follower=lambda: follower,
            friction=np.zeros_like,
            predictor=SimpleNamespace(parameters=SimpleNamespace(mean=())),
            noise_variance=zero,
            delay=0.0,
        )
        self._observer, self._cell, self.error = TorqueObserver(model, urdf.names), cell, zero
        self.largest = zero
        cell.each_tick.append(self._tick)

    def _tick(self) -> None:
        milliseconds = self._cell.now // 1_000_000
        if milliseconds % 2 == 0:
            self._observer.add(milliseconds / 1000, self._cell.arm.measure()[:, : len(self.error)])
        if milliseconds % 10 == 0 and (felt := self._observer.observe()):
            self.error = np.abs(felt.torque)
            self.largest = np.maximum(self.largest, self.error)


def _varied_motion(model: Path) -> tuple[int, Array]:
    """Our false stops, and the peer's thresholds."""
    random, stops = np.random.default_rng(3), 0
    with touching.enabled(SEED, model=model) as cell:
        home, peer, elapsed = cell.arm.position, UrdfObserver(cell), 0.0
        while elapsed < FREE_SECONDS:
            goal = touching.random_pose(cell, random, home)
            # The quintic's top speed is 1.875 times its mean.
            quickest = 1.9 * np.max(np.abs(goal - cell.arm.position) / cell.arm.limits.velocity)
            seconds = max(quickest, np.exp(random.uniform(np.log(0.8), np.log(5))))
            cell.send([goal], [seconds])
            cell.run(lasting := seconds + random.choice([0.02, 0.02, 0.3, 1.5]))
            elapsed += lasting
            if not cell.is_enabled:
                stops += 1
                cell.run(1.0)
                cell.enable(0.3)
    return stops, peer.largest


def _least_push(model: Path, thresholds: Array) -> Row:
    random, forces = np.random.default_rng(4), []
    with touching.enabled(SEED, model=model, error_limit=0.6) as cell:
        home, peer = cell.arm.position, UrdfObserver(cell)
        for _ in range(TRIALS):
            direction, ours, theirs = touching.unit_vector(random), np.inf, np.inf
            poses = [touching.random_pose(cell, random, home) for _ in range(3)]
            cell.send(poses, [2.0, 4.0, 6.0])
            cell.run(0.5)
            for force in np.arange(0.1, 55, 0.1):
                cell.arm.push = force * direction
                cell.run(0.01)
                if not cell.is_enabled and np.isinf(ours):
                    ours = force
                    cell.set("feedforward", "collision_threshold", 0.0)
                    cell.enable()
                    cell.run(0.02)
                    cell.send(poses[1:], [2.5, 5.0])
                theirs = min(theirs, force) if (peer.error > thresholds).any() else theirs
                if max(ours, theirs) < np.inf:
                    break
            forces.append((ours, theirs))
            cell.arm.push = np.zeros(3)
            cell.stop(1.0)
            cell.set("feedforward", "collision_threshold", COLLISION_THRESHOLD)
            cell.enable(0.3)
    ours, theirs = np.median(forces, axis=0)
    name = f"The least push that is caught, median of {TRIALS}"
    return Row(name, f"{ours:.1f} N", f"{theirs:.1f} N", "≤ 1/3 of the peer", ours <= theirs / 3)
