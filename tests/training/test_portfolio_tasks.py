"""The tasks whose models guide the portfolio."""

import numpy as np
import pytest

import lcsqs
import lcsqs_learn
from lcsqs.models.column_weights import COLUMN_FEATURES, ColumnWeightModel, compute_column_features
from lcsqs.models.selector import CONFIG_NAMES, InstanceFeatures, SelectorModel
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings, find_conserved_offsets
from lcsqs_learn.tasks.registry import create_task

QUICK = ["--stopping.epochs=2", "--adam.epochs=2", "--workers=1", "--tester.work_limit=0.005"]
TASK_FLAGS = {
    "score": ["--score.label_work=0.005", "--evolution.batch=2"],
    "planner": [
        "--planner.least_work=0.005",
        "--planner.most_work=0.005",
        "--validator.work_limit=0.005",
    ],
}
DNA = str.maketrans("abcd", "ACGT")
FAMILY = lcsqs.generate("evolved", 200, 6, 4, evolution=lcsqs.Evolution(0.2)).strings


def create_configured_task(name):
    return create_task(name).with_config(lcsqs_learn.load_config(name, *TASK_FLAGS[name]), None)


@pytest.mark.parametrize(
    ("name", "kind"), [("score", ColumnWeightModel), ("planner", SelectorModel)]
)
def test_unlabelled_files_give_a_model_that_both_solvers_accept(tmp_path, monkeypatch, name, kind):
    (files := tmp_path / "files").mkdir()
    for seed in range(6):
        strings = lcsqs.generate("evolved", 150, 8, 4, seed=seed).strings
        (files / f"{seed}.fa").write_text(
            "".join(f">s{i}\n{s}\n".translate(DNA) for i, s in enumerate(strings))
        )
    config = lcsqs_learn.load_config(name, f"--folder={files}", *QUICK, *TASK_FLAGS[name])
    run = lcsqs_learn.train(config, tmp_path / "run")
    assert isinstance(lcsqs.load_guide(run.model), kind) and "start" in str(run)
    model, calls = lcsqs.load_guide(run.model), []
    forward = type(model.network).__call__
    monkeypatch.setattr(
        type(model.network), "__call__", lambda *args: calls.append(args[0]) or forward(*args)
    )
    for solver in (lcsqs.solve, lcsqs.longest_common_subsequence):
        baseline = solver(FAMILY, guide="none", work_limit=0.02).length
        calls.clear()
        assert solver(FAMILY, guide=model, work_limit=0.02).length >= 0.95 * baseline
        assert any(network is model.network for network in calls)


def test_score_labels_count_solution_symbols_per_column():
    labels = create_configured_task("score").label(lcsqs.Sample(FAMILY))
    instance = Instance(FAMILY, copies=1)
    columns = align_strings(instance)
    lcs_labels = labels[-len(columns) :]
    conserved = columns.positions[find_conserved_offsets(instance, columns)]
    assert lcs_labels.sum() == pytest.approx(
        lcsqs.longest_common_subsequence(FAMILY, work_limit=0.1).length, abs=3
    )
    assert lcs_labels[conserved].mean() > 2 * np.delete(lcs_labels, conserved).mean()


def test_column_features_match_their_definitions():
    source = lcsqs.generate("uniform", 120, 1, 4).strings[0]
    other = "a" if source[60] != "a" else "b"
    instance = Instance([source, source, source[:60] + other + source[61:], source[10:]], copies=1)
    columns = align_strings(instance)
    features = dict(zip(COLUMN_FEATURES, compute_column_features(instance, columns).T))
    assert np.flatnonzero(features["conserved"] == 0).tolist() == [*range(10), 60]
    assert np.flatnonzero(features["covering"] == 0.75).tolist() == [*range(10)]
    assert features["conserved-5"][56:65] == pytest.approx([1, 1, *[0.8] * 5, 1, 1])
    weights = lcsqs.load_guide("score").predict(instance, columns, Budget())
    assert weights[40] > weights[60] > 0


def test_selector_labels_favour_the_cut_prior_on_a_planted_square():
    planner = create_task("planner").with_config(
        lcsqs_learn.load_config(
            "planner",
            "--problems=[square]",
            "--planner.least_work=0.03",
            "--planner.most_work=0.03",
        ),
        None,
    )
    (targets,) = planner.label(lcsqs.generate("tandem", 600, 30, 12))["targets"]
    scores = dict(zip(CONFIG_NAMES, targets))
    assert scores["cut_prior"] == 1 and scores["random_model"] < 0.1


@pytest.mark.parametrize(
    ("family", "config_name"), [("uniform", "random_model"), ("evolved", "alignment")]
)
def test_pretrained_selector_predicts_the_usual_winners(family, config_name):
    mutation_model = lcsqs.Evolution(0.2) if family == "evolved" else None
    sample = lcsqs.generate(family, 800, 40, 4, seed=7, evolution=mutation_model)
    planner = create_task("planner").with_config(lcsqs_learn.load_config("planner"), None)
    features, _ = planner.encode(planner.prepare(sample))  # For the square, and for the LCS.
    probabilities = lcsqs.load_guide("planner").predict(InstanceFeatures(*features))
    # An inapplicable config has no label, so its probability is arbitrary.
    assert (
        max({"random_model", "planted_model", "cut_prior", config_name}, key=probabilities.get)
        == config_name
    )


def test_guide_none_loads_no_model(monkeypatch):
    monkeypatch.delattr("lcsqs.models.loading.load_document")
    monkeypatch.delattr("lcsqs.models.loading.load_default_models")
    assert lcsqs.solve(FAMILY, guide="none", work_limit=0.01).length > 60
    assert lcsqs.longest_common_subsequence(FAMILY, guide="none", work_limit=0.01).length > 60


def test_cut_guide_is_rejected_for_lcs():
    with pytest.raises(lcsqs.InputError, match="only squares"):
        lcsqs.longest_common_subsequence(FAMILY, guide="cma")
