"""An estimate of a run's duration, from a few trial searches."""

from typing import Any

from lcsqs.runtime.clock import read_clock
from lcsqs_learn.networks.network import Network
from lcsqs_learn.tasks.task import validate_inputs
from lcsqs_learn.training.setup import RunSetup
from lcsqs_learn.training.workload import Workload

_TRIAL_COUNT = 3
_SHORT_SEARCH_SECONDS, _BATCH_SIZE = 5e-4, 10


def _measure_search_seconds(
    workload: Workload, network: Network, split: str, solver_config: Any
) -> float:
    """Time one search. This also compiles the kernels before the workers need them."""
    trial, factor = solver_config.shorten()
    predictor = network.to_predictor()
    seconds: list[float] = []
    for index in range(min(len(workload.samples[split]), _TRIAL_COUNT)):
        instance = workload.get_instance(split, index)
        calls_model = workload.task.calls_model_in_solver(solver_config)
        inputs = None if calls_model else validate_inputs(workload.task.encode(instance))
        prediction = predictor if inputs is None else predictor(inputs)
        if not (calls_model and seconds):
            workload.search(instance, [prediction], trial)  # The first one builds tables.
        start_time = read_clock()
        workload.search(instance, [prediction], trial)
        seconds.append(read_clock() - start_time)
        if seconds[-1] < _SHORT_SEARCH_SECONDS:  # Short searches are faster in a batch.
            start_time = read_clock()
            workload.search(instance, [prediction] * _BATCH_SIZE, trial)
            seconds[-1] = (read_clock() - start_time) / _BATCH_SIZE
    return solver_config.time_limit or factor * sum(seconds) / len(seconds)


def _format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _count_searches_per_epoch(setup: RunSetup) -> int:
    """A user's strategy is assumed to have the population of the one that it replaces."""
    config, instances = setup.config, len(setup.sets.samples["training"])
    if setup.factory:
        population = (config.rkga if setup.stages[-1] == "rkga" else config.cma).population
        return population * min(config.evolution.batch or instances, instances)
    return config.reinforce.tries * instances if setup.searches_training_set else 0


def format_cost_estimate(setup: RunSetup, workload: Workload, workers: int) -> str:
    network, searches = setup.network, _count_searches_per_epoch(setup)
    config, count = workload.task.config, len(workload.samples["validation"])
    rounds = count / min(workers, count)
    validation_seconds = rounds * _measure_search_seconds(
        workload, network, "validation", config.validator
    )
    text = f"cost with workers={workers}: {_format_duration(validation_seconds)} per validation"
    epochs = config.stopping.epochs
    if config.stopping.max_seconds:
        return f"{text}, and at most {config.stopping.max_seconds:g} s of training"
    if not searches:
        return f"{text}, one in each of at most {epochs} epochs"
    epoch_seconds = (
        searches * _measure_search_seconds(workload, network, "training", config.fitness) / workers
    )
    return (
        f"{text}, and {_format_duration(epoch_seconds)} of searches per epoch "
        f"({_format_duration(epochs * epoch_seconds)} for all {epochs}); "
        "better predictions often take longer"
    )
