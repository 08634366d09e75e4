"""Training in real processes that are stopped, killed, or lose their workers."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers import (
    ROOT,
    SMALL,
    has_exited,
    read_events,
    read_model_content,
    start_command,
    wait_until,
)
from lcsqs_learn import Effort, evaluate, load_config, train
from lcsqs_learn.executors import ExecutorConfig, WorkerError
from lcsqs_learn.training.checkpoints import read_checkpoint

LONG = [*SMALL, "--stopping.epochs=40", "--stopping.patience=99"]
FLAGS = {
    "rkga": LONG,
    "cma": LONG,
    "adam": [*LONG, "--training.n=30", "--training.count=70"],
}


def read_outcome(directory):
    last = read_checkpoint(directory / "last.ckpt")
    weights = [tensor.tolist() for tensor in last["state_dict"].values()]
    return read_model_content(directory / "model.json"), weights, last["standing"]["evaluations"]


@pytest.fixture(scope="module")
def run_uninterrupted(tmp_path_factory):
    def run(preset):
        directory = tmp_path_factory.getbasetemp() / f"undisturbed-{preset}"
        train(load_config(preset, *FLAGS[preset]), directory)
        return read_outcome(directory)

    return run


def start_training(preset, directory, *flags):
    """Start a run in another process, and wait for its first checkpoint."""
    process = start_command(
        "train",
        "--config",
        preset,
        "--out",
        directory,
        *FLAGS[preset],
        *flags,
        start_new_session=True,
    )
    wait_until(lambda: (directory / "last.ckpt").exists() or process.poll() is not None)
    return process


@pytest.mark.parametrize(
    ("preset", "number", "status"),
    [("rkga", signal.SIGINT, 130), ("adam", signal.SIGTERM, 143), ("cma", signal.SIGKILL, -9)],
)
def test_stopped_run_resumes_to_the_same_weights(
    tmp_path, run_uninterrupted, preset, number, status
):
    process = start_training(preset, tmp_path, "--workers=2")
    children = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    assert process.wait(60) == status
    assert len(children) >= 2 and wait_until(lambda: all(map(has_exited, children)), 20)
    assert "Traceback" not in process.communicate()[1]
    assert read_checkpoint(tmp_path / "last.ckpt")["standing"]["epochs"] < 40
    train(load_config(preset, *FLAGS[preset]), tmp_path)
    assert read_outcome(tmp_path) == run_uninterrupted(preset)


def test_killed_worker_is_replaced_and_workers_have_no_torch(tmp_path, run_uninterrupted):
    process = start_training("rkga", tmp_path, "--workers=2")
    workers = [
        c for c in psutil.Process(process.pid).children() if "popen_loky" in " ".join(c.cmdline())
    ]
    assert not any("libtorch" in mapping.path for mapping in workers[0].memory_maps())
    workers[0].kill()
    assert "a worker died" in process.communicate(timeout=120)[1] and process.returncode == 0
    assert read_outcome(tmp_path) == run_uninterrupted("rkga")


def test_repeated_worker_deaths_end_the_run():
    with ExecutorConfig(workers=2).create_executor() as executor, pytest.raises(WorkerError):
        list(executor.map(lambda *_: os._exit(1), [0]))


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers' processes."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local:
        address = local.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host=127.0.0.1"]
        options = [
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            "--nthreads=1",
        ]
        workers = [
            subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL, cwd=tmp_path)
            for _ in range(2)
        ]
        try:
            wait_until(lambda: len(local.scheduler.workers) == 2)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_dask_results_are_unchanged_by_a_killed_worker(tmp_path, run_uninterrupted, cluster):
    address, workers = cluster
    process = start_training("cma", tmp_path / "run", "--scheduler", address)
    workers[0].kill()
    assert process.poll() is None and process.wait(180) == 0
    assert read_outcome(tmp_path / "run") == run_uninterrupted("cma")

    (tmp_path / "instance").write_text("abcabcabbacbc\nbacbacabcacb\n")
    in_workers, in_process = (
        evaluate(
            [tmp_path / "instance"],
            ["brkga"],
            tmp_path / name,
            3,
            Effort(evaluations=4),
            executor_config,
        )
        for name, executor_config in (
            ("a", ExecutorConfig(scheduler=address)),
            ("b", ExecutorConfig(workers=1)),
        )
    )
    assert [(row.key, row.length) for row in in_workers] == [
        (row.key, row.length) for row in in_process
    ]


def test_task_file_runs_on_dask_workers_that_lack_it(tmp_path, cluster):
    task = f"--task={ROOT}/scripts/examples/knapsack.py:Knapsack"
    flags = task, "--stopping.epochs=2", "--training.count=4", "--validation.count=2"
    flags += ("--tester.evaluations=1",)
    runs = [
        train(load_config("cma", *flags, executor), tmp_path / name)
        for name, executor in (("dask", f"--scheduler={cluster[0]}"), ("local", "--workers=1"))
    ]
    assert read_model_content(runs[0].model) == read_model_content(runs[1].model)


def test_nonzero_slurm_rank_trains_and_writes_everything(tmp_path, run_uninterrupted):
    ranks = {"SLURM_PROCID": "3", "SLURM_NTASKS": "4", "SLURM_JOB_NAME": "job", "RANK": "3"}
    process = start_command(
        "train", "--config=cma", "--out", tmp_path, *FLAGS["cma"], env=os.environ | ranks
    )
    assert process.wait(180) == 0 and read_outcome(tmp_path) == run_uninterrupted("cma")
    assert read_events(tmp_path).Scalars("validation/best")[-1].step == 40


def test_dask_counts_late_workers_and_reports_a_lost_scheduler():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 3}
    with (
        LocalCluster(n_workers=0, **options) as local,
        ExecutorConfig(scheduler=local.scheduler_address).create_executor("shared") as executor,
    ):
        assert executor.workers == 1
        local.scale(1)
        assert list(executor.map(lambda shared, item: shared[item], [0, 1])) == ["s", "h"]
        assert executor.workers == 3
        results = executor.map(lambda _, seconds: time.sleep(seconds), [0, 3])
        next(results)
        local.close()
        for use in (lambda: next(results), lambda: executor.workers):
            with pytest.raises(WorkerError, match="is unreachable"):
                use()
