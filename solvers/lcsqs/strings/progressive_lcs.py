"""Pairwise LCS on an instance's codes, and the progressive LCS heuristic for many strings."""

from contextlib import suppress

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import kernel
from lcsqs.strings.bit_parallel import STRIP_WIDTH, Pair, align_in_strips, compute_unbanded_length
from lcsqs.strings.instance import Instance
from lcsqs.strings.pairwise import align_exactly, estimate_exact_work, get_diagonal_band

_ESTIMATE_BAND_ROWS = 6 * STRIP_WIDTH
_ESTIMATE_WORK_PER_SYMBOL = 8e-9
_LATER_SEGMENT_SPEEDUP = 2
_WORK_PER_STEP, _WORK_PER_CALL, _BANDED_CALL_WORK = 1.5e-9, 1.2e-5, 1e-4


def encode_code_pair(instance: Instance, columns: Ints, rows: Ints) -> Pair:
    """Return a Pair of two code arrays. Symbols that no solution can contain match nothing."""
    unused_code = np.uint32(instance.alphabet_size)
    first, second = (
        np.minimum(np.ascontiguousarray(x).view(np.uint32), unused_code) for x in (columns, rows)
    )
    first += first == unused_code
    return Pair(first, second, np.zeros((unused_code + 2, 4), np.uint64))


def estimate_unbanded_work(columns: Ints, rows: Ints) -> float:
    """Return an upper bound on the work of `compute_short_lcs_length`."""
    return _WORK_PER_CALL + _WORK_PER_STEP * (len(columns) // STRIP_WIDTH + 1) * len(rows)


def estimate_banded_work(columns: int, rows: int, known_length: int) -> float:
    """Return an upper bound on the work of the exact LCS length, given a lower bound
    `known_length`.
    """
    band = min(columns + rows - 2 * known_length + _ESTIMATE_BAND_ROWS, 2 * rows)
    return _BANDED_CALL_WORK + _WORK_PER_STEP * (columns // STRIP_WIDTH + 1) * band


def compute_short_lcs_length(instance: Instance, columns: Ints, rows: Ints) -> int:
    """Return the LCS length of two short code arrays, without a band."""
    return _compute_unbanded_length(
        encode_code_pair(instance, columns, rows), np.empty(len(rows), np.uint8)
    )


@kernel
def _compute_unbanded_length(pair: Pair, carries: Ints) -> int:
    return compute_unbanded_length(pair, carries)


def find_pairwise_lcs(instance: Instance, columns: Ints, rows: Ints, budget: Budget) -> Ints:
    """Return an LCS of two code arrays.

    Under a short budget, return the best one in a diagonal band.
    """
    budget.charge(_BANDED_CALL_WORK)
    subsequence, estimate_work = columns[:0], _ESTIMATE_WORK_PER_SYMBOL * (len(columns) + len(rows))
    if not budget.has_work_for(estimate_work):
        fraction = budget.remaining_work / estimate_work
        columns, rows = columns[: int(fraction * len(columns))], rows[: int(fraction * len(rows))]
    pair = encode_code_pair(instance, columns, rows)
    with suppress(BudgetExhaustedError):
        if len(rows) > _ESTIMATE_BAND_ROWS:
            subsequence = columns[
                align_in_strips(pair, get_diagonal_band(pair, STRIP_WIDTH), budget).columns
            ]
        if not len(subsequence) or budget.has_work_for(estimate_exact_work(pair, len(subsequence))):
            subsequence = columns[align_exactly(pair, len(subsequence), budget).columns]
    return subsequence


def find_progressive_lcs(
    instance: Instance, starts: Ints, ends: Ints, longer_than: int, budget: Budget
) -> Ints:
    """Replace the first segment by its LCS with each other segment in turn, and return the result.

    The result is empty as soon as it is not `longer_than` that length, or if `budget` is too short.
    """
    subsequence, segment = instance.codes[starts[0] : ends[0]], 0
    if not budget.has_work_for(_ESTIMATE_WORK_PER_SYMBOL * len(subsequence)):
        return subsequence[:0]
    subsequence = subsequence[(subsequence >= 0) & (subsequence < instance.alphabet_size)]
    while len(subsequence) > longer_than:
        segment = instance.find_first_infeasible(subsequence, starts, ends, segment + 1)
        if segment == len(starts):
            return subsequence
        work_before = budget.work
        subsequence = find_pairwise_lcs(
            instance, subsequence, instance.codes[starts[segment] : ends[segment]], budget
        )
        # Each further step removes a symbol, and later steps are cheaper.
        step_count = min(len(starts) - 1 - segment, len(subsequence) - longer_than)
        if not budget.has_work_for(
            (budget.work - work_before) * step_count / _LATER_SEGMENT_SPEEDUP
        ):
            break
    return subsequence[:0]
