"""Time features through Python, with whichever release is on the path. Prints JSON.

usage: python _feature_calls.py URDF NAME...

It runs in the folder of the inputs, after the commands that write the models. Each function here
prepares one feature at one size, and returns the call to time. Those for the features of release
0.1.1 use only that release's names.
"""

import json
import sys
import time
from collections.abc import Callable
from math import radians

import numpy as np

import learning_control
from learning_control import InverseDynamics, Log, Optimizer, Slip, read_log
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.plants.table import Table
from learning_control.primitives.constraints import Limits
from learning_control.primitives.practice import glass_learner, simulate
from learning_control.primitives.teaching import load_primitive
from learning_control.primitives.teaching import teach as teach_primitive

Call = Callable[[], object]
URDF = sys.argv[1]


def read(size: str) -> Call:
    return lambda: read_log(f"arm_{size}.csv")


def fit(size: str) -> Call:
    log = read_log(f"pendulum_{size}.csv")
    return lambda: InverseDynamics.fit(log)


def fit_lwr(size: str) -> Call:
    log = read_log(f"pendulum_{size}.csv")
    return lambda: InverseDynamics.fit(log, method="lwr")


def fit_urdf(size: str) -> Call:
    log = read_log(f"arm_{size}.csv")
    return lambda: InverseDynamics.fit(log, urdf=URDF)


def predict(size: str) -> Call:
    model = InverseDynamics.load("arm_large.npz")
    log = read_log(f"arm_{size}.csv")
    acceleration = np.gradient(log.velocity, log.time, axis=0)
    return lambda: model.predict(log.position, log.velocity, acceleration)


def teach(size: str) -> Call:
    logs = _demonstrations(size)
    return lambda: teach_primitive(logs)


def rollout(size: str) -> Call:
    primitive = load_primitive(f"reach_{size}.npz")
    return lambda: primitive.rollout(dt=0.001)


def constrained_rollout(size: str) -> Call:
    primitive = load_primitive("reach_small.npz")
    duration = {"small": 1, "large": 10}[size]
    limits = [Limits(speed=0.8 / duration)]  # a little under the taught top speed
    return lambda: primitive.rollout(duration=duration, dt=0.01, constraints=limits)


def optimise(size: str) -> Call:
    def search() -> None:
        optimizer = Optimizer({"x": (-2, 2), "y": (-2, 2), "z": (-2, 2)}, seed=0)
        for _ in range({"small": 20, "large": 300}[size]):
            point = optimizer.ask()
            x, y, z = point.values()
            optimizer.tell(point, np.sin(3 * x) * np.sin(2 * y) - (x - z) ** 2)

    return search


def walk(size: str) -> Call:
    slip = Slip(stiffness=13500, walk_angle=radians(67), run_angle=radians(60))
    return lambda: slip.simulate((0, 0.97, 1.2, 0), max_distance={"small": 10, "large": 1000}[size])


def reach(size: str) -> Call:
    model = InverseKinematics.load()
    targets = np.random.default_rng(0).uniform(0.2, 0.6, ({"small": 1, "large": 100_000}[size], 2))
    return lambda: model.solve(targets)


def place(size: str) -> Call:
    def learn() -> None:
        learner = glass_learner()
        for trial in range({"small": 2, "large": 100}[size]):
            simulate(learner, Table(0.05), seed=trial)

    return learn


def excite(size: str) -> Call:
    from learning_control.control import design_excitation

    home = [0, -1.4, 1.4, -1.57, -1.57, 0]
    return lambda: design_excitation(URDF, home, duration={"small": 5, "large": 300}[size])


def export(size: str) -> Call:
    from learning_control.dynamics import export_model

    model = InverseDynamics.load(f"arm_{size}.npz")
    return lambda: export_model(model, "fitted.urdf")


def fit_servo(size: str) -> Call:
    log = read_log(f"servo_{size}.csv")
    return lambda: learning_control.ServoModel.fit(log)


def correct(size: str) -> Call:
    servo = learning_control.ServoModel.load("servo_large.npz")
    log = read_log(f"servo_{size}.csv")
    return lambda: servo.commands(log.time, log.position)


def teach_pose(size: str) -> Call:
    logs = _demonstrations(size)
    return lambda: teach_primitive(logs, urdf=URDF)


def _demonstrations(size: str) -> list[Log]:
    return [read_log(f"reach{number}_{size}.csv") for number in range(3)]


def _cpu_seconds(call: Call, budget: float) -> float:
    """The least CPU time of one call, among those that begin within `budget` seconds of CPU."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    seconds = {}
    for name in sys.argv[2:]:
        prepare = globals()[name]
        small = prepare("small")
        small()  # The first call pays for imports.
        seconds[name] = [_cpu_seconds(small, 0.1), _cpu_seconds(prepare("large"), 0.1)]
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
