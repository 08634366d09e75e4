"""Cliques in a sparse graph.

In the degeneracy order, every vertex has few earlier neighbours, and a clique consists of its last
vertex and some of those. One small subgraph per vertex therefore covers all cliques.
"""

from collections.abc import Iterator

import numpy as np

from lcsqs.clique.dense import search_dense_clique
from lcsqs.clique.greedy import compute_degeneracy_order
from lcsqs.clique.state import MAX_SLICE_WORK, CliqueSearchState, TimeSlices
from lcsqs.clique.subgraphs import SubgraphSearch, SubgraphSet, build_subgraph
from lcsqs.graphs.adjacency import AdjacencyLists, allocate_lists
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.jit import kernel

_CORE_VERTICES = 4096  # The dense searches also run on this many of the first vertices.
_MIN_CORE_DEGREE = 64  # Subgraphs with fewer vertices are easy for the exact search.


def search_sparse_clique(lists: AdjacencyLists, state: CliqueSearchState) -> TimeSlices:
    best, (order, degrees) = state.best, compute_degeneracy_order(lists)
    best.upper_bound = int(degrees.max()) + 1
    is_adjacent_to_all_earlier = degrees == np.arange(len(order))
    state.update(order[is_adjacent_to_all_earlier])
    yield
    earlier, n = _build_earlier_neighbours(lists, order, degrees), len(order)
    subgraphs = SubgraphSet(*earlier, known=np.zeros(n, np.int64), closed=np.zeros(n, bool))
    exact_search, core_slices = (
        SubgraphSearch(earlier, subgraphs, independent=False),
        _search_core(earlier, state),
    )
    while not exact_search.finished:
        if found := exact_search.run(len(best), MAX_SLICE_WORK):
            state.update(order[np.append(*found)])
        elif not exact_search.finished and (clique := next(core_slices, None)) is not None:
            state.update(order[clique])
        yield
    best.upper_bound = len(best)


def _search_core(earlier: AdjacencyLists, state: CliqueSearchState) -> Iterator[Ints]:
    """Run the dense searches on the densest core, and yield the best clique after each slice."""
    hard = np.flatnonzero(np.diff(earlier.starts[: _CORE_VERTICES + 1]) >= _MIN_CORE_DEGREE)
    if not len(hard):
        return
    core = build_subgraph(earlier, np.arange(hard[-1] + 1, dtype=np.int32), independent=False)
    inner = state.create_substate(len(core), state.target)
    for _ in search_dense_clique(core, inner):
        yield inner.best.solution
        if inner.is_done:
            return


def _build_earlier_neighbours(lists: AdjacencyLists, order: Ints, degrees: Ints) -> AdjacencyLists:
    """Return each vertex's earlier neighbours,
    with vertices renumbered by their index in `order`.
    """
    earlier, indices = allocate_lists(degrees), np.empty_like(order)
    indices[order] = np.arange(len(order))
    _list_earlier(lists, order, indices, earlier.starts.copy(), earlier.neighbours)
    return earlier


@kernel
def _list_earlier(
    lists: AdjacencyLists, order: Ints, indices: Ints, ends: Ints, neighbours: Ints
) -> None:
    for index, vertex in enumerate(order):
        for other in lists.neighbours[lists.starts[vertex] : lists.starts[vertex + 1]]:
            if indices[other] > index:
                neighbours[ends[indices[other]]] = index
                ends[indices[other]] += 1
