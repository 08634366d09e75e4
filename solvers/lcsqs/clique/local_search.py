"""Reactive local search, after Battiti and Protasi.

Each step adds a vertex if one is adjacent to the whole clique, and otherwise drops the member that
blocks the most other vertices. A moved vertex is tabu for a number of steps, the *tenure*, which
grows when cliques repeat and shrinks when they do not.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.graphs.bitsets import count_intersection, get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.simd import as_pointer, load, multiply_add, splat, store, trailing_zeros

_HISTORY_SLOTS = 1 << 14  # The size of the hash table of visited cliques.
_PLANES = 16
_TENURE_STEP_DIVISOR = 10  # The tenure changes by 1 / this.
# Steps without a change, per vertex of the best clique.
_TENURE_DECAY_STEPS, _RESTART_STEPS = 10, 100
_MAX_EXACT_DEGREE_WORK = 20_000  # Above this, additions are ranked by degree in the whole graph.
_STEP, _SIZE, _BEST, _TENURE, _CHANGED, _RESTARTED, _HASH, _RANDOM = range(8)


class _LocalSearchState(NamedTuple):
    rows: Bits
    all_vertices: Bits
    degrees: Ints
    missing: Bits  # [bit plane, word]: per vertex, the binary count of non-adjacent members
    members: Bits
    addable: Bits
    one_missing: Bits
    clique: Ints
    best: Ints
    last_move_steps: Ints  # [vertex]: the step of its last move
    gains: Ints  # [vertex]: scratch space
    visits: Ints  # [slot, (hash, step)]
    counters: Ints


class ReactiveSearch:
    def __init__(self, graph: Graph, seed: Any) -> None:
        n, words = graph.rows.shape
        counters = np.zeros(_RANDOM + 1, np.int64)
        counters[[_TENURE, _RANDOM]] = 1, np.random.default_rng(seed).integers(2**62)
        self.state = _LocalSearchState(
            graph.rows,
            graph.all_vertices,
            graph.degrees,
            missing=np.zeros((_PLANES, words), np.uint64),
            members=np.zeros(words, np.uint64),
            addable=graph.all_vertices.copy(),
            one_missing=np.zeros(words, np.uint64),
            clique=np.empty(n, np.int32),
            best=np.empty(n, np.int32),
            last_move_steps=np.full(n, -n - 2),
            gains=np.zeros(n, np.int32),
            visits=np.zeros((_HISTORY_SLOTS, 2), np.int64),
            counters=counters,
        )

    def run(self, target: int, work: int) -> Ints:
        """Search for about `work` word operations or until `target`. Return the
        best clique so far.
        """
        _run_steps(self.state, target, work)
        return self.state.best[: self.state.counters[_BEST]].copy()


@inlined
def _draw_random_bits(counters: Ints) -> int:
    """Return 20 random bits."""
    counters[_RANDOM] = multiply_add(counters[_RANDOM], 6364136223846793005, 1442695040888963407)
    return counters[_RANDOM] >> 44 & 0xFFFFF


@subroutine
def _toggle_vertex(state: _LocalSearchState, vertex: int, adding: bool) -> None:
    """Add or drop `vertex`, and update the counts of all non-adjacent vertices, 256 at a time."""
    counters, words = state.counters, len(state.members)
    state.members[vertex >> 6] ^= get_bit_mask(vertex)
    state.last_move_steps[vertex] = counters[_STEP]
    mixed = multiply_add(vertex, 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D)
    counters[_HASH] ^= multiply_add(mixed ^ mixed >> 31, 0x2545F4914F6CDD1D, 0)
    planes, flip = 1, np.uint64(0) if adding else ~np.uint64(0)
    while counters[_BEST] + 1 >> planes:
        planes += 1
    for word in range(0, words, 4):
        all_vertices = load(state.all_vertices, word, 4)
        carry, multiple_missing = (
            all_vertices ^ load(state.rows, vertex * words + word, 4),
            splat(np.uint64(0), 4),
        )
        for plane in range(planes):
            before = load(state.missing, plane * words + word, 4)
            store(state.missing, plane * words + word, before ^ carry)
            if plane:
                multiple_missing = multiple_missing | (before ^ carry)
            carry = carry & (before ^ flip)
        at_most_one_missing = (all_vertices ^ load(state.members, word, 4)) & (
            multiple_missing ^ ~np.uint64(0)
        )
        one = at_most_one_missing & load(state.missing, word, 4)
        store(state.one_missing, word, one)
        store(state.addable, word, at_most_one_missing ^ one)


@subroutine
def _select_addition(state: _LocalSearchState, tabu_since: int) -> tuple[int, int]:
    """Return the non-tabu vertex with the most addable neighbours (or -1), and the work done."""
    addable, rows, words = as_pointer(state.addable), as_pointer(state.rows), len(state.members)
    count = count_intersection(addable, 0, addable, 0, words)
    chosen, best, exact = -1, -1, count * words <= _MAX_EXACT_DEGREE_WORK
    for word in range(words if count else 0):
        remaining = addable[word]
        while remaining:
            vertex = 64 * word + trailing_zeros(remaining)
            remaining &= remaining - np.uint64(1)
            if state.last_move_steps[vertex] < tabu_since:
                degree = state.degrees[vertex]
                if exact and count > 2:
                    degree = count_intersection(rows, vertex * words, addable, 0, words)
                priority = (degree if count > 2 else 0) << 20 | _draw_random_bits(state.counters)
                if priority > best:
                    chosen, best = vertex, priority
    return chosen, count * (words if exact else 4)


@subroutine
def _select_drop(state: _LocalSearchState, tabu_since: int) -> tuple[int, int]:
    """Return the clique index of the non-tabu member that blocks the most vertices, and the work
    done.
    """
    rows, members, words = as_pointer(state.rows), as_pointer(state.members), len(state.members)
    size, work = state.counters[_SIZE], 0
    for word in range(words):
        remaining = state.one_missing[word]
        while remaining:
            row = (64 * word + trailing_zeros(remaining)) * words
            remaining &= remaining - np.uint64(1)
            member_word = 0
            while not members[member_word] & ~rows[row + member_word]:
                member_word += 1
            state.gains[
                64 * member_word + trailing_zeros(members[member_word] & ~rows[row + member_word])
            ] += 1
            work += member_word + 10
    chosen, best = 0, -1
    for index in range(size):
        member = state.clique[index]
        gain = state.gains[member] + 1 if state.last_move_steps[member] < tabu_since else 0
        priority = gain << 20 | _draw_random_bits(state.counters)
        state.gains[member] = 0
        if priority > best:
            chosen, best = index, priority
    return chosen, work + 4 * size


@subroutine
def _update_tenure(state: _LocalSearchState) -> None:
    counters = state.counters
    step, slot = counters[_STEP], counters[_HASH] >> 30 & (_HISTORY_SLOTS - 1)
    recent = max(step - 2 * len(state.last_move_steps), counters[_RESTARTED])
    if state.visits[slot, 0] == counters[_HASH] and state.visits[slot, 1] > recent:
        longer = counters[_TENURE] + max(counters[_TENURE] // _TENURE_STEP_DIVISOR, 1)
        counters[_TENURE], counters[_CHANGED] = min(longer, (counters[_BEST] + 1) // 2), step
    elif step - counters[_CHANGED] > _TENURE_DECAY_STEPS * counters[_BEST]:
        shorter = counters[_TENURE] - max(counters[_TENURE] // _TENURE_STEP_DIVISOR, 1)
        counters[_TENURE], counters[_CHANGED] = max(shorter, 1), step
    state.visits[slot, 0], state.visits[slot, 1] = counters[_HASH], step


@kernel
def _run_steps(state: _LocalSearchState, target: int, work: int) -> None:
    counters, clique, words = state.counters, state.clique, len(state.members)
    recorded = counters[_BEST]
    while work > 0 and counters[_BEST] < target:
        counters[_STEP] += 1
        _update_tenure(state)
        tabu_since, vertex, step_work = counters[_STEP] - counters[_TENURE], -1, 0
        if counters[_STEP] - counters[_RESTARTED] > _RESTART_STEPS * counters[_BEST] > 0:
            while counters[_SIZE]:
                counters[_SIZE] -= 1
                _toggle_vertex(state, clique[counters[_SIZE]], False)
            counters[_RESTARTED], counters[_TENURE] = counters[_STEP], 1
        if counters[_SIZE] == 0 and counters[_BEST]:
            vertex = _draw_random_bits(counters) % len(state.last_move_steps)
        else:
            vertex, step_work = _select_addition(state, tabu_since)
        if vertex >= 0:
            _toggle_vertex(state, vertex, True)
            clique[counters[_SIZE]] = vertex
            counters[_SIZE] += 1
            if counters[_SIZE] > counters[_BEST]:
                counters[_BEST], counters[_RESTARTED] = counters[_SIZE], counters[_STEP]
        else:
            recorded = _save_best(state, recorded)
            index, step_work = _select_drop(state, tabu_since)
            _toggle_vertex(state, clique[index], False)
            counters[_SIZE] -= 1
            clique[index] = clique[counters[_SIZE]]
        work -= step_work + 8 * words + 60
    _save_best(state, recorded)


@inlined
def _save_best(state: _LocalSearchState, recorded: int) -> int:
    """Copy a new best clique. It is called only when the clique has stopped growing."""
    if state.counters[_BEST] > recorded:
        for index in range(state.counters[_BEST]):
            state.best[index] = state.clique[index]
    return state.counters[_BEST]
