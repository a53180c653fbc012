"""The SARCOS arm's 4,449 rows, without a URDF: 80% to learn from and 20% to score, as RMS error
over all joints and mean normalised squared error (nMSE). A random split flatters, since each test
row has neighbours in time. The peer is one scikit-learn GP for each joint on the same rows, with
length scales searched on 600 of them; it takes several minutes. Settings were chosen on splits
of the first 80%, and these figures were seen on the way.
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
        figures, shown = [], []
        for fit in (InverseDynamics.fit, partial(PeerGP, search_rows=600)):
            start = time.perf_counter()
            model = fit(training)
            spent = time.perf_counter() - start
            error = model.predict(test.position, test.velocity, test.acceleration)[0] - test.effort
            figures.append((rms(error), np.mean(error**2 / test.effort.var(axis=0))))
            shown.append("{:.3f} N m, nMSE {:.4f}, fit in {:.0f} s".format(*figures[-1], spent))
        yield Row(name, *shown, "no worse", bool(np.less_equal(*figures).all()))
