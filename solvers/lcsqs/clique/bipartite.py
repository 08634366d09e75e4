"""Maximum independent sets of bipartite graphs, from a maximum matching (König's theorem)."""

from typing import NamedTuple

import numpy as np

from lcsqs.graphs.adjacency import AdjacencyLists
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel

_NONE = -1


class _Forest(NamedTuple):
    """Alternating paths from the unmatched vertices of the left side."""

    mates: Ints
    roots: Ints  # [vertex]: the root of its tree
    parents: Ints  # [right vertex]: its predecessor on the left side
    queue: Ints


class Matching:
    def __init__(self, lists: AdjacencyLists, left: Bits, right: Bits) -> None:
        self.lists, self.left, self.right = lists, left, right
        self.forest = _Forest(*np.full((4, len(left)), _NONE, np.int32))

    def augment(self) -> bool:
        """Augment along a set of disjoint paths. Return False if the matching is
        already maximum.
        """
        self.forest.roots[:] = _NONE
        return _augment(self.lists, self.left, self.forest)

    def get_independent_set(self) -> Bits:
        """Return the membership flags of a maximum independent set. The matching
        must be maximum.
        """
        return np.where(self.forest.roots == _NONE, self.right, self.left)


@kernel
def _augment(lists: AdjacencyLists, left: Bits, forest: _Forest) -> bool:
    """Grow all trees breadth-first.

    A tree that reaches an unmatched vertex augments along its path.
    """
    mates, roots, parents, queue = forest
    head, tail, grew = 0, 0, False
    for vertex in range(len(left)):
        if left[vertex] and mates[vertex] == _NONE:
            roots[vertex], queue[tail], tail = vertex, vertex, tail + 1
    while head < tail:
        vertex, head = queue[head], head + 1
        root = roots[vertex]
        for other in lists.neighbours[lists.starts[vertex] : lists.starts[vertex + 1]]:
            if mates[root] != _NONE:
                break
            if roots[other] != _NONE:
                continue
            roots[other], parents[other] = root, vertex
            if mates[other] != _NONE:
                roots[mates[other]], queue[tail], tail = root, mates[other], tail + 1
                continue
            grew, end = True, other
            while end != _NONE:
                parent = parents[end]
                freed = mates[parent]
                mates[parent], mates[end], end = end, parent, freed
    return grew
