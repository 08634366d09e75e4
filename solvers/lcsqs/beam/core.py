"""What all beam searches share: top-k selection, the level loop, and backpointers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import inlined, kernel, subroutine
from lcsqs.runtime.simd import as_pointer

# A child's index is `parent * stride + symbol`. This is the score of one whose symbol cannot be
# read.
INFEASIBLE_SCORE = -1e30
_MIN_SCORE_RANGE = 1e-30  # The scores of very long strings lie close together.
_WORK_PER_CALL = 0.008  # Ctrl-C and deadlines are checked only between kernel calls.
_CALL_WORK = 1.5e-5
_WIDTH_UPDATES = 24  # How often an adaptive beam adjusts its width.
_MIN_WORK_PER_WIDTH_UPDATE = 3e-4
_WARMUP_FRACTION = 0.1  # The first levels are cheap, so they do not predict the cost of the others.
_EXTRA_LEVELS, _EXTRA_LEVEL_FRACTION = 1, 0.02  # The solution may be longer than its target.
_MAX_WIDTH_GROWTH = 1.5
_LANE_COUNTS = (4, 16, 32)  # Kernels are compiled for each of these vector widths.
MAX_LANES = max(_LANE_COUNTS)


def get_lane_count(alphabet_size: int, default: int = MAX_LANES) -> int:
    """Return the smallest vector width with one lane per symbol, or `default` if there is none."""
    return next((lanes for lanes in _LANE_COUNTS if lanes >= alphabet_size), default)


@subroutine
def select_top_k(scores: Floats, count: int, k: int, order: Ints, buckets: Ints) -> int:
    """Write at least `k` of the first `count` children to `order`, and return their number.

    Only feasible children are selected, in descending order of score and then by index. A counting
    sort finds them, so the others are never sorted. `buckets` needs `count + 1` elements.
    """
    score, ranked, bucket_ends = as_pointer(scores), as_pointer(order), as_pointer(buckets)
    best, worst = INFEASIBLE_SCORE, -INFEASIBLE_SCORE
    for child in range(count):
        value = score[child]
        best = value if value > best else best
        worst = value if (value < worst) & (value > INFEASIBLE_SCORE / 2) else worst
    if best < INFEASIBLE_SCORE / 2:
        return 0
    last = min(2 * k, count)
    scale = (last - 0.5) / max(best - worst, _MIN_SCORE_RANGE)
    for bucket in range(last + 1):
        bucket_ends[bucket] = 0
    for child in range(count):
        bucket_ends[int(min((best - score[child]) * scale, last))] += 1
    selected = used = 0
    while used < last and selected < k:
        selected, bucket_ends[used] = selected + bucket_ends[used], selected
        used += 1
    for child in range(count):
        bucket_position = (best - score[child]) * scale
        if bucket_position < used:
            ranked[bucket_ends[int(bucket_position)]] = child
            bucket_ends[int(bucket_position)] += 1
    begin = 0
    for bucket in range(used):
        _shell_sort(score, ranked, begin, bucket_ends[bucket])
        begin = bucket_ends[bucket]
    return selected


@inlined
def _shell_sort(score: Floats, ranked: Ints, begin: int, end: int) -> None:
    step = end - begin
    while step > 1:
        step = step // 4 | 1
        for index in range(begin + step, end):
            child = ranked[index]
            while index - step >= begin:
                other = ranked[index - step]
                if score[other] > score[child] or (score[other] == score[child] and other < child):
                    break
                ranked[index] = other
                index -= step
            ranked[index] = child


class WidthSchedule(NamedTuple):
    """The cost model of a beam search, and how its width changes."""

    level_work: Callable[[int], float]  # The expected work of one level, given its width.
    # If nonzero, the width adapts so that this depth is reached as the budget expires.
    target_depth: int = 0
    initial_width: int = 0  # Default: the maximum width.


class Backpointers:
    """The children kept at each level of a search, stored in blocks of several levels."""

    def __init__(self, width: int, stride: int) -> None:
        self.width, self.stride = width, stride
        self.blocks: list[Ints] = []
        self.depth = 0

    def add(self, block: Ints) -> None:
        self.blocks.append(block)
        self.depth += len(block)

    def run_levels(
        self,
        advance: Callable[[Ints], tuple[int, float]],
        max_depth: int,
        schedule: WidthSchedule,
        budget: Budget,
    ) -> None:
        """Call `advance(block)`, which returns the levels filled and their work, until the beam is
        empty.

        When the budget expires, the search continues at width 1 until the hard deadline.
        """
        width, depth = schedule.initial_width or self.width, schedule.target_depth
        initial_remaining = budget.remaining
        while self.depth < max_depth and not budget.is_past_hard_deadline:
            level_work = schedule.level_work(width)
            levels = _WORK_PER_CALL / level_work
            if depth:
                levels = min(
                    levels, max(depth / _WIDTH_UPDATES, _MIN_WORK_PER_WIDTH_UPDATE / level_work)
                )
            block = np.empty((min(max(int(levels), 1), max_depth - self.depth), width), np.int32)
            start_time = budget.used
            filled, work = advance(block)
            budget.charge(work + _CALL_WORK)
            self.add(block[:filled])
            if filled < len(block):
                return
            if budget.expired:
                width = 1
            elif depth and (
                self.depth > _WARMUP_FRACTION * depth or budget.remaining < initial_remaining / 2
            ):
                levels_left = (
                    max(depth - self.depth, 0) + _EXTRA_LEVELS + _EXTRA_LEVEL_FRACTION * depth
                )
                needed = (budget.used - start_time) / filled * levels_left
                change = min(budget.remaining / max(needed, 1e-9), _MAX_WIDTH_GROWTH)
                width = min(max(int(width * change + 0.5), 1), self.width)

    def trace_solution(self, node: int = 0) -> Ints:
        """Return the symbols on the path to `node` of the last level."""
        solution = np.empty(self.depth, np.int32)
        end = self.depth
        for block in reversed(self.blocks):
            node = _trace_block(block, self.stride, node, solution[end - len(block) : end])
            end -= len(block)
        return solution


@kernel
def _trace_block(block: Ints, stride: int, node: int, symbols: Ints) -> int:
    for level in range(len(block) - 1, -1, -1):
        symbols[level] = block[level, node] % stride
        node = block[level, node] // stride
    return node


class FixedCutBeam(NamedTuple):
    """The state of a beam search on fixed segments.

    One-element arrays are counters that kernels update.
    """

    successors: Ints  # [offset, symbol]
    alphabet_size: int
    ends: Ints  # [segment]: its end offset
    dominance_filter_size: int  # Each child is tested for dominance by this many of the best nodes.
    scores: Floats  # [child]
    order: Ints  # [rank]: children, best first
    buckets: Ints
    offsets: Ints  # [parity, node, segment]: the nodes of the current and of the next level
    size: Ints  # [1]: the nodes of this level
    parity: Ints  # [1]: which half of `offsets` holds the current level
    scored: Ints  # [1]: nodes whose children were scored
    built: Ints  # [1]: children that were built
    compared: Ints  # [1]: steps spent on dominance tests
