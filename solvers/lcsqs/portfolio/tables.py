"""The heuristic tables of one instance, cached per search direction."""

import numpy as np

from lcsqs.beam.probability import find_threshold_length
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.heuristic_tables import TABLE_WORK_PER_OFFSET, compute_expected_length_table
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment

_FREQUENCY_EXPONENT = 2  # Solutions use frequent symbols more often than the strings do.
_UNIFORM_TOLERANCE = 0.25  # A distribution with a smaller relative range counts as uniform.
_PSEUDOCOUNT = 8  # The weight of the prior per symbol, against the solution's counts.
_WEIGHT_STEPS = 40  # Weights are rounded to this many steps, so that a table can be reused.
_MAX_MATCH_PROBABILITY = 0.9
_LENGTH_GROUPS = 32  # The length estimate treats the strings as this many groups of equal ones.
_ATTAINABLE_RATIO = 0.95  # A beam search reaches about this fraction of the threshold length.


class ExpectedLengthTable:
    """The table under an i.i.d. symbol model. It is recomputed only when that model changes."""

    def __init__(self) -> None:
        self._cache: dict[bool, tuple[Floats, Floats]] = {}  # Weights and table, by direction.

    def get_table(
        self, instance: Instance, backward: bool, solution: Ints, budget: Budget
    ) -> tuple[Floats, float]:
        """Return the table, and the probability that a string symbol matches a solution symbol."""
        steps = _estimate_symbol_weights(instance, solution) * instance.alphabet_size
        weights = np.maximum(np.round(steps * _WEIGHT_STEPS), 1)
        weights /= weights.sum()
        if backward not in self._cache or (self._cache[backward][0] != weights).any():
            self._cache[backward] = weights, compute_expected_length_table(instance, weights)
            budget.charge(TABLE_WORK_PER_OFFSET * len(instance.codes))
        match_probability = min(float(weights @ instance.frequencies), _MAX_MATCH_PROBABILITY)
        return self._cache[backward][1], match_probability


def _estimate_symbol_weights(instance: Instance, solution: Ints) -> Floats:
    """Return the posterior mean of the solution's symbol distribution, under a Dirichlet prior."""
    prior = instance.frequencies**_FREQUENCY_EXPONENT
    prior /= prior.sum()
    if np.ptp(prior) < _UNIFORM_TOLERANCE * prior.mean():  # The counts would only add noise.
        return prior
    weights = _PSEUDOCOUNT * len(prior) * prior + np.bincount(solution, minlength=len(prior))
    return weights / weights.sum()


def estimate_random_length(instance: Instance, table: Floats, match_probability: float) -> int:
    """Return the length that a beam search would reach on random strings with these tables."""
    lengths = np.sort(table[instance.starts]) / match_probability
    # The shortest strings matter most, so their groups are the smallest.
    edges = np.unique(np.geomspace(1, len(lengths) + 1, _LENGTH_GROUPS).round().astype(int)) - 1
    medians = lengths[(edges[:-1] + edges[1:] - 1) // 2].round().astype(np.int64)
    threshold = find_threshold_length(medians, np.diff(edges), instance.copies, match_probability)
    return int(_ATTAINABLE_RATIO * threshold)


class ColumnWeightTable:
    """The table for homologous strings: the total weight of the columns after each offset."""

    def __init__(self, instance: Instance, alignment: MultipleAlignment, weights: Floats) -> None:
        self.instance, self.alignment = instance, alignment
        self.prefix_weights = np.append(0, np.cumsum(weights))  # [column]: of those before it
        self._cache: dict[bool, Floats] = {}

    def get_table(self, backward: bool, budget: Budget) -> Floats:
        if backward not in self._cache:
            budget.charge(TABLE_WORK_PER_OFFSET * len(self.instance.codes))
            self._cache[backward] = self._build_backward() if backward else self._build_forward()
        return self._cache[backward]

    def _build_forward(self) -> Floats:
        suffix_weights = (self.prefix_weights[-1] - self.prefix_weights).astype(np.float32)
        return suffix_weights[self.alignment.preceding_columns]

    def _build_backward(self) -> Floats:
        # An aligned symbol has its own column; an inserted one has only the preceding count.
        columns = np.maximum(self.alignment.positions, self.alignment.preceding_columns)
        return self.instance.reverse_offsets(self.prefix_weights.astype(np.float32)[columns])
