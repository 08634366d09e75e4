"""Greedy solutions and vertex orders, in linear time."""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.graphs.adjacency import AdjacencyLists
from lcsqs.graphs.bitsets import get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel, subroutine


class _Buckets(NamedTuple):
    """The vertices, sorted by their degree in the remaining graph."""

    order: Ints
    indices: Ints  # [vertex]: its index in `order`
    degrees: Ints
    bucket_starts: Ints  # [degree]: the index of its first vertex
    removed: Bits


def _remove_by_min_degree(lists: AdjacencyLists, with_neighbours: bool) -> tuple[_Buckets, Bits]:
    degrees = np.diff(lists.starts).astype(np.int32)
    n, counts = len(degrees), np.bincount(degrees)
    order, indices = np.empty((2, n), np.int32)
    buckets = _Buckets(order, indices, degrees, np.cumsum(counts), np.zeros(n, bool))
    selected = np.zeros(n, bool)
    _run_removal(lists, buckets, with_neighbours, selected)
    return buckets, selected


def find_greedy_independent_set(lists: AdjacencyLists) -> Bits:
    """Return the membership flags of the set that the minimum-degree heuristic finds."""
    return _remove_by_min_degree(lists, with_neighbours=True)[1]


def compute_degeneracy_order(lists: AdjacencyLists) -> tuple[Ints, Ints]:
    """Return the smallest-last order, and each vertex's degree among the vertices before it.

    The densest core comes first.
    """
    buckets = _remove_by_min_degree(lists, with_neighbours=False)[0]
    order = buckets.order[::-1].copy()
    return order, buckets.degrees[order]


def find_greedy_clique(graph: Graph) -> Ints:
    """Visit the vertices by descending degree, and add each that is adjacent to all previous
    members.
    """
    order = np.argsort(-graph.degrees, kind="stable")
    return order[: _take_in_order(graph.rows, graph.all_vertices.copy(), order)]


@kernel
def _take_in_order(rows: Bits, candidates: Bits, order: Ints) -> int:
    size = 0
    for vertex in order:
        if candidates[vertex >> 6] & get_bit_mask(vertex):
            order[size], size = vertex, size + 1
            for word in range(len(candidates)):
                candidates[word] &= rows[vertex, word]
    return size


@subroutine
def _decrement_neighbours(
    lists: AdjacencyLists, buckets: _Buckets, vertex: Any, min_index: int
) -> None:
    """Move each remaining neighbour to the next lower bucket, by a swap with its bucket's first
    vertex.
    """
    order, indices = buckets.order, buckets.indices
    for other in lists.neighbours[lists.starts[vertex] : lists.starts[vertex + 1]]:
        if not buckets.removed[other]:
            degree = buckets.degrees[other]
            first, index = max(buckets.bucket_starts[degree], min_index), indices[other]
            order[index], indices[order[first]] = order[first], index
            order[first], indices[other] = other, first
            buckets.bucket_starts[degree], buckets.degrees[other] = first + 1, degree - 1


@kernel
def _run_removal(
    lists: AdjacencyLists, buckets: _Buckets, with_neighbours: bool, selected: Bits
) -> None:
    # A counting sort, in which `bucket_starts` initially holds the bucket ends.
    for last in range(len(selected) - 1, -1, -1):
        index = buckets.bucket_starts[buckets.degrees[last]] - 1
        buckets.bucket_starts[buckets.degrees[last]] = index
        buckets.order[index], buckets.indices[last] = last, index
    for index in range(len(selected)):
        vertex = np.int64(buckets.order[index])
        if buckets.removed[vertex]:
            continue
        selected[vertex] = buckets.removed[vertex] = True
        if not with_neighbours:
            _decrement_neighbours(lists, buckets, vertex, index + 1)
            continue
        for other in lists.neighbours[lists.starts[vertex] : lists.starts[vertex + 1]]:
            if not buckets.removed[other]:
                buckets.removed[other] = True
                _decrement_neighbours(lists, buckets, np.int64(other), index + 1)
