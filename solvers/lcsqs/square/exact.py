"""Depth-first branch and bound over halves.

If ww is a common subsequence, so is uu for every prefix u.
"""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance

STEPS_PER_CALL = 3_000_000  # About 10 ms.
_FIRST_STEPS = 100_000
_WORK_PER_STEP, _WORK_PER_CALL = 1.5e-9, 2e-5
_MIN_PROGRESS = 1e-12
_FINISHED, _PAUSED, _FOUND = 0, 1, 2


class _SquareStack(NamedTuple):
    successors: Ints
    alphabet_size: int
    ends: Ints
    half: Ints  # The symbol being tried at each depth.
    first_ends: Ints  # [depth, string]: where the first copy of the prefix ends
    order: Ints  # The strings, with the one that failed last moved to the front.
    depth: Ints  # [1]
    steps: Ints  # [1]: those of the last call


class ExactSquareSearch:
    """A resumable depth-first search for common squares with a half of a given length."""

    def __init__(self, instance: Instance, max_length: int) -> None:
        require_memory(8 * (max_length + 2) * len(instance), "the exact search")
        self.stack = _SquareStack(
            instance.successors,
            instance.alphabet_size,
            instance.ends,
            half=np.full(max_length + 2, -1, np.int32),
            first_ends=np.empty((max_length + 2, len(instance)), np.int64),
            order=np.argsort(instance.lengths),
            depth=np.zeros(1, np.int64),
            steps=np.zeros(1, np.int64),
        )
        self.stack.first_ends[0] = instance.starts
        self.max_length, self.finished, self.work = max_length, False, 0.0

    def find_next(self, length: int, steps: int = STEPS_PER_CALL) -> Ints | None:
        """Return the next feasible half of this `length`, or None after `steps` steps or at the
        end.
        """
        outcome = _search(self.stack, length, steps)
        self.finished = outcome == _FINISHED
        return self.stack.half[:length].copy() if outcome == _FOUND else None

    def estimate_remaining_work(self, best: Incumbent) -> float:
        """Extrapolate from the fraction of the tree searched so far."""
        if len(best) >= self.max_length:
            return math.inf
        return self.work * (1 - self.progress) / max(self.progress, _MIN_PROGRESS)

    def advance(self, best: Incumbent, budget: Budget) -> bool:
        """Continue the search for a longer half.

        When the tree is exhausted, `best` is proven optimal.
        """
        if len(best) >= self.max_length:
            return False
        # The first calls are short, so that an intractable search is detected cheaply.
        steps = int(min(max(self.work / _WORK_PER_STEP, _FIRST_STEPS), STEPS_PER_CALL))
        half = self.find_next(len(best) + 1, steps)
        work = _WORK_PER_CALL + _WORK_PER_STEP * int(self.stack.steps[0])
        self.work += work
        budget.charge(work)
        if half is not None:
            best.update(half)
        elif self.finished:
            best.upper_bound = len(best)
        return True

    @property
    def progress(self) -> float:
        """The fraction of the tree searched, assuming that all subtrees have the same size."""
        tried = self.stack.half[: min(self.stack.depth[0], 12)]
        return float(
            (tried * float(self.stack.alphabet_size) ** -np.arange(1, len(tried) + 1)).sum()
        )


@inlined
def _is_prefix_feasible(stack: _SquareStack, string: int, depth: int, remaining: int) -> bool:
    """Return whether the prefix's square embeds with `remaining` unused symbols after each copy."""
    successors, half, stride = (
        as_pointer(stack.successors),
        as_pointer(stack.half),
        stack.successors.shape[1],
    )
    first_ends, string_count = as_pointer(stack.first_ends), len(stack.ends)
    offset = first_ends[depth * string_count + string]
    offset += successors[offset * stride + half[depth]]
    first_ends[(depth + 1) * string_count + string] = offset
    last = as_pointer(stack.ends)[string] - remaining
    offset += remaining
    if offset > last:
        return False
    for index in range(depth + 1):
        offset += successors[offset * stride + half[index]]
    return offset <= last


@kernel
def _search(stack: _SquareStack, length: int, steps: int) -> int:
    half, order, string_count, depth = (
        as_pointer(stack.half),
        as_pointer(stack.order),
        len(stack.ends),
        stack.depth[0],
    )
    step_count = 0
    while depth >= 0:
        half[depth] += 1
        if half[depth] == stack.alphabet_size or depth >= length:
            depth -= 1
            continue
        rank = 0
        while rank < string_count and _is_prefix_feasible(
            stack, order[rank], depth, length - depth - 1
        ):
            rank += 1
        step_count += (rank + 1) * (depth + 4)
        if rank < string_count:
            order[0], order[rank] = order[rank], order[0]
        else:
            depth += 1
            half[depth] = -1
        if depth == length or step_count > steps:
            stack.depth[0], stack.steps[0] = depth, step_count
            return _FOUND if depth == length else _PAUSED
    stack.depth[0], stack.steps[0] = -1, step_count
    return _FINISHED
