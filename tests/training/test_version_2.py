"""Runs, models and results that version 0.2.0 (commit 7c9ac17) stored."""

import shutil
from pathlib import Path

import pytest

import lcsqs
from helpers import ROOT, read_model_content
from lcsqs.cli.main import run_command
from lcsqs_learn import Effort, evaluate, export, load_config, train
from lcsqs_learn.executors import ExecutorConfig


@pytest.fixture(autouse=True)
def copy_stored_files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("version_2"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("preset", ["cma", "letters", "score", "planner"])
def test_run_exports_its_model_and_resumes(preset):
    (stored,) = Path(preset).glob("model.*")
    exported = export(preset, f"exported{stored.suffix}")
    if stored.suffix == ".json":
        assert read_model_content(exported) == read_model_content(stored)
    strings = lcsqs.generate("flanked", 200, 6).strings
    results = [lcsqs.solve(strings, guide=path, work_limit=0.02) for path in (stored, exported)]
    assert results[0].sequence == results[1].sequence and not results[0].warnings
    epochs = 4 if preset == "score" else 3  # That run has an earlier stage of one epoch.
    assert (
        train(load_config(f"{preset}/config.yaml", "--stopping.epochs=3"), preset).epochs == epochs
    )


def test_evaluation_reuses_its_stored_runs():
    methods = ["beam", "beam:cma/model.json", "auto:score/model.json", "auto:planner/model.json"]
    stored = Path("results/results.csv").read_bytes()
    settings = {"effort": Effort(evaluations=2), "placement": ExecutorConfig(workers=1)}
    rows = evaluate(["three.fasta"], methods, "results", **settings)
    assert [row.version for row in rows] == ["0.2.0"] * 4
    assert Path("results/results.csv").read_bytes() == stored


def test_local_result_verifies():
    assert run_command(["verify", "local.json", str(ROOT / "docs/examples/domains.fasta")]) == 0
