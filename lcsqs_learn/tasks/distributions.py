"""The base class of the tasks whose networks output logits over each string's cuts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lcsqs.runtime.arrays import Floats
from lcsqs.strings.instance import Instance
from lcsqs_learn.tasks.cuts import CutTask
from lcsqs_learn.tasks.task import Task

if TYPE_CHECKING:
    from torch import Tensor

_ONE_HOT_LOGIT = 50.0  # A logit whose softmax probability is 1 in floating point.


class DistributionTask(CutTask, ABC):
    """A target contains each string's first and last good position, and its position count."""

    @abstractmethod
    def count_positions(self, instance: Instance) -> Floats:
        """Return the number of valid logits of each string."""

    def decode_fractions(self, instance: Instance, outputs: Floats) -> Floats:
        return np.array([self.advice(instance, logits).values for logits in outputs])

    def create_target(self, first: Floats, last: Floats, position_counts: Floats) -> Floats:
        """`first` and `last` are positions, and may be fractional."""
        if self.config.adam.loss == "point":
            first = last = (first + last) / 2
        ends = np.floor(first), np.ceil(last)
        return np.column_stack(
            [*(np.clip(end, 0, position_counts - 1) for end in ends), position_counts]
        )

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Return the negative log probability of the good positions."""
        import torch

        logits = outputs.reshape(len(target), -1)
        first, last, position_counts = target.split(1, dim=1)
        indices = torch.arange(logits.shape[1], device=logits.device)
        log_total = logits.masked_fill(indices >= position_counts, -torch.inf).logsumexp(dim=1)
        log_good = logits.masked_fill((indices < first) | (indices > last), -torch.inf).logsumexp(
            dim=1
        )
        return (log_total - log_good).mean()

    def compute_batch_loss(self, outputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        return Task.compute_batch_loss(self, outputs, targets)

    def explore(
        self, instance: Instance, outputs: Floats, sample_count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Sample each string's cut from its distribution."""
        logits = outputs.reshape(len(instance), -1).astype(float)
        indices = np.arange(logits.shape[1])
        logits[indices >= self.count_positions(instance)[:, None]] = -np.inf
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        draws = rng.random((sample_count, len(instance), 1))
        drawn = indices == (np.cumsum(probabilities, axis=1) < draws).sum(axis=2, keepdims=True)
        shape = sample_count, *outputs.shape
        return (_ONE_HOT_LOGIT * drawn).reshape(shape), (drawn - probabilities).reshape(shape)
