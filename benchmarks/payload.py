"""Twenty payloads from 0.2 to 3 kg are weighed on the [reference
rig](guides/workcell.md#the-reference-rig), each with other errors in the links' masses. A log is 30
s of the motion that `excite` designs by default. The cells give the median and the largest error of
the mass, and how often ±2σ holds the truth. The rig's payload is a ball of water, as the estimate
assumes; a bulkier one is weighed less well from one log.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.control import design_excitation
from learning_control.control.trajectory import Trajectory
from learning_control.plants import ROBOTS
from support.flawed_arms import FlawedArm

PANDA = ROBOTS["panda"]
FIRST_SEED, _PAIRS = 100, 4


def run() -> Iterator[Row]:
    motion = design_excitation(PANDA.urdf, PANDA.home, joints=PANDA.joints).motion
    masses = np.random.default_rng(FIRST_SEED).uniform(0.2, 3.0, 20)
    from_one, from_two = [], []
    for seed, mass in enumerate(masses, FIRST_SEED):
        loaded = _model(seed, mass, motion)
        from_one.append(loaded.payload())
        if len(from_two) < _PAIRS:
            from_two.append(loaded.payload(without=_model(seed, 0.0, motion)))
    second = f"The first {_PAIRS}, with a second log without them"
    for title, found in (("From one log", from_one), (second, from_two)):
        truth = masses[: len(found)]
        errors = np.abs([payload.mass for payload in found] - truth)
        held = np.mean(errors <= [2 * payload.mass_deviation for payload in found])
        median = np.median(errors / truth)
        shown = f"{median:.1%}; {1000 * errors.max():.0f} g; {held:.0%}"
        yield Row(title, shown, "", "≤ 5%; ≥ 90%", bool(median <= 0.05 and held >= 0.9))


def _model(seed: int, mass: float, motion: Trajectory) -> InverseDynamics:
    return InverseDynamics.fit(FlawedArm(PANDA, seed, payload=mass).record(motion), urdf=PANDA.urdf)
