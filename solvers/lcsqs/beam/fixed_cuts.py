"""Beam search for a common subsequence of fixed segments. With UB1 or EX it is
the paper's decoder.
"""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.beam.core import MAX_LANES, Backpointers, FixedCutBeam, WidthSchedule, select_top_k
from lcsqs.beam.min_remaining import MinRemainingHeuristic, score_by_min_remaining
from lcsqs.beam.preselection import (
    PRESELECTION_FACTOR,
    Preselection,
    create_preselection,
    score_by_preselection,
)
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import dispatch_by_class, inlined, kernel, subroutine
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance

type FixedCutHeuristic = str | MinRemainingHeuristic

MIN_REMAINING = "min_remaining"
MAX_WIDTH = 10_000_000
# With more unrelated segments than this, a node is almost never dominated.
_MAX_DOMINANCE_SEGMENTS = 8
_DOMINANCE_FILTER_SIZE = 32


class _LevelCosts(NamedTuple):
    """The coefficients of the cost model of one level, in nominal seconds."""

    level: float
    child: float
    child_segment: float
    built: float  # Not a cost: the expected number of children built per node.
    segment: float = 0
    node: float = 0
    node_segment: float = 0


_COSTS = {
    "ub1": _LevelCosts(
        level=1e-7,
        child=1.3e-9,
        child_segment=1.5e-10,
        built=1.1,
        segment=1e-8,
        node=3.5e-8,
        node_segment=3e-10,
    ),
    "ex": _LevelCosts(
        level=1.8e-5,
        child=4e-9,
        child_segment=5e-11,
        built=1.1,
        segment=7.5e-7,
        node=1e-7,
        node_segment=1.3e-9,
    ),
    MIN_REMAINING: _LevelCosts(level=2.3e-7, child=6e-9, child_segment=7.5e-10, built=2.5),
}
# Per segment of a built child, and of a comparison.
_BUILD_WORK, _COMPARISON_STEP_WORK = 4e-10, 5e-10
_COMPARISON_STEPS = 6  # The fixed cost of one comparison.
_EXPECTED_STEPS_PER_COMPARISON = 5

_score_children = dispatch_by_class(
    {Preselection: score_by_preselection, MinRemainingHeuristic: score_by_min_remaining}
)


def run_fixed_cut_beam(
    instance: Instance,
    starts: Ints,
    ends: Ints,
    width: int,
    heuristic: FixedCutHeuristic,
    budget: Budget,
    target_depth: int = 0,
    initial_width: int = 0,
) -> Ints:
    """Return a common subsequence of the segments from `starts` to `ends`.

    With a `target_depth`, the width starts at `initial_width` and adapts to `budget`, up to
    `width`.
    """
    if not instance.alphabet_size:
        return np.empty(0, np.int32)
    name = heuristic if isinstance(heuristic, str) else MIN_REMAINING
    beam, segment_count = create_beam(instance, starts, ends, width, name), len(starts)
    scorer = (
        heuristic
        if isinstance(heuristic, MinRemainingHeuristic)
        else create_preselection(instance, name, ends, width)
    )

    def advance(block: Ints) -> tuple[int, float]:
        beam.scored[0] = beam.built[0] = beam.compared[0] = 0
        filled = advance_levels(scorer, beam, block)
        counts = int(beam.scored[0]), int(beam.built[0]), int(beam.compared[0])
        return filled, _compute_work(instance, segment_count, name, filled, *counts)

    backpointers = Backpointers(count_level_nodes(name, width), instance.stride)
    schedule = WidthSchedule(
        lambda node_count: _estimate_work_for_nodes(instance, segment_count, name, node_count),
        target_depth,
        count_level_nodes(name, initial_width),
    )
    backpointers.run_levels(advance, int((ends - starts).min()), schedule, budget)
    return backpointers.trace_solution()


def count_level_nodes(name: str, width: float) -> int:
    """Return the nodes per level. With preselection, only `width` of them are expanded."""
    return math.ceil(width if name == MIN_REMAINING else PRESELECTION_FACTOR * width)


def estimate_level_work(instance: Instance, segment_count: int, name: str, width: float) -> float:
    """Return the expected work of one level, in nominal seconds."""
    return _estimate_work_for_nodes(instance, segment_count, name, count_level_nodes(name, width))


def _estimate_work_for_nodes(
    instance: Instance, segment_count: int, name: str, node_count: float
) -> float:
    built = node_count * _COSTS[name].built
    steps = (
        built
        * min(_get_dominance_filter_size(segment_count, name), node_count)
        * _EXPECTED_STEPS_PER_COMPARISON
    )
    return _compute_work(instance, segment_count, name, 1, node_count, built, steps)


def _compute_work(
    instance: Instance,
    segment_count: int,
    name: str,
    levels: int,
    scored: float,
    built: float,
    steps: float,
) -> float:
    costs = _COSTS[name]
    node = costs.node + instance.stride * costs.child
    segment = costs.node_segment + instance.stride * costs.child_segment
    memory_bound_work = (
        scored * (node + segment_count * segment) + built * segment_count * _BUILD_WORK
    )
    return (
        levels * (costs.level + segment_count * costs.segment)
        + instance.cache_miss_factor * memory_bound_work
        + steps * _COMPARISON_STEP_WORK
    )


def _get_dominance_filter_size(segment_count: int, name: str) -> int:
    return (
        _DOMINANCE_FILTER_SIZE
        if segment_count <= _MAX_DOMINANCE_SEGMENTS or name == MIN_REMAINING
        else 0
    )


def estimate_bytes_per_node(instance: Instance, segment_count: int, name: str, depth: int) -> int:
    """Return the memory per unit of beam width."""
    return count_level_nodes(name, 8 * segment_count + 4 * depth + 16 * instance.stride + 8)


def create_beam(
    instance: Instance, starts: Ints, ends: Ints, width: int, name: str
) -> FixedCutBeam:
    segment_count, node_count = len(starts), count_level_nodes(name, width)
    children = node_count * instance.stride
    required_bytes = width * estimate_bytes_per_node(
        instance, segment_count, name, int((ends - starts).min())
    )
    require_memory(required_bytes, f"a beam of width {width:,}")
    beam = FixedCutBeam(
        instance.successors,
        instance.alphabet_size,
        ends,
        dominance_filter_size=_get_dominance_filter_size(segment_count, name),
        scores=np.empty(children + MAX_LANES),
        order=np.empty(children, np.int32),
        buckets=np.empty(children + 1, np.int32),
        offsets=np.empty((2, node_count, segment_count), np.uint32),
        size=np.ones(1, np.int64),
        parity=np.zeros(1, np.int64),
        scored=np.zeros(1, np.int64),
        built=np.zeros(1, np.int64),
        compared=np.zeros(1, np.int64),
    )
    beam.offsets[0, 0] = starts
    return beam


@kernel
def advance_levels(
    scorer: Preselection | MinRemainingHeuristic, beam: FixedCutBeam, block: Ints
) -> int:
    """Fill `block` with the kept children of successive levels, and return the number of levels
    filled.
    """
    for level in range(len(block)):
        size, parity = beam.size[0], beam.parity[0]
        _score_children(scorer, beam, beam.offsets[parity], size, block.shape[1])
        kept = _keep_best_children(beam, size, parity, block[level])
        beam.scored[0] += size
        if kept == 0:
            return level
        beam.size[0], beam.parity[0] = kept, 1 - parity
    return len(block)


@subroutine
def _keep_best_children(beam: FixedCutBeam, size: int, parity: int, kept_children: Ints) -> int:
    """Build the best children that are neither duplicates nor dominated,
    and return their number.
    """
    segment_count, stride, width = len(beam.ends), beam.successors.shape[1], len(kept_children)
    parents, nodes = as_pointer(beam.offsets[parity]), as_pointer(beam.offsets[1 - parity])
    successors, scores = as_pointer(beam.successors), as_pointer(beam.scores)
    kept = rank = first_tied = compared = 0
    k = width + width // 8
    while True:
        ranked = select_top_k(beam.scores, size * stride, k, beam.order, beam.buckets)
        while rank < ranked and kept < width:
            child = beam.order[rank]
            rank += 1
            parent = np.uint32(child) // np.uint32(stride)
            symbol = child - parent * stride
            for segment in range(segment_count):
                offset = parents[parent * segment_count + segment]
                nodes[kept * segment_count + segment] = (
                    offset + successors[offset * stride + symbol]
                )
            if kept and scores[kept_children[kept - 1]] != scores[child]:
                first_tied = kept
            is_dominated, tie_steps = _test_dominance(nodes, segment_count, kept, first_tied, kept)
            if not is_dominated:
                is_dominated, filter_steps = _test_dominance(
                    nodes, segment_count, kept, 0, min(beam.dominance_filter_size, first_tied)
                )
                compared += filter_steps
            compared += tie_steps
            if not is_dominated:
                kept_children[kept] = child
                kept += 1
        if kept == width or ranked < k:
            beam.built[0] += rank
            beam.compared[0] += compared
            return kept
        k = 2 * ranked


@inlined
def _test_dominance(
    nodes: Ints, segment_count: int, node: int, first: int, last: int
) -> tuple[bool, int]:
    """Return whether a node from `first` to `last` dominates `node`, and the steps taken.

    Node u dominates node v if u's offset is at most v's in every segment.
    """
    steps = 0
    for other in range(first, last):
        segment = 0
        while (
            segment < segment_count
            and nodes[other * segment_count + segment] <= nodes[node * segment_count + segment]
        ):
            segment += 1
        steps += _COMPARISON_STEPS + segment
        if segment == segment_count:
            return True, steps
    return False, steps
