"""Evaluation of predictions: the network runs in this process, and the searches in workers."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.resources import require_memory
from lcsqs_learn.executors import Executor
from lcsqs_learn.networks.network import Network
from lcsqs_learn.training.workload import SearchJob, Workload, encode_instances, run_jobs

_MESSAGE_SECONDS = 0.1  # Shorter messages have a high communication overhead.
_MESSAGES_PER_WORKER = 12  # Enough for load balancing.


class Evaluator:
    """Returns values as [prediction, instance]. They do not depend on how the work is split."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.workload: Workload = executor.shared
        self.searches = 0
        self._inputs: dict[str, list[Floats]] = {}
        self._seconds_per_search: dict[Any, float] = {}

    def get_indices(self, split: str) -> range:
        return range(len(self.workload.samples[split]))

    def get_inputs(self, split: str) -> list[Floats]:
        if split not in self._inputs:
            indices = self.get_indices(split)
            size = -(-len(indices) // (_MESSAGES_PER_WORKER * self.executor.workers))
            parts = [(split, indices[first : first + size]) for first in indices[::size]]
            encoded = self.executor.map(encode_instances, parts)
            first = next(encoded)
            require_memory(first[0].nbytes * len(indices), f"the features of the {split} set")
            self._inputs[split] = [*first, *chain.from_iterable(encoded)]
        return self._inputs[split]

    def evaluate_population(
        self,
        network: Network,
        candidates: Floats,
        split: str,
        solver_config: Any,
        indices: Sequence[int] | None = None,
    ) -> Floats:
        indices = self.get_indices(split) if indices is None else indices
        if not self.workload.task.calls_model_in_solver(solver_config):
            inputs = self.get_inputs(split)
            outputs = network.predict_population(candidates, [inputs[index] for index in indices])
            return self._run_searches(split, indices, outputs, solver_config, self.executor)
        if network.to_numpy_model():
            networks = [network.to_numpy_model() for _ in network.iterate_weights(candidates)]
            return self._run_searches(
                split, indices, [networks] * len(indices), solver_config, self.executor
            )
        # Workers have no torch, so a search that calls this module must run in this process.
        local_executor, predictions = (
            Executor(self.workload),
            [[network.to_predictor()]] * len(indices),
        )
        return np.vstack(
            [
                self._run_searches(split, indices, predictions, solver_config, local_executor)
                for _ in network.iterate_weights(candidates)
            ]
        )

    def evaluate_network(self, network: Network, split: str, solver_config: Any) -> Floats:
        """Return one value per instance, with the exported model's arithmetic where possible."""
        predictor = network.to_numpy_model()
        if predictor is None or self.workload.task.calls_model_in_solver(solver_config):
            return self.evaluate_population(
                network, network.get_flat_weights()[None], split, solver_config
            )[0]
        outputs = [[predictor(inputs)] for inputs in self.get_inputs(split)]
        return self._run_searches(
            split, self.get_indices(split), outputs, solver_config, self.executor
        )[0]

    def evaluate_baseline(self, name: str, split: str, solver_config: Any) -> Floats:
        indices = self.get_indices(split)
        predictions = [[name]] * len(indices)
        return self._run_searches(split, indices, predictions, solver_config, self.executor)[0]

    def _run_searches(
        self,
        split: str,
        indices: Sequence[int],
        predictions: Sequence[Any],
        solver_config: Any,
        executor: Executor,
    ) -> Floats:
        """Run a search for each of `predictions[i]` on instance `indices[i]`.

        Each message is a contiguous range of searches, so that few workers load each instance.
        """
        per_instance = len(predictions[0])
        total = per_instance * len(indices)
        count = min(self._choose_message_count(total, solver_config, executor.workers), total)
        messages = [
            [
                SearchJob(
                    split,
                    indices[i],
                    predictions[i][max(first - i * per_instance, 0) : last - i * per_instance],
                    solver_config,
                )
                for i in range(first // per_instance, -(-last // per_instance))
            ]
            for first, last in pairwise(total * part // count for part in range(count + 1))
        ]
        outcomes, times = zip(*executor.map(run_jobs, messages))
        results, seconds = np.vstack(outcomes), sum(times)
        self._seconds_per_search[solver_config] = seconds / total
        values, searches = results.T
        self.searches += int(searches.sum())
        return values.reshape(len(indices), per_instance).T

    def _choose_message_count(self, searches: int, solver_config: Any, workers: int) -> int:
        seconds = searches * self._seconds_per_search.get(solver_config, _MESSAGE_SECONDS)
        rounds = int(seconds / workers / _MESSAGE_SECONDS)
        return workers * min(max(rounds, 1), _MESSAGES_PER_WORKER)
