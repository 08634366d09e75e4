"""Vectorised Smith–Waterman alignment of a string with itself, with linear gap costs."""

from typing import NamedTuple

import numpy as np

from lcsqs.repeats.encoding import LANES, EncodedString, Region
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.results import Span
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import convert, load, maximum, minimum, splat, store, sum_lanes, where

_STRIP = 2048  # An antidiagonal of this many rows stays in the L1 cache.
_CELLS_PER_CALL = 500_000_000
_CELLS_PER_SECOND, _SECONDS_PER_CALL = 2e10, 2e-5
_MAX_INT16_SCORE = 30_000  # Scores up to this are computed in 16 bits, at twice the speed.
_MAX_INT32_SCORE = 2**30
_RAMPS: dict[type, Ints] = {dtype: np.arange(LANES, dtype=dtype) for dtype in (np.int16, np.int32)}


class AlignmentEnd(NamedTuple):
    """The last cell of an alignment."""

    score: int
    row: int
    column: int


class RowMaxima(NamedTuple):
    """For each row of a region, the best alignment above `min_score` that ends there, or a score of
    0.
    """

    first_row: int
    scores: Ints
    columns: Ints
    column_limit: int  # No alignment above `min_score` reaches this column.

    @property
    def best(self) -> AlignmentEnd:
        """The best end. Of equal ones, the first."""
        index = int(self.scores.argmax())
        return AlignmentEnd(
            int(self.scores[index]), self.first_row + index, int(self.columns[index])
        )


class SelfAlignment(NamedTuple):
    score: int
    first: Span
    second: Span


NO_ALIGNMENT = SelfAlignment(0, Span(0, 0), Span(0, 0))


class _KernelParams(NamedTuple):
    substitution: int
    indel: int
    min_score: int
    overlap: int  # Added to the score cap of distance · MATCH_SCORE.
    max_score: int


def compute_row_maxima(
    text: EncodedString, region: Region, min_score: int, budget: Budget, overlap: bool = False
) -> RowMaxima:
    """Return the alignments in `region` that score more than `min_score`.

    The copies of a square do not overlap, so a square at distance d has at most d matches. Unless
    `overlap` is set, scores are capped accordingly, and are upper bounds on the scores of squares.
    """
    region = region.clip(len(text))
    if not region.cells:
        return RowMaxima(0, np.zeros(1, np.int32), np.zeros(1, np.int32), 0)
    costs = text.scoring.substitution, text.scoring.indel
    params = _KernelParams(*costs, min_score, _MAX_INT32_SCORE * overlap, _MAX_INT16_SCORE)
    if min_score < _MAX_INT16_SCORE // 2:
        peaks = _compute_with_dtype(np.int16, text, region, params, budget)
        if peaks.scores.max() < _MAX_INT16_SCORE:
            return peaks
    return _compute_with_dtype(
        np.int32, text, region, params._replace(max_score=_MAX_INT32_SCORE), budget
    )


def _compute_with_dtype(
    dtype: type, text: EncodedString, region: Region, params: _KernelParams, budget: Budget
) -> RowMaxima:
    top, bottom = region.rows
    front: Ints = np.zeros((2, region.distances.size // 2 + 2 * LANES), dtype)
    scores, columns = np.zeros((2, region.rows.size + LANES), np.int32)
    rows_a_call = max(_CELLS_PER_CALL * region.rows.size // region.cells, _STRIP)
    arrays = text.forward, text.backward, _RAMPS[dtype], front, scores, columns
    limit = 0
    for row in range(top, bottom, rows_a_call):
        if row > top and budget.expired:
            raise BudgetExhaustedError
        rows = row, min(row + rows_a_call, bottom), bottom
        fraction = min(rows_a_call, bottom - row) / region.rows.size
        budget.charge(_SECONDS_PER_CALL + fraction * region.cells / _CELLS_PER_SECOND)
        limit = max(
            limit,
            _advance_antidiagonals(*arrays, *rows, *region.columns, *region.distances, *params),
        )
    reversed_rows = slice(region.rows.size - 1, None, -1)
    return RowMaxima(top, scores[reversed_rows], columns[reversed_rows], limit)


def find_alignment_start(
    text: EncodedString, region: Region, end: AlignmentEnd, budget: Budget, overlap: bool = False
) -> SelfAlignment:
    """Complete the alignment with this `end`, by aligning the reversed string."""
    rows, columns = Span(region.rows.start, end.row + 1), Span(region.columns.start, end.column + 1)
    reversed_region = Region(rows, columns, region.distances).reverse(len(text))
    start = compute_row_maxima(text.reversed, reversed_region, end.score - 1, budget, overlap).best
    first = Span(len(text) - 1 - start.column, rows.end)
    return SelfAlignment(end.score, first, Span(len(text) - 1 - start.row, columns.end))


def find_best_alignment(
    text: EncodedString, region: Region, min_score: int, budget: Budget
) -> SelfAlignment:
    """Return the best alignment above `min_score`. Its copies may overlap if `region` allows it."""
    end = compute_row_maxima(text, region, min_score, budget, overlap=True).best
    return (
        find_alignment_start(text, region, end, budget, overlap=True) if end.score else NO_ALIGNMENT
    )


@kernel
def _advance_antidiagonals(
    forward: Ints,
    backward: Ints,
    ramp: Ints,
    front: Ints,
    scores: Ints,
    columns: Ints,
    first_row: int,
    end_row: int,
    bottom: int,
    left: int,
    right: int,
    min_distance: int,
    max_distance: int,
    substitution: int,
    indel: int,
    min_score: int,
    overlap: int,
    max_score: int,
) -> int:
    """Process the rows `first_row` to `end_row`, and return the column limit of scores above
    `min_score`.

    `front` holds the latest score at each distance, with even and odd distances in separate rows.
    The cells of an antidiagonal are then contiguous, and depend only on themselves and on the other
    parity. `scores` and `columns` are indexed from the bottom row upwards.
    """
    length, parity_stride = len(forward) - LANES, front.shape[1]
    lanes, ones = load(ramp, 0, LANES), splat(np.int8(1), LANES)
    cap_steps, column_limit = lanes * (2 * MATCH_SCORE), 0
    for top in range(first_row, end_row, _STRIP):
        last = min(top + _STRIP, end_row) - 1
        for step in range(
            top + max(left, top + min_distance), last + min(right, last + max_distance)
        ):
            row = min(last, step - left, (step - min_distance) >> 1)
            count = row + 1 - max(top, step - right + 1, ((step - max_distance) >> 1) + 1)
            column = step - row
            slot = column - row - min_distance + 2
            slot_offset = (slot & 1) * parity_stride + (slot >> 1)
            neighbour_offset = (~slot & 1) * parity_stride + ((slot - 1) >> 1)
            caps = cap_steps + min((column - row) * MATCH_SCORE + overlap, max_score)
            overshoot = lanes - count  # Negative in the lanes that lie inside the box.
            for offset in range(0, count, LANES):
                first = load(backward, length - 1 - row + offset, LANES)
                second = load(forward, column + offset, LANES)
                before = load(front, slot_offset + offset, LANES)
                neighbours = maximum(
                    load(front, neighbour_offset + offset, LANES),
                    load(front, neighbour_offset + offset + 1, LANES),
                )
                paired = where(first == second, before + MATCH_SCORE, before - substitution)
                score = maximum(maximum(paired, neighbours - indel), 0)
                score = where((first | second) > -1, minimum(score, caps), 0)
                inside = overshoot < 0
                caps, overshoot = (
                    minimum(caps + 2 * LANES * MATCH_SCORE, max_score),
                    overshoot + LANES,
                )
                store(front, slot_offset + offset, where(inside, score, before))
                if sum_lanes(where(inside & (score > min_score), ones, 0)):
                    index = bottom - 1 - row + offset
                    found = convert(where(inside & (score > min_score), score, 0), np.int32)
                    previous = load(scores, index, LANES)
                    lane_columns = convert(lanes, np.int32) + (column + offset)
                    store(
                        columns,
                        index,
                        where(found > previous, lane_columns, load(columns, index, LANES)),
                    )
                    store(scores, index, maximum(found, previous))
                    column_limit = max(column_limit, column + min(offset + LANES, count))
    return column_limit
