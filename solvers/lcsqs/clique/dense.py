"""Cliques in a dense graph: backtracking, local search and an exact search, in time slices or
threads.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.clique.backtracking import RestrictedSearch
from lcsqs.clique.exact import ExactCliqueSearch
from lcsqs.clique.greedy import find_greedy_clique
from lcsqs.clique.local_search import ReactiveSearch
from lcsqs.clique.state import (
    MAX_SLICE_WORK,
    MIN_SLICE_WORK,
    CliqueSearchState,
    TimeSlices,
    iterate_slice_sizes,
)
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Ints

_MIN_PARALLEL_WORK = 5 * MIN_SLICE_WORK  # A shorter slice ends before a thread has started.


class _SliceWeights(NamedTuple):
    """The relative work per time slice of each backtracking, local and exact search."""

    backtracking: float
    local_search: float
    exact: float


_EQUAL_WEIGHTS = _SliceWeights(backtracking=1.0, local_search=1.0, exact=1.0)
_TARGET_WEIGHTS = _SliceWeights(backtracking=0.5, local_search=1.0, exact=0.25)
_AREA_WEIGHTS = _SliceWeights(backtracking=1.0, local_search=0.05, exact=0.05)


def _get_slice_weights(state: CliqueSearchState, work: int) -> _SliceWeights:
    if state.target is None:
        return _EQUAL_WEIGHTS
    if not state.is_in_domain:
        return _TARGET_WEIGHTS
    # An area's first stages are the most likely to succeed, so it gets most of the early slices.
    return _AREA_WEIGHTS._replace(
        local_search=max(_AREA_WEIGHTS.local_search, work / MAX_SLICE_WORK)
    )


class _Slice(NamedTuple):
    search: RestrictedSearch | ReactiveSearch | ExactCliqueSearch
    work: float
    seeks_target_size: bool  # Otherwise it seeks one vertex more than the incumbent has.


def compute_degree_bound(degrees: Ints) -> int:
    """Return the largest k for which k vertices have a degree of at least k − 1."""
    return int((np.sort(degrees)[::-1] >= np.arange(len(degrees))).sum())


def search_dense_clique(graph: Graph, state: CliqueSearchState) -> TimeSlices:
    best, workers = state.best, state.budget.workers
    best.upper_bound = min(best.upper_bound, compute_degree_bound(graph.degrees))
    state.update(find_greedy_clique(graph))
    yield
    has_target = state.target is not None
    prefers_area = has_target and state.is_in_domain
    part_count, local_search_count = (
        (max(workers - 1, 1), 1) if prefers_area else (1, max(workers - 2, 1))
    )
    local_searches = [
        ReactiveSearch(graph, (state.seed, index)) for index in range(local_search_count)
    ]
    state.update(
        local_searches[0].run(
            state.target_size,
            int(MIN_SLICE_WORK * _get_slice_weights(state, MIN_SLICE_WORK).local_search),
        )
    )
    yield
    backtrackings = [
        RestrictedSearch(graph, state.stages, (part, part_count)) for part in range(part_count)
    ]
    exact = ExactCliqueSearch(graph)

    def run_slice(task: _Slice) -> Ints | None:
        goal = state.target_size if task.seeks_target_size else len(best) + 1
        is_finished = len(best) >= state.target_size or state.budget.expired
        return None if is_finished else task.search.run(goal, int(task.work))

    for work in iterate_slice_sizes():
        weights = _get_slice_weights(state, work)
        tasks = [
            _Slice(backtracking, work * weights.backtracking, seeks_target_size=has_target)
            for backtracking in backtrackings
        ]
        tasks += [
            _Slice(local_search, work * weights.local_search, seeks_target_size=True)
            for local_search in local_searches
        ]
        # The exact search copies the graph, which would delay an early success.
        if work >= min(len(graph) ** 2 / weights.exact, MAX_SLICE_WORK):
            tasks.append(_Slice(exact, work * weights.exact, seeks_target_size=False))
        for clique in (state.budget.map if work > _MIN_PARALLEL_WORK else map)(run_slice, tasks):
            if clique is not None:
                state.update(clique)
        if exact.finished:
            best.upper_bound = len(best)
        yield
