"""Banded semi-global alignment of a string to a reference, with affine gap costs."""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.anchors import UNKNOWN, Anchors, KmerIndex, find_anchor_chain

INSERTED = -1
_MARGIN = 3  # The band extends this many columns on both sides of an anchor.
_MIN_CHAIN_BITS = 20  # A chain is used if it scores this much above the best random match.
_DNA_BITS = 2
_UNREACHABLE = -(2**29)
_WORK_PER_CELL, _WORK_PER_SYMBOL, _WORK_PER_CALL = 1.8e-9, 2e-8, 1.5e-5
MIN_WORK_PER_SYMBOL = _WORK_PER_SYMBOL + (2 * _MARGIN + 1) * _WORK_PER_CELL
# Flags of a traceback cell.
_FROM_ABOVE, _FROM_LEFT, _ABOVE_CONTINUES, _LEFT_CONTINUES = 1, 2, 4, 8


class AlignmentScores(NamedTuple):
    match: int
    mismatch: int
    gap_open: int  # Score of the first symbol of a gap.
    gap_extend: int  # Score of each further symbol.


class _Band(NamedTuple):
    """Row p of the dynamic programming matrix covers the columns `low[p]` to `high[p]`."""

    low: Ints
    high: Ints


def get_alignment_scores(bits: float) -> AlignmentScores:
    """Return scores for an alphabet in which a match carries `bits` of information.

    For DNA these are 4, -3, -7 and -2; for proteins about 8, -1, -11 and -2.
    """
    bits_per_match = max(bits, _DNA_BITS)
    match = round(2 * max(bits, 1))
    return AlignmentScores(
        match, -round(6 / bits_per_match), gap_open=-round(3 + 2 * bits_per_match), gap_extend=-2
    )


def align_to_reference(index: KmerIndex, string: Ints, half_width: int) -> tuple[Ints, float]:
    """Return each symbol's position in the reference (or INSERTED), and the work done.

    Between anchors, the band extends `half_width` columns on both sides of a straight line.
    """
    columns = len(index.reference)
    band = _Band(*np.empty((2, len(string) + 1), np.int32))
    anchors, bits = find_anchor_chain(index, string)
    if bits < math.log2((columns + 1) * (len(string) + 1)) + _MIN_CHAIN_BITS:
        anchors = Anchors(*(field[:0] for field in anchors))
    cells = _fill_band(anchors, columns, half_width, band)
    reference_positions, rows = (
        np.empty(len(string), np.int32),
        np.empty((2, columns + 2), np.int32),
    )
    trace = np.empty(cells, np.uint8)
    align_in_band(
        index.reference,
        string,
        get_alignment_scores(index.bits),
        band,
        rows,
        trace,
        reference_positions,
    )
    return reference_positions, _WORK_PER_CALL + _WORK_PER_SYMBOL * len(
        string
    ) + _WORK_PER_CELL * cells


@subroutine
def _add_rectangle(
    band: _Band, top: int, left: int, bottom: int, right: int, half_width: int
) -> None:
    """Extend the band by the cells of a rectangle that lie near its diagonal."""
    slope = (right - left) / max(bottom - top, 1)
    # A long gap may lie anywhere in a narrow rectangle.
    is_narrow = min(bottom - top, right - left) <= 2 * half_width
    for row in range(top, bottom + 1):
        diagonal_column = left + int((row - top) * slope)
        low = left if is_narrow else max(diagonal_column - half_width, left)
        high = right if is_narrow else min(diagonal_column + half_width + int(slope) + 1, right)
        band.low[row] = min(band.low[row], low - _MARGIN)
        band.high[row] = max(band.high[row], high + _MARGIN)


@kernel
def _fill_band(anchors: Anchors, columns: int, half_width: int, band: _Band) -> int:
    """Connect the anchors by rectangles, and return the number of cells in the band."""
    length, count = len(band.low) - 1, len(anchors.starts)
    for row in range(length + 1):
        band.low[row], band.high[row] = columns, 0
    row = column = 0
    if count:  # End gaps are free, so the path need not start in the corner.
        shift = anchors.positions[0] - anchors.starts[0]
        row, column = max(-shift - half_width, 0), max(shift - half_width, 0)
        if row:
            _add_rectangle(band, 0, 0, row, 0, half_width)
    for anchor in range(count):
        start, reference_position = anchors.starts[anchor], anchors.positions[anchor]
        overlap = max(row - start, column - reference_position, 0)
        if overlap < anchors.lengths[anchor]:
            _add_rectangle(
                band, row, column, start + overlap, reference_position + overlap, half_width
            )
            row, column = (
                start + anchors.lengths[anchor],
                reference_position + anchors.lengths[anchor],
            )
            for step in range(overlap, anchors.lengths[anchor] + 1):
                band.low[start + step] = min(
                    band.low[start + step], reference_position + step - _MARGIN
                )
                band.high[start + step] = max(
                    band.high[start + step], reference_position + step + _MARGIN
                )
    shift = column - row
    bottom = min(columns - shift + half_width, length) if count else length
    right = min(length + shift + half_width, columns) if count else columns
    _add_rectangle(band, row, column, bottom, right, half_width)
    if bottom < length:
        _add_rectangle(band, bottom, right, length, right, half_width)
    cells = 0
    for row in range(length + 1):
        band.low[row], band.high[row] = max(band.low[row], 0), min(band.high[row], columns)
        cells += band.high[row] - band.low[row] + 1
    return cells


@kernel
def align_in_band(
    reference: Ints,
    string: Ints,
    scores: AlignmentScores,
    band: _Band,
    rows: Ints,
    trace: Bits,
    reference_positions: Ints,
) -> int:
    """Run Gotoh's recurrence row by row, fill `reference_positions`, and return the score.

    `band.low` and `band.high` must be non-decreasing, and adjacent rows must overlap.
    """
    best, above, steps = as_pointer(rows[0]), as_pointer(rows[1]), as_pointer(trace)
    symbols, columns = as_pointer(reference), len(reference)
    for column in range(columns + 1):
        best[column], above[column] = (
            0 if band.low[0] <= column <= band.high[0] else _UNREACHABLE,
            _UNREACHABLE,
        )
    offset = band.high[0] - band.low[0] + 1
    score, end_row, end_column = (0 if band.high[0] == columns else _UNREACHABLE), 0, columns
    for row in range(1, len(string) + 1):
        low, high = band.low[row], band.high[row]
        symbol = np.int64(string[row - 1]) if string[row - 1] != UNKNOWN else -1
        diagonal = best[low - 1] if low > band.low[row - 1] else _UNREACHABLE
        previous = left = _UNREACHABLE
        if low == 0:  # A prefix of the string may be skipped at no cost.
            diagonal, previous, best[0] = best[0], 0, 0
        for column in range(max(low, 1), high + 1):
            paired = diagonal + (scores.match if symbols[column - 1] == symbol else scores.mismatch)
            diagonal = best[column]
            opened, continued = diagonal + scores.gap_open, above[column] + scores.gap_extend
            step = _ABOVE_CONTINUES * (continued > opened)
            above[column] = inserted = max(opened, continued)
            opened, continued = previous + scores.gap_open, left + scores.gap_extend
            step += _LEFT_CONTINUES * (continued > opened)
            left, previous = max(opened, continued), max(paired, inserted)
            step += _FROM_ABOVE * (inserted > paired) + _FROM_LEFT * (left > previous)
            best[column], steps[offset + column - low] = max(previous, left), step
        offset += high - low + 1
        if high == columns and best[columns] > score:
            score, end_row = best[columns], row
    for column in range(band.low[len(string)], band.high[len(string)] + 1):
        if best[column] > score:
            score, end_row, end_column = best[column], len(string), column
    _trace_back(band, trace, end_row, end_column, reference_positions)
    return score


@subroutine
def _trace_back(
    band: _Band, trace: Bits, end_row: int, column: int, reference_positions: Ints
) -> None:
    offset, inserting = len(trace), False
    for row in range(len(reference_positions), 0, -1):
        offset -= band.high[row] - band.low[row] + 1
        reference_positions[row - 1], origin = INSERTED, offset - band.low[row]
        if row > end_row or column == 0:
            continue
        if not inserting and trace[origin + column] & _FROM_LEFT:
            while trace[origin + column] & _LEFT_CONTINUES:
                column -= 1
            column -= 1
            if column == 0:
                continue
        if inserting or trace[origin + column] & _FROM_ABOVE:
            inserting = trace[origin + column] & _ABOVE_CONTINUES != 0
        else:
            column -= 1
            reference_positions[row - 1] = column
