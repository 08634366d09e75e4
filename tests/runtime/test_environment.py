"""Containers, batch systems, set-up and full disks."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import LCSQS, ROOT
from lcsqs.runtime import resources
from lcsqs.runtime.resources import MEGABYTE, get_available_memory

GIGABYTE = 1024 * MEGABYTE
VERSION_2 = {
    "membership": "0::/slurm/job/step\n",
    "slurm/memory.max": "max",
    "slurm/job/memory.max": 9 * GIGABYTE,
    "slurm/job/memory.stat": f"anon {9 * GIGABYTE - 5 * MEGABYTE}\nfile {GIGABYTE}\n",
    "slurm/job/step/memory.max": 20 * GIGABYTE,
    "slurm/cpu.max": "250000 100000",
    "slurm/job/step/cpu.max": "max 100000",
}
VERSION_1 = {
    "membership": "5:memory:/job/step\n3:cpu,cpuacct:/job\n0::/\n",
    "memory/job/memory.limit_in_bytes": 9 * GIGABYTE,
    "memory/job/memory.stat": f"rss 0\ntotal_rss {9 * GIGABYTE - 5 * MEGABYTE}\n",
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100_000,
    "cpu/job/cpu.cfs_quota_us": 250_000,
    "cpu/job/cpu.cfs_period_us": 100_000,
}


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1])
def test_limits_of_enclosing_cgroups_apply(tmp_path, monkeypatch, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(resources, "CGROUP_MOUNT_PATH", tmp_path)
    monkeypatch.setattr(resources, "CGROUP_MEMBERSHIP_PATH", tmp_path / "membership")
    monkeypatch.setattr(resources, "_get_cpu_quota", resources._get_cpu_quota.__wrapped__)
    monkeypatch.setattr(
        resources, "_get_cgroup_memory_limits", resources._get_cgroup_memory_limits.__wrapped__
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (resources.count_available_cores(), get_available_memory()) == (3, 5 * MEGABYTE)


def test_disabled_jit_gives_one_error_line():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    completed = subprocess.run(
        [*LCSQS, "solve", "-"], input=b"aa", env=environment, capture_output=True
    )
    assert completed.returncode == 2 and completed.stderr.startswith(
        b"error: NUMBA_DISABLE_JIT is set"
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_disk_gives_one_line_with_the_path(tmp_path):
    command, pipe = [*LCSQS, "generate", "-n", "10"], {"stderr": subprocess.PIPE, "text": True}
    with Path("/dev/full").open("w") as full:
        completed = subprocess.run(
            command, stdout=full, env=os.environ | {"PYTHONUNBUFFERED": ""}, **pipe
        )
    assert completed.returncode == 2 and completed.stderr.count("\n") == 1
    assert completed.stderr.startswith("error: standard output: No space left")
    completed = subprocess.run(
        [*command, "--out", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)),
        **pipe,
    )
    assert completed.stderr.startswith(f"error: {tmp_path}/uniform") and not list(
        tmp_path.iterdir()
    )


def test_setup_installs_a_missing_uv_and_syncs_the_lock_file(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in (".uv/bin/python", "tools/python3", "tools/uv-after-install"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        install = "cp tools/uv-after-install .uv/bin/uv" if name.startswith(".uv") else ""
        (tmp_path / name).write_text(f'#!/bin/sh\necho "${{0##*/}} $*"\n{install}\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").write_text(f'PATH="{tmp_path}/.uv/bin:$PATH"')
    for program in ("cp", "dirname"):
        (tmp_path / "tools" / program).symlink_to(shutil.which(program))
    command = [shutil.which("bash"), "-c", "source scripts/setup.sh --no-dev"]
    environment = {"PATH": str(tmp_path / "tools")}
    completed = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert completed.stdout.splitlines() == [
        "python3 -m venv --clear .uv",
        "python -m pip install --quiet uv",
        "uv sync --frozen --inexact --quiet --no-dev",
        "python -m compileall -q solvers lcsqs_learn",
    ]
