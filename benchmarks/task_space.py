"""MuJoCo arms with the reference rig's flaws are taught by hand, and play to new goals.

The hardware nodes run in lockstep, on joint PD and a model learned from 20 s of sines. A simulated
hand, which is a spring on the tool, guides the arm along three different arcs of about 2 s, and
`teach` gets the driver's states. Each of 20 goals is up to 8 cm and 15° from the taught one about
each axis, and arrives on `pose_goal`. Misses are those of MuJoCo's own link. A tick's cost is the
CPU time of the process that runs the player, feedforward with its observer, and feedback. The
driver's seed is 1.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks._learned_arm import SEED, learn_model
from benchmarks._measure import Row
from learning_control.plants.example_robots import ROBOTS
from learning_control.primitives import PoseDMP, teach
from support import playing
from support.lockstep import Workcell

GOALS = 20
ARCS = ((0.06, 0.24, 1.8), (0.09, 0.27, 2.0), (0.07, 0.3, 2.3))  # rise and width in m, and s


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for robot in ("panda", "ur5"):
            yield from teach_and_play(robot, learn_model(robot, Path(folder)))


def teach_and_play(robot: str, model: Path) -> Iterator[Row]:
    with Workcell(SEED, robot=robot, model=model) as cell:
        logs = [playing.guided_arc(cell, ROBOTS[robot].home, *arc) for arc in ARCS]
    primitive = teach(logs, urdf=ROBOTS[robot].urdf).primitive
    assert isinstance(primitive, PoseDMP)
    primitive.save(file := model.with_name("arc.npz"))

    random, misses = np.random.default_rng(1), []
    settings = [*SEED, "primitive_player.approach_speed=1.0"]
    with Workcell(settings, robot=robot, model=model, primitive=file) as cell:
        goals, costs = playing.goal_publisher(cell), _timed_ticks(cell)
        playing.start(cell)
        for _ in range(GOALS):
            turn = Rotation.from_rotvec(random.uniform(-15, 15, 3), degrees=True)
            turn *= Rotation.from_quat(primitive.goal[3:])
            goal = np.r_[primitive.goal[:3] + random.uniform(-0.08, 0.08, 3), turn.as_quat()]
            playing.play_again(cell)
            goals.publish(playing.pose_message(goal))
            misses.append(playing.miss_at_the_end(cell, goal, primitive.frame))
    (distance, angle), means = np.max(misses, axis=0), np.mean(misses, axis=0)
    figure = f"{distance:.2f} mm, {angle:.2f}° (mean {means[0]:.2f} mm, {means[1]:.2f}°)"
    yield Row(f"`{robot}`: the worst miss", figure, "", "≤ 2 mm, 1°", distance <= 2 and angle <= 1)
    mean, slow = 1000 * np.mean(costs), 1000 * np.percentile(costs, 99)
    figure = f"{mean:.2f} ms, 99% within {slow:.2f}"
    yield Row(f"`{robot}`: a tick's cost", figure, "", "< 1 ms, for 1 kHz", mean < 1)


def _timed_ticks(cell: Any) -> list[float]:
    """A list that fills with the CPU time in s of each tick of the controller's process."""
    loop, costs = cell._loops["hardware_feedback"][0], []
    advance = loop.advance

    def timed(now: int) -> Any:
        began = time.thread_time()
        if has_stepped := advance(now):
            costs.append(time.thread_time() - began)
        return has_stepped

    loop.advance = timed
    return costs
