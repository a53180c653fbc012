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
from learning_control.storage.resources import find_file

METHODS = ("gpr", "lwr")


class ModelStore:
    """Loads files, and fits each method once to `data`: the path of a log, or a Log."""

    def __init__(self, names: Sequence[str], data: str | Log, urdf: str) -> None:
        self.data, self._names, self._urdf = data, names, urdf
        self._fitted: dict[str, InverseDynamics] = {}
        self._files: dict[str, Path] = {}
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
        """Not while a `get` is under way."""
        self.data, self._fitted, self._files = data, {}, {}

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()
        self._scratch.cleanup()

    def _fit(self, method: str) -> Path:
        """In a child process: a thread would hold the interpreter's lock for many ticks."""
        log, model = Path(self._scratch.name, "live.csv"), Path(self._scratch.name, f"{method}.npz")
        if isinstance(self.data, Log):
            write_csv(self.data, log)
        else:
            log = find_file(self.data).absolute()
        command = ["nice", sys.executable, "-m", "learning_control", "fit", str(log)]
        command += ["-o", str(model), "--method", method]
        command += ["--urdf", str(find_file(self._urdf))] if self._urdf else []
        self._child = child = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        last_words = child.communicate()[1].strip().rpartition("\n")[2]
        if child.returncode:
            raise InputError(last_words.removeprefix("error: ") or f"fitting {log} was cut short")
        return model
