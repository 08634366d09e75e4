"""Maximal exact matches of two long strings, from sampled k-mers and in one pass over each."""

import math
from typing import Any, NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.simd import as_pointer, multiply_add
from lcsqs.strings.anchors import Anchors
from lcsqs.strings.bit_parallel import Pair

_MAX_KMERS = 16_384  # Few enough that the hash table stays in the CPU cache.
_SLOTS_PER_KMER, _SLOT_BITS = 4, 16
_EXPECTED_RANDOM_HITS = 4  # k is chosen so that unrelated strings share about this many k-mers.
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_HASH_BITS = 64
# Beyond this, matches are extended backwards only to the previous hit.
_BACKWARD_COMPARISONS_PER_ROW = 3
_LAST, _PERIOD, _RUN_START, _LONGEST_RUN = range(4)


class _KmerTable(NamedTuple):
    """A hash table of k-mers.

    The rolling hash shifts by `shift` bits, so it covers `length` symbols.
    """

    shift: int
    length: int
    hashes: Ints  # [slot]
    ends: Ints  # [slot]: the column after the k-mer, or 0
    periods: Ints  # [slot]: the distance at which it repeats, or 0


def find_exact_matches(pair: Pair, bits: float) -> Anchors:
    """Return matches sorted by row, with `starts` in the rows and `positions` in the columns.

    `bits` is the information per matching symbol. The common prefix and suffix are always included.
    """
    count = min(len(pair.columns), _MAX_KMERS)
    min_kmer_length = math.log2(1 + count * len(pair.rows) / _EXPECTED_RANDOM_HITS) / bits
    shift = max(_HASH_BITS // max(math.ceil(min_kmer_length), 2), 1)
    slots = _SLOTS_PER_KMER << (count - 1).bit_length()
    kmers = _KmerTable(
        shift, -(-_HASH_BITS // shift), np.zeros(slots, np.int64), *np.zeros((2, slots), np.int64)
    )
    stride = max(-(-len(pair.columns) // _MAX_KMERS), 1)
    if _insert_sampled_kmers(pair.columns, kmers, stride, np.zeros(slots, np.int64)):
        _move_to_runs(pair.columns, kmers, np.zeros((slots, _LONGEST_RUN + 1), np.int32))
    matches = Anchors(*np.empty((3, len(pair.rows) // kmers.length + 2), np.int32))
    count = _scan_rows(pair, kmers, matches)
    return Anchors(*(field[:count] for field in matches))


@inlined
def _roll_hash(kmers: _KmerTable, value: int, symbol: Any) -> int:
    return multiply_add(np.int64(symbol), _HASH_MULTIPLIER, value << kmers.shift)


@inlined
def _get_slot(kmers: _KmerTable, value: int) -> int:
    """Use the top bits, since only they depend on the first symbols of the k-mer."""
    top = value >> _HASH_BITS - _SLOT_BITS & (1 << _SLOT_BITS) - 1
    return top * len(kmers.hashes) >> _SLOT_BITS


@kernel
def _insert_sampled_kmers(columns: Ints, kmers: _KmerTable, stride: int, last_seen: Ints) -> bool:
    """Insert evenly spaced k-mers, and return whether any repeats. A repeated
    k-mer evicts others.
    """
    repeated = False
    for end in range(kmers.length, len(columns) + 1, stride):
        value = 0
        for column in range(end - kmers.length, end):
            value = _roll_hash(kmers, value, columns[column])
        slot = _get_slot(kmers, value)
        is_duplicate = kmers.ends[slot] != 0 and last_seen[slot] == value
        if not kmers.ends[slot] or (is_duplicate and kmers.hashes[slot] != value):
            kmers.hashes[slot], kmers.ends[slot] = value, end
        last_seen[slot], repeated = value, repeated or is_duplicate
    return repeated


@kernel
def _move_to_runs(columns: Ints, kmers: _KmerTable, runs: Ints) -> None:
    """Point each k-mer at the start of its longest run of evenly spaced occurrences.

    The scan reaches a tandem repeat at its start, and must match that to the other string's start.
    """
    value = 0
    for end in range(1, len(columns) + 1):
        value = _roll_hash(kmers, value, as_pointer(columns)[end - 1])
        slot = _get_slot(kmers, value)
        if as_pointer(kmers.hashes)[slot] == value and end >= kmers.length:
            run = as_pointer(runs[slot])
            if run[_LAST] and end - run[_LAST] != run[_PERIOD]:
                run[_PERIOD], run[_RUN_START] = end - run[_LAST], run[_LAST]
            elif run[_LAST] and end - run[_RUN_START] > run[_LONGEST_RUN]:
                run[_LONGEST_RUN], kmers.ends[slot] = end - run[_RUN_START], run[_RUN_START]
                kmers.periods[slot] = run[_PERIOD]
            run[_LAST] = end


@inlined
def _extend_match(pair: Pair, row: int, column: int, step: int, max_length: int) -> int:
    """Return how many symbols match from this cell on, in the direction of `step`."""
    rows, columns, length = as_pointer(pair.rows), as_pointer(pair.columns), 0
    while length < max_length and rows[row + step * length] == columns[column + step * length]:
        length += 1
    return length


@subroutine
def _find_match_through(pair: Pair, row: int, column: int, first_row: int) -> tuple[int, int, int]:
    """Return the row, column and length of the maximal match through this point."""
    left_length = _extend_match(pair, row - 1, column - 1, -1, min(row - first_row, column))
    right_length = _extend_match(
        pair, row, column, 1, min(len(pair.rows) - row, len(pair.columns) - column)
    )
    return row - left_length, column - left_length, left_length + right_length


@inlined
def _select_longer(first: Any, second: Any) -> Any:
    return second if second[-1] > first[-1] else first


@inlined
def _append_match(matches: Anchors, count: int, row: int, column: int, length: int) -> int:
    matches.starts[count], matches.positions[count], matches.lengths[count] = row, column, length
    return count + (length > 0)


@kernel
def _scan_rows(pair: Pair, kmers: _KmerTable, matches: Anchors) -> int:
    """The scan skips each match, and backward extension is limited, so the time is linear."""
    n, m = len(pair.columns), len(pair.rows)
    row = _extend_match(pair, 0, 0, 1, min(n, m))
    count, value, last_hit, next_valid_row = (
        _append_match(matches, 0, 0, 0, row),
        0,
        0,
        row + kmers.length,
    )
    compared = 0
    while row < m:
        value, row = _roll_hash(kmers, value, as_pointer(pair.rows)[row]), row + 1
        slot = _get_slot(kmers, value)
        if as_pointer(kmers.hashes)[slot] == value and row >= next_valid_row:
            # In a tandem repeat, the best match may start one period later in either string.
            column, period = kmers.ends[slot], kmers.periods[slot]
            first_row = 0 if compared < _BACKWARD_COMPARISONS_PER_ROW * m else last_hit
            best = _find_match_through(pair, row, column, first_row)
            if period and row + period <= m:
                best = _select_longer(
                    best, _find_match_through(pair, row + period, column, first_row)
                )
            if period:
                best = _select_longer(
                    best, _find_match_through(pair, row, column + period, first_row)
                )
            start, position, length = best
            if length >= kmers.length:
                count = _append_match(matches, count, start, position, length)
            last_hit, row, compared = row, max(row, start + length), compared + length
            next_valid_row = row + kmers.length
    suffix = _extend_match(pair, m - 1, n - 1, -1, min(n, m))
    return _append_match(matches, count, m - suffix, n - suffix, suffix)
