"""Samples of a graph's backtracking tree: paths to solutions, and nodes with their work."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from lcsqs.clique.backtracking import LAST_VERTEX, write_keys
from lcsqs.graphs.bitsets import count_intersection, get_bit_mask
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Bits, Floats, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer

NO_SIZE = 2**16  # Marks a missing node, and satisfies every minimum candidate count.
_SAMPLING_EXPONENT = 1.25  # Above 1, promising nodes are oversampled relative to their solutions.
# Search time in nanoseconds: per node, per candidate, and per word of a candidate's row.
_NODE_COST, _CANDIDATE_COST, _WORD_COST = 40, 1.5, 0.5
_VERTICES_PER_WORD, _MIN_DENSITY = 48, 0.1  # Rows are compacted, but not at every level.


class TreePaths(NamedTuple):
    ranks: Ints  # [path, depth]
    sizes: Ints  # [path, vertices still needed]: the candidate count
    weights: Floats


def generate_random_graph(n: int, probability: float, seed: object) -> Graph:
    rng = np.random.default_rng(seed)  # type: ignore[arg-type]
    upper = np.triu(rng.integers(2**16, size=(n, n), dtype=np.uint16) < probability * 2**16, 1)
    return Graph.from_matrix(upper | upper.T)


def compute_log_expected_cliques(candidates: Ints | int, size: int, density: float) -> Floats:
    """Return log(C(candidates, size) · density^(size · (size − 1) / 2))."""
    log_combinations = (
        gammaln(candidates + 1) - gammaln(size + 1) - gammaln(np.maximum(candidates - size, 0) + 1)
    )
    return log_combinations + size * (size - 1) / 2 * math.log(min(max(density, 1e-9), 1))


def compute_solution_paths(graph: Graph, cliques: Ints, weight: float) -> TreePaths:
    """Return the tree paths of `cliques`, each with its edges added (reverse learning)."""
    count, size = cliques.shape
    ranks, sizes = np.empty((count, size), np.int32), np.full((count, size), NO_SIZE, np.int32)
    rows, keys = graph.rows.copy(), np.empty(len(graph) + 1, np.uint32)
    for clique, path, counts in zip(cliques.astype(np.int64), ranks, sizes):
        saved = rows[clique]
        _write_path(rows, clique, graph.all_vertices.copy(), keys, path, counts)
        rows[clique] = saved
    return TreePaths(ranks, sizes, np.full(count, weight / count))


@kernel
def _write_path(
    rows: Bits, clique: Ints, members: Bits, keys: Ints, ranks: Ints, sizes: Ints
) -> None:
    words = rows.shape[1]
    for u in clique:
        for v in clique:
            if u != v:
                rows[u, v >> 6] |= get_bit_mask(v)
    for depth in range(len(clique)):
        count, best = (
            write_keys(as_pointer(rows), 0, words, as_pointer(members), 0, as_pointer(keys), 0),
            0,
        )
        if depth:
            sizes[len(clique) - depth] = count
        for vertex in clique:
            if members[vertex >> 6] & get_bit_mask(vertex):
                degree = count_intersection(
                    as_pointer(rows), vertex * words, as_pointer(members), 0, words
                )
                best = max(best, degree << 16 | LAST_VERTEX - vertex)
        ranks[depth] = 0
        for key in keys[:count]:
            if key > best:
                ranks[depth] += 1
                sibling = LAST_VERTEX - (key & LAST_VERTEX)
                members[sibling >> 6] ^= get_bit_mask(sibling)
        for word in range(words):
            members[word] &= rows[LAST_VERTEX - (best & LAST_VERTEX), word]


@kernel
def _write_root_keys(rows: Bits, members: Bits, keys: Ints) -> int:
    return write_keys(
        as_pointer(rows), 0, rows.shape[1], as_pointer(members), 0, as_pointer(keys), 0
    )


@kernel
def _count_child_candidates(rows: Bits, members: Bits, order: Ints, sizes: Ints) -> None:
    """Remove the vertices of `order` from `members`, and write each child's candidate count."""
    for rank, vertex in enumerate(order):
        members[vertex >> 6] ^= get_bit_mask(vertex)
        sizes[rank] = count_intersection(
            as_pointer(rows), vertex * rows.shape[1], as_pointer(members), 0, rows.shape[1]
        )


def sample_node_paths(
    graph: Graph, target: int, per_level: int, rng: np.random.Generator
) -> TreePaths:
    """Return an importance sample of the tree, weighted by the nanoseconds each node represents.

    Each level is drawn from the children of the previous one, in favour of those with many expected
    cliques. Weights are divided by the sampling probability, so sums are unbiased.
    """
    keys, density = np.empty(len(graph) + 1, np.uint32), graph.density
    candidate_sets, samples = [graph.all_vertices], []
    level = TreePaths(
        np.zeros((1, target), np.int32), np.full((1, target), NO_SIZE, np.int32), np.ones(1)
    )
    for depth in range(target - 1):
        needed, orders, child_sizes = target - depth - 1, [], []
        for members in candidate_sets:
            ordered = np.sort(keys[: _write_root_keys(graph.rows, members, keys)])[::-1]
            orders.append(LAST_VERTEX - (ordered & LAST_VERTEX).astype(np.int64))
            child_sizes.append(np.empty(len(ordered), np.int32))
            _count_child_candidates(graph.rows, members.copy(), orders[-1], child_sizes[-1])
        counts, sizes = np.array([len(order) for order in orders]), np.concatenate(child_sizes)
        parents = np.repeat(np.arange(len(candidate_sets)), counts)
        ranks = np.arange(len(sizes)) - (np.cumsum(counts) - counts)[parents]
        if not (sizes >= needed).any():
            break
        log_priority = _SAMPLING_EXPONENT * compute_log_expected_cliques(
            np.arange(sizes.max() + 1), needed, density
        )
        priorities = np.exp(log_priority - log_priority.max())[sizes]
        probabilities = np.where(sizes >= needed, priorities * level.weights[parents], 0)
        probabilities = np.minimum(per_level * probabilities / probabilities.sum(), 1)
        drawn = np.flatnonzero(
            np.diff(np.floor(np.cumsum(probabilities) + rng.random()), prepend=0)
        )
        parents, ranks, sizes = parents[drawn], ranks[drawn], sizes[drawn]
        level = TreePaths(
            level.ranks[parents],
            level.sizes[parents],
            level.weights[parents] / probabilities[drawn],
        )
        level.ranks[:, depth], level.sizes[:, needed] = ranks, sizes
        children = []
        for parent, rank in zip(parents, ranks):
            members, excluded = candidate_sets[parent].copy(), orders[parent][: rank + 1]
            _count_child_candidates(
                graph.rows, members, excluded, np.empty(len(excluded), np.int32)
            )
            children.append(members & graph.rows[excluded[-1]])
        candidate_sets = children
        words = np.ceil(sizes / max(density, _MIN_DENSITY) / _VERTICES_PER_WORD)
        work = _NODE_COST + sizes * (_CANDIDATE_COST + _WORD_COST * words)
        samples.append(level._replace(weights=level.weights * work))
    return TreePaths(*map(np.concatenate, zip(*samples or [level])))
