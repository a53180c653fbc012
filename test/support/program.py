"""The `learning-control` program in a process of its own, without the wait for large libraries.

Importing SciPy, scikit-learn and Matplotlib takes longer than most commands do. So each run is
forked from a server that has imported those, and none of our own modules.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

LIBRARIES = [
    "matplotlib.figure",
    "numba",
    "pandas",
    "pinocchio",
    "pydantic.fields",  # Typer imports these two for each run
    "pydantic.type_adapter",
    "scipy.interpolate",
    "scipy.io",
    "scipy.optimize",
    "scipy.signal",
    "sklearn.base",
    "typer",
]
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(LIBRARIES)


def run_program(arguments, folder, timeout):
    """Do what `python -m learning_control ARGUMENTS` does in `folder`; a CompletedProcess."""
    with TemporaryDirectory() as scratch:
        outputs = Path(scratch, "stdout"), Path(scratch, "stderr")
        child = _SERVER.Process(target=_main, args=(arguments, folder, dict(os.environ), outputs))
        child.start()
        try:
            child.join(timeout)
            if child.is_alive():
                raise subprocess.TimeoutExpired(arguments, timeout)
        finally:
            child.kill()
        texts = [path.read_text("utf-8") for path in outputs]
    return subprocess.CompletedProcess(arguments, child.exitcode, *texts)


def _main(arguments, folder, environment, outputs):
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.argv[1:] = arguments
    runpy.run_module("learning_control", run_name="__main__", alter_sys=True)
