"""`train`: starts or resumes a run, executes its stages, exports the model and tests it."""

import json
import logging
import math
import random
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from lcsqs.io.model_files import PathLike, write_text
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import require
from lcsqs.runtime.progress import show_progress
from lcsqs_learn.networks.network import Network
from lcsqs_learn.networks.onnx_files import ExportError, check_graph, trace_module
from lcsqs_learn.runs.directory import open_run_directory
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.strategies.strategy import StrategyFactory
from lcsqs_learn.tasks.registry import load_config
from lcsqs_learn.tasks.task import Task
from lcsqs_learn.training import charts, migrations
from lcsqs_learn.training.checkpoints import has_valid_checkpoints, load_latest_checkpoint
from lcsqs_learn.training.cost import format_cost_estimate
from lcsqs_learn.training.evaluator import Evaluator
from lcsqs_learn.training.evolution import run_evolution
from lcsqs_learn.training.examples import create_examples
from lcsqs_learn.training.export import write_run_model
from lcsqs_learn.training.gradient_options import GradientOptions
from lcsqs_learn.training.hparams import log_session
from lcsqs_learn.training.report import TrainingReport
from lcsqs_learn.training.run import TrainingRun
from lcsqs_learn.training.setup import MUTABLE_KEYS, RunSetup, has_run_weights, set_up_run
from lcsqs_learn.training.state import CurvePoint
from lcsqs_learn.training.testing import create_final_report, select_tester
from lcsqs_learn.training.workload import Workload

_LABELLING_FRACTION = 0.5  # Of `stopping.max_seconds`. Later samples are not labelled.
_logger = logging.getLogger("lcsqs")


@dataclass(frozen=True)
class TrainResult:
    network: Network  # With the weights that were best on validation.
    model: Path | None  # None for a module that cannot be exported.
    validation: float
    epochs: int
    evaluations: int  # Searches, those of validation included.
    seconds: float  # Those of labels and validation included.
    stop_reason: str
    report: TrainingReport
    start_validation: float | None  # None for a run of format version 1.
    validation_seconds: float
    curve: list[CurvePoint]  # One point per validation. The last has the total training cost.
    search_settings: dict[str, Any]  # Those chosen on the validation set, such as greedy_rate.

    def __str__(self) -> str:
        cost = self.curve[-1]
        chosen = "".join(f"  chosen    {k} {value}\n" for k, value in self.search_settings.items())
        return (
            f"{self.report}\n\n"
            f"Validation {self.report.objective.name} {self.validation:.2f} after {self.epochs} "
            f"epochs, {cost.searches:,} searches and {cost.seconds:.1f} s, "
            f"and {self.validation_seconds:.1f} s of validation\n{chosen}"
            f"  stopped   {self.stop_reason}\n  model     {self.model or 'cannot be exported'}"
        )


def train(
    config: BaseTrainConfig | PathLike,
    out: PathLike,
    *,
    task: Task | None = None,
    network: nn.Module | None = None,
    strategy: StrategyFactory | None = None,
    sets: Sequence[Sequence[Any]] | None = None,
    callbacks: Sequence[Any] | None = None,
    optimizer: Callable[..., torch.optim.Optimizer] | None = None,
    lr_scheduler: Callable[[torch.optim.Optimizer], Any] | None = None,
) -> TrainResult:
    """Train a model in the directory `out`. The same call resumes an interrupted run.

    Args:
        config: Settings, a preset's name or a YAML file.
        out: The run's directory.
        task: Your own problem, instead of the one that the config names.
        network: Your own module. Training starts from its weights, and leaves the best ones in it.
        strategy: A factory of an ask/tell optimiser, given the initial weights and the seed.
        sets: Your own training and validation instances, and perhaps test instances.
        callbacks: Lightning callbacks, for the strategies adam and reinforce.
        optimizer: A function from the parameters to a torch optimiser, instead of Adam.
        lr_scheduler: A function from the optimiser to a scheduler, which steps after each epoch,
            or to Lightning's dictionary with the keys `scheduler` and `interval`.
    """
    settings = config if isinstance(config, BaseTrainConfig) else load_config(config, task=task)
    options = GradientOptions(tuple(callbacks or ()), optimizer, lr_scheduler)
    with _isolate_global_state(settings.seed), _exit_on_sigterm():
        setup = set_up_run(settings, Path(out), task, network, strategy, sets, options)
        initial_state = setup.network.copy_state()
        try:
            return _execute_run(setup, Path(out))
        except BaseException:
            setup.network.load_state_dict(initial_state)  # So that the same call can be repeated.
            raise


def _execute_run(setup: RunSetup, path: Path) -> TrainResult:
    config, samples = setup.config, dict(setup.sets.samples)
    if not setup.searches_training_set:  # Adam's instances are sent to one worker each, not to all.
        samples["training"] = []
    ignored_keys = MUTABLE_KEYS + migrations.BYTECODE_KEYS
    with (
        open_run_directory(path, setup.manifest, config, ignored_keys) as directory,
        config.create_executor(Workload(setup.task, samples)) as executor,
    ):
        run = TrainingRun(setup, directory, Evaluator(executor))
        if checkpoint := load_latest_checkpoint(path):
            _restore_run(run, checkpoint)
        write_text(path / "instances.json", json.dumps(setup.provenance["instances"], indent=1))
        with log_session(setup, path):
            executor.start()
            _trace_if_needed(run)
            if checkpoint and migrations.is_from_earlier_release(checkpoint):
                run.revalidate_best_weights()
            if not _is_finished(run):
                _run_stages(run)
            return _finish_run(run, checkpoint)


def _is_finished(run: TrainingRun) -> bool:
    return run.is_last_stage and bool(run.get_stop_reason())


def _restore_run(run: TrainingRun, checkpoint: dict[str, Any]) -> None:
    path, has_same_weights = run.directory.path, has_run_weights(run.setup, checkpoint)
    run.restore(checkpoint)
    require(
        run.max_epochs is None or run.state.stage_epochs <= run.max_epochs,
        f"{path} has run {run.state.stage_epochs} epochs, more than stopping.epochs",
    )
    max_seconds = run.config.stopping.max_seconds
    stored_max_seconds = (
        checkpoint["provenance"]["config"]["stopping"].get("max_seconds") or math.inf
    )
    require(
        not run.state.is_budget_spent(run.config.stopping)
        or stored_max_seconds <= (max_seconds or 0),
        f"{path} has run {run.state.training_seconds:.1f} s, more than stopping.max_seconds",
    )
    require(
        has_same_weights or not _is_finished(run),
        f"{path} contains a finished run that started from other weights; choose another "
        "directory, or restore its initial weights with load_network(..., initial=True). "
        "To repeat a call, seed torch before you build the module",
    )
    if not has_same_weights:
        _logger.warning(f"the weights of {path} replace those of the module")


def _trace_if_needed(run: TrainingRun) -> None:
    if not (run.graph or run.network.to_numpy_model()):
        try:
            run.graph = trace_module(run.network, run.setup.encode_examples())
        except ExportError as error:
            run.graph = str(error)
            _logger.warning(f"{error}; it will train, and solve as run.network.as_guide()")


def _run_stages(run: TrainingRun) -> None:
    """A stage is one strategy: `config.strategy`, and then perhaps `config.then`."""
    setup, evaluator = run.setup, run.evaluator
    _logger.info(format_cost_estimate(setup, evaluator.workload, evaluator.executor.workers))
    evaluator.get_inputs("validation")  # Starts the workers before any cost is counted.
    if run.state.epochs:
        _logger.info(f"resuming after epoch {run.state.epochs}")
    else:
        charts.log_layout(run.writer, run.objective)
    while not _is_finished(run):
        if run.get_stop_reason():
            run.advance_stage()
            continue
        with show_progress(setup.stages[run.state.stage], 1) as run.update_progress:
            _run_stage(run)


def _run_stage(run: TrainingRun) -> None:
    setup, state = run.setup, run.state
    factory = setup.factory if run.is_last_stage else None
    is_supervised = factory is None and setup.stages[state.stage] == "adam"
    run.start_clock()
    examples, cached_cpu_seconds = _label_training_set(run) if is_supervised else ([], 0.0)
    if not state.epochs and setup.needs_standardisation:
        inputs = [inputs for inputs, _ in examples] or run.evaluator.get_inputs("training")
        run.network.fit_standardisation(inputs)
    if not state.stage_epochs:  # A resumed stage has already been charged for its data.
        run.charge_training()
        # Cached labels cost what they did when they were computed, so that runs are comparable.
        state.cpu_seconds += cached_cpu_seconds
        state.seconds += cached_cpu_seconds / run.evaluator.executor.workers
        state.evaluations += len(examples)  # A label counts as one search.
        state.stage_start_seconds = state.training_seconds
    if not state.epochs:
        run.validate_initial_weights()
    if factory:
        run_evolution(run, factory)
    elif not run.get_stop_reason():
        # Importing Lightning takes seconds, and evolution does not need it.
        from lcsqs_learn.training.gradient import PolicyGradientModule, SupervisedModule
        from lcsqs_learn.training.lightning_trainer import fit_module

        fit_module(SupervisedModule(run, examples) if is_supervised else PolicyGradientModule(run))


def _label_training_set(run: TrainingRun) -> tuple[list[tuple[Floats, Floats]], float]:
    """Return the examples, and the CPU seconds that the cache saved."""
    state, max_seconds = run.state, run.config.stopping.max_seconds
    samples = run.setup.sets.samples["training"]
    examples, cached_cpu_seconds = create_examples(
        run.evaluator.executor,
        samples,
        run.setup.task_identity,
        max_count=state.example_count,
        max_seconds=_LABELLING_FRACTION * max_seconds if max_seconds and not state.epochs else None,
    )
    if len(examples) < len(samples):
        _logger.info(f"the budget allowed labels for {len(examples)} of {len(samples)} instances")
    state.example_count = len(examples)
    return examples, cached_cpu_seconds


def _finish_run(run: TrainingRun, restored: dict[str, Any] | None) -> TrainResult:
    """Export and test the best weights. `restored` is the checkpoint that the run started from."""
    state, path, sign = run.state, run.directory.path, run.objective.sign
    last_state = run.network.copy_state()
    run.network.load_state_dict(run.best_state)
    search_settings = select_tester(run, run.network)
    if isinstance(run.graph, bytes):
        check_graph(run.graph, run.network, run.setup.encode_examples())
    run.network.load_state_dict(last_state)
    run.provenance["search_settings"] = search_settings
    checkpoint = run.create_checkpoint()
    is_unchanged = restored and all(
        restored[key] == checkpoint[key] for key in ("standing", "provenance")
    )
    if not (is_unchanged and has_valid_checkpoints(path)):
        run.save()
    run.network.load_state_dict(run.best_state)
    model = None if isinstance(checkpoint["model"], str) else write_run_model(checkpoint, path)
    return TrainResult(
        run.network.eval(),
        model,
        sign * state.best_validation,
        state.epochs,
        state.evaluations,
        state.seconds,
        state.stop_reason,
        create_final_report(run, search_settings),
        None if state.start_validation is None else sign * state.start_validation,
        state.validation_seconds,
        [*map(CurvePoint._make, state.curve[:-1]), state.get_curve_point()],
        search_settings,
    )


@contextmanager
def _isolate_global_state(seed: int) -> Iterator[None]:
    """Seed torch and use one thread, which leaves the cores to the workers and fixes sum order."""
    threads = torch.get_num_threads()
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        torch.set_num_threads(1)
        with torch.random.fork_rng(devices=[]), threadpool_limits(1, "blas"):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Raise SystemExit on SIGTERM, so that the run stops its workers and records its status."""

    def exit_process(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGTERM, exit_process)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
