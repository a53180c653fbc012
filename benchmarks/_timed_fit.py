"""Time a fit and its queries with whichever release is on the path: FILE.npz URDF. Prints JSON."""

import json
import sys
import time

import numpy as np

from learning_control import InverseDynamics, Log


def main() -> None:
    arrays = np.load(sys.argv[1])
    log = Log(arrays["position"], arrays["velocity"], None, arrays["effort"], arrays["time"])
    q, qd, qdd = arrays["states"]
    fits, queries, batches = [], [], []
    for _ in range(2):  # the first also pays for imports
        start = time.process_time()
        model = InverseDynamics.fit(log, urdf=sys.argv[2])
        fitted = time.process_time()
        for state in zip(q[::5], qd[::5], qdd[::5], strict=True):
            model.predict(*state)
        queried = time.process_time()
        torque, _ = model.predict(q, qd, qdd)
        fits.append(fitted - start)
        queries.append((queried - fitted) / len(q[::5]))
        batches.append(time.process_time() - queried)
    times = {"fit": min(fits), "query": min(queries), "batch": min(batches)}
    print(json.dumps({**times, "torque": torque.tolist()}))


if __name__ == "__main__":
    main()
