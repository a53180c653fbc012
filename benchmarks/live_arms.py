"""`demo robot` on outside URDFs, with friction and a payload that the URDF lacks. The arm learns
from the first 10 s of its excitation, and is scored at the same gains on the 10 s after the swap.
The peer is the URDF's own model, over the next 10 s.
"""

from collections.abc import Iterator

from benchmarks._live import live_graph, observe
from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control.plants.urdf_arm import UrdfArm

ARMS = {
    "UR5, 2 kg": ("ur5_robot.urdf", None, 2.0),
    "Panda (7 joints), 1 kg": ("panda.urdf", [f"panda_joint{j}" for j in range(1, 8)], 1.0),
}


def run() -> Iterator[Row]:
    for name, (file, joints, payload) in ARMS.items():
        urdf = OUTSIDE_DATA / "urdf" / file
        arm = UrdfArm(urdf, joints)
        with live_graph() as graph:
            settings = [f"--set=payload={payload}", f"--set=joints={','.join(arm.names)}"]
            demo = graph.demo("robot", "--urdf", urdf, *settings)
            graph.probe.wait_for_status("/feedforward", "gpr", key="model", seconds=120)
            learned = observe(graph, demo, arm, 10)
            graph.probe.set("/feedforward", "model", "nominal")
            nominal = observe(graph, demo, arm, 10)
        errors = f"{learned.tip_rms:.3f} mm", f"{nominal.tip_rms:.1f} mm"
        better = learned.tip_rms <= nominal.tip_rms / 10
        yield Row(f"{name}: tip error RMS", *errors, "≤ a tenth", better)
        load = f"{learned.rate:.0f} Hz; {learned.cpu:.0%}"
        yield Row(f"{name}: rate with variance; CPU", load, "", "1 kHz", learned.rate >= 998)
