"""The exact LCS, by breadth-first search with dominance pruning.

Node u dominates node v of the same depth if u's offset is at most v's in every string. Few
non-dominated nodes remain if the strings are few and short, or nearly identical.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.beam.core import INFEASIBLE_SCORE, Backpointers, select_top_k
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.simd import any_lane, as_pointer, load, maximum, splat
from lcsqs.strings.instance import Instance

_LANES = 16
# Segments compared between two tests of whether any lane can still dominate.
_SEGMENTS_PER_EARLY_EXIT = 4
_MAX_CELLS = 20_000_000  # Limits a level's nodes, its children, and the backpointers.
_STEPS_PER_CALL = 4_000_000
_WORK_PER_STEP, _WORK_PER_CALL = 6e-10, 4e-5
# The cost of ranking a child and of advancing one segment, in comparisons.
_CHILD_STEPS, _SEGMENT_STEPS = 30, 6


class _SearchState(NamedTuple):
    successors: Ints
    alphabet_size: int
    ends: Ints
    offsets: Ints  # [parity, segment, node]
    child: Ints  # [segment]: the offsets of the current child
    scores: Floats  # [child]: its total remaining length
    order: Ints
    buckets: Ints


class DominanceSearch:
    """A resumable search for a common subsequence that is longer than a known one."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.backpointers = instance, Backpointers(0, instance.stride)
        self.nodes = instance.starts[:, None].astype(np.int32)  # [segment, node]
        self.finished = self.abandoned = False
        self.work = 0.0
        self.growth = 1.0  # The recent growth factor of the node count per level.
        self._capacity_factor, self._cells = 2, 0

    def estimate_next_level_work(self) -> float:
        segment_count, size = self.nodes.shape
        children = size * self.instance.alphabet_size
        return (
            _WORK_PER_STEP
            * children
            * (
                _SEGMENT_STEPS * segment_count
                + min(segment_count, _SEGMENTS_PER_EARLY_EXIT) * size / _LANES / 2
            )
        )

    def advance(self, known_length: int, budget: Budget) -> None:
        """Search for a few milliseconds, pruning nodes that cannot exceed `known_length`."""
        instance, (segment_count, size) = self.instance, self.nodes.shape
        width = -(-self._capacity_factor * size // _LANES) * _LANES
        children = width * instance.stride
        if max(width * segment_count, children, self._cells) > _MAX_CELLS:
            self.abandoned = True
            return
        state = _SearchState(
            instance.successors,
            instance.alphabet_size,
            instance.ends,
            offsets=np.empty((2, segment_count, width), np.int32),
            child=np.empty(segment_count, np.int32),
            scores=np.empty(children),
            order=np.empty(children, np.int32),
            buckets=np.empty(children + 1, np.int32),
        )
        state.offsets[0, :, :size] = self.nodes
        levels = min(_STEPS_PER_CALL // (width * _CHILD_STEPS), int(instance.lengths.min())) + 1
        block = np.empty((levels, width), np.int32)
        filled, size, last, steps = _advance_levels(
            state, size, known_length - self.backpointers.depth, block
        )
        self.backpointers.add(block[:filled].copy())
        if filled:
            self.growth = (size / self.nodes.shape[1]) ** (1 / filled)
        self.nodes = state.offsets[filled & 1, :, :size].copy()
        self.finished, self._cells = last == 0, self._cells + filled * width
        self._capacity_factor = 2 * self._capacity_factor if last > width and not filled else 2
        work = _WORK_PER_CALL + steps * _WORK_PER_STEP
        self.work += work
        budget.charge(work)


@kernel
def _advance_levels(
    state: _SearchState, size: int, remaining_length: int, block: Ints
) -> tuple[int, int, int, int]:
    """Return the levels filled, the size of the last filled and of the last tried level, and the
    steps.

    A node with only `remaining_length` more symbols would merely equal the known solution.
    """
    steps = filled = 0
    kept = size
    while filled < len(block) and steps < _STEPS_PER_CALL:
        parents, nodes = state.offsets[filled & 1], state.offsets[1 - (filled & 1)]
        _score_children(state, parents, size, max(remaining_length - filled, 0))
        kept, compared = _keep_undominated(state, parents, nodes, size, block[filled])
        steps += compared + size * state.alphabet_size * (
            _CHILD_STEPS + _SEGMENT_STEPS * len(state.ends)
        )
        if kept == 0 or kept > block.shape[1]:
            break
        size, filled = kept, filled + 1
    return filled, size, kept, steps


@subroutine
def _score_children(state: _SearchState, parents: Ints, size: int, required_length: int) -> None:
    """A child is feasible if `required_length` symbols remain in every segment."""
    stride, successors = state.successors.shape[1], as_pointer(state.successors)
    for child in range(size * stride):
        node, symbol = child // stride, child % stride
        total, is_feasible = 0, symbol < state.alphabet_size
        for segment in range(len(state.ends) if is_feasible else 0):
            offset = parents[segment, node]
            remaining = state.ends[segment] - offset - successors[offset * stride + symbol]
            total += remaining
            if remaining < required_length:
                is_feasible = False
                break
        state.scores[child] = total if is_feasible else INFEASIBLE_SCORE


@subroutine
def _keep_undominated(
    state: _SearchState, parents: Ints, nodes: Ints, size: int, kept_children: Ints
) -> tuple[int, int]:
    """Keep the non-dominated children, and return their number (capacity + 1 on overflow) and the
    steps.

    Children are visited by descending remaining length, so only earlier ones can dominate.
    """
    stride, segment_count = state.successors.shape[1], len(state.ends)
    count, kept, steps = size * stride, 0, 0
    for rank in range(select_top_k(state.scores, count, count, state.order, state.buckets)):
        child = state.order[rank]
        for segment in range(segment_count):
            offset = parents[segment, child // stride]
            state.child[segment] = offset + state.successors[offset, child % stride]
        dominated, compared = _test_dominance(state, nodes, kept)
        steps += compared
        if dominated:
            continue
        if kept == len(kept_children):
            return kept + 1, steps
        for segment in range(segment_count):
            # Lanes after the last node repeat the vector's first node, which does not affect the
            # test.
            for node in range(kept, kept + (1 if kept % _LANES else _LANES)):
                nodes[segment, node] = state.child[segment]
        kept_children[kept] = child
        kept += 1
    return kept, steps


@inlined
def _test_dominance(state: _SearchState, nodes: Ints, kept: int) -> tuple[bool, int]:
    segment_count, width, offsets, child = (
        len(state.ends),
        nodes.shape[1],
        as_pointer(nodes),
        as_pointer(state.child),
    )
    steps = 0
    for first in range(0, kept, _LANES):
        max_lead, segment = splat(np.int32(0), _LANES), 0
        while segment < segment_count and any_lane(max_lead < 1):
            for other in range(segment, min(segment + _SEGMENTS_PER_EARLY_EXIT, segment_count)):
                max_lead = maximum(
                    max_lead, load(offsets, other * width + first, _LANES) - child[other]
                )
            segment += _SEGMENTS_PER_EARLY_EXIT
        steps += segment
        if any_lane(max_lead < 1):
            return True, steps
    return False, steps
