from functools import partial

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="mujoco is not installed")

from trajectory_msgs.msg import JointTrajectory

from learning_control import InputError, Log
from learning_control.control import design_excitation
from learning_control.logs import write_csv
from learning_control.nodes.runtime.processes import call_in_child
from support.arms import arm_urdf
from support.lockstep import Bench, Workcell


def test_a_real_arms_excitation_is_gentle_and_stays_off_the_table(tmp_path):
    (urdf := tmp_path / "arm.urdf").write_text(arm_urdf("yy", up=False))
    limited = {"table": -0.1, "floor": -0.1, "velocity_limit": 1.6}
    with Workcell(urdf=urdf, robot="", home="0,0", rate=250, **limited) as cell:
        cell.enable()
        references = cell.watch(JointTrajectory, "reference")
        assert not cell.set("trajectory_publisher", "shape", "excitation")
        forces = cell.record(cell.arm.contact_force, 8.0)
        assert cell.is_enabled, cell.problems()
    points = [message.points[0] for message in references]
    q, qd, qdd = np.transpose(
        [(p.positions, p.velocities, p.accelerations) for p in points], (1, 0, 2)
    )
    assert 0.2 < np.abs(q - q[0]).max() <= 0.3 and not np.any(forces)
    assert 0.3 < np.abs(qd).max() <= 1.6 / 4 and 1.8 < np.abs(qdd).max() <= 2.0


def test_a_real_arm_goes_to_a_shape_only_by_a_way_that_is_clear(tmp_path):
    (urdf := tmp_path / "arm.urdf").write_text(arm_urdf("zz", up=False))
    for name, base in (("beyond.csv", 0.6), ("near.csv", -0.4)):
        time = np.linspace(0, 2, 101)
        poses = np.column_stack([np.full_like(time, base), 0.03 * (1 - np.cos(np.pi * time))])
        write_csv(Log(poses, time=time, names=("joint1", "joint2")), tmp_path / name)
    room = {"floor": -1, "boxes": "0.6,0,-1,2,0,1", "torque_rate_limit": 1000}
    with Workcell(urdf=urdf, robot="", home="-0.6,0", rate=250, **room) as cell:
        cell.enable()
        assert not cell.set("trajectory_publisher", "shape", str(tmp_path / "beyond.csv"))
        cell.await_problem("trajectory_publisher", "would come too close to box 1")
        assert cell.arm.position[0] == pytest.approx(-0.6, abs=0.005)

        # The way is checked from where a moving arm stops, and not from where it was.
        cell.send([[0.8, 0.0]], [1.5])
        cell.run(0.7)
        assert cell.arm.position[0] < 0
        assert not cell.set("trajectory_publisher", "shape", str(tmp_path / "near.csv"))
        cell.run(1.0)
        assert cell.nodes["trajectory_publisher"].shape == "hold" and cell.arm.position[0] > 0.1

        assert not cell.set("trajectory_publisher", "shape", str(tmp_path / "beyond.csv"))
        cell.run_until(lambda: abs(cell.arm.position[0] - 0.6) < 0.02)


@pytest.mark.parametrize("obstacle", ["floor=0.5", "boxes=0,0,0,1,1,1"])
def test_obstacles_are_not_ignored_for_want_of_a_urdf(obstacle):
    with Bench("pendulum", {"model": "none"}, [f"trajectory_publisher.{obstacle}"]) as bench:
        bench.set("trajectory_publisher", "shape", "excitation")
        bench.await_problem("trajectory_publisher", "floor and boxes only with a urdf")
        assert bench.nodes["trajectory_publisher"].shape == "hold"


def test_a_design_or_its_refusal_comes_back_from_a_child_process():
    job = partial(design_excitation, arm_urdf("y"), duration=3.0)
    assert call_in_child(partial(job, [0.0])).peaks == pytest.approx(job([0.0]).peaks)
    with pytest.raises(InputError, match=r"^home has joint1 at 9"):
        call_in_child(partial(job, [9.0]))
