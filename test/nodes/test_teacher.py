"""The simulated hand leads the arm, and the teacher plays that back. In lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="MuJoCo is not installed")

from geometry_msgs.msg import Point, PointStamped

from learning_control.nodes.teacher import Teacher
from support.lockstep import Workcell
from support.touching import guide


@pytest.mark.xdist_group("learned_arm")
def test_a_guided_motion_is_played_back(rig_model):
    with Workcell(classes={"teacher": Teacher}, model=rig_model) as cell:
        cell.enable(0.3)
        guide(cell)
        assert "nothing is taught" in cell.call("teacher/play").message
        assert "nothing is recorded" in cell.call("teacher/teach").message
        assert cell.call("teacher/record").success
        hand, start = cell.publisher(PointStamped, "hand"), cell.arm.tool
        hand.publish(PointStamped(point=Point(x=np.nan)))
        cell.run(0.2)
        assert "has not moved" in cell.call("teacher/teach").message

        x, y, z = (start + np.array([0.0, 0.15, 0.05])).tolist()
        for _ in range(4):
            hand.publish(PointStamped(point=Point(x=x, y=y, z=z)))
            cell.run(0.25)
        cell.run(0.4)
        end = cell.arm.tool
        assert np.linalg.norm(end - (x, y, z)) < 0.04 and not cell.arm.push.any()  # it has let go

        assert cell.call("teacher/teach").success
        cell.enable(0.1)
        assert cell.call("teacher/play").success
        places = cell.record(lambda: cell.arm.tool, 2.8)
        assert np.linalg.norm(places - start, axis=1).min() < 0.005, cell.problems()
        assert np.linalg.norm(places[-1] - end) < 0.005, cell.problems()
