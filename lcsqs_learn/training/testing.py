"""The searches on the test set, for the final report."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from lcsqs import __version__
from lcsqs.io.model_files import read_json, write_text
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError
from lcsqs_learn.networks.network import Network, hash_state
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.training import charts
from lcsqs_learn.training.report import MODEL, UNTRAINED, WARM_START, TrainingReport
from lcsqs_learn.training.run import TrainingRun


def _get_evaluate_function(run: TrainingRun, method: Network | str) -> Callable[[str, Any], Floats]:
    """Return the function from a split and solver settings to the values of a network or rule."""
    if isinstance(method, str):
        return partial(run.evaluator.evaluate_baseline, method)
    return partial(run.evaluator.evaluate_network, method)


def select_tester(run: TrainingRun, method: Network | str) -> dict[str, Any]:
    """Return the task's variant of the tester that is best for `method` on the validation set."""
    variants, evaluate = run.setup.task.list_tester_variants(), _get_evaluate_function(run, method)

    def compute_fitness(variant: dict[str, Any]) -> float:
        values = evaluate("validation", replace(run.config.tester, **variant))
        return run.objective.sign * values.mean()

    return max(variants, key=compute_fitness) if len(variants) > 1 else variants[0]


def create_final_report(run: TrainingRun, search_settings: dict[str, Any]) -> TrainingReport:
    """Test the model with `search_settings`, and each baseline with its own best settings."""
    setup, network, path = run.setup, run.network, run.directory.path
    test_set, tester = setup.provenance["instances"]["test"], setup.config.tester
    inputs = [hash_state(network), tester, search_settings, test_set["digest"], setup.manifest]
    key = fingerprint([__version__, *inputs])
    with suppress(OSError, InputError, KeyError, TypeError):
        stored = read_json(path / "report.json")
        if stored.pop("key") == key:
            stored["objective"] = run.objective
            return TrainingReport(**stored)
    split = "test" if test_set["count"] else "validation"

    def test_baseline(method: Network | str) -> Floats:
        evaluate = _get_evaluate_function(run, method)
        return evaluate(split, replace(tester, **select_tester(run, method)))

    model_tester = replace(tester, **search_settings)
    values = {MODEL: run.evaluator.evaluate_network(network, split, model_tester)}
    if run.start_state:
        network.load_state_dict(run.start_state)
        values[WARM_START if setup.has_given_weights else UNTRAINED] = test_baseline(network)
        network.load_state_dict(run.best_state)
    values |= {name: test_baseline(name) for name in setup.task.rules()}
    report = TrainingReport(
        {label: column.tolist() for label, column in values.items()},
        held_out=split == "test",
        unchanged=run.state.best_epoch == 0,
        objective=run.objective,
    )
    if report.held_out:
        run.log_scalar(charts.TEST, report.mean())
    _log_figures(run)
    run.writer.flush()
    write_text(path / "report.md", f"{report}\n")
    write_text(path / "report.json", json.dumps({"key": key, **asdict(report)}))
    return report


def _log_figures(run: TrainingRun) -> None:
    predictor, inputs = run.network.to_predictor(), run.evaluator.get_inputs("validation")
    figures = run.setup.task.create_figures(
        run.setup.sets.samples["validation"], lambda index: predictor(inputs[index])
    )
    for tag, figure in figures.items():
        run.writer.add_figure(tag, figure, run.state.epochs)
