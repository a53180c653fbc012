"""Where the feedforward node's learned models come from."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from learning_control.control.feedforward.sources import check_joints
from learning_control.dynamics import InverseDynamics
from learning_control.dynamics.model_file import MODEL_FORMAT
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.writing import write_csv
from learning_control.nodes.parts.plugins import METHODS
from learning_control.nodes.runtime.processes import last_line
from learning_control.storage.resources import find_file


class ModelStore:
    """Loads model files, and fits each learning method once.

    Args:
        names: The robot's joints.
        data: What the methods learn from: a Log, or the path of one; "" for nothing.
        urdf: The path of the robot's URDF, or "".
    """

    def __init__(self, names: Sequence[str], data: str | Log, urdf: str) -> None:
        self.data = data
        self._names = names
        self._urdf = urdf
        # By method: the file of its fit, and the model in use, which may have learned more since.
        self._files: dict[str, Path] = {}
        self._fitted: dict[str, InverseDynamics] = {}
        self._child: subprocess.Popen[str] | None = None
        self._scratch = TemporaryDirectory(prefix="learning_control_", ignore_cleanup_errors=True)

    def check_file(self, name: str) -> None:
        """Refuse a file that is cut off or another robot's. Quick enough to run between ticks."""
        with MODEL_FORMAT.open(find_file(name), header_only=True) as (header, _):
            check_joints(header["names"], self._names)

    def get(self, name: str) -> InverseDynamics:
        """The model of a method or a file. This takes a while."""
        if name not in METHODS:
            return InverseDynamics.load(find_file(name))
        if name not in self._fitted:
            if name not in self._files:
                self._files[name] = self._fit(name)
            self._fitted[name] = InverseDynamics.load(self._files[name])
        return self._fitted[name]

    def forget_updates(self, name: str) -> None:
        """The next `get` gives the model as it was fitted. That of a file always does."""
        self._fitted.pop(name, None)

    def replace_data(self, data: Log) -> None:
        """Have the methods learn from `data` from now on. No `get` may be under way."""
        self.data = data
        self._files = {}
        self._fitted = {}

    def close(self) -> None:
        """End any fit, and delete the files of those that were made."""
        if self._child:
            self._child.kill()
            self._child.wait()
        self._scratch.cleanup()

    def _fit(self, method: str) -> Path:
        """Fit in a child process, since a thread would hold the interpreter for many ticks."""
        if isinstance(self.data, Log):
            log = Path(self._scratch.name, "live.csv")
            write_csv(self.data, log)
        else:
            log = find_file(self.data).absolute()
        model = Path(self._scratch.name, f"{method}.npz")
        command = ["nice", sys.executable, "-m", "learning_control", "fit", str(log)]
        command += ["-o", str(model), "--method", method]
        if self._urdf:
            command += ["--urdf", str(find_file(self._urdf))]

        self._child = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        _, errors = self._child.communicate()
        if self._child.returncode:
            reason = last_line(errors).removeprefix("error: ")
            raise InputError(reason or f"fitting {log} was cut short")
        return model
