"""Restricted backtracking for a clique of a target size.

A node's children are its candidates, in descending order of degree among them and then by index.
Each child excludes its earlier siblings, so every clique has one path. Deep nodes have few
candidates, so the adjacency matrix is compacted along the path until a row is one or two words.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lcsqs.clique.area import StagesByTarget, iterate_stages
from lcsqs.graphs.bitsets import count_intersection, get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.restriction_tree import OUTSIDE, RestrictionTree, build_restriction_tree, find_child_edge
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.simd import as_pointer, extract_bits, popcount, trailing_zeros

MAX_TARGET = 500
LAST_VERTEX = 0xFFFF  # A key is `degree << 16 | LAST_VERTEX - vertex`.
_EXHAUSTED, _PAUSED, _FOUND = 0, 1, 2
# The fields of a level: its matrix and labels, its keys, and its edge in the restriction tree.
_MATRIX, _WORDS, _LABELS, _VERTEX_COUNT, _KEYS, _COUNT, _RANK, _TOTAL, _EDGE = range(9)
DEPTH, WORK = range(2)
_WORK_PER_STAGE, _WORK_PER_NODE = 50_000, 20
_MIN_COMPACTION_GAIN = 8  # The minimum of (row shrink factor) · (children that benefit).

_get_cached_tree = lru_cache(maxsize=256)(build_restriction_tree)


class _BacktrackingStack(NamedTuple):
    matrices: Bits  # The graph's rows, then those of compacted subgraphs.
    labels: Ints  # The original vertex of each row of each matrix.
    candidates: Bits  # [depth, word]
    keys: Ints
    levels: Ints  # [depth, field]
    clique: Ints
    status: Ints  # The depth (-1 before the root is entered), and the work done.


class RestrictedSearch:
    """Searches ever larger stages. With `part=(i, k)`, it takes every k-th child of the root."""

    def __init__(
        self,
        graph: Graph,
        stages_by_target: StagesByTarget | None = None,
        part: tuple[int, int] = (0, 1),
    ) -> None:
        self.graph, self.stages_by_target, self.part = graph, stages_by_target or {}, part
        self.target = self.stage_number = 0
        n, words = graph.rows.shape
        self.stack = _BacktrackingStack(
            np.empty(graph.rows.size * 4 // 3 + 256 * words, np.uint64),
            np.empty(2 * n + 1024, np.int32),
            np.empty((MAX_TARGET + 1, words), np.uint64),
            np.empty(min(MAX_TARGET, n) * n + 1, np.uint32),
            np.zeros((MAX_TARGET + 1, _EDGE + 1), np.int64),
            np.empty(MAX_TARGET + 1, np.int32),
            np.zeros(2, np.int64),
        )
        self.stack.matrices[: graph.rows.size] = graph.rows.ravel()
        self.stack.labels[:n] = np.arange(n)

    def run(self, target: int, work: int) -> Ints | None:
        """Search for about `work` word operations. Return a clique of size `target`, or None."""
        if target > MAX_TARGET:
            return None
        if target != self.target:
            self.target, self.stage_number = target, 0
            self.stages = iterate_stages(self.stages_by_target, target)
            self._start_next_stage()
        status = self.stack.status
        pause_work = status[WORK] + work
        while status[WORK] < pause_work:
            outcome = _search(self.stack, self.tree, self.min_candidates, *self.part, pause_work)
            if outcome == _FOUND:
                self.target = 0
                return self.stack.clique[:target].copy()
            if outcome == _EXHAUSTED:
                self._start_next_stage()
        return None

    def _start_next_stage(self) -> None:
        stage, stack = next(self.stages), self.stack
        self.stage_number += 1
        self.tree, self.min_candidates = _get_cached_tree(stage.boxes), np.arange(self.target + 1)
        learned = stage.min_candidates[: self.target]
        self.min_candidates[: len(learned)] = np.maximum(
            self.min_candidates[: len(learned)], learned
        )
        self.min_candidates[0] = 0
        stack.candidates[0], stack.levels[0], stack.status[DEPTH] = self.graph.all_vertices, 0, -1
        stack.levels[0, [_WORDS, _VERTEX_COUNT]] = self.graph.rows.shape[1], len(self.graph)
        stack.status[WORK] += _WORK_PER_STAGE


@inlined
def write_keys(
    matrix: Any,
    matrix_offset: int,
    words: int,
    members: Any,
    min_degree: int,
    keys: Any,
    first: int,
) -> int:
    """Write the keys of the members with at least `min_degree` neighbours among them.

    Return their number.
    """
    end = first
    for word in range(words):
        remaining = members[word]
        while remaining:
            vertex = 64 * word + trailing_zeros(remaining)
            remaining &= remaining - np.uint64(1)
            degree = count_intersection(matrix, matrix_offset + vertex * words, members, 0, words)
            keys[end] = degree << 16 | LAST_VERTEX - vertex
            end += degree >= min_degree
    return end - first


@subroutine
def _compact_matrix(stack: _BacktrackingStack, depth: int, size: int) -> None:
    """Give a level its own matrix, which contains only its candidates."""
    level, members = as_pointer(stack.levels[depth]), as_pointer(stack.candidates[depth])
    matrices, labels, keys = (
        as_pointer(stack.matrices),
        as_pointer(stack.labels),
        as_pointer(stack.keys),
    )
    old, old_words, words = level[_MATRIX], level[_WORDS], (size + 63) >> 6
    new, new_labels = old + level[_VERTEX_COUNT] * old_words, level[_LABELS] + level[_VERTEX_COUNT]
    index, key, last_key = 0, level[_KEYS], level[_KEYS] + level[_COUNT]
    for member_word in range(old_words):
        remaining = members[member_word]
        while remaining:
            vertex = 64 * member_word + trailing_zeros(remaining)
            remaining &= remaining - np.uint64(1)
            labels[new_labels + index] = labels[level[_LABELS] + vertex]
            if key < last_key and keys[key] & LAST_VERTEX == LAST_VERTEX - vertex:
                keys[key] += vertex - index
                key += 1
            out, pending, filled = new + index * words, np.uint64(0), 0
            for word in range(old_words):
                part = extract_bits(matrices[old + vertex * old_words + word], members[word])
                pending |= part << np.uint64(filled)
                matrices[out] = pending
                if filled + popcount(members[word]) >= 64:
                    out, pending = out + 1, part >> np.uint64(63 - filled) >> np.uint64(1)
                filled = (filled + popcount(members[word])) & 63
            matrices[out] = pending
            index += 1
    for word in range(words):
        members[word] = ~np.uint64(0) >> np.uint64(max(64 * (word + 1) - size, 0))
    level[_MATRIX], level[_WORDS], level[_LABELS], level[_VERTEX_COUNT] = (
        new,
        words,
        new_labels,
        size,
    )


@kernel
def _search(
    stack: _BacktrackingStack,
    tree: RestrictionTree,
    min_candidates: Ints,
    part: int,
    part_count: int,
    pause_work: int,
) -> int:
    matrices, keys, target = (
        as_pointer(stack.matrices),
        as_pointer(stack.keys),
        len(min_candidates) - 1,
    )
    depth, work = stack.status[DEPTH], stack.status[WORK]
    if depth < 0:
        depth, root, everyone = 0, as_pointer(stack.levels[0]), as_pointer(stack.candidates[0])
        root[_COUNT] = write_keys(
            matrices, 0, root[_WORDS], everyone, min_candidates[target - 1], keys, 0
        )
        work += root[_VERTEX_COUNT] * root[_WORDS]
    while depth >= 0 and work < pause_work:
        level, members = as_pointer(stack.levels[depth]), as_pointer(stack.candidates[depth])
        rank, first, count, words = level[_RANK], level[_KEYS], level[_COUNT], level[_WORDS]
        edge = find_child_edge(tree, level[_EDGE], rank, level[_TOTAL]) if rank < count else OUTSIDE
        if edge == OUTSIDE:
            depth -= 1
            continue
        best = np.uint32(0)
        for key in range(first, first + count):  # Keys of visited children are 0.
            best = max(best, keys[key])
        for key in range(first, first + count):
            keys[key] = np.uint32(0) if keys[key] == best else keys[key]
        vertex = LAST_VERTEX - (best & LAST_VERTEX)
        level[_RANK], level[_EDGE] = rank + 1, edge
        members[vertex >> 6] ^= get_bit_mask(vertex)
        stack.clique[depth] = as_pointer(stack.labels)[level[_LABELS] + vertex]
        needed = target - depth - 1
        if needed == 0:
            stack.status[WORK] = work
            return _FOUND
        child, child_candidates, size = (
            as_pointer(stack.levels[depth + 1]),
            as_pointer(stack.candidates[depth + 1]),
            0,
        )
        for word in range(words):
            child_candidates[word] = (
                members[word] & matrices[level[_MATRIX] + vertex * words + word]
            )
            size += popcount(child_candidates[word])
        work += _WORK_PER_NODE + count // 4
        if size < min_candidates[needed] or (depth == 0 and rank % part_count != part):
            continue
        work += size * (words + 2)
        min_degree = min_candidates[needed - 1]
        children = write_keys(
            matrices, level[_MATRIX], words, child_candidates, min_degree, keys, first + count
        )
        if children:
            for field in (_MATRIX, _WORDS, _LABELS, _VERTEX_COUNT):
                child[field] = level[field]
            child[_KEYS], child[_COUNT], child[_RANK] = first + count, children, 0
            child[_TOTAL], child[_EDGE] = level[_TOTAL] + rank, tree.heads[edge]
            depth += 1
            shrink_factor = words // ((size + 63) >> 6)
            if (
                shrink_factor >= 2
                and shrink_factor * min(children, tree.max_coordinates[child[_EDGE]] + 1)
                >= _MIN_COMPACTION_GAIN
            ):
                _compact_matrix(stack, depth, size)
                work += 2 * size * words
    stack.status[DEPTH], stack.status[WORK] = depth, work
    return _PAUSED if depth >= 0 else _EXHAUSTED
