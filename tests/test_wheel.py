"""Both distributions, built and installed outside the checkout."""

import json
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from helpers import ROOT, SMALL

FASTA = ">a\nACGTACGT\n>b\nACGGTACGT\n"
TRAINING_PACKAGES = ("torch", "lightning", "tensorboard", "jsonargparse", "onnx", "loky")


def install(project, directory, excluded=()):
    """Return a function that runs a program of a new environment, which shares our libraries."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory / "env"], check=True)
    site = next(directory.glob("env/lib/*/site-packages"))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "lcsqs" not in path.name and not path.name.startswith(excluded):
            (site / path.name).symlink_to(path)
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory]
    subprocess.run(build, cwd=project, check=True)

    def run(program, *arguments):
        command = [directory / "env" / "bin" / program, *arguments]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True)

    wheel = next(directory.glob("*.whl"))
    run("python", "-m", "pip", "install", "--no-deps", "--no-index", wheel).check_returncode()
    assert (site / "lcsqs" / "py.typed").exists()
    (directory / "in.fa").write_text(FASTA)
    return run


def test_the_full_wheel_trains_exports_and_solves(tmp_path):
    run = install(ROOT, tmp_path)
    script = "import lcsqs, lcsqs_learn.configuration as c; print(lcsqs.__file__, c.PRESETS)"
    assert run("python", "-c", script).stdout.count(str(tmp_path)) == 2
    run("lcsqs", "train", "--config", "cma", *SMALL, "--out", "run").check_returncode()
    run("lcsqs", "export", "run", "--out", "model.json").check_returncode()
    done = run("lcsqs", "solve", "in.fa", "--json", "--method", "beam", "--guide", "model.json")
    assert json.loads(done.stdout)["length"] >= 2


def test_the_solver_wheel_solves_and_names_what_is_missing(tmp_path):
    run = install(ROOT / "solvers", tmp_path, TRAINING_PACKAGES)
    assert run("python", "-c", "import lcsqs_learn").returncode == 1
    done = run("lcsqs", "solve", "in.fa", "--json", "--plot", "out.png")
    assert json.loads(done.stdout)["sequence"] == "ACGTACGT" and (tmp_path / "out.png").exists()
    for arguments, expected in {
        ("train", "--help"): "pip install .",
        ("solve", "in.fa", "--guide", "letters"): "pip install onnxruntime",
    }.items():
        done = run("lcsqs", *arguments)
        assert done.returncode == 2 and expected in done.stderr.splitlines()[-1]


def test_the_full_distribution_has_the_requirements_of_the_solvers():
    full, solvers = (
        tomllib.loads((directory / "pyproject.toml").read_text())["project"]
        for directory in (ROOT, ROOT / "solvers")
    )
    assert set(solvers["dependencies"]) < set(full["dependencies"])
    assert set(solvers["optional-dependencies"]["onnx"]) < set(
        full["optional-dependencies"]["onnx"]
    )


def test_onnx_runtime_writes_no_device_identifier(tmp_path):
    script = "import lcsqs; lcsqs.load_guide('letters')"
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
