"""Reduction rules that shrink a graph and preserve a maximum independent set.

- A vertex of degree 0 or 1 is included.
- A vertex of degree 2 is included if its neighbours are adjacent. Otherwise the three are *folded*
  into one vertex, which stands for both neighbours if included, and for the middle vertex if not.
- A vertex v *dominates* its neighbour u if it is adjacent to all other neighbours of u. Then v is
  removed, since u can replace it in any independent set.

These rules solve forests, cycles and chordal graphs completely.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.graphs.adjacency import AdjacencyLists, build_lists_from_edges
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.resources import require_memory

_NONE = -1
_REMOVED = -1  # The degree of a vertex that is decided or folded away.
_HUB_RATIO = 8  # A neighbour with this many times the degree is searched, not scanned.
# Beyond this the domination rule is disabled, since hubs can make it quadratic.
_DOMINATION_STEPS_PER_ARC = 100
_BASE_DOMINATION_STEPS = 10_000_000
_MAX_REQUEUED_NEIGHBOURS = 40
_HEAD, _TWIN, _NEXT, _PREVIOUS = range(4)
_DONE, _QUEUED, _FOLDS, _STEPS = range(4)


class _ReductionState(NamedTuple):
    """Each edge is two arcs, and each vertex has a doubly linked list of its outgoing arcs."""

    arcs: Ints  # [arc, (head, reference implementation, next, previous)]
    first_arcs: Ints  # [vertex]: its first arc
    degrees: Ints
    queue: Ints  # A ring buffer of the vertices whose neighbourhood has changed.
    is_queued: Bits  # [vertex]
    marks: Ints  # [vertex]: the last visit in which it was a neighbour of the visited vertex
    included: Bits
    folds: Ints  # [fold, (middle, kept neighbour, merged neighbour)]
    counters: Ints


class Reduction:
    def __init__(self, lists: AdjacencyLists) -> None:
        n, arcs = len(lists.starts) - 1, len(lists.neighbours)
        require_memory(40 * n + 40 * arcs, f"reducing a graph of {arcs // 2:,} edges")
        self.state = _ReductionState(
            arcs=np.empty((arcs, 4), np.int32),
            first_arcs=np.empty(n, np.int32),
            degrees=np.diff(lists.starts).astype(np.int32),
            queue=np.arange(n, dtype=np.int32),
            is_queued=np.ones(n, bool),
            marks=np.full(n, _NONE),
            included=np.zeros(n, bool),
            folds=np.empty((n // 2, 3), np.int32),
            counters=np.zeros(_STEPS + 1, np.int64),
        )
        self.state.counters[_QUEUED] = n
        _link_arcs(lists, lists.starts.copy(), self.state)

    def run(self, steps: int) -> bool:
        """Apply rules for about `steps` steps. Return whether no rule applies any more."""
        return _apply_rules(self.state, steps)

    def build_remainder(self) -> AdjacencyLists:
        """Return the graph of the undecided vertices, renumbered in their original order."""
        remaining = self.state.degrees != _REMOVED
        edges = np.empty((self.state.degrees[remaining].sum() // 2, 2), np.int64)
        _list_edges(self.state, (np.cumsum(remaining) - 1).astype(np.int32), edges)
        return build_lists_from_edges(int(remaining.sum()), edges)

    def lift_solution(self, chosen: Bits) -> Ints:
        """Convert an independent set of the remainder to one of the original graph."""
        included = self.state.included.copy()
        included[self.state.degrees != _REMOVED] = chosen
        _undo_folds(self.state.folds[: self.state.counters[_FOLDS]], included)
        return np.flatnonzero(included)


@kernel
def _link_arcs(lists: AdjacencyLists, unpaired: Ints, state: _ReductionState) -> None:
    """The lists are sorted, so the arcs into a vertex occur in the order of their twins."""
    for vertex in range(len(state.first_arcs)):
        start, end = lists.starts[vertex], lists.starts[vertex + 1]
        state.first_arcs[vertex] = start if start < end else _NONE
        for arc in range(start, end):
            head = lists.neighbours[arc]
            state.arcs[arc, _HEAD], state.arcs[arc, _TWIN] = head, unpaired[head]
            state.arcs[arc, _NEXT] = arc + 1 if arc + 1 < end else _NONE
            state.arcs[arc, _PREVIOUS] = arc - 1 if arc > start else _NONE
            unpaired[head] += 1


@inlined
def _get_first_arc(state: _ReductionState, vertex: int) -> Any:
    """The getters return int64, so that no subroutine is compiled for two integer widths."""
    return np.int64(state.first_arcs[vertex])


@inlined
def _get_head(state: _ReductionState, arc: int) -> Any:
    return np.int64(state.arcs[arc, _HEAD])


@inlined
def _get_next_arc(state: _ReductionState, arc: int) -> Any:
    return np.int64(state.arcs[arc, _NEXT])


@subroutine
def _enqueue(state: _ReductionState, vertex: int) -> None:
    if not state.is_queued[vertex]:
        state.is_queued[vertex] = True
        state.queue[state.counters[_QUEUED] % len(state.queue)] = vertex
        state.counters[_QUEUED] += 1


@subroutine
def _unlink_twin(state: _ReductionState, arc: int) -> None:
    """Remove the reverse of `arc` from its head's list."""
    head, twin = _get_head(state, arc), state.arcs[arc, _TWIN]
    before, after = state.arcs[twin, _PREVIOUS], state.arcs[twin, _NEXT]
    if before == _NONE:
        state.first_arcs[head] = after
    else:
        state.arcs[before, _NEXT] = after
    if after != _NONE:
        state.arcs[after, _PREVIOUS] = before
    state.degrees[head] -= 1
    state.counters[_STEPS] += 1
    _enqueue(state, head)


@subroutine
def _remove_vertex(state: _ReductionState, vertex: int) -> None:
    arc = _get_first_arc(state, vertex)
    while arc != _NONE:
        _unlink_twin(state, arc)
        arc = _get_next_arc(state, arc)
    state.degrees[vertex] = _REMOVED


@subroutine
def _are_adjacent(state: _ReductionState, first: int, second: int) -> bool:
    if state.degrees[first] > state.degrees[second]:
        first, second = second, first
    arc = state.first_arcs[first]
    while arc != _NONE and state.arcs[arc, _HEAD] != second:
        arc = state.arcs[arc, _NEXT]
        state.counters[_STEPS] += 1
    return arc != _NONE


@subroutine
def _fold_vertices(state: _ReductionState, middle: int, kept: int, merged: int) -> None:
    if state.degrees[kept] < state.degrees[merged]:
        kept, merged = merged, kept
    fold = state.folds[state.counters[_FOLDS]]
    fold[0], fold[1], fold[2] = middle, kept, merged
    state.counters[_FOLDS] += 1
    _remove_vertex(state, middle)
    arc = _get_first_arc(state, merged)
    while arc != _NONE:
        head, after = _get_head(state, arc), _get_next_arc(state, arc)
        if _are_adjacent(state, head, kept):
            _unlink_twin(state, arc)
        else:
            state.arcs[state.arcs[arc, _TWIN], _HEAD] = kept
            state.arcs[arc, _NEXT], state.arcs[arc, _PREVIOUS] = state.first_arcs[kept], _NONE
            if state.first_arcs[kept] != _NONE:
                state.arcs[state.first_arcs[kept], _PREVIOUS] = arc
            state.first_arcs[kept] = arc
            state.degrees[kept] += 1
            _enqueue(state, head)
        arc = after
    state.degrees[merged] = _REMOVED
    arc = _get_first_arc(state, kept)
    # It may now dominate them.
    while arc != _NONE and state.degrees[kept] <= _MAX_REQUEUED_NEIGHBOURS:
        _enqueue(state, _get_head(state, arc))
        arc = _get_next_arc(state, arc)


@subroutine
def _dominates(state: _ReductionState, second: int, vertex: int) -> bool:
    """Return whether the neighbour `second` is adjacent to all other, marked neighbours of
    `vertex`.
    """
    surplus = state.degrees[second] - state.degrees[vertex]
    if surplus > _HUB_RATIO * state.degrees[vertex]:
        arc = _get_first_arc(state, vertex)
        while arc != _NONE:
            head = _get_head(state, arc)
            if head != second and not _are_adjacent(state, head, second):
                return False
            arc = _get_next_arc(state, arc)
        return True
    arc = _get_first_arc(state, second)
    while arc != _NONE and surplus >= 0:
        surplus -= state.marks[state.arcs[arc, _HEAD]] != state.marks[vertex]
        arc = _get_next_arc(state, arc)
        state.counters[_STEPS] += 1
    return surplus >= 0


@subroutine
def _remove_dominating(state: _ReductionState, vertex: int) -> None:
    """Removing one dominating neighbour does not affect the others, so one pass finds all."""
    state.marks[vertex] = state.counters[_DONE]
    arc = _get_first_arc(state, vertex)
    while arc != _NONE:
        state.marks[state.arcs[arc, _HEAD]] = state.marks[vertex]
        arc = _get_next_arc(state, arc)
    state.counters[_STEPS] += state.degrees[vertex]
    arc = _get_first_arc(state, vertex)
    while arc != _NONE:
        head, arc = _get_head(state, arc), _get_next_arc(state, arc)
        if _dominates(state, head, vertex):
            _remove_vertex(state, head)


@kernel
def _apply_rules(state: _ReductionState, steps: int) -> bool:
    counters = state.counters
    pause_steps = counters[_STEPS] + steps
    while counters[_DONE] < counters[_QUEUED] and counters[_STEPS] < pause_steps:
        vertex: Any = np.int64(state.queue[counters[_DONE] % len(state.queue)])
        state.is_queued[vertex] = False
        counters[_DONE] += 1
        counters[_STEPS] += 1
        degree, arc = state.degrees[vertex], _get_first_arc(state, vertex)
        if degree > 2:
            if counters[_STEPS] < _BASE_DOMINATION_STEPS + _DOMINATION_STEPS_PER_ARC * len(
                state.arcs
            ):
                _remove_dominating(state, vertex)
            continue
        if degree == 2:
            first, second = _get_head(state, arc), _get_head(state, _get_next_arc(state, arc))
            if not _are_adjacent(state, first, second):
                _fold_vertices(state, vertex, first, second)
                continue
        if degree != _REMOVED:
            while state.degrees[vertex]:
                _remove_vertex(state, _get_head(state, _get_first_arc(state, vertex)))
            state.included[vertex], state.degrees[vertex] = True, _REMOVED
    return counters[_DONE] == counters[_QUEUED]


@kernel
def _list_edges(state: _ReductionState, new_indices: Ints, edges: Ints) -> None:
    count = 0
    for vertex in range(len(new_indices)):
        arc = state.first_arcs[vertex] if state.degrees[vertex] != _REMOVED else _NONE
        while arc != _NONE:
            if vertex < state.arcs[arc, _HEAD]:
                edges[count, 0], edges[count, 1] = (
                    new_indices[vertex],
                    new_indices[state.arcs[arc, _HEAD]],
                )
                count += 1
            arc = state.arcs[arc, _NEXT]


@kernel
def _undo_folds(folds: Ints, included: Bits) -> None:
    for fold in range(len(folds) - 1, -1, -1):
        middle, kept, merged = folds[fold, 0], folds[fold, 1], folds[fold, 2]
        included[merged], included[middle] = included[kept], not included[kept]
