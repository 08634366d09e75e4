"""Compilation: the cache, its key, and parallel precompilation."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import LCSQS, ROOT
from lcsqs.runtime import clock, jit, kernel_cache

CALLER = """
from lcsqs.runtime.jit import kernel
{statement}

@kernel
def get_value():
    return {expression}
"""
PRINT_VALUE = "from lcsqs.caller import get_value; print(get_value())"


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "solvers" / "lcsqs", tmp_path / "lcsqs", ignore=ignored)


def run_python(script, directory, **variables):
    """Return the script's output, and whether it compiled."""
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run(
        [sys.executable, "-Bc", script], cwd=directory, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip(), b"compiling" in done.stderr


def test_the_cache_follows_a_change_in_another_file(package):
    statement = "from lcsqs import beam, constant"
    (package / "caller.py").write_text(CALLER.format(statement=statement, expression="constant.X"))
    outcomes = []
    for value in (1, 1, 2):
        (package / "constant.py").write_text(f"X = {value}\n")
        outcomes.append(run_python(PRINT_VALUE, package.parent))
    assert outcomes == [("1", True), ("1", False), ("2", True)]


@pytest.mark.parametrize(
    "statement",
    [
        "from lcsqs.nested.constant import X",
        "from lcsqs.nested import other, constant",
        "from lcsqs.nested import (\n    other as renamed,  # (first)\n    constant,\n)",
        "import os, lcsqs.nested.constant as renamed",
        "from .constant import X",
        "from . import constant",
        "from ..nested import constant",
        "if True:\n    from lcsqs.nested import constant",
    ],
)
def test_the_cache_key_covers_every_form_of_import(tmp_path, monkeypatch, statement):
    nested = tmp_path / "lcsqs" / "nested"
    nested.mkdir(parents=True)
    monkeypatch.setattr(kernel_cache, "_PACKAGE_DIRECTORY", nested.parent)
    for name, text in {"__init__": "", "constant": "X = 1", "caller": statement}.items():
        (nested / f"{name}.py").write_text(text)
    assert nested / "constant.py" in kernel_cache._find_imported_files(nested / "caller.py")


def test_a_read_only_installation_uses_its_cache_and_compiles_without_one(package):
    # File permissions do not restrict root, so the script makes the write test fail instead.
    read_only = "import tempfile; tempfile.TemporaryFile = lambda dir: open(dir); " + PRINT_VALUE
    (package / "caller.py").write_text(CALLER.format(statement="", expression="7"))
    home = {"HOME": str(package.parent), "XDG_CACHE_HOME": str(package.parent)}
    scripts = (read_only, read_only, PRINT_VALUE, read_only)
    outcomes = [run_python(script, package.parent, **home) for script in scripts]
    assert outcomes == [("7", True), ("7", True), ("7", True), ("7", False)]


def test_only_the_first_solve_compiles(tmp_path):
    def solve(path, *options):
        command = [*LCSQS, "solve", path, *options]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stderr.count("compiling")

    genes = ROOT / "docs" / "examples" / "16s.fasta"
    assert solve(genes, "--work-limit", "0.001") == 1
    paths = [genes]
    for family, length in (("uniform", "30"), ("tandem", "900"), ("mosaic", "3000")):
        command = [
            *LCSQS,
            "generate",
            "--family",
            family,
            "-n",
            length,
            "-m",
            "6",
            "--symbols",
            "4",
        ]
        paths.append(tmp_path / family)
        paths[-1].write_bytes(subprocess.check_output(command))
    assert [solve(path, "--work-limit", "0.6") for path in paths] == [0] * len(paths)


def test_the_clock_pauses_while_a_kernel_loads(monkeypatch):
    now = [0.0]

    def load_slowly(*_):
        now[0] += 5

    monkeypatch.setattr(clock, "time", type("Time", (), {"perf_counter": lambda: now[0]}))
    monkeypatch.setattr(jit._PrecompilingCache, "load_overload", load_slowly)
    monkeypatch.setattr(jit._PrecompilingCache, "save_overload", load_slowly)
    start = clock.read_clock()
    assert jit.kernel(lambda: 1)() == 1
    assert now[0] == 10 and clock.read_clock() == pytest.approx(start)


CTRL_C_INSIDE_LLVM = """
import signal
from numba.core.codegen import CPUCodeLibrary

hook = CPUCodeLibrary._object_compiled_hook.__func__

def interrupt_and_call_hook(cls, module, code):
    if module.name == "_fill_successors":
        signal.raise_signal(signal.SIGINT)
    hook(cls, module, code)

CPUCodeLibrary._object_compiled_hook = classmethod(interrupt_and_call_hook)
import lcsqs

try:
    lcsqs.solve(lcsqs.generate().strings, workers=1, time_limit=600)
except lcsqs.Interrupted as interruption:
    print(interruption.result.length)
"""


def test_ctrl_c_during_compilation_in_process_returns_the_initial_solution(tmp_path):
    (tmp_path / "file").touch()  # Without a cache directory, no worker process compiles.
    length, compiled = run_python(CTRL_C_INSIDE_LLVM, ROOT, NUMBA_CACHE_DIR=str(tmp_path / "file"))
    assert int(length) > 0 and compiled
