import pytest

from learning_control import Optimizer

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from support.ros import wait_until

NODE = "/slip_tuner"
pytestmark = pytest.mark.live


def caption(markers):
    return next((m.text for m in markers[-1].markers if m.ns == "caption"), "") if markers else ""


def test_the_demo_searches_obeys_and_plays(graph, tmp_path):
    probe = graph.probe
    progress, best = probe.watch(Float64, "/progress"), probe.watch(Float64, "/best_fitness")
    parameters = probe.watch(JointState, "/best_parameters")
    markers = probe.watch(MarkerArray, "/markers")
    settings = [
        "running=false",
        "pace=30",
        "evaluations=16",
        f"folder={tmp_path}",
        "gait=run",
        "seed=0",
    ]
    demo = graph.demo("slip", *(f"--set=slip_tuner.{setting}" for setting in settings))
    probe.wait_for_status(NODE, "paused", key="state", seconds=60)
    assert "only 0 evaluations" in probe.set(NODE, "evaluation", 3).reason
    assert "walk, skip, run" in probe.set(NODE, "gait", "hop").reason

    assert probe.call(Trigger, f"{NODE}/start").message == "running"
    wait_until(lambda: progress and progress[-1].data > 0.1)
    assert probe.call(Trigger, f"{NODE}/pause").message == "paused"
    assert probe.get(NODE, "running") is False
    saved = (file := tmp_path / "slip_run_ei_0.json").read_text()
    progress.clear()
    wait_until(lambda: len(progress) > 10)
    assert file.read_text() == saved

    assert probe.call(Trigger, f"{NODE}/resume").success
    wait_until(lambda: progress[-1].data == 1)
    found = Optimizer.load(file).best
    wait_until(lambda: best[-1].data == found.value)
    wait_until(lambda: list(parameters[-1].position) == list(found.point.values()))
    assert parameters[-1].name == list(found.point)

    assert probe.set(NODE, "evaluation", 2).successful
    wait_until(lambda: caption(markers).startswith("Evaluation 2:"))
    assert {"body", "leg1", "leg2", "ground"} <= {marker.ns for marker in markers[-1].markers}
    undisturbed = caption(markers)
    assert probe.set(NODE, "speed_change", -20).successful
    wait_until(lambda: caption(markers) != undisturbed)

    assert probe.set(NODE, "acquisition", "pi").successful
    wait_until((tmp_path / "slip_run_pi_0.json").exists)
    assert probe.get(NODE, "evaluation") == 0
    assert demo.stop() == 0
