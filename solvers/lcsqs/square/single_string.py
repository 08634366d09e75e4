"""The longest square subsequence of one string: exact if the budget allows, and otherwise
heuristic.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.anchors import CHAIN_WORK, build_kmer_index, find_anchor_chain
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import get_symbol_classes
from lcsqs.strings.progressive_lcs import find_pairwise_lcs
from lcsqs.strings.self_lcs import compute_cut_lengths, estimate_self_lcs_work

_CHAIN_FRACTION = 0.2
_CALL_WORK = 1.5e-4
_EXACT_FRACTION = 0.7  # The rest of the budget is for the traceback.


class SingleStringSquare(NamedTuple):
    half: Ints
    cut: int
    upper_bound: int  # On the length of the half.
    lengths: Ints | None  # The optimal length for every cut, if the result is exact.


def compute_count_bound(instance: Instance) -> int:
    """Return Σ over symbols of ⌊minimum count / 2⌋, an upper bound on the length of the half."""
    return int((instance.min_counts // 2).sum())


def estimate_single_string_work(length: int) -> float:
    """Return the work of the exact solution for a string of this `length`."""
    return _CALL_WORK + estimate_self_lcs_work(length) / _EXACT_FRACTION


def find_single_string_square(
    instance: Instance, codes: Ints, budget: Budget
) -> SingleStringSquare:
    """`codes` is one of the instance's strings, or a common subsequence of them."""
    lengths = None
    if budget.has_work_for(estimate_single_string_work(len(codes))):
        lengths = compute_cut_lengths(np.where(codes < instance.alphabet_size, codes, -1), budget)
        budget.charge(estimate_self_lcs_work(len(codes)))
    if lengths is None:
        cuts, upper_bound = _find_candidate_cuts(instance, codes, budget), len(codes) // 2
    else:
        cuts, upper_bound = [int(lengths.argmax())], int(lengths.max())
    squares = []
    for tried, cut in enumerate(cuts):
        cut_budget = budget.split(1 / (len(cuts) - tried))
        half = find_pairwise_lcs(instance, codes[:cut], codes[cut:], cut_budget)
        squares.append(SingleStringSquare(half, cut, upper_bound, lengths))
    return max(squares, key=lambda square: len(square.half))


def _find_candidate_cuts(instance: Instance, codes: Ints, budget: Budget) -> list[int]:
    """Return the midpoint, or the inner ends of a repeat whose copies lie on both sides of it."""
    middle = len(codes) // 2
    if not budget.has_work_for(CHAIN_WORK * len(codes) / _CHAIN_FRACTION):
        return [middle]
    symbols = get_symbol_classes(instance, codes)
    anchors, _ = find_anchor_chain(build_kmer_index(symbols[:middle]), symbols[middle:])
    budget.charge(CHAIN_WORK * len(codes))
    if anchors.lengths.sum() <= len(codes) ** 0.5:  # Random strings have one or two matches too.
        return [middle]
    first_end, second_start = (
        anchors.positions[-1] + anchors.lengths[-1],
        middle + anchors.starts[0],
    )
    return sorted({int(first_end), int(second_start)})
