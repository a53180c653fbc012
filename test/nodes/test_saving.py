"""feedforward's `~/save`, in lockstep."""

from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from learning_control import InverseDynamics
from support.lockstep import Bench

MODEL = Path(__file__).parents[1] / "samples" / "model_classic_lwr_v1.npz"


def test_it_replaces_a_model_and_no_other_file(tmp_path):
    (target := tmp_path / "recording.csv").write_text("time,q1\n0,0\n")
    with Bench("pendulum", {"model": MODEL}, [f"feedforward.save_path={target}"]) as bench:
        response = bench.call("feedforward/save")
        assert not response.success and "exists already" in response.message
        assert target.read_text() == "time,q1\n0,0\n"

        target.unlink()
        assert bench.call("feedforward/save").success
        assert bench.call("feedforward/save").success
    assert InverseDynamics.load(target).names == InverseDynamics.load(MODEL).names
