"""All copies of a repeated unit: those in its tandem array, and dispersed ones."""

from collections.abc import Iterator

import numpy as np

from lcsqs.repeats.encoding import BARRIER, EncodedString, Region
from lcsqs.repeats.seeding import get_max_drift
from lcsqs.repeats.self_alignment import (
    NO_ALIGNMENT,
    SelfAlignment,
    compute_row_maxima,
    find_best_alignment,
)
from lcsqs.repeats.traceback import trace_matches
from lcsqs.results import Span
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget

# The limit for one period search, and for all searches for copies of one unit.
_MAX_CELLS = 500_000_000
_MIN_PERIOD_RANGE = 512  # Periods up to this are tried for an array of any length.
_MAX_PERIOD_RATIO = 1.25  # Relative to the span whose period is sought.
_MIN_ARRAY_COVERAGE = 2 / 3  # The fraction of that span that the array must cover.
_MIN_ARRAY_SCORE_RATIO = 0.5  # Relative to the square's score.
_SHORTER_PERIOD_RATIO, _SHORTER_PERIOD_SCORE_RATIO = (
    0.7,
    0.9,
)  # A period this much shorter is preferred if it keeps this fraction of the score.
_MIN_COPY_FRACTION = 0.5  # A shorter partial copy is ignored.
_COPY_P_VALUE = 0.1
_MAX_QUERIES = 20


def find_and_mask_copies(
    text: EncodedString, square: SelfAlignment, budget: Budget
) -> Iterator[Span]:
    """Yield the non-overlapping copies, and mask them and the square in `text`."""
    codes, copies = text.codes.copy(), list[Span]()
    for half in (square.first, square.second):
        unmasked = np.flatnonzero(text.codes[slice(*half)] != BARRIER)
        if len(unmasked) >= _MIN_COPY_FRACTION * half.size:
            rest = Span(half.start + int(unmasked[0]), half.start + int(unmasked[-1]) + 1)
            units = _split_tandem_array(
                text, rest, int(_MIN_ARRAY_SCORE_RATIO * square.score), budget
            ) or [rest]
            text.mask(Span(units[0].start, units[-1].end))
            copies += units
            yield from units
    text.mask(square.first)
    text.mask(square.second)

    # Each copy found becomes a query too, which reaches more divergent copies.
    min_length = _MIN_COPY_FRACTION * sorted(copy.size for copy in copies)[len(copies) // 2]
    cells = 0
    for query, copy in enumerate(copies):
        cells += copy.size * len(text)
        if query == _MAX_QUERIES or (query and cells > _MAX_CELLS) or budget.expired:
            break
        for found in _find_dispersed_copies(codes[slice(*copy)], min_length, text, budget):
            text.mask(found)
            copies.append(found)
            yield found


def _find_period_alignment(
    text: EncodedString, span: Span, min_score: int, budget: Budget
) -> SelfAlignment:
    """Return the self-alignment of a tandem array at its smallest period, if `span` lies in one."""
    best, window = NO_ALIGNMENT, span.widen(2 * span.size)
    max_period = int(_MAX_PERIOD_RATIO * span.size) + 1
    while not budget.expired:
        periods = Span(1, min(max_period, max(_MAX_CELLS // window.size, _MIN_PERIOD_RANGE)) + 1)
        shift = find_best_alignment(text, Region(window, window, periods), min_score, budget)
        array = Span(shift.first.start, shift.second.end)
        overlaps = shift.first.end > shift.second.start
        if not overlaps or array.count_overlap(span) < _MIN_ARRAY_COVERAGE * span.size:
            break
        period = shift.second.start - shift.first.start
        if array.widen(period).count_overlap(window) < array.size + 2 * period:
            window = array.widen(period + array.size)
            continue
        best, window = shift, array.widen(2 * period)
        max_period, min_score = (
            int(_SHORTER_PERIOD_RATIO * period),
            int(_SHORTER_PERIOD_SCORE_RATIO * shift.score),
        )
    return best


def _split_tandem_array(
    text: EncodedString, span: Span, min_score: int, budget: Budget
) -> list[Span]:
    """Return the units of the array that contains `span`, if it has at least three."""
    shift = _find_period_alignment(text, span, min_score, budget)
    if not shift.score:
        return []
    array = Span(shift.first.start, shift.second.end)
    next_period_positions = (
        np.interp(np.arange(*shift.first), *trace_matches(text, shift)).round().astype(int)
    )
    starts = [array.start]
    while starts[-1] < shift.first.end:
        starts.append(max(int(next_period_positions[starts[-1] - array.start]), starts[-1] + 1))
    units = list(map(Span, starts, [*starts[1:], array.end], strict=False))
    if units[-1].size < _MIN_COPY_FRACTION * units[-2].size:
        units.pop()
    return units if len(units) > 2 else []


def _find_dispersed_copies(
    unit: Ints, min_length: float, text: EncodedString, budget: Budget
) -> Iterator[Span]:
    """Yield the spans of at least `min_length` that align with `unit`, best first."""
    joined = EncodedString.from_codes(np.append(text.codes, unit), text.scoring)
    everywhere, in_unit = Span(0, len(text)), Span(len(text), len(joined))
    probe = in_unit.widen(-max(len(unit) - max(_MAX_CELLS // len(text), _MIN_PERIOD_RANGE), 0) // 2)
    min_score = text.scoring.get_random_score(probe.size * len(text), _COPY_P_VALUE)
    maxima = compute_row_maxima(
        joined, Region(everywhere, probe, Span(1, len(joined))), min_score, budget, overlap=True
    )
    rows = np.flatnonzero(maxima.scores)
    tried = np.zeros(len(text), bool)
    for index in rows[np.argsort(-maxima.scores[rows], kind="stable")].tolist():
        row = maxima.first_row + index
        if tried[row]:
            continue
        if budget.expired:
            return
        distance = int(maxima.columns[index]) - row
        band = Span(distance, distance + 1).widen(min(get_max_drift(len(unit)), len(unit) // 2))
        found = find_best_alignment(
            joined, Region(everywhere, in_unit, band), min_score, budget
        ).first
        tried[slice(*found)] = True
        tried[max(row - len(unit) // 8, 0) : row + len(unit) // 8 + 1] = True
        if found.size >= min_length:
            joined.mask(found)
            yield found
