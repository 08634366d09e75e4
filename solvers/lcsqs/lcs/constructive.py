"""Linear-time constructive heuristics for the LCS of two strings."""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.anchors import Anchors, chain_matches
from lcsqs.strings.bit_parallel import NO_MATCHES, Matches, Pair
from lcsqs.strings.exact_matches import find_exact_matches

_MIN_CHAIN_BITS = 16  # A chain is significant if it scores this much above the best random match.
_MIN_BITS = 0.1  # The minimum information per match, for very skewed compositions.


class MatchChain(NamedTuple):
    """The best chain of exact matches, and whether its score is significant."""

    matches: Matches
    is_significant: bool


def find_repeated_symbol(pair: Pair, counts: Ints, min_count: int) -> Matches:
    """Return the longest common run of one symbol, if it is longer than `min_count`."""
    min_counts = counts.min(axis=0)
    symbol, count = int(min_counts.argmax()), int(min_counts.max())
    if count <= min_count:
        return NO_MATCHES
    positions = np.empty((2, count), np.int32)
    _find_symbol(pair.columns, symbol, positions[0])
    _find_symbol(pair.rows, symbol, positions[1])
    return Matches(*positions)


def embed_shorter_string(pair: Pair) -> Matches:
    """Return the matches of the shorter string, if it is a subsequence of the other."""
    shorter, longer = sorted((pair.columns, pair.rows), key=len)
    positions = np.empty(len(shorter), np.int32)
    if not _embed(shorter, longer, positions):
        return NO_MATCHES
    identity = np.arange(len(shorter), dtype=np.int32)
    return Matches(identity, positions) if shorter is pair.columns else Matches(positions, identity)


def find_match_chain(pair: Pair, counts: Ints) -> MatchChain:
    cells = len(pair.columns) * len(pair.rows)
    bits = max(math.log2((cells + 1) / (int(counts[0] @ counts[1]) + 1)), _MIN_BITS)
    chain, score = chain_matches(find_exact_matches(pair, bits), bits)
    matches = Matches(*np.empty((2, chain.lengths.sum()), np.int32))
    count = _expand_chain(chain, matches)
    is_significant = score > math.log2(cells + 1) + _MIN_CHAIN_BITS
    return MatchChain(Matches(matches.columns[:count], matches.rows[:count]), is_significant)


@kernel
def _find_symbol(string: Ints, symbol: int, positions: Ints) -> None:
    position = count = 0
    while count < len(positions):
        as_pointer(positions)[count] = position
        count, position = count + (as_pointer(string)[position] == symbol), position + 1


@kernel
def _embed(shorter: Ints, longer: Ints, positions: Ints) -> bool:
    position = count = 0
    while count < len(shorter) and position - count <= len(longer) - len(shorter):
        as_pointer(positions)[count] = position
        count, position = (
            count + (as_pointer(longer)[position] == as_pointer(shorter)[count]),
            position + 1,
        )
    return count == len(shorter)


@kernel
def _expand_chain(chain: Anchors, matches: Matches) -> int:
    """Write the positions of each match, without those that overlap the previous match."""
    count = free_row = free_column = 0
    for link in range(len(chain.starts)):
        row, column, length = chain.starts[link], chain.positions[link], chain.lengths[link]
        for offset in range(max(free_row - row, free_column - column, 0), length):
            as_pointer(matches.rows)[count], as_pointer(matches.columns)[count] = (
                row + offset,
                column + offset,
            )
            count += 1
        free_row, free_column = max(free_row, row + length), max(free_column, column + length)
    return count
