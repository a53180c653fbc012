"""The hardware nodes run in position mode at 100 Hz, in lockstep with the arms of the
[workcell](guides/workcell.md). Those have position servos, a payload, friction, and on the SO-101
12-bit encoders. Each arm follows 30 s of the built-in excitation on plain commands, and
`ServoModel` is fitted to the states and commands. The error is the RMS over all joints of the true
position from the reference, in a pick and place of three moves of 1.6 s. Practice then repeats that
motion, and its error is that of the next trial. The torque arm is the reference rig with its
learned model. The driver's seed is 1. The SO-101's errors are all far below its encoder's step, so
its learner sees little but the rounding of the positions.

The real SO-101 is `lerobot`: four episodes of teleoperation. Each is left out in turn, and its
commands are predicted from its motion, for five joints, in the file's unit.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control import InverseDynamics, ServoModel, read_logs
from learning_control.plants import ROBOTS
from support import rig
from support.lockstep import Workcell
from support.servo_arms import best_shift_error, error
from support.servo_rig import ServoCell, excitation_log, follow

SEED = "mujoco_driver.seed=1"
STATE_RATE = "mujoco_driver.state_rate=100"
ENCODER_BITS = {"ur5": 17, "xarm7": 17, "so101": 12}


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.npz")
        for robot in ENCODER_BITS:
            yield from _position_arm(robot, model)
        log = rig.wide_sines(assignments=[SEED])
        InverseDynamics.fit(log, urdf=ROBOTS["panda"].urdf).save(model)
        with Workcell([SEED], model=model, practice="learn") as cell:
            yield from _practice("The torque arm", _repeats(cell, 6), 17)
    if (OUTSIDE_DATA / "lerobot").exists():
        yield _real_arm()


def _position_arm(robot: str, model: Path) -> Iterator[Row]:
    flaws = [SEED, STATE_RATE, f"mujoco_driver.encoder_bits={ENCODER_BITS[robot]}"]
    with ServoCell(flaws, robot=robot, swing=1.2) as cell:
        cell.enable(1.0)
        motion = follow(cell)
        log = excitation_log(cell, 30.0)
    plain, shifted = error(*motion), best_shift_error(*motion)

    ServoModel.fit(log).save(model)
    with ServoCell(flaws, robot=robot, model=model) as cell:
        without_urdf = _repeats(cell, 1)[0]
    ServoModel.fit(log, ROBOTS[robot].urdf).save(model)
    with ServoCell(flaws, robot=robot, model=model, practice="learn") as cell:
        errors = _repeats(cell)

    learned = errors[0]
    yield Row(
        f"`{robot}`",
        f"{learned:.2f} mrad: 1/{plain / learned:.0f} and 1/{shifted / learned:.0f}",
        f"plain {plain:.1f}; best time shift {shifted:.1f}",
        "≤ 1/20 and ≤ 1/8",
        learned <= min(plain / 20, shifted / 8),
    )
    yield Row(
        f"`{robot}` without its URDF", f"{without_urdf:.2f} mrad: 1/{plain / without_urdf:.0f}"
    )
    yield from _practice(f"`{robot}`", errors, ENCODER_BITS[robot])


def _repeats(cell: Workcell, trials: int = 51) -> list[float]:
    cell.enable(1.0)
    return [error(*follow(cell)) for _ in range(trials)]


def _practice(name: str, errors: list[float], encoder_bits: int) -> Iterator[Row]:
    first, fifth, last = errors[0], errors[5], errors[-1]
    step = 1000 * math.tau / 2**encoder_bits
    yield Row(
        f"{name} after five repeats",
        f"{fifth:.3f} mrad",
        f"the model alone {first:.2f}",
        f"half, or the encoder's step of {step:.2g}",
        fifth <= max(first / 2, step),
    )
    if len(errors) > 50:
        ours = f"{last:.3f} mrad; the worst on the way {max(errors[5:]):.3f}"
        yield Row(f"{name} after fifty", ours, "", "no worse", last <= fifth)


def _real_arm() -> Row:
    episodes = [log.joints(log.names[:5]) for log in read_logs([OUTSIDE_DATA / "lerobot"])]
    commands = np.vstack([log.command for log in episodes])
    predicted = [
        ServoModel.fit([one for one in episodes if one is not log]).commands(log.time, log.position)
        for log in episodes
    ]

    def miss(guesses: list[np.ndarray]) -> float:
        return float(np.sqrt(np.mean((np.vstack(guesses) - commands) ** 2)))

    def ahead(rows: int) -> list[np.ndarray]:
        return [
            one.position[np.minimum(np.arange(len(one)) + rows, len(one) - 1)] for one in episodes
        ]

    shifts = [miss(ahead(rows)) for rows in range(10)]
    peer = f"plain {shifts[0]:.2f}; best time shift {min(shifts):.2f}"
    return Row("The real SO-101", f"{miss(predicted):.2f}", peer, "≤ 1.3", miss(predicted) <= 1.3)
