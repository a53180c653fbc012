import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import joblib
import pytest

from learning_control import InputError, Optimizer
from learning_control.tuning import batch_search, search

LINE = {"x": (0, 1)}


def test_batches_on_local_cores_resume_exactly(tmp_path):
    for name, budgets in (("whole", [10]), ("parts", [7, 10])):
        for budget in budgets:
            optimizer = Optimizer(LINE).resume(tmp_path / name)
            list(search(optimizer, lambda x: -((x - 0.3) ** 2), budget, jobs=2))
            assert len(optimizer.evaluations) == budget
    assert (tmp_path / "whole").read_text() == (tmp_path / "parts").read_text()


@pytest.mark.skipif(joblib.__version__.startswith("1.3."), reason="joblib 1.3 yields in order")
def test_a_result_is_saved_while_its_batch_still_runs(tmp_path):
    file, first = tmp_path / "run.json", Optimizer(LINE).ask()["x"]

    def waits_for_the_other(x):
        end = time.monotonic() + 60
        while x == first and not file.exists() and time.monotonic() < end:
            time.sleep(0.01)
        return float(file.exists())

    optimizer = Optimizer(LINE).resume(file)
    list(search(optimizer, waits_for_the_other, 2, jobs=2))
    assert [trial.value for trial in optimizer.trials] == [1, 0]


def test_a_point_that_kills_its_worker_fails_alone():
    optimizer, first = Optimizer(LINE), Optimizer(LINE).ask()["x"]
    list(search(optimizer, lambda x: os._exit(1) if x == first else x, 2, jobs=2))
    assert [trial.error for trial in optimizer.evaluations] == ["its worker process died", ""]


def test_a_dask_cluster_that_loses_a_worker_finishes_the_same_search(tmp_path):
    distributed = pytest.importorskip("distributed")
    log, lost = tmp_path / "processes", tmp_path / "lost"

    def dies_once(x):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        if len(log.read_text().split()) > 4:
            with suppress(FileExistsError):
                lost.mkdir()
                os._exit(1)
        return -((x - 0.3) ** 2)

    remote, local = Optimizer(LINE), Optimizer(LINE)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard", "--death-timeout=60"]
        children = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=90)
            list(search(remote, dies_once, 10, jobs=2, scheduler=address))
            assert sorted(child.poll() is None for child in children) == [False, True]
        finally:
            for child in children:
                child.kill()
                child.wait()
    assert set(map(int, log.read_text().split())) == {child.pid for child in children}
    for _ in range(5):
        for point in [local.ask(), local.ask()]:
            local.tell(point, -((point["x"] - 0.3) ** 2))
    assert remote.trials == local.trials


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(batch_search, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match="no dask scheduler answers"):
            list(search(Optimizer(LINE), abs, 2, scheduler=address))
