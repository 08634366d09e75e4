"""Branch and bound on many small subgraphs of a large graph, without returning to Python.

Each pass gives every open subgraph the same work quota, and the next pass a larger one. A hard
subgraph therefore cannot delay the easy ones.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.clique.exact import (
    FINISHED,
    FOUND,
    PAUSED,
    BranchStack,
    create_stack,
    reset_stack,
    run_branch_and_bound,
)
from lcsqs.graphs.adjacency import AdjacencyLists
from lcsqs.graphs.bitsets import allocate_rows, get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer

_INITIAL_QUOTA = 300_000  # Word operations per subgraph in the first pass.
_QUOTA_GROWTH = 8
_WORK_PER_ARC = 3
_OUTSIDE = -1
_SUBGRAPH, _REMAINING_QUOTA, _QUOTA = range(3)


class SubgraphSet(NamedTuple):
    """Subgraph s has the vertices `members[starts[s] : starts[s + 1]]`."""

    starts: Ints
    members: Ints
    known: Ints  # [subgraph]: only sets above this size are sought
    closed: Bits  # [subgraph]: whether it is proven to contain no such set


def build_subgraph(lists: AdjacencyLists, members: Ints, independent: bool) -> Graph:
    """Return the subgraph induced by `members`, or its complement if `independent`."""
    rows, indices = allocate_rows(len(members)), np.full(len(lists.starts) - 1, _OUTSIDE, np.int32)
    _fill_rows(lists, members, indices, rows, rows.shape[1], independent)
    return Graph(rows, range(len(members)))


class SubgraphSearch:
    """An exact search over `subgraphs`. `lists` needs each edge in only one direction."""

    def __init__(self, lists: AdjacencyLists, subgraphs: SubgraphSet, independent: bool) -> None:
        self.lists, self.subgraphs, self.independent = lists, subgraphs, independent
        largest = int(np.diff(subgraphs.starts).max(initial=0))
        self.stack = create_stack(allocate_rows(largest), largest)
        self.positions = np.full(len(lists.starts) - 1, _OUTSIDE, np.int32)
        self.counters = np.zeros(_QUOTA + 1, np.int64)
        self.counters[_QUOTA] = _INITIAL_QUOTA
        self.finished = False

    def run(self, min_size: int, work: int) -> tuple[int, Ints] | None:
        """Return a subgraph index and a new set in it, or None.

        `min_size` must not decrease between calls.
        """
        state = self.stack, self.positions, self.counters
        size = _search(self.lists, self.subgraphs, self.independent, *state, min_size, work)
        index = int(self.counters[_SUBGRAPH])
        if index == len(self.subgraphs.closed):
            self.finished = bool(self.subgraphs.closed.all())
            self.counters[_SUBGRAPH] = 0
            self.counters[_QUOTA] = min(int(self.counters[_QUOTA]) * _QUOTA_GROWTH, 2**60)
        if not size:
            return None
        return index, self.subgraphs.members[
            self.subgraphs.starts[index] + self.stack.clique[:size]
        ]


@kernel
def _fill_rows(
    lists: AdjacencyLists, members: Ints, indices: Ints, rows: Bits, words: int, independent: bool
) -> int:
    """Write the subgraph to `rows`, with `words` words per row. Return the number of arcs read."""
    matrix, n, arcs = as_pointer(rows), len(members), 0
    for index in range(n):
        indices[members[index]] = index
        for word in range(words):
            matrix[index * words + word] = 0
    for index in range(n):
        start, end = lists.starts[members[index]], lists.starts[members[index] + 1]
        arcs += end - start
        for neighbour in lists.neighbours[start:end]:
            other = np.int64(indices[neighbour])
            if other != _OUTSIDE:
                matrix[index * words + (other >> 6)] |= get_bit_mask(other)
                matrix[other * words + (index >> 6)] |= get_bit_mask(index)
    for index in range(n):
        indices[members[index]] = _OUTSIDE
        if independent:
            for word in range(-(-n // 64)):
                unused_bits = max(64 * (word + 1) - n, 0)
                matrix[index * words + word] ^= ~np.uint64(0) >> np.uint64(unused_bits)
            matrix[index * words + (index >> 6)] ^= get_bit_mask(index)
    return arcs


@kernel
def _search(
    lists: AdjacencyLists,
    subgraphs: SubgraphSet,
    independent: bool,
    stack: BranchStack,
    indices: Ints,
    counters: Ints,
    min_size: int,
    work: int,
) -> int:
    """Return the size of the set found, or 0."""
    while work > 0 and counters[_SUBGRAPH] < len(subgraphs.closed):
        index = counters[_SUBGRAPH]
        members = subgraphs.members[subgraphs.starts[index] : subgraphs.starts[index + 1]]
        target = max(subgraphs.known[index] + 1, min_size)
        outcome, work = FINISHED, work - 1
        if not subgraphs.closed[index] and len(members) >= target:
            if counters[_REMAINING_QUOTA] == 0:
                words = -(-len(members) // 64)
                arcs = _fill_rows(lists, members, indices, stack.rows, words, independent)
                work -= _WORK_PER_ARC * arcs
                reset_stack(stack, len(members), words)
                counters[_REMAINING_QUOTA] = counters[_QUOTA]
            granted = min(max(work, 1), counters[_REMAINING_QUOTA])
            outcome, size, unused = run_branch_and_bound(stack, target, granted)
            work -= granted - unused
            if outcome == FOUND:
                return size
            counters[_REMAINING_QUOTA] -= granted - unused
        if outcome != PAUSED or counters[_REMAINING_QUOTA] <= 0:
            subgraphs.closed[index] = outcome == FINISHED
            counters[_SUBGRAPH], counters[_REMAINING_QUOTA] = index + 1, 0
    return 0
