"""Restricted backtracking over the last merges.

The possible merges are listed by descending overlap. A child of rank d skips d feasible merges and
applies the next, so the greedy solution has only zero ranks. When a better leaf is found, the
merges that it skipped are deleted from the list. It then is the greedy solution of a new search, so
independent corrections accumulate without multiplying the size of the tree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcsqs.restriction_tree import (
    OUTSIDE,
    Box,
    RestrictionTree,
    build_restriction_tree,
    find_child_edge,
)
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel
from lcsqs.superstring.greedy import (
    Fragments,
    build_fragments,
    can_join,
    join_reads,
    list_possible_merges,
)
from lcsqs.superstring.reads import Reads

_WORK_PER_CALL = 5_000_000
_MERGES_PER_FRAGMENT, _EXTRA_MERGES = 10, 2000  # How many of the longest overlaps are listed.
_FINISHED, _PAUSED, _FOUND = range(3)
# The fields of a level: the last merge tried, its state in the restriction tree, and undo data.
_MERGE, _RANK, _TOTAL, _EDGE, _FIRST, _LAST = range(6)
_DEPTH, _OVERLAP = range(2)


class _MergeStack(NamedTuple):
    merges: Ints
    paths: Fragments
    levels: Ints
    status: Ints  # The depth, and the overlap along the path.


def list_candidate_merges(reads: Reads, fixed: Ints) -> tuple[Ints, bool]:
    fragments = len(reads.starts) - len(fixed)
    return list_possible_merges(reads, fixed, _MERGES_PER_FRAGMENT * fragments + _EXTRA_MERGES)


def search_merges(
    reads: Reads, fixed: Ints, stages: Sequence[Sequence[Box]], budget: Budget
) -> tuple[Ints, bool]:
    """Return the `fixed` merges plus the best further ones, and whether the search was complete."""
    merges, complete = list_candidate_merges(reads, fixed)
    fragments, best, overlap = len(reads.starts) - len(fixed), merges[:0], -1
    for boxes in stages:
        tree, max_branch_depth = build_restriction_tree(boxes), fragments
        # An exhaustive search deletes none.
        deletes_skipped = any(box.total < len(merges) for box in boxes)
        outcome = _FOUND
        while outcome != _FINISHED:
            if outcome == _FOUND and (deletes_skipped or overlap < 0):
                levels = np.zeros((fragments + 1, _LAST + 1), np.int64)
                levels[0, _MERGE] = -1
                stack = _MergeStack(
                    merges, build_fragments(reads, fixed), levels, np.zeros(2, np.int64)
                )
            if budget.expired:
                return np.vstack([fixed, best]), False
            outcome = _search(stack, tree, overlap, max_branch_depth, fragments)
            if outcome == _FOUND:
                taken, ranks = stack.levels[: stack.status[_DEPTH], [_MERGE, _RANK]].T
                best, overlap = merges[taken], int(stack.status[_OVERLAP])
                if deletes_skipped and len(branch_depths := np.flatnonzero(ranks > 1)):
                    skipped = [
                        _list_skipped_merges(reads, fixed, merges, taken[: t + 1])
                        for t in branch_depths
                    ]
                    merges, max_branch_depth = (
                        np.delete(merges, np.concatenate(skipped), 0),
                        int(branch_depths[0]),
                    )
    return np.vstack([fixed, best]), complete


def _list_skipped_merges(reads: Reads, fixed: Ints, merges: Ints, taken: Ints) -> list[int]:
    """Return the feasible merges that were skipped for the last one `taken`."""
    paths = build_fragments(reads, np.vstack([fixed, merges[taken[:-1]]]))
    earlier = range(taken[-2] + 1 if len(taken) > 1 else 0, taken[-1])
    is_allowed = can_join.py_func  # type: ignore[attr-defined]
    return [merge for merge in earlier if is_allowed(paths, *merges[merge, :2])]


@kernel
def _search(
    stack: _MergeStack, tree: RestrictionTree, best: int, max_branch_depth: int, fragments: int
) -> int:
    """Below `max_branch_depth`, only greedy children are visited, since an earlier search tried the
    rest.
    """
    merges, paths, levels = stack.merges, stack.paths, stack.levels
    depth, overlap, work = stack.status[_DEPTH], stack.status[_OVERLAP], 0
    while work < _WORK_PER_CALL:
        rank, merge = levels[depth, _RANK], levels[depth, _MERGE] + 1
        edge = find_child_edge(tree, levels[depth, _EDGE], rank, levels[depth, _TOTAL])
        if edge == OUTSIDE or (rank and depth > max_branch_depth) or depth == fragments - 1:
            merge = len(merges)
        while merge < len(merges) and not can_join(paths, merges[merge, 0], merges[merge, 1]):
            merge, work = merge + 1, work + 1
        work += 4
        if merge < len(merges) and overlap + (fragments - 1 - depth) * merges[merge, 2] > best:
            left, right = merges[merge, 0], merges[merge, 1]
            levels[depth, _MERGE], levels[depth, _RANK], levels[depth, _EDGE] = (
                merge,
                rank + 1,
                edge,
            )
            levels[depth, _FIRST], levels[depth, _LAST] = (
                paths.opposite_ends[left],
                paths.opposite_ends[right],
            )
            join_reads(paths, left, right)
            depth, overlap = depth + 1, overlap + merges[merge, 2]
            levels[depth, _MERGE], levels[depth, _RANK] = merge, 0
            levels[depth, _TOTAL] = levels[depth - 1, _TOTAL] + rank
            levels[depth, _EDGE] = tree.heads[edge]
        elif overlap > best or depth == 0:
            stack.status[_DEPTH], stack.status[_OVERLAP] = depth, overlap
            return _FOUND if overlap > best else _FINISHED
        else:
            depth -= 1
            merge = levels[depth, _MERGE]
            left, right, overlap = merges[merge, 0], merges[merge, 1], overlap - merges[merge, 2]
            paths.successors[left] = paths.predecessors[right] = -1
            (
                paths.opposite_ends[levels[depth, _FIRST]],
                paths.opposite_ends[levels[depth, _LAST]],
            ) = (
                left,
                right,
            )
    stack.status[_DEPTH], stack.status[_OVERLAP] = depth, overlap
    return _PAUSED
