import json
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import lcsqs
import reference
from helpers import SMALL, load_pretrained_network, read_events, read_model_content
from lcsqs.io.sequences import format_benchmark
from lcsqs.models.loading import BASELINE_NAMES
from lcsqs.random_keys.population import Population
from lcsqs.runtime.budget import Budget
from lcsqs.square.decoder import round_cuts
from lcsqs_learn import CutNetwork, PositionNetwork, Search, export, load_config, train
from lcsqs_learn.configuration import list_presets
from lcsqs_learn.executors import Executor
from lcsqs_learn.settings.base import CmaSettings, RkgaSettings
from lcsqs_learn.strategies.cma import Cma
from lcsqs_learn.strategies.rkga import Rkga
from lcsqs_learn.tasks import cuts
from lcsqs_learn.tasks.cut_labels import compute_optimal_cut_ranges
from lcsqs_learn.training.evaluator import Evaluator
from lcsqs_learn.training.examples import create_examples
from lcsqs_learn.training.splits import load_splits
from lcsqs_learn.training.workload import Workload

TOY = "--training.n=30", "--training.count=40"
POSITIONS = (
    "--training.family=tandem",
    "--training.count=16",
    "--validator.work_limit=0.02",
    "--stopping.epochs=2",
)


def create_cut_task(config):
    return cuts.CutTask().with_config(config, None)


def test_cut_network_has_41_weights_that_round_trip():
    network, weights = CutNetwork(), np.arange(41.0)
    network.set_flat_weights(weights)
    assert (network.get_flat_weights() == weights).all()
    assert network.body[2].bias.item() == 40


@pytest.mark.parametrize("kind", [CutNetwork, PositionNetwork])
def test_torch_and_numpy_models_give_the_same_predictions(kind):
    torch.manual_seed(0)
    instance, network = lcsqs.generate("flanked", 200, 30).instance(), kind()
    network.fit_standardisation([network.encode(instance)])
    network.set_flat_weights(network.get_flat_weights() * (1 if kind is CutNetwork else 4))
    restored = kind()
    restored.load_numpy_model(network.to_numpy_model())
    guides = network.as_guide(), network.make_guide(network.to_numpy_model()), restored.as_guide()
    cuts = [
        round_cuts(g.fractions(instance, 3, Budget()), instance.lengths).tolist() for g in guides
    ]
    solution = np.arange(12, dtype=np.int32)
    priors = [guide.prior(instance, solution, 3, Budget()) for guide in guides]
    prior_without_incumbent = guides[0].prior(instance, solution[:0], 3, Budget())
    assert (
        guides[0].uses_solution
        == (kind is PositionNetwork)
        == (prior_without_incumbent != priors[0]).any()
    )
    assert cuts[0] == cuts[1] == cuts[2] and len(set(cuts[0])) > 1
    assert priors[0] == pytest.approx(priors[1], rel=1e-4)


@pytest.mark.parametrize(
    ("preset", "flags"),
    [
        ("rkga", ()),
        ("cma", ("--fitness.method=soft",)),
        ("adam", TOY),
        ("positions", POSITIONS),
        ("reinforce", ()),
        ("adam-planted", ("--then=cma", "--adam.epochs=2")),
    ],
)
def test_exported_model_reproduces_its_validation_value(tmp_path, preset, flags):
    config = load_config(preset, *SMALL, *flags)
    run = train(config, tmp_path / "run")
    model = export(tmp_path / "run", tmp_path / "model.json")
    options = vars(config.validator.to_solve_settings()) | {"guide": model}
    lengths = [
        lcsqs.solve(sample.strings, **options).length
        for sample in load_splits(create_cut_task(config)).samples["validation"]
    ]
    writer = read_events(tmp_path / "run")
    logged = max(point.value for point in writer.Scalars("validation/length"))
    assert np.mean(lengths) == run.validation == pytest.approx(logged)
    assert json.loads(model.read_text())["provenance"]["validation"] == run.validation
    assert read_model_content(model) == read_model_content(run.model)
    strategy_tags = {"train/loss" if config.strategy == "adam" else "train/mean_fitness"}
    assert {"compare/by_seconds", "speed/evaluations_per_second", *strategy_tags} <= set(
        writer.Tags()["scalars"]
    )
    assert writer.Tags()["histograms"] and writer.Tags()["images"] == ["validation/cuts"]


def test_finished_run_is_unchanged_and_a_different_one_rejected(tmp_path):
    config = load_config("cma", *SMALL)
    first = train(config, tmp_path)
    stamp = (tmp_path / "last.ckpt").stat().st_mtime_ns
    assert train(config, tmp_path).evaluations == first.evaluations
    with pytest.raises(lcsqs.InputError, match="different run: its seed is 0"):
        train(load_config("cma", *SMALL, "--seed=1"), tmp_path)
    with pytest.raises(lcsqs.InputError, match="contains other files"):
        train(config, tmp_path.parent)
    assert (tmp_path / "last.ckpt").stat().st_mtime_ns == stamp
    (tmp_path / "best.ckpt").write_bytes(b"PK")
    with pytest.raises(lcsqs.InputError, match="corrupt"):
        export(tmp_path, tmp_path / "out.json")


def test_first_drop_rule_stops_at_the_first_decrease(tmp_path):
    flags = "--stopping.rule=first-drop", "--stopping.epochs=60", "--evolution.validate_every=1"
    run = train(load_config("cma", *SMALL, *flags), tmp_path)
    _, *rising, last = (point.value for point in read_events(tmp_path).Scalars("validation/length"))
    assert "dropped" in run.stop_reason and rising == sorted(rising) and last < rising[-1]


@pytest.mark.parametrize("preset", ["rkga", "cma"])
def test_constant_fitness_stops_training(tmp_path, preset):
    samples = [lcsqs.Sample(["abc", "def"])]
    config = load_config(preset, *SMALL, "--stopping.epochs=50", "--stopping.stall=15")
    run = train(config, tmp_path, sets=(samples, samples))
    assert "constant" in run.stop_reason and "gained nothing" in str(run) and not run.report.gained


@pytest.mark.parametrize(
    ("model", "preset"), [("cma", "rkga"), ("cma", "cma"), ("positions", "cma")]
)
def test_warm_start_sets_the_initial_weights(tmp_path, model, preset):
    flags = f"--network.warm_start={model}", "--cma.step=1e-6", "--stopping.epochs=1"
    sizes = "--training.n=500", "--training.m=20", "--rkga.bound=1e-3"
    run = train(load_config(preset, *SMALL, *flags, *sizes), tmp_path)
    start = load_pretrained_network(type(run.network), model)
    assert run.network.get_flat_weights() == pytest.approx(start.get_flat_weights(), abs=1e-4)
    assert torch.equal(run.network.std, start.std)


def test_directory_is_split_three_ways_and_the_split_is_recorded(tmp_path):
    (tmp_path / "files").mkdir()
    for number, seed in enumerate([0, 1, 2, 3, 4, 5, 0]):
        strings = lcsqs.generate("flanked", 80 + seed, 4, seed=seed).strings
        (tmp_path / "files" / f"{number}.txt").write_text(format_benchmark(strings, 12))
    run = train(load_config("rkga", *SMALL, f"--folder={tmp_path / 'files'}"), tmp_path / "run")
    record = json.loads((tmp_path / "run" / "instances.json").read_text())
    assert [len(record[name]["files"]) for name in ("training", "validation", "test")] == [3, 2, 1]
    assert sorted(file[-5] for part in record.values() for file in part["files"]) == [*"012345"]
    assert lcsqs.load_guide(run.model).provenance["instances"] == record


@settings(max_examples=25)
@given(st.lists(st.text("ab", min_size=2, max_size=8), min_size=1, max_size=3))
def test_all_cuts_in_the_labelled_ranges_are_jointly_optimal(strings):
    ranges, optimum = (
        compute_optimal_cut_ranges(lcsqs.Sample(strings)),
        reference.compute_square_length(strings),
    )
    vectors = list(product(*(range(first, last + 1) for first, last in ranges)))
    assert vectors and all(
        2 * reference.compute_lcs_length(*reference.split_at_cuts(strings, c)) == optimum
        for c in vectors
    )


def test_labels_are_cached(monkeypatch):
    samples = [lcsqs.generate("uniform", 20, 3, 3, seed=seed) for seed in range(4)]
    executor = Executor(Workload(create_cut_task(load_config("adam")), {}))
    first, first_saving = create_examples(executor, samples, "cuts")
    monkeypatch.setattr(cuts, "compute_optimal_cut_ranges", None)
    again, saving = create_examples(executor, samples, "cuts")
    assert first_saving == 0 < saving
    assert np.array_equal([target for _, target in first], [target for _, target in again])
    with pytest.raises(TypeError):
        create_examples(executor, samples, "another task")


@pytest.mark.parametrize(("kind", "loss"), [("interval", 0), ("point", 0.15**2)])
def test_interval_loss_accepts_any_cut_in_the_range(kind, loss):
    task = create_cut_task(load_config("adam", f"--adam.loss={kind}"))
    assert task.loss(torch.tensor([[0.5]]), torch.tensor([[0.4, 0.9]])) == pytest.approx(loss)


@pytest.mark.parametrize(
    ("kind", "options", "size"),
    # CMA-ES has a diagonal covariance above 300 weights.
    [(Rkga, RkgaSettings(), 7), (Cma, CmaSettings(), 7), (Cma, CmaSettings(), 320)],
)
def test_strategies_beat_random_search_on_a_quadratic(kind, options, size):
    def compute_loss(candidates):
        return ((candidates - 0.4) ** 2).sum(axis=1)

    strategy, losses = kind(np.zeros(size), 0, options), []
    for _ in range(300):
        candidates = strategy.ask()
        strategy.tell(candidates, -compute_loss(candidates))
        losses += compute_loss(candidates).tolist()
    untrained = (kind(np.zeros(size), seed, options).ask() for seed in range(300))
    random_search_loss = min(compute_loss(candidates).min() for candidates in untrained)
    assert min(losses) < (0.1 * losses[0] if size == 7 else losses[0])
    assert min(losses) < 0.8 * random_search_loss


@pytest.mark.parametrize(("inheritance", "from_elite"), [(0.8, 0.8), (None, 0.1)])
def test_only_biased_crossover_favours_the_elite(inheritance, from_elite):
    population = Population(50, 1000, 100, 0, np.random.default_rng(0), inheritance)
    elite = np.arange(1000) < 100
    population.tell(np.tile(elite[:, None], 50) * 1.0, elite * 1.0)
    assert population.ask().mean() == pytest.approx(from_elite, abs=0.03)


def test_presets_load_and_share_their_validation_settings():
    configs = {name: load_config(name) for name in list_presets("")}
    assert (
        len(
            {
                (repr(configs[n].validation), configs[n].validator)
                for n in ("adam", "rkga", "cma", "reinforce", "letters")
            }
        )
        == 1
    )
    assert configs["paper-500"].rkga == RkgaSettings(20, 1, 7, 1.0)


def test_short_brkga_of_the_presets_runs_several_generations(monkeypatch):
    matings = []
    offspring = Population._draw_parent_ranks
    monkeypatch.setattr(
        Population, "_draw_parent_ranks", lambda p: matings.append(1) or offspring(p)
    )
    options = vars(load_config("rkga").validator.to_solve_settings())
    lcsqs.solve(lcsqs.generate("flanked", 200, 10).strings, **options)
    assert len(matings) >= 2
    assert Search("brkga", evaluations=10_000).to_solve_settings().brkga.population == 329


def test_each_generation_samples_a_batch_and_the_mean_is_validated(tmp_path, monkeypatch):
    batches, means, evaluate_population, mean = [], [], Evaluator.evaluate_population, Cma.mean
    monkeypatch.setattr(
        Evaluator, "evaluate_population", lambda *a: batches.append(a[5]) or evaluate_population(*a)
    )
    monkeypatch.setattr(Cma, "mean", lambda self: means.append(mean(self).copy()) or means[-1])
    run = train(load_config("cma", *SMALL, "--training.count=30", "--evolution.batch=3"), tmp_path)
    assert len(set(map(frozenset, batches))) == 6 and set(map(len, batches)) == {3}
    assert any((run.network.get_flat_weights() == weights).all() for weights in means)


@pytest.mark.parametrize("preset", ["cma", "reinforce"])
def test_training_without_labels_improves_a_network(tmp_path, preset):
    sizes = [f"--{part}.{key}" for part in ("training", "validation") for key in ("n=200", "m=10")]
    epochs = f"--stopping.epochs={30 if preset == 'cma' else 4}", "--evolution.validate_every=10"
    config = load_config(preset, *SMALL, *sizes, *epochs, "--training.count=48", "--test_count=20")
    report = train(config, tmp_path).report
    assert report.gained and report.mean() > report.mean("midpoint") + 2
    assert f"Training gained {report.mean() - report.mean('untrained'):.2f}" in str(report)
    assert set(report.values) == {"model", "untrained", *BASELINE_NAMES}
