import gc
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from support.program import run_program

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Lockstep tests keep many messages, and at Python's default of 700 new objects the collector would
# keep walking through every library that any test has imported.
gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Tests run side by side, and spinning BLAS threads would starve each other."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def outside_data():
    """Real recordings, which are not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data sets are not in ../shared/data")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Run `learning-control ARGS` in a scratch folder and check its exit status."""

    def run(*arguments, status=0, timeout=120):
        done = run_program(list(map(str, arguments)), tmp_path, timeout)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 1 MiB. `fill()` takes all the room that is left on it."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "none", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")

    def fill():
        with pytest.raises(OSError, match="No space"):  # however much others write meanwhile
            (folder / "ballast").write_bytes(bytes(shutil.disk_usage(folder).total + 1))

    yield SimpleNamespace(folder=folder, fill=fill)
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def graph(tmp_path):
    """Real ROS processes and a probe, in a domain of their own. Mark the test `live`."""
    from support.ros import Graph

    with Graph(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def rig_log():
    """The reference rig on wide sines. It is slow, so its tests share the group learned_arm."""
    from support import rig

    return rig.wide_sines(seconds=16)


@pytest.fixture(scope="session")
def rig_model(rig_log, tmp_path_factory):
    """The path of the model that is learned from `rig_log`."""
    from learning_control import InverseDynamics
    from learning_control.plants.example_robots import ROBOTS

    path = tmp_path_factory.mktemp("model") / "rig.npz"
    InverseDynamics.fit(rig_log, urdf=ROBOTS["panda"].urdf).save(path)
    return path
