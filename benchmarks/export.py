"""A real arm's model is fitted to one motion and exported as a URDF. Pinocchio loads that file, and
its rigid bodies and `<dynamics>` alone are scored on the other motion, as in
[real_arms](#real_arms). The peer is FIGAROH's physically consistent fit of the same parameters to
up to 4,000 of the same smoothed rows, with the URDF as its prior.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import _figaroh
from benchmarks._measure import OUTSIDE_DATA, Row
from learning_control import InverseDynamics
from learning_control.dynamics import Rows, export_model, urdf_torque
from learning_control.logs import prepare
from learning_control.plants import UrdfRobot
from support import real_arms
from support.learning import rms


def run() -> Iterator[Row]:
    for name, read in (("UR10e", real_arms.ur10e), ("KUKA LWR4", real_arms.kuka)):
        task = read(OUTSIDE_DATA)
        model, test = InverseDynamics.fit(task.training, urdf=task.urdf), task.test
        original = UrdfRobot(task.urdf, model.names)
        with TemporaryDirectory() as folder:
            export_model(model, path := Path(folder, "fitted.urdf"))
            exported = UrdfRobot(path, model.names)
        states = np.hstack([test.position, test.velocity, test.acceleration])
        training = Rows.of([prepare(log) for log in task.training], 4000)
        ours = rms(urdf_torque(exported, states) - test.effort)
        theirs = rms(_figaroh.physical_fit(original, training, states) - test.effort)
        before = rms(urdf_torque(original, states) - test.effort)
        peers = f"FIGAROH: {theirs:.3f} N m; the URDF as it was: {before:.3g}"
        yield Row(name, f"{ours:.3f} N m", peers, "below FIGAROH", ours < theirs)
