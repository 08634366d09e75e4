"""Adjacency lists in compressed sparse row form, and connected components."""

from typing import NamedTuple

import numpy as np

from lcsqs.graphs.bitsets import allocate_rows, get_bit_mask
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import trailing_zeros


class AdjacencyLists(NamedTuple):
    """The neighbours of v are `neighbours[starts[v] : starts[v + 1]]`, in ascending order."""

    starts: Ints
    neighbours: Ints


def allocate_lists(degrees: Ints) -> AdjacencyLists:
    starts = np.zeros(len(degrees) + 1, np.int64)
    np.cumsum(degrees, out=starts[1:])
    return AdjacencyLists(starts, np.empty(starts[-1], np.int32))


def build_lists_from_edges(n: int, edges: Ints) -> AdjacencyLists:
    """Build the lists of `n` vertices, dropping loops and duplicate edges."""
    require_memory(32 * n + 16 * len(edges), f"a graph of {n:,} vertices")
    unsorted = allocate_lists(np.bincount(edges.ravel(), minlength=n))
    lists = AdjacencyLists(unsorted.starts, np.empty_like(unsorted.neighbours))
    count = _sort_edges(edges, unsorted.neighbours, lists, np.empty(n, np.int64))
    return AdjacencyLists(lists.starts, lists.neighbours[:count])


def convert_rows_to_lists(rows: Bits, degrees: Ints) -> AdjacencyLists:
    require_memory(4 * degrees.sum(), f"a graph of {degrees.sum() // 2:,} edges")
    lists = allocate_lists(degrees)
    _list_bits(rows, lists.neighbours)
    return lists


def convert_lists_to_rows(lists: AdjacencyLists) -> Bits:
    rows = allocate_rows(len(lists.starts) - 1)
    _set_bits(lists, rows)
    return rows


@kernel
def _sort_edges(edges: Ints, unsorted: Ints, lists: AdjacencyLists, ends: Ints) -> int:
    """Run two counting sorts and drop loops and duplicates. Return the number of
    remaining entries.
    """
    starts, neighbours, n = lists.starts, lists.neighbours, len(ends)
    for vertex in range(n):
        ends[vertex] = starts[vertex]
    for edge in range(len(edges)):
        for side in range(2):
            unsorted[ends[edges[edge, side]]] = edges[edge, 1 - side]
            ends[edges[edge, side]] += 1
    for vertex in range(n - 1, -1, -1):
        for index in range(starts[vertex], starts[vertex + 1]):
            ends[unsorted[index]] -= 1
            neighbours[ends[unsorted[index]]] = vertex
    count = 0
    for vertex in range(n):
        previous = -1
        for index in range(ends[vertex], starts[vertex + 1]):
            other = neighbours[index]
            neighbours[count] = other
            count += other != previous and other != vertex
            previous = other
        starts[vertex + 1] = count
    return count


@kernel
def _list_bits(rows: Bits, neighbours: Ints) -> None:
    count = 0
    for vertex in range(len(rows)):
        for word in range(rows.shape[1]):
            remaining = rows[vertex, word]
            while remaining:
                neighbours[count] = 64 * word + trailing_zeros(remaining)
                remaining &= remaining - np.uint64(1)
                count += 1


@kernel
def _set_bits(lists: AdjacencyLists, rows: Bits) -> None:
    for vertex in range(len(rows)):
        for index in range(lists.starts[vertex], lists.starts[vertex + 1]):
            rows[vertex, lists.neighbours[index] >> 6] |= get_bit_mask(lists.neighbours[index])


class Components(NamedTuple):
    """Component c has the vertices `members[starts[c] : starts[c + 1]]`, in ascending order."""

    starts: Ints
    members: Ints
    component_of: Ints  # [vertex]
    sides: Bits  # [vertex]: in a bipartite component, every edge joins different sides
    bipartite: Bits  # [component]

    def get_vertices(self, component: int) -> Ints:
        return self.members[self.starts[component] : self.starts[component + 1]]


def find_components(lists: AdjacencyLists) -> Components:
    n = len(lists.starts) - 1
    component_of, sides, bipartite = np.full(n, -1, np.int32), np.zeros(n, bool), np.ones(n, bool)
    count = _label_components(lists, np.empty(n, np.int32), component_of, sides, bipartite)
    starts = np.append(0, np.cumsum(np.bincount(component_of)))
    members = np.argsort(component_of, kind="stable").astype(np.int32)
    return Components(starts, members, component_of, sides, bipartite[:count])


@kernel
def _label_components(
    lists: AdjacencyLists, queue: Ints, component_of: Ints, sides: Bits, bipartite: Bits
) -> int:
    count = 0
    for root in range(len(component_of)):
        if component_of[root] >= 0:
            continue
        queue[0], component_of[root], head, tail = root, count, 0, 1
        while head < tail:
            vertex, head = queue[head], head + 1
            for other in lists.neighbours[lists.starts[vertex] : lists.starts[vertex + 1]]:
                if component_of[other] < 0:
                    component_of[other], sides[other] = count, not sides[vertex]
                    queue[tail], tail = other, tail + 1
                elif sides[other] == sides[vertex]:
                    bipartite[count] = False
        count += 1
    return count
