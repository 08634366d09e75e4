"""The data and functions of the workers. This module must not import torch."""

import functools
import math
import numbers
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from lcsqs.models.predictors import Predictor
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError
from lcsqs_learn.tasks.task import Outcome, Task, validate_inputs

_CACHE_BYTES = 8_000_000  # Of samples. Their prepared tables take about 60 times as much.
_MIN_CACHE_SIZE, _MEASURED_SAMPLES = 4, 10


class Workload:
    """A task and named sets of samples, whose instances are prepared when first needed."""

    def __init__(self, task: Task, samples: Mapping[str, Sequence[Any]]) -> None:
        self.task, self.samples = task, samples
        measured = [sample for part in samples.values() for sample in part[:_MEASURED_SAMPLES]]
        size = len(cloudpickle.dumps(measured)) / max(len(measured), 1)
        self.get_instance = functools.lru_cache(max(int(_CACHE_BYTES / size), _MIN_CACHE_SIZE))(
            lambda name, index: task.prepare(samples[name][index])
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Workload, (self.task, self.samples)

    def search(self, instance: Any, predictions: Any, solver_config: Any) -> list[Outcome]:
        """Each prediction is an array of network outputs, a network, or a baseline's name."""
        task = self.task
        outcomes: Sequence[float | Outcome]
        if isinstance(predictions[0], str):
            outcomes = [
                task.search(instance, task.rules()[name](instance), solver_config)
                for name in predictions
            ]
        elif isinstance(predictions[0], Predictor):
            outcomes = [
                task.search(instance, task.create_guide(network), solver_config)
                for network in predictions
            ]
        else:
            outcomes = task.search_batch(instance, np.asarray(predictions), solver_config)
        return [
            _check_outcome(outcome if isinstance(outcome, Outcome) else Outcome(outcome, 1))
            for outcome in outcomes
        ]


def _check_outcome(outcome: Outcome) -> Outcome:
    if not (isinstance(outcome.value, numbers.Real) and math.isfinite(outcome.value)):
        raise InputError(f"a task's search must return a finite number, got {outcome.value!r:.60}")
    return outcome


class SearchJob(NamedTuple):
    split: str
    instance_index: int
    predictions: Sequence[Any]
    solver_config: Any


def run_jobs(workload: Workload, jobs: Sequence[SearchJob]) -> tuple[Floats, float]:
    """Return (value, search count) for every prediction of every job, and the total seconds."""
    start_time, outcomes = time.perf_counter(), []
    for job in jobs:
        instance = workload.get_instance(job.split, job.instance_index)
        outcomes += workload.search(instance, job.predictions, job.solver_config)
    return np.array(outcomes, float), time.perf_counter() - start_time


def encode_instances(workload: Workload, part: tuple[str, range]) -> list[Floats]:
    name, indices = part
    return [validate_inputs(workload.task.encode(workload.get_instance(name, i))) for i in indices]


def estimate_gradients(workload: Workload, jobs: Sequence[Any]) -> list[tuple[Floats, Outcome]]:
    return [_estimate_gradient(workload, *job) for job in jobs]


def _estimate_gradient(
    workload: Workload, index: int, outputs: Floats, seed: list[int]
) -> tuple[Floats, Outcome]:
    """Return the policy gradient by `outputs` on one training instance, and the mean value.

    The gradient is mean(advantage · ∇ log p), with advantage = (fitness − mean) / std over the
    samples of this instance.
    """
    task, instance = workload.task, workload.get_instance("training", index)
    config = task.config
    rng = np.random.default_rng(seed)
    samples, gradients = task.explore(instance, outputs, config.reinforce.tries, rng)
    outcomes = workload.search(instance, samples, config.fitness)
    values, searches = np.array(outcomes, float).T
    advantages = task.objective.sign * (values - values.mean()) / (values.std() or 1) / len(values)
    gradient = (advantages @ gradients.reshape(len(values), -1)).reshape(outputs.shape)
    return gradient, Outcome(values.mean(), int(searches.sum()))
