"""Local search by beam passes whose heuristic table counts the current solution's own symbols.

Such a beam can leave the solution anywhere and return to it later, so one pass tries to improve
all parts of the solution at once.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lcsqs.portfolio.configs import LOCAL_SEARCH
from lcsqs.portfolio.params import LocalSearchParams
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget

_MAX_STALLED_WIDTHS = 2
_MAX_WIDTH = 5000


class Improvement(NamedTuple):
    """The result of one local search."""

    is_significant: bool = False
    final_width: float = 0  # Of the latest wide passes on the incumbent.


def improve_solution(
    runner: BeamRunner,
    solution: Ints,
    previous: Improvement,
    is_random: bool,
    params: LocalSearchParams,
    rng: np.random.Generator,
) -> Improvement:
    """Improve `solution` with growing widths until it stalls, then the incumbent with a wide beam.

    Local search rarely helps if the instance `is_random`, so it then starts as a short trial.
    """
    budget = runner.budget.split(params.random_fraction if is_random else params.fraction)
    significant_length = (1 + params.significant_gain) * len(solution) + 1
    width, stalled_widths = float(params.initial_width), 0
    while len(solution) and stalled_widths < _MAX_STALLED_WIDTHS:
        improved = _run_passes(runner, solution, width, budget, params, rng)
        stalled_widths = 0 if len(improved) > len(solution) else stalled_widths + 1
        if is_random and len(solution) <= significant_length < len(improved):
            budget = runner.budget.split(params.fraction)
        solution, width = improved, width * params.width_growth
        if len(solution) < params.min_length_ratio * len(runner.incumbent):
            break
    is_significant = len(solution) > significant_length
    if is_random and not is_significant:
        return Improvement(False, previous.final_width)

    budget, width = budget.split(params.wide_fraction), max(width, 2 * previous.final_width)
    while width > params.initial_width and not budget.has_work_for(
        params.max_stalled_passes * runner.estimate_work(LOCAL_SEARCH, width)
    ):
        width /= 2
    width = min(width, _MAX_WIDTH)
    solution = max(solution, runner.incumbent.solution, key=len)
    _run_passes(runner, solution, width, budget, params, rng)
    return Improvement(is_significant, width)


def _run_passes(
    runner: BeamRunner,
    solution: Ints,
    width: float,
    budget: Budget,
    params: LocalSearchParams,
    rng: np.random.Generator,
) -> Ints:
    """Run passes of one `width` until they stall, and return the longest solution seen."""
    stalled_passes, longest = 0, solution
    while stalled_passes < params.max_stalled_passes and not runner.should_stop:
        tasks = [
            _sample_pass(runner, solution, budget, params, rng)
            for _ in range(budget.parallel_task_count)
        ]
        work = max(runner.estimate_work(task.config, width) for task in tasks)
        while tasks and not budget.has_work_for(work, task_count=len(tasks)):
            tasks.pop()
        if not tasks:
            break
        results = runner.run_beams(tasks, budget, width)
        candidate = max((result.solution for result in results), key=len, default=solution)
        stalled_passes = 0 if len(candidate) > len(longest) else stalled_passes + len(tasks)
        # Accepting equally long solutions lets the search cross plateaus.
        if len(candidate) >= len(solution):
            solution = candidate
        longest = max(candidate, longest, key=len)
    return longest


def _sample_pass(
    runner: BeamRunner,
    solution: Ints,
    budget: Budget,
    params: LocalSearchParams,
    rng: np.random.Generator,
) -> BeamTask:
    """Sample the direction, cuts and heuristic weights of one pass."""
    can_reverse = budget.has_work_for(2 * runner.estimate_work(LOCAL_SEARCH.reverse(), 1))
    backward, cut_position = can_reverse and rng.random() < 0.5, rng.random()
    if runner.problem.instance.copies > 1 and rng.random() < params.truncation_probability:
        # Removing one end of a square lets its cuts move, which may gain more at the other end.
        count = min(int(params.truncation_length.sample(rng)), len(solution) - 1)
        cut_position = round(cut_position)
        solution = (
            solution[count:] if cut_position != backward else solution[: len(solution) - count]
        )
    uses_columns = runner.problem.column_table and rng.random() < params.column_table_probability
    config = replace(
        LOCAL_SEARCH,
        backward=backward,
        mean_weight=params.mean_weight.sample(rng),
        length_weight=params.length_weight.sample(rng),
        slack_scale=params.slack_scale.sample(rng),
        cut_position=cut_position,
        column_table_weight=params.column_table_weight.sample(rng) if uses_columns else 0.0,
    )
    return BeamTask(config, solution)
