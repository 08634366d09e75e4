"""Containment of reads in linear time on any input, by Aho–Corasick failure links.

A trie node is identified by the offset of its symbol in the longest read that passes through it. A
node's first child is therefore the next offset, and only branches need a hash table.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.resources import require_memory
from lcsqs.superstring.reads import Reads, get_hash_slot

_ROOT = -1  # As an index, it addresses the extra element after the last symbol.
_NO_NODE = -2
_SYMBOL_BITS = 21
_KEY, _CHILD = range(2)


class _Trie(NamedTuple):
    leaves: Bits  # [node]: whether the next offset belongs to another read
    failures: Ints  # [node]: the node of its longest proper suffix
    reverse_failures: Ints  # [leaf]: 1 + a node whose failure link points here, or 0
    branches: Ints  # [slot, (key, child)]: open addressing
    shared_lengths: Ints  # [read]: how many of its first nodes belong to earlier reads
    forks: Ints  # [read]: the last of those


def find_containers_by_trie(reads: Reads) -> Ints:
    """Return [read, (a longer read that contains it or -1, offset)]."""
    count, node_count = len(reads.starts), len(reads.symbols) + 1
    require_memory(9 * node_count + 64 * count, "finding contained reads")
    ends = reads.starts + reads.lengths - 1
    trie = _Trie(
        np.zeros(node_count, bool),
        np.empty(node_count, np.int32),
        np.zeros(node_count, np.int32),
        np.full((2 << count.bit_length(), 2), _NO_NODE),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    trie.leaves[ends] = trie.leaves[_ROOT] = True
    _insert_reads(reads, trie)
    _link_failures(reads, trie, np.argsort(trie.shared_lengths))
    # A contained read is a prefix of the read that owns its last node, or a suffix of a node that
    # fails to it.
    end_nodes = np.where(
        trie.shared_lengths == reads.lengths, trie.forks, trie.reverse_failures[ends] - 1
    )
    containers = np.searchsorted(reads.starts, end_nodes, "right") - 1
    return np.column_stack([containers, end_nodes - reads.starts[containers] - reads.lengths + 1])


@inlined
def _find_branch_slot(trie: _Trie, node: int, symbol: int) -> int:
    """Return the slot of the branch, or the free slot for it. The key is written in either case."""
    key, slots = (node - _ROOT) << _SYMBOL_BITS | symbol, len(trie.branches)
    slot = get_hash_slot(key, slots)
    while trie.branches[slot, _CHILD] != _NO_NODE and trie.branches[slot, _KEY] != key:
        slot = (slot + 1) & (slots - 1)
    trie.branches[slot, _KEY] = key
    return slot


@inlined
def _get_child(reads: Reads, trie: _Trie, node: int, symbol: int) -> int:
    if not trie.leaves[node] and reads.symbols[node + 1] == symbol:
        return node + 1
    return trie.branches[_find_branch_slot(trie, node, symbol), _CHILD]


@kernel
def _insert_reads(reads: Reads, trie: _Trie) -> None:
    for read in range(len(reads.starts)):
        node, start, depth = _ROOT, reads.starts[read], 0
        while depth < reads.lengths[read]:
            symbol = reads.symbols[start + depth]
            child = _get_child(reads, trie, node, symbol)
            if child == _NO_NODE:
                trie.branches[_find_branch_slot(trie, node, symbol), _CHILD] = start + depth
                break
            node, depth = child, depth + 1
        trie.shared_lengths[read], trie.forks[read] = depth, node


@kernel
def _link_failures(reads: Reads, trie: _Trie, queue: Ints) -> None:
    """Compute the failure links by increasing depth.

    `queue` lists the reads by the depth of their fork.

    Its prefix is reused for the reads that own a node at the current depth.
    """
    active = queued_count = 0
    for depth in range(reads.lengths[0]):
        while queued_count < len(queue) and trie.shared_lengths[queue[queued_count]] == depth:
            queue[active], active, queued_count = queue[queued_count], active + 1, queued_count + 1
        kept = 0
        for read in queue[:active]:
            if depth < reads.lengths[read]:
                queue[kept], kept = read, kept + 1
                node, failure = reads.starts[read] + depth, _NO_NODE
                parent = trie.forks[read] if depth == trie.shared_lengths[read] else node - 1
                while parent != _ROOT and failure == _NO_NODE:
                    parent = trie.failures[parent]
                    failure = _get_child(reads, trie, parent, reads.symbols[node])
                trie.failures[node] = failure = max(failure, _ROOT)
                if trie.leaves[failure]:
                    trie.reverse_failures[failure] = node + 1
        active = kept
