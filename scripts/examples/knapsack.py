"""The multidimensional knapsack problem, guided by the paper's network of 41 weights.

lcsqs train --task scripts/examples/knapsack.py:Knapsack --config cma --out runs/knapsack
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

import lcsqs
import lcsqs_learn


class Instance(NamedTuple):
    profits: np.ndarray  # [item]
    weights: np.ndarray  # [item, constraint]
    capacities: np.ndarray  # [constraint]


@numba.njit
def compute_profit(
    keys: np.ndarray, profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray
) -> float:
    """Add the items that fit, in descending order of their keys."""
    remaining, profit = capacities.copy(), 0
    for item in lcsqs.argsort_keys(keys)[::-1]:
        fits = True
        for constraint in range(len(remaining)):
            fits &= weights[item, constraint] <= remaining[constraint]
        if fits:
            profit += profits[item]
            for constraint in range(len(remaining)):
                remaining[constraint] -= weights[item, constraint]
    return profit


def compute_efficiencies(instance: Instance, prices: Any = 1) -> np.ndarray:
    """Return each item's profit per fraction of the capacities, weighted by `prices`."""
    return instance.profits / (prices * instance.weights / instance.capacities + 1e-12).sum(axis=1)


def parse_instances(text: str) -> list[Instance]:
    """Parse OR-Library's format: a count, then n, m, optimum, profits, weights and capacities."""
    (count, *_), numbers = np.split(np.array(text.split(), np.int32), [1])
    instances = []
    for _ in range(count):
        n, m = numbers[:2]
        _, profits, weights, capacities, numbers = np.split(numbers, np.cumsum([3, n, m * n, m]))
        instances.append(Instance(profits, weights.reshape(m, n).T.copy(), capacities.reshape(m)))
    return instances


class Knapsack(lcsqs_learn.RandomKeyTask):
    objective = lcsqs_learn.Objective("profit", direction="maximize")

    def generate(self, shape: Any, rng: np.random.Generator) -> Instance:
        """Chu and Beasley's generator, with `shape.n` items and `shape.m` constraints."""
        weights = rng.integers(1, 1000, (shape.n, shape.m))
        profits = weights.mean(axis=1) + 500 * rng.random(shape.n)
        capacities = np.ceil(rng.uniform(0.2, 0.8) * weights.sum(axis=0))
        return Instance(*(array.astype(np.int32) for array in (profits, weights, capacities)))

    def read(self, path: Path) -> Instance:
        instances = parse_instances(path.read_text())
        if len(instances) != 1:
            raise lcsqs.InputError(f"{path} contains {len(instances)} instances, not one")
        return instances[0]

    def encode(self, instance: Instance) -> np.ndarray:
        """Return six features per item, which do not depend on the instance's size."""
        usage = instance.weights / instance.capacities
        prices, features = np.ones(usage.shape[1]), [np.log(usage.mean(axis=1) / usage.mean())]
        for _ in range(5):
            # Raise the prices of the constraints that the most efficient items would overload.
            efficiencies = compute_efficiencies(instance, prices)
            order = np.argsort(-efficiencies)
            selected = order[usage[order].mean(axis=1).cumsum() <= 1]
            prices *= np.exp(4 * (usage[selected].sum(axis=0) - 1))
            features.append(np.log(efficiencies / efficiencies[order[len(selected) - 1]] + 1e-12))
        return np.column_stack(features)

    def decode_keys(self, instance: Instance, keys: np.ndarray) -> float:
        return compute_profit(keys, *instance)

    def get_decoder(self, instance: Instance) -> tuple[Callable[..., float], tuple]:
        return compute_profit, tuple(instance)

    def rules(self) -> dict[str, Callable[[Instance], Any]]:
        return super().rules() | {"greedy": compute_efficiencies}
