"""Runs beam searches in parallel, and updates the incumbent with their results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lcsqs.beam.fixed_cuts import MAX_WIDTH
from lcsqs.portfolio.beam_search import BeamResult, WidthLimit, estimate_beam_work, run_beam
from lcsqs.portfolio.configs import BeamConfig
from lcsqs.portfolio.problem import SubsequenceProblem
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget, BudgetExhaustedError
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.resources import MEGABYTE, get_available_memory

# The memory of one beam at the default time limit. It grows with longer limits.
_SINGLE_BEAM_BYTES, _PARALLEL_BEAM_BYTES, _MAX_MEMORY_GROWTH = 230 * MEGABYTE, 105 * MEGABYTE, 3
_MAX_MEMORY_FRACTION = 1 / 3  # Of the available memory, for all beams together.
_MIN_WORK_FOR_MEMORY_CHECK = 0.2  # A shorter search cannot fill much memory.


class BeamTask(NamedTuple):
    config: BeamConfig
    solution: Ints  # The solution to improve, or the incumbent.


@dataclass(frozen=True)
class BeamRunner:
    """The inputs that all steps of the portfolio share. `fixed_width` is the user's, if any."""

    problem: SubsequenceProblem
    incumbent: Incumbent
    budget: Budget
    fixed_width: int | None = None

    @property
    def should_stop(self) -> bool:
        has_no_evaluations = self.incumbent.evaluations == self.budget.evaluations
        return self.incumbent.is_optimal or self.budget.expired or has_no_evaluations

    def estimate_work(self, config: BeamConfig, width: float) -> float:
        """Return the cost of a search at this width, including the tables that it lacks."""
        length = len(self.incumbent) + 1
        work = estimate_beam_work(self.problem, config, length, self.fixed_width or width)
        return work + self.problem.estimate_table_work(config)

    def run_beams(
        self, tasks: Sequence[BeamTask], step_budget: Budget, max_width: float = MAX_WIDTH
    ) -> list[BeamResult]:
        """Run `tasks` with equal parts of `step_budget`. Each counts as one evaluation."""
        tasks = tasks[: self.budget.get_remaining_evaluations(self.incumbent.evaluations)]
        results = self.run_uncounted(tasks, step_budget, max_width)
        self.incumbent.evaluations += len(results)
        return results

    def run_uncounted(
        self, tasks: Sequence[BeamTask], step_budget: Budget, max_width: float
    ) -> list[BeamResult]:
        if self.should_stop:
            return []
        is_first_search = self.incumbent.evaluations == 0
        try:
            inputs = [self.problem.prepare_beam(*t, is_first_search, self.budget) for t in tasks]
        except BudgetExhaustedError:
            return []
        limit = WidthLimit(int(min(max_width, MAX_WIDTH)), self.max_beam_bytes)
        if self.fixed_width:
            limit = WidthLimit(self.fixed_width, is_fixed=True)
        results = step_budget.run_all(
            lambda beam_input, budget: run_beam(self.problem, beam_input, limit, budget), inputs
        )
        for result in results:
            self.incumbent.update(result.solution)
        return results

    @cached_property
    def max_beam_bytes(self) -> float:
        budget = self.budget
        growth = budget.limit / DEFAULT_SECONDS if math.isfinite(budget.limit) else 1
        size = _SINGLE_BEAM_BYTES if budget.parallel_task_count == 1 else _PARALLEL_BEAM_BYTES
        max_bytes = size * min(max(growth, 1), _MAX_MEMORY_GROWTH)
        if budget.remaining_work < _MIN_WORK_FOR_MEMORY_CHECK:
            return max_bytes
        thread_count = min(budget.parallel_task_count, budget.workers)
        return min(max_bytes, _MAX_MEMORY_FRACTION * get_available_memory() / thread_count)
