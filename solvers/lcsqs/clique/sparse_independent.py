"""Independent sets in a sparse graph: a greedy solution, reductions,
then a search per component.
"""

from itertools import cycle

import numpy as np

from lcsqs.clique.annealing import Annealing, ComponentSets
from lcsqs.clique.bipartite import Matching
from lcsqs.clique.dense import search_dense_clique
from lcsqs.clique.greedy import find_greedy_independent_set
from lcsqs.clique.reductions import Reduction
from lcsqs.clique.state import (
    MAX_SPARSE_DENSITY,
    CliqueSearchState,
    TimeSlices,
    iterate_slice_sizes,
)
from lcsqs.clique.subgraphs import SubgraphSearch, SubgraphSet, build_subgraph
from lcsqs.graphs.adjacency import AdjacencyLists, find_components
from lcsqs.graphs.bitsets import MAX_ROWS
from lcsqs.runtime.arrays import Bits, Ints

_REDUCTION_STEPS = 1_000_000  # Per time slice.
_WORK_PER_VISIT = 12  # The cost of one annealing visit, in word operations.
_SMALL_COMPONENT_SIZE = 200  # The exact search is likely to finish on components up to this size.
_MAX_EXACT_COMPONENT_SIZE = 4000
# The exact search's work relative to annealing, once all small components are solved.
_LARGE_EXACT_FRACTION = 0.1


def search_sparse_independent_set(lists: AdjacencyLists, state: CliqueSearchState) -> TimeSlices:
    greedy = find_greedy_independent_set(lists)
    state.update(np.flatnonzero(greedy))
    yield
    state.update(np.flatnonzero(ComponentSearch(lists, greedy, state).best_sets.chosen))
    yield
    reduction = Reduction(lists)
    while not reduction.run(_REDUCTION_STEPS):
        yield
    remainder = reduction.build_remainder()
    yield
    greedy = find_greedy_independent_set(remainder)
    yield
    search = ComponentSearch(remainder, greedy, state)
    decided = len(reduction.lift_solution(np.zeros_like(search.best_sets.chosen)))
    for _ in search.iterate_slices():
        size = decided + int(search.best_sets.sizes.sum())
        if size > len(state.best):
            state.update(reduction.lift_solution(search.best_sets.chosen))
        if search.best_sets.proven.all():
            state.best.upper_bound = size
        yield


class ComponentSearch:
    """Improves the best set of each component. A bipartite one starts with its larger side."""

    def __init__(self, lists: AdjacencyLists, chosen: Bits, state: CliqueSearchState) -> None:
        self.lists, self.state = lists, state
        self.components = components = find_components(lists)
        self.vertex_counts = np.diff(components.starts)  # [component]
        self.best_sets = ComponentSets(
            chosen, self._count_members(chosen), np.zeros(len(self.vertex_counts), bool)
        )
        bipartite = components.bipartite[components.component_of]
        self.sides = bipartite & components.sides, bipartite & ~components.sides
        for side in self.sides:
            self._update_all(side)

    def _count_members(self, flags: Bits) -> Ints:
        return np.bincount(self.components.component_of[flags], minlength=len(self.vertex_counts))

    def _update_all(self, chosen: Bits) -> None:
        sizes = self._count_members(chosen)
        np.copyto(
            self.best_sets.chosen,
            chosen,
            where=(sizes > self.best_sets.sizes)[self.components.component_of],
        )
        np.maximum(self.best_sets.sizes, sizes, out=self.best_sets.sizes)

    def _update_component(self, component: int, vertices: Ints) -> None:
        if len(vertices) > self.best_sets.sizes[component]:
            self.best_sets.chosen[self.components.get_vertices(component)] = False
            self.best_sets.chosen[vertices], self.best_sets.sizes[component] = True, len(vertices)

    def iterate_slices(self) -> TimeSlices:
        yield
        if self.components.bipartite.any():
            yield from self._solve_bipartite()
        arcs = np.bincount(self.components.component_of, np.diff(self.lists.starts))
        dense = (arcs > MAX_SPARSE_DENSITY * self.vertex_counts**2.0) & (
            self.vertex_counts > _SMALL_COMPONENT_SIZE
        )
        dense &= (self.vertex_counts <= MAX_ROWS) & ~self.best_sets.proven
        dense_slices = cycle(
            [self._search_dense(component) for component in np.flatnonzero(dense).tolist()]
        )
        annealing = Annealing(self.lists, self.components, self.best_sets, self.state.seed)
        is_exact = ~dense & (self.vertex_counts <= _MAX_EXACT_COMPONENT_SIZE)
        exact_search = SubgraphSearch(self.lists, self._build_subgraphs(is_exact), independent=True)
        for work in iterate_slice_sizes():
            annealing.run(work // _WORK_PER_VISIT)
            yield
            if not exact_search.finished:
                has_small_component = (
                    ~self.best_sets.proven & (self.vertex_counts <= _SMALL_COMPONENT_SIZE)
                ).any()
                if found := exact_search.run(
                    1, work if has_small_component else int(work * _LARGE_EXACT_FRACTION)
                ):
                    self._update_component(*found)
                self.best_sets.proven[is_exact & exact_search.subgraphs.closed] = True
                yield
            if dense.any():
                next(next(dense_slices), None)
                yield

    def _solve_bipartite(self) -> TimeSlices:
        matching = Matching(self.lists, *self.sides)
        while matching.augment():
            yield
        self._update_all(matching.get_independent_set())
        self.best_sets.proven[self.components.bipartite] = True
        yield

    def _build_subgraphs(self, is_exact: Bits) -> SubgraphSet:
        """Order each component's vertices by ascending degree, which gives the best colouring
        bound.
        """
        components = self.components
        members = components.members[is_exact[components.component_of[components.members]]]
        members = members[
            np.lexsort((np.diff(self.lists.starts)[members], components.component_of[members]))
        ]
        starts = np.append(0, np.cumsum(self.vertex_counts * is_exact))
        return SubgraphSet(starts, members, self.best_sets.sizes, self.best_sets.proven | ~is_exact)

    def _search_dense(self, component: int) -> TimeSlices:
        members = self.components.get_vertices(component)
        inner = self.state.create_substate(len(members), None)
        for _ in search_dense_clique(build_subgraph(self.lists, members, independent=True), inner):
            self._update_component(component, members[inner.best.solution])
            if inner.is_done:
                self.best_sets.proven[component] = True
                return
            inner.update(np.flatnonzero(self.best_sets.chosen[members]))
            yield
