"""The LCS length of the two sides of every cut of a string, in one O(n²) pass.

Seaweed combing compares the string with itself. One strand enters at the top of each column and
one at the left of each row; two strands cross in a cell unless its symbols match or they have
crossed before. LCS(s[:c], s[c:]) is the number of strands that enter at a column from c on and
leave on the right before row c. Cells of an antidiagonal are independent, so it vectorises.
"""

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import NO_SYMBOL, Instance

_CELLS_PER_CALL = 50_000_000
_WORK_PER_CELL, _WORK_PER_SYMBOL, _WORK_PER_CALL = 1e-10, 3e-8, 3e-5


def estimate_self_lcs_work(length: float) -> float:
    return _WORK_PER_CALL + _WORK_PER_SYMBOL * length + _WORK_PER_CELL * length**2 / 2


def compute_string_cut_lengths(instance: Instance, index: int, budget: Budget) -> Ints | None:
    """Return `compute_cut_lengths` of string `index`."""
    return compute_cut_lengths(instance.get_string_codes(index), budget)


def compute_cut_lengths(codes: Ints, budget: Budget) -> Ints | None:
    """Return LCS(s[:c], s[c:]) for c = 0..n, or None if `budget` expires.

    The caller charges the work.
    """
    n = len(codes)
    rows = np.where(codes == NO_SYMBOL, np.int32(NO_SYMBOL - 1), codes)[::-1].copy()
    top_strands, left_strands = np.arange(n, dtype=np.int32), np.full(n, -1, np.int32)
    step = _CELLS_PER_CALL // (n // 2 + 1) + 1
    for first in range(1, 2 * n, step):
        if budget.expired:
            return None
        _comb_antidiagonals(codes, rows, top_strands, left_strands, first, min(first + step, 2 * n))
    exits = left_strands[::-1]
    leaving = np.flatnonzero(exits > np.arange(n))
    changes = np.bincount(leaving + 1, minlength=n + 1)
    changes -= np.bincount(exits[leaving] + 1, minlength=n + 1)
    return np.cumsum(changes, dtype=np.int32)


@kernel
def _comb_antidiagonals(
    columns: Ints, rows: Ints, top_strands: Ints, left_strands: Ints, first: int, last: int
) -> None:
    """Comb the cells right of the main diagonal. `rows` and `left_strands` are
    stored in reverse.
    """
    n = len(columns)
    column_symbols, row_symbols, tops, lefts = (
        as_pointer(columns),
        as_pointer(rows),
        as_pointer(top_strands),
        as_pointer(left_strands),
    )
    for diagonal in range(first, last):
        shift = n - 1 - diagonal
        for column in range(diagonal // 2 + 1, min(diagonal + 1, n)):
            top, left = tops[column], lefts[column + shift]
            swaps = (column_symbols[column] == row_symbols[column + shift]) | (left > top)
            tops[column] = left if swaps else top
            lefts[column + shift] = top if swaps else left
