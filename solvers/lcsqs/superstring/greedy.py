"""Greedy merging in linear time.

The overlap length decreases by one symbol per iteration. The prefixes of reads without a
predecessor go into a hash table, in which the suffixes of reads without a successor are looked up.
Both hashes are shortened in constant time, and merged ends are dropped.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.simd import multiply_add
from lcsqs.superstring.reads import BASE, INVERSE, Reads, are_substrings_equal, get_hash_slot

_PATH, _CYCLES, _LIST = range(3)
NO_MERGES = np.empty((0, 3), np.int64)  # A merge is (read, its successor, their overlap).


class Fragments(NamedTuple):
    """The reads merged so far, as doubly linked paths."""

    successors: Ints
    predecessors: Ints
    opposite_ends: Ints  # For a read at one end of a fragment, the read at its other end.


@inlined
def can_join(paths: Fragments, left: int, right: int) -> bool:
    free = paths.successors[left] < 0 and paths.predecessors[right] < 0
    return free and paths.opposite_ends[left] != right


@inlined
def join_reads(paths: Fragments, left: int, right: int) -> None:
    first, last = paths.opposite_ends[left], paths.opposite_ends[right]
    paths.successors[left], paths.predecessors[right] = right, left
    paths.opposite_ends[first], paths.opposite_ends[last] = last, first


@kernel
def _join_all(paths: Fragments, merges: Ints) -> int:
    """Apply `merges` up to the first that would close a cycle, and return how many were applied."""
    for merge in range(len(merges)):
        if not can_join(paths, merges[merge, 0], merges[merge, 1]):
            return merge
        join_reads(paths, merges[merge, 0], merges[merge, 1])
    return len(merges)


def build_fragments(reads: Reads, merges: Ints) -> Fragments:
    count = len(reads.starts)
    paths = Fragments(np.full(count, -1), np.full(count, -1), np.arange(count))
    _join_all(paths, merges)
    return paths


def _find_merges(reads: Reads, merges: Ints, mode: int, max_count: int) -> Ints:
    count, found = len(reads.starts), np.empty((max_count, 3), np.int64)
    ends, heads = np.empty((6, count), np.int64), np.empty(8 << count.bit_length(), np.int32)
    power = (pow(BASE, int(reads.lengths[0]) - 1, 2**64) + 2**63) % 2**64 - 2**63
    return found[
        : _scan_overlaps(reads, build_fragments(reads, merges), mode, power, ends, heads, found)
    ]


def complete_greedily(reads: Reads, merges: Ints) -> Ints:
    """Return `merges`, followed by greedy merges until no fragments overlap."""
    return np.vstack([merges, _find_merges(reads, merges, _PATH, len(reads.starts))])


def merge_and_bound(reads: Reads) -> tuple[Ints, int]:
    """Return the greedy merges, and the length of a shortest cycle cover, which is a lower bound.

    Greedy merging that may close cycles yields that cover. Both agree until the first cycle closes.
    """
    cover = _find_merges(reads, NO_MERGES, _CYCLES, len(reads.starts))
    shared = cover[: _join_all(build_fragments(reads, NO_MERGES), cover)]
    merges = cover if len(shared) == len(cover) else complete_greedily(reads, shared)
    return merges, int(reads.lengths.sum() - cover[:, 2].sum())


def list_possible_merges(reads: Reads, merges: Ints, max_count: int) -> tuple[Ints, bool]:
    """Return up to `max_count` merges by descending overlap, and whether the list is complete."""
    found = _find_merges(reads, merges, _LIST, max_count)
    _, firsts = np.unique(found[:, 0] * len(reads.starts) + found[:, 1], return_index=True)
    return found[np.sort(firsts)], len(found) < max_count


@kernel
def _scan_overlaps(
    reads: Reads, paths: Fragments, mode: int, power: int, ends: Ints, heads: Ints, found: Ints
) -> int:
    lefts, suffixes, rights, prefixes, links = ends[0], ends[1], ends[2], ends[3], ends[4]
    symbols, starts, lengths, hits = reads.symbols, reads.starts, reads.lengths, ends[5]
    active_count = left_count = right_count = count = 0
    for overlap in range(lengths[0] - 1, 0, -1):
        while active_count < len(starts) and lengths[active_count] > overlap:
            lefts[left_count], suffixes[left_count] = active_count, reads.hashes[active_count]
            rights[right_count], prefixes[right_count] = active_count, reads.hashes[active_count]
            active_count, left_count, right_count = (
                active_count + 1,
                left_count + 1,
                right_count + 1,
            )
        kept, slots = 0, 4
        for index in range(right_count):
            read = rights[index]
            rights[kept] = read
            shorter = multiply_add(symbols[starts[read] + overlap], -1, prefixes[index])
            prefixes[kept] = multiply_add(shorter, INVERSE, 0)
            kept += paths.predecessors[read] < 0
        right_count = kept
        while slots < 4 * right_count:
            slots *= 2
        for slot in range(slots):
            heads[slot] = -1
        for index in range(right_count - 1, -1, -1):
            slot = get_hash_slot(prefixes[index], slots)
            links[index], heads[slot] = heads[slot], index
        # Loops without branches let the processor overlap their cache misses.
        kept = hit_count = 0
        for index in range(left_count):
            lefts[kept] = read = lefts[index]
            dropped = symbols[starts[read] + lengths[read] - overlap - 1]
            suffixes[kept] = multiply_add(dropped, -power, suffixes[index])
            kept += paths.successors[read] < 0
        left_count, power = kept, multiply_add(power, INVERSE, 0)
        for index in range(left_count):
            hits[hit_count] = index
            hit_count += heads[get_hash_slot(suffixes[index], slots)] >= 0
        for index in hits[:hit_count]:
            left, suffix = lefts[index], suffixes[index]
            start = starts[left] + lengths[left] - overlap
            slot, before = get_hash_slot(suffix, slots), -1
            entry = heads[slot]
            while entry >= 0 and paths.successors[left] < 0:
                right = rights[entry]
                if (
                    prefixes[entry] == suffix
                    and (mode == _CYCLES or paths.opposite_ends[left] != right)
                    and are_substrings_equal(symbols, start, starts[right], overlap)
                ):
                    found[count, 0], found[count, 1], found[count, 2] = left, right, overlap
                    count += 1
                    if count == len(found):
                        return count
                    if mode != _LIST:
                        join_reads(paths, left, right)
                        if before < 0:
                            heads[slot] = links[entry]
                        else:
                            links[before] = links[entry]
                before, entry = entry, links[entry]
    return count
