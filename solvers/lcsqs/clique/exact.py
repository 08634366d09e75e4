"""Branch and bound on bitsets, with a greedy colouring bound: a clique has one vertex per colour at
most.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.graphs.bitsets import get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import as_pointer, trailing_zeros

_MAX_BRANCHES = 20_000_000
_MAX_SORTED = 4000  # Up to this many vertices, sorting by degree is worth a copy of the graph.
FINISHED, PAUSED, FOUND, TOO_DEEP = range(4)
_DEPTH, _WORDS = range(2)
_NOT_STARTED = -1


class BranchStack(NamedTuple):
    rows: Bits  # The graph's rows, of `counters[_WORDS]` words each.
    candidates: Bits  # [depth, word]
    uncoloured: Bits  # [2, word]: scratch space
    branches: Ints  # `colour << 16 | vertex` for all levels, each in ascending order of colour.
    branch_ends: Ints  # [depth + 1]: where a level's untried branches end
    clique: Ints
    counters: Ints


def create_stack(rows: Bits, largest_clique: int) -> BranchStack:
    (n, words), levels = rows.shape, largest_clique + 2
    return BranchStack(
        rows,
        candidates=np.empty((levels, words), np.uint64),
        uncoloured=np.empty((2, words), np.uint64),
        branches=np.empty(min(levels * n, _MAX_BRANCHES) + n, np.uint32),
        branch_ends=np.zeros(levels + 1, np.int64),
        clique=np.empty(levels, np.int32),
        counters=np.zeros(_WORDS + 1, np.int64),
    )


class ExactCliqueSearch:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.stack: BranchStack | None = None
        self.finished = self.abandoned = False

    def _start(self) -> BranchStack:
        graph, n = self.graph, len(self.graph)
        self.order = np.arange(n)
        if n <= _MAX_SORTED:
            self.order = np.argsort(-graph.degrees, kind="stable")
            graph = Graph.from_matrix(graph.get_submatrix(self.order))
        stack = create_stack(graph.rows, int(graph.degrees.max()) + 1)
        reset_stack(stack, n, graph.rows.shape[1])
        return stack

    def run(self, target: int, work: int) -> Ints | None:
        """Continue the search for a clique of at least `target` vertices, which must not decrease.

        Afterwards, `finished` means that none exists.
        """
        if self.finished or self.abandoned:
            return None
        self.stack = stack = self.stack or self._start()
        outcome, size, _ = run_branch_and_bound(stack, target, work)
        self.finished, self.abandoned = outcome == FINISHED, outcome == TOO_DEEP
        return self.order[stack.clique[:size]] if outcome == FOUND else None


@kernel
def reset_stack(stack: BranchStack, n: int, words: int) -> None:
    """Prepare the stack for the graph of `n` vertices in its rows."""
    stack.counters[_DEPTH], stack.counters[_WORDS] = _NOT_STARTED, words
    for word in range(words):
        stack.candidates[0, word] = 0
    for vertex in range(n):
        stack.candidates[0, vertex >> 6] |= get_bit_mask(vertex)


@subroutine
def _colour_candidates(stack: BranchStack, depth: int, min_colour: int) -> int:
    """Colour a level's candidates greedily, list those from `min_colour` on, and return the count
    of all.
    """
    rows, words = as_pointer(stack.rows), stack.counters[_WORDS]
    uncoloured, free = as_pointer(stack.uncoloured[0]), as_pointer(stack.uncoloured[1])
    for word in range(words):
        uncoloured[word] = stack.candidates[depth, word]
    top, colour, count, first = stack.branch_ends[depth], 0, 0, 0
    while True:
        while first < words and not uncoloured[first]:
            first += 1
        if first == words:
            stack.branch_ends[depth + 1] = top
            return count
        colour += 1
        for word in range(first, words):
            free[word] = uncoloured[word]
        for word in range(first, words):
            open_bits = free[word]
            while open_bits:
                vertex = 64 * word + trailing_zeros(open_bits)
                uncoloured[word] ^= get_bit_mask(vertex)
                open_bits &= ~(rows[vertex * words + word] | get_bit_mask(vertex))
                for later in range(word + 1, words):
                    free[later] &= ~rows[vertex * words + later]
                as_pointer(stack.branches)[top] = colour << 16 | vertex
                top += colour >= min_colour
                count += 1


@kernel
def run_branch_and_bound(stack: BranchStack, target: int, work: int) -> tuple[int, int, int]:
    """Return the outcome, the size of the clique found, and the unused work."""
    depth, words = stack.counters[_DEPTH], stack.counters[_WORDS]
    rows, branch_ends, n = as_pointer(stack.rows), stack.branch_ends, len(stack.rows)
    if depth == _NOT_STARTED:
        depth += 1
        work -= _colour_candidates(stack, depth, target) * words
    while depth >= 0 and work > 0:
        entry = stack.branches[branch_ends[depth + 1] - 1]
        if branch_ends[depth + 1] == branch_ends[depth] or depth + (entry >> 16) < target:
            depth -= 1
            continue
        branch_ends[depth + 1] -= 1
        stack.clique[depth] = vertex = entry & 0xFFFF
        stack.candidates[depth, vertex >> 6] ^= get_bit_mask(vertex)
        if branch_ends[depth + 1] + n >= len(stack.branches):
            return TOO_DEEP, 0, work
        for word in range(words):
            stack.candidates[depth + 1, word] = (
                stack.candidates[depth, word] & rows[vertex * words + word]
            )
        depth += 1
        count = _colour_candidates(stack, depth, target - depth)
        work -= (count + 4) * (words // 2 + 6)
        if count == 0 and depth >= target:
            stack.counters[_DEPTH] = depth
            return FOUND, depth, work
    stack.counters[_DEPTH] = depth
    return (PAUSED if depth >= 0 else FINISHED), 0, work
