"""Removal of reads that are duplicates or substrings of other reads.

Hashing is fastest on most inputs, but slow when reads of many lengths share a prefix. After a step
limit, a trie is used instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import as_pointer, multiply_add
from lcsqs.superstring.reads import (
    BASE,
    Reads,
    are_substrings_equal,
    encode_reads,
    get_hash_slot,
    hash_substring,
)
from lcsqs.superstring.trie import find_containers_by_trie

_STEPS_PER_SYMBOL, _BASE_STEPS = 5, 10_000_000  # About the time that the trie takes.
_SYMBOLS_PER_STEP = 16  # In a comparison.


class _HashTable(NamedTuple):
    """A hash table of reads, with chaining."""

    heads: Ints  # [slot]
    links: Ints  # [read]


class _ContainmentSearch(NamedTuple):
    by_prefix: _HashTable  # One read of each length, keyed by the hash of its prefix.
    by_read: _HashTable
    prefix_hashes: Ints  # [read]
    prefixes: Ints  # [length]: the hash of the outer read's prefix
    powers: Ints  # Powers of BASE.
    containers: Ints


def remove_contained_reads(
    texts: Sequence[str],
) -> tuple[list[str], Reads, dict[str, tuple[str, int]]]:
    """Return the remaining reads as text and encoded, and {removed read: (container, offset)}."""
    distinct = sorted(filter(None, dict.fromkeys(texts)), key=len, reverse=True)
    reads = encode_reads(distinct)
    containers = find_containers_by_hashing(
        reads, _BASE_STEPS + _STEPS_PER_SYMBOL * len(reads.symbols)
    )
    if containers is None:
        containers = find_containers_by_trie(reads)
    contained_indices, kept = (
        np.flatnonzero(containers[:, 0] >= 0),
        np.flatnonzero(containers[:, 0] < 0),
    )
    contained = {
        distinct[i]: (distinct[j], offset)
        for i, (j, offset) in zip(contained_indices, containers[contained_indices].tolist())
    }
    remaining = Reads(reads.symbols, reads.starts[kept], reads.lengths[kept], reads.hashes[kept])
    return [distinct[i] for i in kept.tolist()], remaining, contained


def find_read_starts(text: str, reads: Sequence[str]) -> list[int]:
    """Return where each read starts in `text`,
    in one pass. Separate searches would be quadratic.
    """
    contained = remove_contained_reads([text, *reads])[2]
    return [contained.get(read, (text, 0))[1] for read in reads]


def find_containers_by_hashing(reads: Reads, steps: int) -> Ints | None:
    """Return [read, (a longer read that contains it or -1, offset)], or None after `steps` steps.

    Reads whose lengths differ by less than a factor of two are searched together, longest first.
    """
    count, shorter = len(reads.starts), reads.lengths < reads.lengths[:1]
    containers, classes = np.full((count, 2), -1), np.log2(reads.lengths).astype(int)
    for size_class in np.unique(classes[shorter])[::-1]:
        members = np.flatnonzero((classes == size_class) & shorter)
        slots = 8 << len(members).bit_length()
        by_prefix, by_read = (
            _HashTable(np.full(slots, -1, np.int32), np.empty(count, np.int32)) for _ in range(2)
        )
        prefixes, powers = np.empty((2, reads.lengths[0] + 1), np.int64)
        search = _ContainmentSearch(
            by_prefix, by_read, np.empty(count, np.int64), prefixes, powers, containers
        )
        if (steps := _find_containers(reads, members, search, steps)) < 0:
            return None
    return containers


@subroutine
def _fill_tables(
    reads: Reads, members: Ints, search: _ContainmentSearch, prefix_length: int
) -> None:
    by_prefix, by_read, prefix_hashes = search.by_prefix, search.by_read, search.prefix_hashes
    for read in members:
        prefix_hashes[read] = hash_substring(reads.symbols, reads.starts[read], prefix_length)
        slot = get_hash_slot(prefix_hashes[read], len(by_prefix.heads))
        last = by_prefix.heads[slot]
        if (
            last < 0
            or prefix_hashes[last] != prefix_hashes[read]
            or reads.lengths[last] != reads.lengths[read]
        ):
            by_prefix.links[read], by_prefix.heads[slot] = last, read
        slot = get_hash_slot(reads.hashes[read], len(by_read.heads))
        by_read.links[read], by_read.heads[slot] = by_read.heads[slot], read
    search.prefixes[0], search.powers[0] = 0, 1
    for offset in range(reads.lengths[0]):
        search.powers[offset + 1] = multiply_add(search.powers[offset], BASE, 0)


@kernel
def _find_containers(reads: Reads, members: Ints, search: _ContainmentSearch, steps: int) -> int:
    """Search for the `members` inside longer reads.

    Return the remaining steps, negative if exceeded.

    One table gives the lengths of the reads that start with the symbols at a position. A second one
    finds a read of such a length by its hash.
    """
    prefix_length, slots, missing = (
        reads.lengths[members[-1]],
        len(search.by_prefix.heads),
        len(members),
    )
    _fill_tables(reads, members, search, prefix_length)
    prefix, power, containers = (
        as_pointer(search.prefixes),
        as_pointer(search.powers),
        search.containers,
    )
    for outer in range(len(reads.starts)):
        start, length = reads.starts[outer], reads.lengths[outer]
        if length <= prefix_length or containers[outer, 0] >= 0:
            continue
        for offset in range(length):
            prefix[offset + 1] = multiply_add(prefix[offset], BASE, reads.symbols[start + offset])
        steps -= length
        for offset in range(length - prefix_length + 1):
            window_hash = multiply_add(
                prefix[offset], -power[prefix_length], prefix[offset + prefix_length]
            )
            representative = search.by_prefix.heads[get_hash_slot(window_hash, slots)]
            while representative >= 0:
                size, steps = reads.lengths[representative], steps - 1
                if (
                    search.prefix_hashes[representative] == window_hash
                    and offset + size <= length
                    and size < length
                ):
                    read_hash = multiply_add(prefix[offset], -power[size], prefix[offset + size])
                    read = search.by_read.heads[get_hash_slot(read_hash, slots)]
                    while read >= 0:
                        has_same_hash = (reads.hashes[read], reads.lengths[read]) == (
                            read_hash,
                            size,
                        )
                        if has_same_hash and containers[read, 0] < 0:
                            steps -= size // _SYMBOLS_PER_STEP
                            if are_substrings_equal(
                                reads.symbols, start + offset, reads.starts[read], size
                            ):
                                containers[read, 0], containers[read, 1] = outer, offset
                                missing -= 1
                        read, steps = search.by_read.links[read], steps - 1
                if steps < 0 or not missing:
                    return steps
                representative = search.by_prefix.links[representative]
    return steps
