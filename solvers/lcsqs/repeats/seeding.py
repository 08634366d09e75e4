"""Candidate regions for local squares in a long string, from chains of k-mer matches, in linear
time.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lcsqs.repeats.encoding import BARRIER, LANES, EncodedString, Region
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.results import Span
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.simd import multiply_add

_COMPARED_OCCURRENCES = 4  # Each k-mer is compared with this many of its latest occurrences.
_BIN_BITS = 5  # Segments are chained if their distances fall in the same or adjacent bins of 32.
_X_DROP = 5 * MATCH_SCORE  # An extension stops when it falls this far below its best score.
_GAP_DISCOUNT = 4  # Symbols between two segments often match, so their cost is divided by this.
_HASH_FACTOR = 0x2545F4914F6CDD1D
_MIN_MARGIN, _MIN_DRIFT = 128, 48
_MAX_CHAINS = 2000
_SECONDS_PER_SYMBOL = 1e-7


class Chains(NamedTuple):
    """One chain per bin of distances. Positions refer to the second copy."""

    score: Ints
    start: Ints
    end: Ints
    start_distance: Ints
    end_distance: Ints


def get_max_drift(length: int) -> int:
    """Return how far indels may change the distance along a copy of this `length`."""
    return _MIN_DRIFT + 2 * math.isqrt(length)


def find_chains(text: EncodedString, budget: Budget) -> Chains:
    """Return the best chain of each bin."""
    length = len(text)
    kmer_length = text.scoring.get_kmer_length(length)
    latest, earlier = np.zeros(2 << length.bit_length(), np.int32), np.zeros(length + 1, np.int32)
    open_chains, best = (Chains(*np.zeros((5, (length >> _BIN_BITS) + 3), int)) for _ in "ab")
    diagonal_ends = np.zeros(length, np.int32)
    costs = text.scoring.substitution, text.scoring.indel
    _chain_segments(
        text.forward,
        text.backward,
        kmer_length,
        *costs,
        latest,
        earlier,
        diagonal_ends,
        open_chains,
        best,
    )
    budget.charge(_SECONDS_PER_SYMBOL * length)
    return best


def iterate_candidate_regions(text: EncodedString, best: Chains) -> Iterator[Region]:
    """Yield regions around the chains that are not masked, best first."""
    length, unmasked = len(text), text.forward != BARRIER
    at_start = unmasked[best.start] & unmasked[best.start - best.start_distance]
    at_end = unmasked[best.end - 1] & unmasked[best.end - 1 - best.end_distance]

    # A chain longer than its distance is a tandem array. Its square pairs the two halves.
    sizes, distances = np.maximum(best.end - best.start, 1), np.maximum(best.end_distance, 1)
    shifts = np.maximum((sizes + distances) // (2 * distances) - 1, 0) * distances
    expected_scores = best.score * np.minimum((distances + shifts) / sizes, 1) * (at_start | at_end)
    untried = np.argsort(-expected_scores, kind="stable")[
        : min(np.count_nonzero(expected_scores), _MAX_CHAINS)
    ]
    while len(untried):
        index = untried[0]
        size, shift = int(sizes[index]), int(shifts[index])
        second = Span(int(best.start[index]) + shift, int(best.end[index]))
        second = second.widen(_MIN_MARGIN + size // 4)
        min_distance, max_distance = sorted(
            (int(best.start_distance[index]), int(best.end_distance[index]))
        )
        band = Span(min_distance, max_distance + 1).widen(get_max_drift(size))
        shifted = Span(band.start + shift, band.end + shift)
        yield Region(Span(0, length), second, shifted).clip(length)
        same_position = (second.start - shift < best.end[untried]) & (
            best.end[untried] <= second.end
        )
        same_band = (band.start <= distances[untried]) & (distances[untried] < band.end)
        untried = untried[~(same_position & (same_band | (shift > 0)))]


@inlined
def _extend_ungapped(
    forward: Ints, backward: Ints, column: int, distance: int, step: int, stop: int, cost: int
) -> tuple[int, int]:
    """Run an X-drop extension from `column` towards `stop`. Return its best score and length."""
    last, score, best, length, best_length = len(forward) - LANES - 1, 0, 0, 0, 0
    while column != stop and best - score < _X_DROP:
        first, second = backward[last - column + distance], forward[column]
        if first | second < 0:
            break
        score += MATCH_SCORE if first == second else -cost
        column, length = column + step, length + 1
        if score > best:
            best, best_length = score, length
    return best, best_length


@inlined
def _set_chain(
    chains: Chains, index: int, score: int, start: int, end: int, first: int, last: int
) -> None:
    chains.score[index], chains.start[index], chains.end[index] = score, start, end
    chains.start_distance[index], chains.end_distance[index] = first, last


@inlined
def _link_segment(
    chains: Chains,
    best: Chains,
    score: int,
    start: int,
    end: int,
    distance: int,
    substitution: int,
    indel: int,
) -> None:
    """Append a segment to the open chain that gains most from it, or start a new chain."""
    own_bin = (distance >> _BIN_BITS) + 1
    total, origin, first_distance = score, start, distance
    for other in range(own_bin - 1, own_bin + 2):
        gap = start - chains.end[other]
        new_part = score * min(end - chains.end[other], end - start) // (end - start)
        shift = abs(distance - chains.end_distance[other])
        cost = shift * indel + max(gap, 0) * substitution // _GAP_DISCOUNT
        joined = chains.score[other] + new_part - cost
        if chains.score[other] and joined > total:
            total, origin = joined, chains.start[other]
            first_distance = chains.start_distance[other]
    if end > chains.end[own_bin]:
        _set_chain(chains, own_bin, total, origin, end, first_distance, distance)
    if total > best.score[own_bin]:
        _set_chain(best, own_bin, total, origin, end, first_distance, distance)


@kernel
def _chain_segments(
    forward: Ints,
    backward: Ints,
    kmer_length: int,
    substitution: int,
    indel: int,
    latest: Ints,
    earlier: Ints,
    diagonal_ends: Ints,
    chains: Chains,
    best: Chains,
) -> None:
    """Extend each repeated k-mer to an ungapped segment, and chain the segments.

    `latest` and `earlier` are a hash table of k-mer end positions. `diagonal_ends` holds the end of
    the last segment at each distance.
    """
    length, leaving_factor, rolling, usable = len(forward) - LANES, 1, 0, 0
    for _ in range(kmer_length):
        leaving_factor = multiply_add(leaving_factor, _HASH_FACTOR, 0)
    for end in range(1, length + 1):
        symbol = forward[end - 1]
        usable = usable + 1 if symbol >= 0 and symbol == backward[length - end] else 0
        rolling = multiply_add(rolling, _HASH_FACTOR, symbol)
        if end > kmer_length:
            rolling = multiply_add(leaving_factor, -forward[end - 1 - kmer_length], rolling)
        if usable < kmer_length:
            continue
        slot = (multiply_add(rolling, _HASH_FACTOR, 0) >> 32) & (len(latest) - 1)
        other = earlier[end] = latest[slot]
        latest[slot] = end
        for _ in range(_COMPARED_OCCURRENCES):
            if other == 0:
                break
            distance, other = end - other, earlier[other]
            if diagonal_ends[distance] >= end:
                continue
            stop = max(diagonal_ends[distance], distance) - 1
            before, left_length = _extend_ungapped(
                forward, backward, end - 1, distance, -1, stop, substitution
            )
            if before >= kmer_length * MATCH_SCORE:
                after, right_length = _extend_ungapped(
                    forward, backward, end, distance, 1, length, substitution
                )
                diagonal_ends[distance] = end + right_length
                _link_segment(
                    chains,
                    best,
                    before + after,
                    end - left_length,
                    end + right_length,
                    distance,
                    substitution,
                    indel,
                )
