import csv
from statistics import fmean

import pytest

import lcsqs
from lcsqs.io.sequences import format_benchmark
from lcsqs.square.brkga import load_brkga_settings
from lcsqs_learn import Effort, Solver, evaluate, tune
from lcsqs_learn.executors import ExecutorConfig

IN_PROCESS = {"effort": Effort(evaluations=3), "placement": ExecutorConfig(workers=1)}


@pytest.fixture
def instances(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=files").mkdir()
    for seed in range(7):
        strings = lcsqs.generate("flanked", 500, 20, seed=seed).strings
        (tmp_path / "=files" / f"{seed}.txt").write_text(format_benchmark(strings, 12))
    return ["=files"]


def test_evaluation_resumes_from_a_truncated_file(tmp_path, instances):
    path, methods = tmp_path / "out" / "results.csv", ["beam", "beam:cma"]
    rows = evaluate(instances, methods, "out", **IN_PROCESS)
    path.write_bytes(path.read_bytes()[:-9])
    again = evaluate(instances, methods, "out", seeds=2, **IN_PROCESS)
    stored = list(csv.DictReader(path.read_text().splitlines()))
    assert len(stored) == len({row["key"] for row in stored}) == len(again) == 28
    assert set(rows[:-1]) <= set(again)
    assert stored[0]["instance"] == "'=files/0.txt"
    with pytest.raises(lcsqs.InputError, match="different run"):
        evaluate(instances, methods, "out", effort=Effort(evaluations=4))


def test_tuning_writes_the_best_trial(instances):
    settings, length, preset_length = tune(instances, "tuned.yaml", trials=4, **IN_PROCESS)
    assert load_brkga_settings("tuned.yaml") == settings
    methods = {"tuned": Solver("brkga", brkga=settings), "preset": Solver("brkga")}
    rows = evaluate(instances, methods, "out", **IN_PROCESS)
    means = [fmean(row.length for row in rows if row.method == label) for label in methods]
    assert means == pytest.approx([length, preset_length]) and length >= preset_length
