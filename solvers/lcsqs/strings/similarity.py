"""A test for homology on a sample of string pairs.

A pair is homologous if it shares a significant chain of exact matches, or if its LCS is clearly
longer than with one string reversed. Reversal keeps the composition and destroys the order.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.anchors import CHAIN_WORK, build_kmer_index, find_anchor_chain
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import get_symbol_classes
from lcsqs.strings.progressive_lcs import compute_short_lcs_length, estimate_unbanded_work

_MIN_PAIRS, _MAX_PAIRS = 1, 24
_CHAINED_PAIRS = 3
_MIN_CHAIN_BITS = 35  # Required score above the best random match.
_QUERY_LENGTH = 20_000  # The symbols of a string that are looked up in the index.
_MIN_INDEXED_LENGTH = 4 * _QUERY_LENGTH
_LCS_WINDOW = 2048  # The maximum length of the substrings whose LCS is computed.
_MIN_HOMOLOGY_EXCESS = 1.2


class SimilarityEstimate(NamedTuple):
    chained_fraction: float  # The fraction of pairs with a significant chain of exact matches.
    excess: float  # The mean of (LCS − LCS with one string reversed) / length^(1/3).
    pairs: int

    @property
    def is_close(self) -> bool:
        return self.chained_fraction >= 1 / 2

    @property
    def is_homologous(self) -> bool:
        return self.is_close or self.excess >= _MIN_HOMOLOGY_EXCESS


def estimate_similarity(instance: Instance, budget: Budget) -> SimilarityEstimate:
    """Compare one pair of strings, and further pairs as long as `budget` lasts."""
    if len(instance) < 2:
        return SimilarityEstimate(0, 0, 0)
    step = max(len(instance) // (_MAX_PAIRS + 1), 1)
    sample = list(range(0, len(instance), step))[: _MAX_PAIRS + 1]
    indexed = max(int(budget.remaining_work / 2 / CHAIN_WORK), _MIN_INDEXED_LENGTH)
    first = get_symbol_classes(instance, _get_central_codes(instance, sample[0], indexed))
    index, chains, excesses = build_kmer_index(first), list[bool](), list[float]()
    budget.charge(CHAIN_WORK * len(first))
    for previous, string in pairwise(sample):
        left, right = (_get_central_codes(instance, at, _LCS_WINDOW) for at in (previous, string))
        if len(excesses) >= _MIN_PAIRS and not budget.remaining_work > 2 * estimate_unbanded_work(
            left, right
        ):
            break
        if len(chains) < _CHAINED_PAIRS:
            query = get_symbol_classes(
                instance, _get_central_codes(instance, string, _QUERY_LENGTH)
            )
            random_score = np.log2((len(first) + 1.0) * (len(query) + 1.0))
            chains.append(find_anchor_chain(index, query)[1] > random_score + _MIN_CHAIN_BITS)
            budget.charge(CHAIN_WORK * len(query))
        gain = compute_short_lcs_length(instance, left, right) - compute_short_lcs_length(
            instance, left, right[::-1]
        )
        budget.charge(2 * estimate_unbanded_work(left, right))
        excesses.append(gain / max(min(len(left), len(right)), 1) ** (1 / 3))
    return SimilarityEstimate(
        sum(chains) / len(chains), sum(excesses) / len(excesses), len(excesses)
    )


def _get_central_codes(instance: Instance, string: int, max_length: int) -> Ints:
    codes = instance.get_string_codes(string)
    first = max(len(codes) - max_length, 0) // 2
    return codes[first : first + max_length]
