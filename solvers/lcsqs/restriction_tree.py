"""(t; α)-boxes, and the restriction trees that test membership in a union of them.

A node's *backtracking coordinates* are the ranks, among their siblings, of the nodes on its path.
The greedy solution has only zeros.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lcsqs.io.model_files import to_checked_array
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import require
from lcsqs.runtime.jit import inlined

UNLIMITED = 2**30
OUTSIDE = -1
_MAX_BOXES = 64


@dataclass(frozen=True)
class Box:
    """The coordinate vectors with a sum of at most `total`, and coordinate d at most `limits[d]`.

    Beyond the length of `limits`, the limit is `tail`.
    """

    total: int
    limits: tuple[int, ...] = ()
    tail: int = 0

    def get_limit(self, depth: int) -> int:
        return self.limits[depth] if depth < len(self.limits) else self.tail

    def widen(self) -> Box:
        def grow(value: int) -> int:
            return min(value + value // 2 + 1, UNLIMITED)

        return Box(grow(self.total), tuple(map(grow, self.limits)), grow(self.tail))

    def to_json(self) -> dict[str, Any]:
        return {"total": self.total, "limits": list(self.limits)}


def to_checked_integers(name: str, value: Any, *shape: int | None) -> Any:
    array = to_checked_array(name, value, *shape)
    require(
        ((array >= 0) & (array <= UNLIMITED) & (array % 1 == 0)).all(), f"{name} is out of range"
    )
    return array.astype(np.int64).tolist()


def read_boxes(stored: Any) -> tuple[Box, ...]:
    require(0 < len(stored) <= _MAX_BOXES, f"a stage has 1 to {_MAX_BOXES} boxes")
    return tuple(
        Box(
            to_checked_integers("total", box["total"]),
            (*to_checked_integers("limits", box["limits"], None),),
        )
        for box in stored
    )


class RestrictionTree(NamedTuple):
    """A vertex stands for the boxes that contain the path so far, and is identified by its first
    edge.

    Its edges divide the next coordinate into ascending ranges. Equal subtrees are shared. The root
    is vertex 0.
    """

    max_coordinates: Ints  # [edge]: the greatest coordinate on the edge
    totals: Ints  # [edge]: the greatest total that one of its boxes allows
    heads: Ints  # [edge]: the vertex that it leads to


def build_restriction_tree(boxes: Sequence[Box]) -> RestrictionTree:
    deepest = max(len(box.limits) for box in boxes)
    root = 0, tuple(range(len(boxes)))
    queue, seen = [root], {root}
    first_edges, edges = {}, list[tuple[int, int, Any]]()
    for depth, active_boxes in queue:
        first_edges[depth, active_boxes] = len(edges)
        for last in sorted({boxes[box].get_limit(depth) for box in active_boxes}):
            containing = tuple(box for box in active_boxes if boxes[box].get_limit(depth) >= last)
            head = min(depth + 1, deepest), containing
            edges.append((last, max(boxes[box].total for box in containing), head))
            if head not in seen:
                seen.add(head)
                queue.append(head)
        edges.append((2 * UNLIMITED, -1, root))
    rows = [(last, total, first_edges[head]) for last, total, head in edges]
    return RestrictionTree(*(np.array(column, np.int64) for column in zip(*rows)))


@inlined
def find_child_edge(tree: RestrictionTree, edge: int, coordinate: int, parent_total: int) -> int:
    """Return the edge of a child, or OUTSIDE if it and all later siblings are outside every box.

    `edge` is the previous sibling's edge, or the vertex for the first child. The children of a node
    thus pass each edge once, which takes constant amortised time.
    """
    while tree.max_coordinates[edge] < coordinate:
        edge += 1
    return edge if parent_total + coordinate <= tree.totals[edge] else OUTSIDE
