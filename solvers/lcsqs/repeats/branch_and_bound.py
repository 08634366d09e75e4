"""The best local square in a region, exactly, by branch and bound over the cut.

For one cut, the problem is a local alignment of the two sides. For a range of cuts, an alignment
whose copies may overlap inside that range is an upper bound. The bound is usually attained at once.
Only tandem arrays, whose best alignment overlaps itself, need branching.
"""

import heapq
from contextlib import suppress
from typing import NamedTuple

from lcsqs.repeats.encoding import EncodedString, Region
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.repeats.self_alignment import (
    NO_ALIGNMENT,
    AlignmentEnd,
    RowMaxima,
    SelfAlignment,
    compute_row_maxima,
    find_alignment_start,
)
from lcsqs.results import Span
from lcsqs.runtime.budget import Budget, BudgetExhaustedError

_MAX_SYMBOLS_PER_MATCH = 8  # A square rarely spans more symbols per MATCH_SCORE of its score.
_CELLS_PER_BRANCH = 2_000_000  # The overhead of a branch, in cells.


class LocalSquare(NamedTuple):
    square: SelfAlignment
    proven: bool  # Whether no square in the region scores more.


class _Branch(NamedTuple):
    negated_bound: int
    first_cut: int
    last_cut: int
    region: Region


class _CutSearch:
    def __init__(self, text: EncodedString, min_score: int, budget: Budget) -> None:
        self.text, self.budget = text, budget
        # The end of the best square, and the region in which it was found.
        self.end, self.region = AlignmentEnd(min_score, 0, 0), text.whole_region
        self.found = False
        self.cells = 0

    def compute_maxima(self, text: EncodedString, region: Region) -> RowMaxima:
        self.cells += region.clip(len(text)).cells
        return compute_row_maxima(text, region, self.end.score, self.budget)

    def try_cut(self, region: Region, cut: int) -> None:
        region = self.prune_distances(region.restrict_to_cuts(cut, cut))
        end = self.compute_maxima(self.text, region).best
        if end.score:
            self.end, self.region, self.found = end, region, True

    def prune_distances(self, region: Region) -> Region:
        """Remove the distances that leave too few symbols to exceed the best score."""
        region, required_matches = region.clip(len(self.text)), self.end.score // MATCH_SCORE
        min_distance = region.columns.start - region.rows.end + 1 + required_matches
        max_distance = region.columns.end - region.rows.start - required_matches
        return region._replace(
            distances=Span(
                max(region.distances.start, min_distance), min(region.distances.end, max_distance)
            )
        )

    def tighten_branch(self, branch: _Branch) -> _Branch | None:
        """Return the part of `branch` that could contain a better square, with its bound."""
        region, length = self.prune_distances(branch.region), len(self.text)
        ends = self.compute_maxima(self.text, region)
        best_end = ends.best
        if best_end.score:
            max_length = _MAX_SYMBOLS_PER_MATCH * best_end.score // MATCH_SCORE
            rows = Span(max(best_end.row - max_length, region.rows.start), best_end.row + 1)
            columns = Span(
                max(best_end.column - max_length, region.columns.start), best_end.column + 1
            )
            self.try_cut(Region(rows, columns, region.distances), best_end.row + 1)
        if best_end.score <= self.end.score:
            return None
        last_rows = ends.first_row + (ends.scores > self.end.score).nonzero()[0]
        rows = Span(region.rows.start, int(last_rows[-1]) + 1)
        region = Region(rows, Span(region.columns.start, ends.column_limit), region.distances)
        starts = self.compute_maxima(
            self.text.reversed, self.prune_distances(region).reverse(length)
        )
        if not starts.best.score:
            return None
        first_columns = length - 1 - starts.first_row - starts.scores.nonzero()[0]
        rows = Span(length - starts.column_limit, rows.end)
        region = Region(rows, Span(int(first_columns[-1]), region.columns.end), region.distances)
        first_cut = max(branch.first_cut, int(last_rows[0]) + 1)
        last_cut = min(branch.last_cut, int(first_columns[0]))
        return _Branch(-min(best_end.score, starts.best.score), first_cut, last_cut, region)

    def run(self, region: Region, max_cells: float) -> bool:
        """Search `region`, and return whether the search was complete."""
        queue = [_Branch(-MATCH_SCORE * len(self.text), 1, len(self.text) - 1, region)]
        while queue and -queue[0].negated_bound > self.end.score:
            if self.cells and (self.cells > max_cells or self.budget.expired):
                return False
            self.cells += _CELLS_PER_BRANCH
            branch = self.tighten_branch(heapq.heappop(queue))
            if branch is None or branch.first_cut > branch.last_cut:
                continue
            cut = (branch.first_cut + branch.last_cut) // 2
            self.try_cut(branch.region, cut)
            for first, last in ((branch.first_cut, cut - 1), (cut + 1, branch.last_cut)):
                if first <= last:
                    part = branch.region.restrict_to_cuts(first, last)
                    heapq.heappush(queue, _Branch(branch.negated_bound, first, last, part))
        return True


def find_best_square_in(
    text: EncodedString, region: Region, min_score: int, budget: Budget, max_cells: float
) -> LocalSquare:
    """Return the best square above `min_score`. Branching stops after `max_cells` cells."""
    search, proven = _CutSearch(text, min_score, budget), False
    with suppress(BudgetExhaustedError):
        proven = search.run(region, max_cells)
    if not search.found:
        return LocalSquare(NO_ALIGNMENT, proven)
    return LocalSquare(find_alignment_start(text, search.region, search.end, Budget()), proven)
