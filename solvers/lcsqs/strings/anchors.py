"""Anchors: exact matches between a string and a reference, found by k-mers and chained."""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.simd import as_pointer, multiply_add

UNKNOWN = 255  # The code of a symbol that matches nothing.
CHAIN_WORK = 1.2e-8  # Nominal seconds for each symbol that is indexed or looked up.
# k is chosen so that a random k-mer occurs in the reference with probability 1 / this.
_KMER_SPARSITY = 16
_MAX_KMER_LENGTH = 32
_MAX_KMER_OCCURRENCES = 6  # A k-mer with more occurrences is a repeat, and is uninformative.
_CHAIN_LOOKBACK = 24  # The predecessors tried for each match, besides the best chain so far.
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class KmerIndex(NamedTuple):
    """A hash table of the positions of all k-mers of a reference."""

    reference: Ints
    kmer_length: int
    bits: float  # Information per match: −log2 of the probability of a random match.
    heads: Ints  # [hash]: the first position with that hash, or -1
    next_position: Ints  # [position]: the next position with the same hash


class Anchors(NamedTuple):
    starts: Ints  # In the string.
    positions: Ints  # In the reference.
    lengths: Ints


def build_kmer_index(reference: Ints) -> KmerIndex:
    frequencies = np.bincount(reference, minlength=1) / max(len(reference), 1)
    bits = -math.log2(min(max(float(frequencies @ frequencies), 1e-9), 0.9))
    kmer_length = min(
        math.ceil(math.log2(_KMER_SPARSITY * (len(reference) + 1)) / bits), _MAX_KMER_LENGTH
    )
    heads = np.full(2 << len(reference).bit_length(), -1, np.int32)
    index = KmerIndex(reference, kmer_length, bits, heads, np.empty(len(reference), np.int32))
    _fill_index(index)
    return index


def find_anchor_chain(index: KmerIndex, string: Ints) -> tuple[Anchors, float]:
    """Return the best chain of exact matches, and its log-odds score in bits."""
    capacity = len(string) + 1
    matches = Anchors(*np.empty((3, capacity), np.int32))
    count = _find_matches(
        index, string, matches, np.zeros(len(string) + len(index.next_position), np.int32)
    )
    return chain_matches(Anchors(*(field[:count] for field in matches)), index.bits)


def chain_matches(matches: Anchors, bits: float) -> tuple[Anchors, float]:
    """Return the best chain among `matches`, which are sorted by start, and its score in bits."""
    count = len(matches.starts)
    chain_indices = np.empty(count, np.int32)
    first, score = _find_best_chain(
        matches, count, bits, np.empty(count), np.empty_like(chain_indices), chain_indices
    )
    return Anchors(*(field[chain_indices[first:]] for field in matches)), score


@inlined
def _hash_kmer(index: KmerIndex, symbols: Ints, start: int) -> int:
    value = 0
    for at in range(start, start + index.kmer_length):
        value = multiply_add(value, 33, np.int64(as_pointer(symbols)[at]))
    return multiply_add(value, _HASH_MULTIPLIER, 0) >> 32 & (len(index.heads) - 1)


@kernel
def _fill_index(index: KmerIndex) -> None:
    for position in range(len(index.reference) - index.kmer_length, -1, -1):
        slot = _hash_kmer(index, index.reference, position)
        index.next_position[position], index.heads[slot] = index.heads[slot], position


@kernel
def _find_matches(index: KmerIndex, string: Ints, matches: Anchors, diagonal_ends: Ints) -> int:
    """Extend each k-mer hit to a maximal match.

    `diagonal_ends` records how far each diagonal is matched.
    """
    reference, symbols = as_pointer(index.reference), as_pointer(string)
    count = start = 0
    while start <= len(string) - index.kmer_length:
        position, longest = index.heads[_hash_kmer(index, string, start)], 0
        for _ in range(_MAX_KMER_OCCURRENCES):
            if position < 0 or count == len(matches.starts):
                break
            diagonal, length = position - start + len(string) - 1, 0
            if diagonal_ends[diagonal] <= start:
                max_length = min(len(string) - start, len(index.reference) - position)
                while (
                    length < max_length and symbols[start + length] == reference[position + length]
                ):
                    if symbols[start + length] == UNKNOWN:
                        break
                    length += 1
            if length >= index.kmer_length:
                matches.starts[count], matches.positions[count] = start, position
                matches.lengths[count], diagonal_ends[diagonal] = length, start + length
                count, longest = count + 1, max(longest, length)
            position = index.next_position[position]
        start += max(longest - index.kmer_length, 1)
    return count


@inlined
def _score_link(matches: Anchors, before: int, after: int, bits: float) -> float:
    """Return new_length · bits − log2(shift² · distance), the score of appending `after` to
    `before`.
    """
    string_gap = matches.starts[after] - matches.starts[before] - matches.lengths[before]
    reference_gap = matches.positions[after] - matches.positions[before] - matches.lengths[before]
    new_length = matches.lengths[after] + min(string_gap, reference_gap, 0)
    if new_length <= 0 or matches.positions[after] <= matches.positions[before]:
        return -math.inf
    shift, distance = (
        1.0 + abs(string_gap - reference_gap),
        1.0 + max(min(string_gap, reference_gap), 0),
    )
    return new_length * bits - math.log2(shift * shift * distance)


@kernel
def _find_best_chain(
    matches: Anchors,
    count: int,
    bits: float,
    scores: Floats,
    predecessors: Ints,
    chain_indices: Ints,
) -> tuple[int, float]:
    """Write the best chain to the end of `chain_indices[:count]`.

    Return its start index and its score.
    """
    best = -1
    for match in range(count):
        gain = matches.lengths[match] * bits
        scores[match], predecessors[match] = gain, -1
        for back in range(min(_CHAIN_LOOKBACK, match) + (best >= 0)):
            before = best if back == 0 else match - back
            if scores[before] + gain > scores[match]:
                score = scores[before] + _score_link(matches, before, match, bits)
                if score > scores[match]:
                    scores[match], predecessors[match] = score, before
        if best < 0 or scores[match] > scores[best]:
            best = match
    first, score = count, scores[best] if count else 0.0
    while best >= 0:
        first -= 1
        chain_indices[first], best = best, predecessors[best]
    return first, score
