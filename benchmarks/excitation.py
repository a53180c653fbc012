"""Five arms in MuJoCo with the [reference rig's flaws](guides/workcell.md#the-reference-rig) follow
10 s of motion within ±0.3 rad, on PD and their URDF's feedforward. The same learner is fitted to
each log. The error is the RMS against MuJoCo's inverse dynamics, at random states over the whole
range of the joints, up to 1.5 rad/s and 4 rad/s². It leaves out a joint that is slower than 0.15
rad/s, where friction depends on the past; the figure in brackets has those too. The peers are the
sum of sines that an arm without a URDF gets, and FIGAROH's design. That needs cyipopt, and is cut
off after 10 of IPOPT's iterations, with no obstacles. Times are CPU time.

The rig's rows use the hardware nodes in lockstep: 30 s of their own excitation, a fit, and the pick
and place of [rig](#rig).
"""

import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.control import design_excitation, tasks
from learning_control.control.trajectory import Trajectory
from learning_control.plants import UrdfRobot
from support import rig
from support.flawed_arms import FIVE_ARMS, FlawedArm
from support.lockstep import Workcell

SEED, SWING, DURATION, ACCELERATION = 1, 0.3, 10.0, 5.0
BRISK = {"excitation_speed": 0.7, "excitation_acceleration": ACCELERATION, "error_limit": 0.3}


def run() -> Iterator[Row]:
    for name, example in FIVE_ARMS.items():
        yield from _compare(name, FlawedArm(example, SEED))
    for name, arguments in (
        ("The rig, at the hardware's defaults", {}),
        ("The rig, at those of `excite`", BRISK),
    ):
        error = _pick_and_place(arguments)
        yield Row(name, f"{error:.2f} mm", "", "≤ 1.0 mm", error <= 1.0)


def _compare(name: str, arm: FlawedArm) -> Iterator[Row]:
    def errors(motion: Trajectory) -> tuple[float, float]:
        return arm.workspace_errors(InverseDynamics.fit(arm.record(motion), urdf=arm.urdf))

    def text(sliding: float, whole: float) -> str:
        return f"{sliding:.2g} ({whole:.2g}) N m"

    start = time.process_time()
    motion = design_excitation(arm.urdf, arm.home, swing=SWING, duration=DURATION).motion
    seconds = time.process_time() - start
    ours = errors(motion)
    sines = errors(tasks.excitation(arm.home, arm.nominal.limits, DURATION, SWING))
    peers, peer_time = f"sines: {text(*sines)}", ""
    if find_spec("figaroh") and find_spec("cyipopt"):
        from benchmarks import _figaroh

        start, robot = time.process_time(), UrdfRobot(arm.urdf, arm.nominal.names)
        theirs = _figaroh.design(robot, arm.home, SWING, DURATION, ACCELERATION)
        peer_time = f"FIGAROH: {time.process_time() - start:.0f} s"
        peers += f"; FIGAROH: {text(*errors(theirs)) if theirs else 'found no motion'}"
    target = f"≤ 1/5 of the sines'; is {ours[0] / sines[0]:.2f} ({ours[1] / sines[1]:.2f})"
    yield Row(f"`{name}`, error", text(*ours), peers, target, ours[0] <= sines[0] / 5)
    yield Row(f"`{name}`, time to design", f"{seconds:.1f} s", peer_time, "≤ 10 s", seconds <= 10)


def _pick_and_place(arguments: dict[str, float]) -> float:
    seed = [f"mujoco_driver.seed={SEED}"]
    log = rig.excited(30.0, seed, **arguments)
    with TemporaryDirectory() as folder:
        InverseDynamics.fit(log, urdf=FIVE_ARMS["panda"].urdf).save(model := Path(folder, "m.npz"))
        with Workcell(seed, model=model) as cell:
            cell.enable(0.5)
            return rig.pick_and_place(cell)
