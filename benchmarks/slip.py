"""The walker against reference runs (DOP853 at rtol 1e-11), and its speed.

The peer is `solve_ivp` with DOP853 and events, at rtol 1e-9: a looser one misses 1e-8. It has no
limit on its step, which flatters it, since it then misses brief crossings in some other cases.
Speed is for 100 m of each of the walking, running and skipping references, with numba.
"""

import json
import math
from collections.abc import Iterator

import numpy as np

from benchmarks import _slip_solve_ivp
from benchmarks._measure import OUTSIDE_DATA, Row, seconds
from learning_control import Slip

PEER_RTOL = 1e-9


def run() -> Iterator[Row]:
    cases = json.loads((OUTSIDE_DATA / "slip" / "reference_gaits.json").read_text())["cases"]
    errors, same, walkers = [], 0, []
    for case in cases:
        given, start = case["params"], list(case["initial_state"].values())
        angles = math.radians(given["alpha_walk_deg"]), math.radians(given["alpha_run_deg"])
        slip = Slip(given["k"], *angles)
        result = slip.simulate(start)
        ours = [(each.time, *each.state) for each in result.transitions[:10]]
        theirs = [
            [each[key] for key in ("t", "x", "y", "vx", "vy")] for each in case["transitions"]
        ]
        energy = slip.energy(*result.sample(np.linspace(0, result.duration, 2000)))
        miss = abs(result.distance - case["distance"])
        errors.append((np.abs(np.subtract(ours, theirs)).max(), miss, np.ptp(energy) / energy[0]))
        same += result.gait == case["gait"]
        if case["name"].endswith("_cycle"):
            walkers.append((slip, start))
    measures = {"First ten transitions": 1e-8, "Distance, m": 1e-6, "Relative energy drift": 1e-9}
    for (measure, limit), worst in zip(measures.items(), np.max(errors, axis=0), strict=True):
        yield Row(f"{measure}, worst error", f"{worst:.0e}", "", f"≤ {limit:.0e}", worst <= limit)
    yield Row("The same gait", f"{same} of {len(cases)}", "", "all", same == len(cases))

    mine = seconds(lambda: [slip.simulate(start) for slip, start in walkers], number=5)
    peer = seconds(
        lambda: [_slip_solve_ivp.simulate(*each, PEER_RTOL) for each in walkers], repeat=3
    )
    shown = f"solve_ivp {1e3 * peer:.0f} ms ({peer / mine:.0f}x)"
    yield Row("Three runs of 100 m", f"{1e3 * mine:.1f} ms", shown, "≥ 200x", peer >= 200 * mine)
    far = seconds(lambda: [slip.simulate(start, 1000, 5000) for slip, start in walkers])
    yield Row("Three runs of 1,000 m", f"{1e3 * far:.0f} ms")
