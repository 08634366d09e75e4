"""Bit-parallel LCS of two strings, restricted to a band.

The matrix is divided into strips of 256 columns. A strip's bit vector stays in four registers while
its rows are processed. Adjacent strips exchange one carry per row, which says whether the LCS grows
in that row. Traceback recomputes each strip from its stored incoming carries.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import add_words, as_pointer, leading_zeros, popcount

STRIP_WIDTH = 256
_ONES = np.uint64(2**64 - 1)
_ROWS_PER_CALL = 4_000_000
# Nominal seconds. A step is one row of one strip.
SWEEP_WORK_PER_STEP, _SWEEP_WORK_PER_STRIP = 1.4e-9, 4e-7
_TRACE_WORK_PER_STEP, _TRACE_WORK_PER_STRIP = 1.2e-9, 2.2e-6


class Matches(NamedTuple):
    """The increasing positions at which two strings spell a common subsequence."""

    columns: Ints
    rows: Ints

    def get_suffix(self, column: int, row: int) -> Matches:
        """Return the matches from `column` and `row` on."""
        first = max(
            self.columns.searchsorted(np.int32(column)), self.rows.searchsorted(np.int32(row))
        )
        return Matches(self.columns[first:], self.rows[first:])


NO_MATCHES = Matches(np.empty(0, np.int32), np.empty(0, np.int32))


class Band(NamedTuple):
    """Strip s covers the rows from `low[s]` up to, but excluding, `high[s]`."""

    low: Ints
    high: Ints  # Non-decreasing.

    @classmethod
    def from_bounds(cls, low: Any, high: Any, rows: int) -> Band:
        top = np.maximum.accumulate(np.clip(np.ceil(high), 0, rows)).astype(np.int64)
        return cls(np.clip(np.floor(low), 0, top).astype(np.int64), top)

    @property
    def steps(self) -> int:
        return int((self.high - self.low).sum())

    def contains(self, matches: Matches) -> bool:
        """Return whether the first and last match of each strip lie in the band."""
        boundaries = np.arange(0, (len(self.low) + 1) * STRIP_WIDTH, STRIP_WIDTH, dtype=np.int32)
        after = matches.columns.searchsorted(boundaries)
        used = after[1:] > after[:-1]
        first, last = matches.rows[after[:-1][used]], matches.rows[after[1:][used] - 1]
        return bool((first >= self.low[used]).all() and (last < self.high[used]).all())


class Pair(NamedTuple):
    columns: Ints  # Symbol codes, as uint32.
    rows: Ints
    masks: Bits  # [code, word]: scratch space, all zero between strips.

    def get_slice(self, columns: slice, rows: slice) -> Pair:
        contiguous = np.ascontiguousarray
        return Pair(contiguous(self.columns[columns]), contiguous(self.rows[rows]), self.masks)

    @property
    def strip_starts(self) -> Ints:
        return np.arange(0, len(self.columns), STRIP_WIDTH)


def _estimate_traceback_work(band: Band) -> float:
    return _TRACE_WORK_PER_STEP * band.steps + _TRACE_WORK_PER_STRIP * len(band.low)


def estimate_alignment_work(band: Band) -> float:
    """Return the work that `align_in_strips` charges."""
    return (
        SWEEP_WORK_PER_STEP * band.steps
        + _SWEEP_WORK_PER_STRIP * len(band.low)
        + _estimate_traceback_work(band)
    )


def compute_carries(
    pair: Pair, band: Band, budget: Budget, saved_carries: Bits | None = None
) -> Bits:
    """Return the carries after the last strip.

    Their prefix sums are the LCS lengths with each row prefix.
    """
    carries = np.zeros(len(pair.rows), np.uint8)
    carry_buffer = np.empty(0, np.uint8) if saved_carries is None else saved_carries
    strip = offset = 0
    while True:
        first, done = strip, offset
        strip, offset = _run_strips(pair, band, carries, carry_buffer, strip, offset)
        budget.charge(
            SWEEP_WORK_PER_STEP * (offset - done) + _SWEEP_WORK_PER_STRIP * (strip - first)
        )
        if strip == len(band.low):
            return carries
        if budget.expired:
            raise BudgetExhaustedError


def align_in_strips(pair: Pair, band: Band, budget: Budget) -> Matches:
    """Return the matches of a longest common subsequence inside the band."""
    max_height = int((band.high - band.low).max(initial=0))
    require_memory(band.steps + 32 * max_height, "tracing back through the search area")
    saved_carries = np.empty(band.steps, np.uint8)
    length = np.count_nonzero(compute_carries(pair, band, budget, saved_carries))
    # One extra leading element absorbs the writes of rows without a match.
    columns, rows = np.empty(length + 1, np.int32), np.empty(length + 1, np.int32)
    _trace_back(pair, band, saved_carries, np.empty((max_height, 4), np.uint64), columns, rows)
    budget.charge(_estimate_traceback_work(band))
    return Matches(columns[1:], rows[1:])


@subroutine
def _toggle_masks(pair: Pair, strip: int) -> None:
    symbols, masks = as_pointer(pair.columns), as_pointer(pair.masks)
    for bit in range(min(STRIP_WIDTH, len(pair.columns) - strip * STRIP_WIDTH)):
        masks[4 * np.int64(symbols[strip * STRIP_WIDTH + bit]) + (bit >> 6)] ^= 1 << (bit & 63)


@inlined
def _advance_row(state: Any, masks: Any, symbol: int, carry: Any) -> tuple[Any, Any]:
    """Compute V ← (V + U) | (V − U) with U = V & matches.

    A zero bit is a column where the LCS grows.
    """
    at = 4 * np.int64(symbol)
    v0, v1, v2, v3 = state
    u0, u1, u2, u3 = v0 & masks[at], v1 & masks[at + 1], v2 & masks[at + 2], v3 & masks[at + 3]
    s0, s1, s2, s3, carry = add_words(state, (u0, u1, u2, u3), carry)
    return (s0 | (v0 - u0), s1 | (v1 - u1), s2 | (v2 - u2), s3 | (v3 - u3)), carry


@subroutine
def _run_strip(pair: Pair, strip: int, low: int, high: int, carry: Any) -> Any:
    symbols, masks, state = (
        as_pointer(pair.rows),
        as_pointer(pair.masks),
        (_ONES, _ONES, _ONES, _ONES),
    )
    _toggle_masks(pair, strip)
    for row in range(low, high):
        state, carry[row] = _advance_row(state, masks, symbols[row], np.uint64(carry[row]))
    _toggle_masks(pair, strip)
    return state


@kernel
def _run_strips(
    pair: Pair, band: Band, carries: Bits, saved_carries: Bits, strip: int, offset: int
) -> tuple[int, int]:
    carry = as_pointer(carries)
    pause_offset = offset + _ROWS_PER_CALL
    while strip < len(band.low) and offset < pause_offset:
        low, high = band.low[strip], band.high[strip]
        if len(saved_carries):
            for row in range(low, high):
                as_pointer(saved_carries)[offset + row - low] = carry[row]
        _run_strip(pair, strip, low, high, carry)
        strip, offset = strip + 1, offset + high - low
    return strip, offset


@subroutine
def compute_unbanded_length(pair: Pair, carries: Bits) -> int:
    """Return the LCS length of a small pair, for other kernels. `carries` is scratch space."""
    carry = as_pointer(carries)
    for row in range(len(pair.rows)):
        carry[row] = 0
    length = 0
    for strip in range(-(-len(pair.columns) // STRIP_WIDTH)):
        for word in _run_strip(pair, strip, 0, len(pair.rows), carry):
            length += popcount(~word)
    return length


@kernel
def _trace_back(
    pair: Pair, band: Band, saved_carries: Bits, states: Bits, columns: Ints, rows: Ints
) -> None:
    symbols, masks, words = as_pointer(pair.rows), as_pointer(pair.masks), as_pointer(states)
    row, offset, slot = len(pair.rows), len(saved_carries), len(columns) - 1
    for strip in range(len(band.low) - 1, -1, -1):
        low = band.low[strip]
        offset -= band.high[strip] - low
        row = min(row, band.high[strip])
        _toggle_masks(pair, strip)
        state = (_ONES, _ONES, _ONES, _ONES)
        for step in range(row - low):
            carry = np.uint64(as_pointer(saved_carries)[offset + step])
            state, _ = _advance_row(state, masks, symbols[low + step], carry)
            words[4 * step], words[4 * step + 1], words[4 * step + 2], words[4 * step + 3] = state
        for word in range(3, -1, -1):
            unvisited = _ONES  # The columns of this word that the path has not passed yet.
            while row > low:
                # Go left to the nearest column that matches, or where the LCS would shrink.
                matches = masks[4 * np.int64(symbols[row - 1]) + word]
                stops = (matches | ~words[4 * (row - 1 - low) + word]) & unvisited
                if stops == 0:
                    break
                skipped = np.uint64(leading_zeros(stops))
                matched = (matches << skipped) >> np.uint64(63)
                unvisited = _ONES >> skipped >> matched
                row -= 1
                as_pointer(columns)[slot] = strip * STRIP_WIDTH + 64 * word + 63 - np.int64(skipped)
                as_pointer(rows)[slot] = row
                slot -= int(matched != 0)
        _toggle_masks(pair, strip)
