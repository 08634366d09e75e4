"""A problem with a random-key decoder, from training to solving without torch."""

import itertools
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import lcsqs
from helpers import ROOT, read_events
from lcsqs.cli.main import run_command
from lcsqs_learn import load_config, load_model, load_network, train
from lcsqs_learn.tasks.registry import create_task

TASK = "scheduling.py:Scheduling"
SOURCE = """
import numpy as np

import lcsqs_learn


class Scheduling(lcsqs_learn.RandomKeyTask):
    objective = lcsqs_learn.Objective("delay", direction="minimize")

    def generate(self, shape, rng):
        return rng.uniform(0.1, 1, (shape.n, 2))

    def read(self, path):
        return np.loadtxt(path)

    def encode(self, jobs):
        return np.log(jobs)

    def decode_keys(self, jobs, keys):
        durations, weights = jobs[np.argsort(keys)].T
        return weights @ durations.cumsum()

    def rules(self):
        return super().rules() | {"optimal": lambda jobs: jobs[:, 0] / jobs[:, 1]}
"""
QUICK = [
    *("--training.n=20", "--validation.n=20", "--training.count=16", "--validation.count=8"),
    *("--tester.evaluations=120", "--workers=1"),
]


@pytest.fixture(autouse=True)
def write_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scheduling.py").write_text(SOURCE)


@pytest.mark.parametrize(
    ("preset", "flags"),
    [
        ("cma", ["--stopping.epochs=20"]),
        ("cma", ["--stopping.epochs=8", "--fitness.evaluations=4", "--cma.population=8"]),
        ("rkga", ["--stopping.epochs=40"]),
        ("adam", ["--adam.label_evaluations=1000"]),
        ("reinforce", []),
    ],
)
def test_every_strategy_minimises_the_objective(preset, flags):
    task = create_task(TASK)
    run = train(load_config(preset, *QUICK, *flags, task=task), "run", task=task)
    assert run.report.gained and 0 < run.validation < run.start_validation
    assert run.report.mean("optimal") <= run.report.mean() < 1.03 * run.report.mean("optimal")
    assert read_events("run").Scalars("validation/best")[-1].value == pytest.approx(run.validation)
    assert "validation/delay" in read_events("run").Tags()["scalars"]
    text = str(run) + Path("run/config.yaml").read_text() + run.model.read_text()
    assert "Delay" in text and not re.search(
        "length|beam|symbols|flanked|cuts", text, re.IGNORECASE
    )
    model, jobs = load_model(run.model), np.random.default_rng(0).uniform(0.1, 1, (50, 2))
    assert sorted(task.predict_keys(model, jobs)) == np.linspace(0, 1, 50).tolist()
    assert model.brkga_options["greedy_rate"] == run.search_settings["greedy_rate"]
    assert model.provenance["validation"] == run.validation


def test_network_must_score_every_key():
    class PoolingModule(torch.nn.Linear):
        def forward(self, features):
            return super().forward(features[1:])

    task = create_task(TASK)
    with pytest.raises(lcsqs.InputError, match="not one score for each of 20 keys"):
        train(load_config("cma", *QUICK, task=task), "run", task=task, network=PoolingModule(2, 1))


def test_commands_take_the_task_file(capsys):
    Path("jobs").mkdir()
    for seed in range(6):
        np.savetxt(f"jobs/{seed}", np.random.default_rng(seed).uniform(0.1, 1, (20, 2)))
    searching = f"jobs --task {TASK} --evaluations 150 --workers 2".split()
    training = f"--task={TASK}", *QUICK, "--stopping.epochs=15"
    assert run_command(["tune", *searching, "--guide=optimal", "--trials=3", "--out=t.yaml"]) == 0
    configs = "--config=cma", "--config=t.yaml"
    assert run_command(["train", *configs, *training, "--workers=2", "--out=run"]) == 0
    tuned = load_config("t.yaml", f"--task={TASK}")
    assert load_model("run/model.json").brkga_options["greedy_rate"] == tuned.tester.greedy_rate

    methods = "--methods", "plain=brkga", "learned=brkga:run/model.json", "--brkga=t.yaml"
    for _ in range(2):  # The second call reads the stored results.
        assert run_command(["evaluate", *searching, *methods, "--out=out"]) == 0
        assert re.search(r"learned .* -\d.* 6 / 0 / 0 .* better", capsys.readouterr().out)
    assert len(Path("out/results.csv").read_text().splitlines()) == 1 + 12

    assert (
        run_command(["compare", "--configs", "cma", "rkga", "--seeds", "0", *training, "--out=c"])
        == 0
    )
    assert json.loads(Path("c/summary.json").read_text())["objective"]["direction"] == "minimize"
    with pytest.raises(lcsqs.InputError, match="pass its task"):
        load_network("run")
    program = (
        "import sys, numpy, lcsqs_learn, scheduling\n"
        "model = lcsqs_learn.load_model('run/model.json')\n"
        "scheduling.Scheduling().solve(numpy.loadtxt('jobs/0'), model, evaluations=9)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

    Path("scheduling.py").write_text(SOURCE.replace("weights @", "2 * weights @"))
    assert run_command(["train", *configs, *training, "--out=run"]) == 2
    assert run_command(["evaluate", *searching, *methods, "--out=out"]) == 0
    assert len(Path("out/results.csv").read_text().splitlines()) == 1 + 24


def test_knapsack_example_finds_the_optimum():
    example = runpy.run_path(str(ROOT / "scripts/examples/knapsack.py"))
    (instance,) = example["parse_instances"]("1  4 2 0  10 7 6 1  5 3 3 1  1 2 2 9  6 5")
    assert example["Knapsack"]().solve(instance, evaluations=200).objective == 7 + 6


def test_set_cover_example_finds_the_optimum_and_trains(monkeypatch):
    example = runpy.run_path(str(ROOT / "scripts/examples/set_cover.py"))
    task, rng = example["SetCover"](), np.random.default_rng(0)
    costs, contains = rng.integers(1, 9, 10), rng.random((10, 7)) < 0.4
    rows = [[len(sets), *sets + 1] for sets in map(np.flatnonzero, contains.T)]
    instance = example["parse_instance"](" ".join(map(str, itertools.chain([7, 10], costs, *rows))))
    subsets = map(np.array, itertools.product([False, True], repeat=10))
    optimum = min(costs[chosen].sum() for chosen in subsets if contains[chosen].any(axis=0).all())
    assert task.solve(instance, evaluations=500).objective == optimum

    monkeypatch.setattr("lcsqs_learn.training.train.trace_module", lambda *_: "not traced")
    samples = [task.generate(SimpleNamespace(n=300, m=60), rng) for _ in range(24)]
    config = load_config(
        "adam", "--workers=1", "--stopping.epochs=4", "--tester.evaluations=1", task=task
    )
    train(config, "run", task=task, sets=(samples[:20], samples[20:]))
    losses = [point.value for point in read_events("run").Scalars("train/loss")]
    assert losses[-1] < losses[0]
