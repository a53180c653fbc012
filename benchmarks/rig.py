"""The hardware nodes run in lockstep with the [reference
rig](guides/workcell.md#the-reference-rig), and with other arms that have its flaws. Each arm
follows 30 s of the nodes' own designed excitation on its URDF alone, and the model is fitted to the
driver's states. The error is the RMS distance of the true tool from the reference's, over a pick
and place of three moves of 1.6 s, half a second after the enable. The peer is the URDF alone.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.plants.example_robots import ROBOTS
from support import rig
from support.lockstep import Workcell

SEED = ("mujoco_driver.seed=1",)
CARRYING = {"compensates_gravity": True}
DECLARED = ("mujoco_driver.declared_payload=1.2",)
SLIPPERY = ("mujoco_driver.compensates_friction=0.8",)


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for robot, example in ROBOTS.items():
            model = Path(folder, f"{robot}.npz")
            log = rig.excited(assignments=SEED, robot=robot)
            InverseDynamics.fit(log, urdf=example.urdf).save(model)
            if robot == "panda":
                yield from _reference_rig(model)
            else:
                learned, nominal = _error(robot=robot, model=model), _error(robot=robot)
                yield Row(f"`{robot}`", f"{learned:.2f} mm", f"{nominal:.1f} mm")


def _reference_rig(model: Path) -> Iterator[Row]:
    for name, assignments, arguments in (
        ("The rig", (), {}),
        ("The rig carries its own weight", (), CARRYING),
        ("The same, and its drives were told of the payload", DECLARED, CARRYING),
    ):
        learned, nominal = (_error(assignments, model=m, **arguments) for m in (model, "nominal"))
        most = 2.0 if arguments else 1.0
        yield Row(name, f"{learned:.2f} mm", f"{nominal:.1f} mm", f"≤ {most} mm", learned <= most)
    once = _error(SLIPPERY, model=model)
    twice = _error([*SLIPPERY, "feedforward.compensates_friction=0"], model=model)
    yield Row("Its drives cancel 80% of friction", f"{once:.2f} mm", f"sent twice: {twice:.1f} mm")
    with Workcell(SEED) as cell:
        cell.enable(2.0)
        drift = rig.drift_through_stops(cell)
    name = "Three stops and enables on the URDF alone: the tool moves"
    yield Row(name, f"{drift:.2f} mm", "", "≤ 3 mm", drift <= 3)


def _error(assignments: Sequence[str] = (), **arguments: Any) -> float:
    with Workcell([*SEED, *assignments], **arguments) as cell:
        cell.enable(0.5)
        return rig.pick_and_place(cell)
