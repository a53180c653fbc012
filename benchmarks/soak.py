"""The pendulum demo runs for 30 minutes, learning online, with markers drawn and the model swapped
each minute. Resident memory is read after each swap; the first five minutes are for warming up.
"""

import time
from collections.abc import Iterator

from visualization_msgs.msg import MarkerArray

from benchmarks._live import live_graph, usage
from benchmarks._measure import Row

MINUTES = 30


def run() -> Iterator[Row]:
    memory = []
    with live_graph(limit=60 * MINUTES + 120) as graph:
        demo = graph.demo("pendulum", "--set", "online=true")
        graph.probe.watch(MarkerArray, "/markers", keep=1)
        for minute in range(MINUTES):
            graph.probe.set("/feedforward", "model", ("lwr", "gpr")[minute % 2])
            time.sleep(60)
            memory.append(usage(demo)[1])
        error = graph.probe.status("/monitor")["tip_error_mm"]
    flat = memory[-1] - memory[4] < 2
    sizes = f"{memory[4]:.1f}; {memory[-1]:.1f} MB"
    yield Row("Memory after 5 minutes; after 30", sizes, "", "flat (< 2 MB more)", flat)
    yield Row("Tip error RMS at the end", f"{float(error):.2f} mm")
