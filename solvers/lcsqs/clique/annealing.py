"""Simulated annealing for independent sets, with a cost per move that depends only on degrees.

A sweep proposes each vertex for the set. A vertex replaces one neighbour with probability 1/2, and
two neighbours with a probability that decreases geometrically during a round. Vertices that become
free are added immediately. Each round has twice the sweeps of the previous one, so the schedule
needs no time limit.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.graphs.adjacency import AdjacencyLists, Components
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import as_pointer, multiply_add

_FIRST_ROUND_SWEEPS = 8
# The probability of replacing two vertices by one.
_INITIAL_LOSS_PROBABILITY, _FINAL_LOSS_PROBABILITY = 0.015, 0.0001
_SWAP_PROBABILITY = 0.5
_RANDOM_RANGE = 2**31
# A vertex's *load* packs the number of its neighbours in the set (low bits) and their XOR (high
# bits).
_VERTEX_SHIFT = 32
_COUNT_MASK = 2**_VERTEX_SHIFT - 1
_MEMBER_FLAG = 2**31  # Added to the count of a member, so that only free vertices have load 0.
_SWEEP, _ROUND, _RANDOM = range(3)


class ComponentSets(NamedTuple):
    """The best independent set of each component."""

    chosen: Bits  # [vertex]
    sizes: Ints  # [component]
    proven: Bits  # [component]


class Annealing:
    def __init__(
        self, lists: AdjacencyLists, components: Components, best_sets: ComponentSets, seed: Any
    ) -> None:
        # Kernels do not check indices.
        assert len(best_sets.sizes) == len(best_sets.proven) == len(components.starts) - 1
        self.lists, self.components, self.best_sets = lists, components, best_sets
        self.loads, self.sizes = np.zeros(len(best_sets.chosen), np.int64), best_sets.sizes.copy()
        self.counters = np.zeros(_RANDOM + 1, np.int64)
        self.counters[[_ROUND, _RANDOM]] = (
            _FIRST_ROUND_SWEEPS,
            np.random.default_rng(seed).integers(2**62),
        )
        _insert_all(lists, self.loads, np.flatnonzero(best_sets.chosen))

    def run(self, visits: int) -> None:
        """Sweep the unproven components until about `visits` vertices have been visited."""
        unproven = np.flatnonzero(~self.best_sets.proven)
        sweeps = 1 + visits // max(int(np.diff(self.components.starts)[unproven].sum()), 1)
        state = self.loads, self.sizes, self.counters
        _anneal(self.lists, self.components, unproven, self.best_sets, *state, sweeps)


@subroutine
def _toggle(lists: AdjacencyLists, loads: Ints, vertex: Any) -> None:
    change = -1 if loads[vertex] & _MEMBER_FLAG else 1
    loads[vertex] ^= _MEMBER_FLAG
    load, neighbours = as_pointer(loads), as_pointer(lists.neighbours)
    for index in range(lists.starts[vertex], lists.starts[vertex + 1]):
        load[neighbours[index]] = (load[neighbours[index]] ^ vertex << _VERTEX_SHIFT) + change


@subroutine
def _swap_in(lists: AdjacencyLists, loads: Ints, vertex: Any) -> int:
    """Replace the one or two neighbours of `vertex` in the set by it. Return the change in size."""
    load, neighbours = as_pointer(loads), as_pointer(lists.neighbours)
    first = second = load[vertex] >> _VERTEX_SHIFT
    change = 0
    if load[vertex] & _COUNT_MASK == 2:
        index = lists.starts[vertex]
        while not load[neighbours[index]] & _MEMBER_FLAG:
            index += 1
        first, second, change = np.int64(neighbours[index]), second ^ neighbours[index], -1
        _toggle(lists, loads, first)
    _toggle(lists, loads, second)
    _toggle(lists, loads, vertex)
    for removed in (first, second):
        for index in range(lists.starts[removed], lists.starts[removed + 1]):
            if load[neighbours[index]] == 0:
                _toggle(lists, loads, np.int64(neighbours[index]))
                change += 1
        if first == second:
            break
    return change


@kernel
def _insert_all(lists: AdjacencyLists, loads: Ints, vertices: Ints) -> None:
    for vertex in vertices:
        _toggle(lists, loads, vertex)


@kernel
def _anneal(
    lists: AdjacencyLists,
    components: Components,
    unproven: Ints,
    best_sets: ComponentSets,
    loads: Ints,
    sizes: Ints,
    counters: Ints,
    sweeps: int,
) -> None:
    random, load = counters[_RANDOM], as_pointer(loads)
    swap_threshold = int(_SWAP_PROBABILITY * _RANDOM_RANGE)
    for _ in range(sweeps):
        if counters[_SWEEP] == counters[_ROUND]:
            counters[_SWEEP], counters[_ROUND] = 0, 2 * counters[_ROUND]
        counters[_SWEEP] += 1
        cooling = (_FINAL_LOSS_PROBABILITY / _INITIAL_LOSS_PROBABILITY) ** (
            counters[_SWEEP] / counters[_ROUND]
        )
        loss_threshold = int(_INITIAL_LOSS_PROBABILITY * cooling * _RANDOM_RANGE)
        for component in unproven:
            members = components.members[
                components.starts[component] : components.starts[component + 1]
            ]
            for vertex in members:
                random = multiply_add(random, 6364136223846793005, 1442695040888963407)
                count, draw = load[vertex] & _COUNT_MASK, random >> 33 & (_RANDOM_RANGE - 1)
                if ((count == 1) & (draw < swap_threshold)) | (
                    (count == 2) & (draw < loss_threshold)
                ):
                    sizes[component] += _swap_in(lists, loads, np.int64(vertex))
            if sizes[component] > best_sets.sizes[component]:
                best_sets.sizes[component] = sizes[component]
                for vertex in members:
                    best_sets.chosen[vertex] = load[vertex] & _MEMBER_FLAG != 0
    counters[_RANDOM] = random
