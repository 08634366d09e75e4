"""The best local square of a whole string: exact up to a length limit, and from k-mer seeds above
it.
"""

import math
from collections.abc import Iterator
from itertools import islice

from lcsqs.repeats.branch_and_bound import LocalSquare, find_best_square_in
from lcsqs.repeats.encoding import EncodedString, Region
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.repeats.seeding import Chains, find_chains, get_max_drift, iterate_candidate_regions
from lcsqs.repeats.self_alignment import NO_ALIGNMENT, SelfAlignment
from lcsqs.results import Span
from lcsqs.runtime.budget import Budget

MAX_EXACT_LENGTH = 100_000
MAX_UNSEEDED_LENGTH = 10_000  # Up to this length, the whole matrix takes only a few milliseconds.
_UNSEEDED_DISTANCE = 512  # Distances below this are always searched.
_MAX_REGIONS = 12
_BRANCHING_CELLS = 200_000_000
_EDGE_MARGIN = 64  # A square that ends this close to the edge of its region may continue beyond it.


def find_best_local_square(
    text: EncodedString,
    budget: Budget,
    max_exact_length: float,
    min_score: int = 0,
    chains: Chains | None = None,
) -> LocalSquare:
    """Return the best square above `min_score`. It is proven optimal only up to
    `max_exact_length`.
    """
    best = NO_ALIGNMENT
    if len(text) > MAX_UNSEEDED_LENGTH:
        best = _search_seeded_regions(text, chains or find_chains(text, budget), budget, min_score)
    if len(text) > max_exact_length:
        near_region = text.whole_region._replace(distances=Span(1, _UNSEEDED_DISTANCE))
        if best.score < _UNSEEDED_DISTANCE * MATCH_SCORE:
            best = _select_better(
                best, _search_growing_region(text, near_region, max(best.score, min_score), budget)
            )
        return LocalSquare(best, proven=False)
    # The kernel is slower where many cells exceed the threshold, so a high one is tried first.
    likely_score = text.scoring.get_random_score(len(text)) if not best.score else 0
    for threshold in sorted(
        {max(min_score, best.score, likely_score), max(min_score, best.score)}, reverse=True
    ):
        found = find_best_square_in(text, text.whole_region, threshold, budget, math.inf)
        if found.square.score:
            return found
    return LocalSquare(best, found.proven)


def iterate_further_squares(
    text: EncodedString, budget: Budget, min_score: int
) -> Iterator[SelfAlignment]:
    """Yield squares above `min_score`. The caller masks each one before it requests the next."""
    chains = None
    while not budget.expired:
        has_new_chains = chains is None
        if has_new_chains and len(text) > MAX_UNSEEDED_LENGTH:
            chains = find_chains(text, budget)
        square = find_best_local_square(text, budget, MAX_UNSEEDED_LENGTH, min_score, chains).square
        if square.score:
            yield square
        elif has_new_chains:
            return
        else:  # Chains that are masked by now may have hidden others.
            chains = None


def _select_better(best: SelfAlignment, other: SelfAlignment) -> SelfAlignment:
    return other if other.score > best.score else best


def _search_seeded_regions(
    text: EncodedString, chains: Chains, budget: Budget, min_score: int
) -> SelfAlignment:
    best = NO_ALIGNMENT
    for region in islice(iterate_candidate_regions(text, chains), _MAX_REGIONS):
        if region.columns.size * MATCH_SCORE > best.score:
            best = _select_better(
                best, _search_growing_region(text, region, max(best.score, min_score), budget)
            )
        if budget.expired:
            break
    return best


def _search_growing_region(
    text: EncodedString, region: Region, min_score: int, budget: Budget
) -> SelfAlignment:
    """Return the best square of `region`, which is enlarged while the square ends near its edge."""
    best = NO_ALIGNMENT
    while (
        found := find_best_square_in(text, region, min_score, budget, _BRANCHING_CELLS).square
    ).score:
        best, min_score = found, found.score
        required_span = found.second.widen(_EDGE_MARGIN)
        if max(region.columns.start, 1) <= max(required_span.start, 1) and (
            min(required_span.end, len(text)) <= region.columns.end
        ):
            break
        size = found.second.size
        ends = found.second.start - found.first.start, found.second.end - found.first.end
        band = Span(min(ends), max(ends) + 1).widen(get_max_drift(size))
        region = Region(Span(0, len(text)), required_span.widen(size), band)
    return best
