"""The [checks](reference/checks.md) of `fit` with a URDF are run on torques from MuJoCo's inverse
dynamics. Half of the arms are random chains of 2 to 7 joints; the others are the Panda, UR3, UR5,
UR10, xArm7, Z1 and SO-101 of example-robot-data. Each link's mass, inertia and centre is up to 30%
off the URDF, which also lacks a payload of up to 30% of the arm's mass, friction and rotor inertia.
Half stand on the floor; the others are on a wall, on the ceiling or tilted, or carry their own
weight. A log has 6 to 20 s of positions and efforts at 100 Hz, with noise, offsets and up to 10 ms
of delay.

A fault is put on a joint that can show it: one whose gravity and inertia torques exceed both its
friction and rotor torques and 5% of the strongest joint's. Effort in amperes has 5 to 15 N m for
each ampere. A fault counts as caught if the refusal names a faulty joint.
"""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, cycle, islice

from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control import InverseDynamics
from support import mujoco_arms
from support.learning import refusal
from support.real_arms import clean_logs, kuka, ur10e

FIRST_SEED = 10_000
MAIN_FAULTS = ("reversed", "amperes", "swapped")
OTHER_FAULTS = (
    "two reversed",
    "all reversed",
    "all in amperes",
    "each in amperes of its own drive",
    "all in milliamperes",
    "axis reversed",
)
MAIN_COUNT, OTHER_COUNT = 200, 25

simulated = cache(mujoco_arms.simulated)


def run() -> Iterator[Row]:
    arms = [simulated(FIRST_SEED + index) for index in range(MAIN_COUNT)]
    yield _none_refused("Clean arms", [refusal(arm.log, arm.urdf) for arm in arms])

    caught = list(islice(_caught(cycle(MAIN_FAULTS)), MAIN_COUNT))
    each = (f"{kind} {_share(caught[at::3])}" for at, kind in enumerate(MAIN_FAULTS))
    title = "Caught: one joint reversed or in amperes, or two swapped"
    is_met = sum(caught) >= 0.98 * MAIN_COUNT
    yield Row(title, f"{_share(caught)} ({', '.join(each)})", "", "≥ 98%", is_met)
    anywhere = islice(_caught(cycle(MAIN_FAULTS), anywhere=True), 2 * OTHER_COUNT)
    yield Row("The same on any joint, whether it can show it or not", _share(anywhere))
    for kind in OTHER_FAULTS:
        yield Row(f"Caught: {kind}", _share(islice(_caught(cycle([kind])), OTHER_COUNT)))

    seeds = range(FIRST_SEED, FIRST_SEED + OTHER_COUNT)
    for kind in ("no inertias", "six times heavier", "six times lighter"):
        rough = [mujoco_arms.roughened(simulated(seed).urdf, kind, seed) for seed in seeds]
        title = f"URDF with {'one link ' if 'six' in kind else ''}{kind}"
        yield _none_refused(title, map(refusal, (arm.log for arm in arms), rough))
    loaded = [simulated(seed, payload=3.0) for seed in seeds]
    title = "Payload of up to three times the arm's mass"
    yield _none_refused(title, [refusal(arm.log, arm.urdf) for arm in loaded])
    yield from _real_arms()


def _caught(kinds: Iterable[str], anywhere: bool = False) -> Iterator[bool]:
    """For each kind of fault, on the next arm that can have it, whether it is refused."""
    seeds = count(FIRST_SEED)
    for kind in kinds:
        faults = (
            (arm.urdf, mujoco_arms.with_fault(arm, kind, seed, anywhere))
            for seed, arm in ((seed, simulated(seed)) for seed in seeds)
        )
        urdf, (log, joints) = next((urdf, fault) for urdf, fault in faults if fault)
        message = refusal(log, urdf) or ""
        yield any(joint in message for joint in joints)


def _real_arms() -> Iterator[Row]:
    yield _none_refused("Real logs", [refusal(*one) for one in clean_logs(OUTSIDE_DATA)])
    for name, arm in (("KUKA", kuka), ("UR10e", ur10e)):
        task, times = arm(OUTSIDE_DATA), {True: [], False: []}
        for check in (True, False) * 3:
            start = time.process_time()
            InverseDynamics.fit(task.training, urdf=task.urdf, check=check)
            times[check].append(time.process_time() - start)
        shown = f"{min(times[True]):.2f} s; without them {min(times[False]):.2f} s"
        yield Row(f"CPU time of the {name}'s fit with the checks", shown)


def _none_refused(title: str, messages: Iterable[str | None]) -> Row:
    refused = [message is not None for message in messages]
    return Row(f"{title}, refused", _share(refused), "", "none", not any(refused))


def _share(outcomes: Iterable[bool]) -> str:
    outcomes = list(outcomes)
    return f"{sum(outcomes)} of {len(outcomes)}"
