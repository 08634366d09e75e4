"""Weighted set cover, guided by a message-passing network.

lcsqs train --config scripts/examples/set_cover.yaml --out runs/set-cover
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from scipy import sparse

import lcsqs
import lcsqs_learn


class Instance(NamedTuple):
    costs: np.ndarray  # [set]
    starts: np.ndarray  # Set s contains elements[starts[s] : starts[s + 1]].
    elements: np.ndarray
    element_count: int

    @classmethod
    def from_matrix(cls, costs: np.ndarray, contains: np.ndarray) -> Instance:
        """Omit each set that costs more than covering its elements by their cheapest sets."""
        is_useful = costs <= contains @ np.where(contains, costs[:, None], np.inf).min(axis=0)
        matrix = sparse.csr_array(contains[is_useful])
        return cls(
            costs[is_useful], matrix.indptr, matrix.indices.astype(np.uint32), contains.shape[1]
        )

    def to_matrix(self) -> Any:
        """Return the sparse incidence matrix [set, element]."""
        ones, shape = np.ones(len(self.elements), np.float32), (len(self.costs), self.element_count)
        return sparse.csr_array((ones, self.elements, self.starts), shape)


@numba.njit
def compute_cost(
    keys: np.ndarray,
    costs: np.ndarray,
    starts: np.ndarray,
    elements: np.ndarray,
    element_count: int,
) -> float:
    """Add sets by descending key until all elements are covered, then remove redundant ones."""
    order = lcsqs.argsort_keys(keys)[::-1]
    cover_counts, uncovered, added = np.zeros(element_count, np.int32), element_count, 0
    while uncovered:
        for element in elements[starts[order[added]] : starts[order[added] + 1]]:
            uncovered -= cover_counts[element] == 0
            cover_counts[element] += 1
        added += 1
    cost = 0
    for index in order[:added][::-1]:
        members = elements[starts[index] : starts[index + 1]]
        for element in members:
            if cover_counts[element] == 1:
                cost += costs[index]
                break
        else:
            for element in members:
                cover_counts[element] -= 1
    return cost


def parse_instance(text: str) -> Instance:
    """Parse OR-Library's format: m, n, the costs, and each element's number of sets and sets."""
    numbers = map(int, text.split())
    element_count, set_count = next(numbers), next(numbers)
    costs, contains = (
        np.fromiter(numbers, int, set_count),
        np.zeros((set_count, element_count), bool),
    )
    for element in range(element_count):
        contains[np.fromiter(numbers, int, next(numbers)) - 1, element] = True
    if not contains.any(axis=0).all():
        raise lcsqs.InputError("an element is in no set")
    return Instance.from_matrix(costs, contains)


class SetCover(lcsqs_learn.RandomKeyTask):
    objective = lcsqs_learn.Objective("cost", direction="minimize")
    standardises_features = False  # A zero must remain a missing edge.

    def generate(self, shape: Any, rng: np.random.Generator) -> Instance:
        """`shape.n` sets over `shape.m` elements, with costs from 1 to 100."""
        contains = rng.random((shape.n, shape.m)) < rng.uniform(0.02, 0.06)
        contains[rng.integers(shape.n, size=shape.m), np.arange(shape.m)] = True
        return Instance.from_matrix(rng.integers(1, 101, shape.n), contains)

    def read(self, path: Path) -> Instance:
        return parse_instance(path.read_text())

    def encode(self, instance: Instance) -> np.ndarray:
        """Return [set, element, 1]: 1 / cost if the set contains the element, and otherwise 0."""
        inverse_costs = 1 / instance.costs[:, None].astype(np.float32)
        return (instance.to_matrix() * inverse_costs).toarray()[:, :, None]

    def network(self, features: int) -> Any:
        # Torch is imported here, so that workers and solving do not need it.
        import torch
        from torch import Tensor, nn
        from torch.nn.functional import logsigmoid

        class PriceNetwork(nn.Module):
            """In each round, elements send prices to their sets, which send back probabilities."""

            def __init__(self, round_count: int = 30) -> None:
                super().__init__()
                self.round_count = round_count
                self.update_sets, self.update_elements = (
                    nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1)) for _ in range(2)
                )

            def forward(self, features: Tensor) -> Tensor:
                edges = features.squeeze(2)
                incidence, transposed = edges.sign(), edges.T.contiguous()
                log_prices = -(edges * incidence.sum(dim=1, keepdim=True)).amax(dim=0).log()
                logits, scores = torch.full_like(edges[:, 0], -2), []
                for index in range(self.round_count):
                    progress = index / self.round_count
                    log_values = (log_prices.exp() @ transposed).log()  # Total price per cost.
                    messages = [log_values, logits / 4, logits.sigmoid(), 0 * logits + progress]
                    update = self.update_sets(torch.stack(messages, dim=1)).squeeze(1)
                    logits = (logits + 2 * log_values + update).clamp(-12, 12)
                    scores.append(logits + 3 * log_values)

                    coverage = logits.sigmoid() @ incidence
                    log_coverage = (coverage + 0.1).log()
                    uncovered = (logsigmoid(-logits) @ incidence).exp()
                    messages = [
                        log_coverage,
                        uncovered,
                        coverage.clamp(max=1),
                        0 * coverage + progress,
                    ]
                    update = self.update_elements(torch.stack(messages, dim=1)).squeeze(1)
                    log_prices = log_prices + 0.2 * (update - log_coverage)
                # The last round converges to one cover. The mean also ranks the alternatives.
                return scores[-1] if self.training else torch.stack(scores).mean(dim=0)

        return PriceNetwork()

    def label(self, instance: Instance) -> np.ndarray:
        """The loss needs only the instance, and no solution."""
        return self.encode(instance)[:, :, 0]

    def get_label_settings(self) -> None:
        return None  # Disables the label cache.

    def loss(self, logits: Any, edges: Any) -> Any:
        """Return the log of the expected cost, if each set is chosen with its probability, and each
        element that remains uncovered then adds its cheapest set.
        """
        from torch.nn.functional import logsigmoid

        uncovered = (logsigmoid(-logits) @ edges.sign()).exp()
        set_costs, element_costs = 1 / edges.amax(dim=1), 1 / edges.amax(dim=0)
        return (logits.sigmoid() @ set_costs + uncovered @ element_costs).log()

    def decode_keys(self, instance: Instance, keys: np.ndarray) -> float:
        return compute_cost(keys, *instance)

    def get_decoder(self, instance: Instance) -> tuple[Callable[..., float], tuple]:
        return compute_cost, tuple(instance)

    def count_keys(self, instance: Instance) -> int:
        return len(instance.costs)

    def rules(self) -> dict[str, Callable[[Instance], Any]]:
        return super().rules() | {"greedy": lambda each: np.diff(each.starts) / each.costs}
