"""The SARCOS arm is learned without a URDF from 80% of its 4,449 rows. The other 20% give the RMS
error over all joints and the mean normalised squared error (nMSE). A random split flatters, since
each test row has neighbours in time. The peer is one scikit-learn GP for each joint on the same
rows, with length scales searched on 600 of them; it takes several minutes.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks._measure import Row
from benchmarks._peer_gp import PeerGP
from benchmarks.learners_speed import SARCOS, SARCOS_LAYOUT
from learning_control import InverseDynamics, read_log
from support.learning import rms


def run() -> Iterator[Row]:
    log = read_log(SARCOS, layout=SARCOS_LAYOUT)
    orders = {
        "Random split": np.random.default_rng(0).permutation(len(log)),
        "The last 20% in time": np.arange(len(log)),
    }
    for name, order in orders.items():
        training, test = (log.rows(np.sort(part)) for part in np.split(order, [len(log) * 4 // 5]))
        figures = []
        for fit in (InverseDynamics.fit, partial(PeerGP, search_rows=600)):
            start = time.perf_counter()
            model = fit(training)
            spent = time.perf_counter() - start
            error = model.predict(test.position, test.velocity, test.acceleration)[0] - test.effort
            figures.append((rms(error), np.mean(error**2 / test.effort.var(axis=0)), spent))
        errors, shares, times = np.transpose(figures).tolist()
        for measure, (ours, peer) in (("RMS error, N m", errors), ("nMSE", shares)):
            yield Row(f"{name}: {measure}", f"{ours:.4g}", f"{peer:.4g}", "no worse", ours <= peer)
        yield Row(f"{name}: fit", *(f"{spent:.0f} s" for spent in times))
