"""The exact LCS of two strings in linear memory, by Hirschberg's algorithm on a band."""

from collections.abc import Iterator

import numpy as np

from lcsqs.runtime.arrays import Bits
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.text import to_compact_code_points
from lcsqs.strings.bit_parallel import (
    STRIP_WIDTH,
    SWEEP_WORK_PER_STEP,
    Band,
    Matches,
    Pair,
    align_in_strips,
    compute_carries,
    estimate_alignment_work,
)

# A larger block is split instead of storing one carry byte per step.
_MAX_DIRECT_TRACEBACK_STEPS = 4_000_000
_ESTIMATE_HALF_WIDTH = 512
_MIN_ROWS_FOR_ESTIMATE = 8 * _ESTIMATE_HALF_WIDTH
_REVERSED = slice(None, None, -1)


def encode_pair(columns: str, rows: str, ignore: str = "") -> Pair:
    first, second = to_compact_code_points(columns), to_compact_code_points(rows)
    unused_code = int(max(first.max(initial=0), second.max(initial=0))) + 1
    # NumPy widens bytes several times as fast as Python encodes UTF-32.
    first, second = first.astype(np.uint32, copy=False), second.astype(np.uint32, copy=False)
    for symbol in filter(columns.__contains__, ignore):
        first[first == ord(symbol)] = unused_code
    return Pair(first, second, np.zeros((unused_code + 1, 4), np.uint64))


def get_diagonal_band(pair: Pair, half_width: float) -> Band:
    """Return a band of constant width around the main diagonal."""
    slope, starts = len(pair.rows) / max(len(pair.columns), 1), pair.strip_starts
    low, high = starts * slope - half_width, (starts + STRIP_WIDTH) * slope + half_width
    return Band.from_bounds(low, high, len(pair.rows))


def _get_band_for_length(pair: Pair, length: int) -> Band:
    """Return the band that contains every path with at least `length` matches."""
    starts, rows = pair.strip_starts, len(pair.rows)
    return Band.from_bounds(
        starts - (len(pair.columns) - length), starts + STRIP_WIDTH + rows - length, rows
    )


def compute_lcs_length(pair: Pair, budget: Budget) -> int:
    lower_bound = int(
        np.count_nonzero(
            compute_carries(pair, get_diagonal_band(pair, _ESTIMATE_HALF_WIDTH), budget)
        )
    )
    return int(
        np.count_nonzero(compute_carries(pair, _get_band_for_length(pair, lower_bound), budget))
    )


def iterate_alignments(pair: Pair, budget: Budget) -> Iterator[Matches]:
    """Yield a banded approximation if the strings are long, and then an optimal alignment."""
    lower_bound = 0
    if len(pair.rows) > _MIN_ROWS_FOR_ESTIMATE:
        band = get_diagonal_band(pair, _ESTIMATE_HALF_WIDTH)
        matches = align_in_strips(pair, band, Budget())
        budget.charge(estimate_alignment_work(band))
        lower_bound = len(matches.rows)
        yield matches
    yield align_exactly(pair, lower_bound, budget)


def estimate_exact_work(pair: Pair, lower_bound: int) -> float:
    """Return about the work of `align_exactly`, whose recursion visits each cell at most twice."""
    return 2 * SWEEP_WORK_PER_STEP * _get_band_for_length(pair, lower_bound).steps


def align_exactly(pair: Pair, lower_bound: int, budget: Budget) -> Matches:
    """Run Hirschberg's recursion. Each half gets its exact LCS length, and thus a narrower band."""
    band = _get_band_for_length(pair, lower_bound)
    if band.steps <= _MAX_DIRECT_TRACEBACK_STEPS or len(band.low) == 1:
        return align_in_strips(pair, band, budget)

    def get_subproblem(columns: slice, rows: slice) -> Pair:
        if budget.expired:
            raise BudgetExhaustedError
        return pair.get_slice(columns, rows)

    def get_first_strips(count: int) -> Band:
        return Band(band.low[:count], band.high[:count])

    strips = len(band.low) // 2
    middle = strips * STRIP_WIDTH
    down = compute_carries(
        get_subproblem(slice(middle), slice(None)), get_first_strips(strips), budget
    )
    reversed_pair = get_subproblem(slice(None, middle - 1, -1), _REVERSED)
    up = compute_carries(reversed_pair, get_first_strips(len(band.low) - strips), budget)
    row, before, after = _find_best_crossing(down, up)
    first = align_exactly(get_subproblem(slice(middle), slice(row)), before, budget)
    second = align_exactly(get_subproblem(slice(middle, None), slice(row, None)), after, budget)
    columns = np.append(first.columns, second.columns + middle)
    return Matches(columns, np.append(first.rows, second.rows + row))


@kernel
def _find_best_crossing(down: Bits, up: Bits) -> tuple[int, int, int]:
    """Return the first row where an optimal path crosses the middle, and its matches before and
    after.
    """
    before = after = 0
    for carry in up:
        after += carry
    best = 0, before, after
    best_length = after
    for row in range(len(down)):
        before, after = before + down[row], after - up[len(up) - 1 - row]
        if before + after > best_length:
            best, best_length = (row + 1, before, after), before + after
    return best
