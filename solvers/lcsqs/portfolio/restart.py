"""Restarts: the two best configs run again with a large budget and perturbed parameters."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lcsqs.portfolio.configs import ALIGNMENT, BeamConfig, CutPlacement, Heuristic
from lcsqs.portfolio.params import PortfolioParams
from lcsqs.portfolio.profiles import add_profile
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.arrays import Ints

_PERTURBATION_STD = 0.015  # Of log(length_scale) and log(target_ratio).


class Restart(NamedTuple):
    solution: Ints  # The best one of this restart, from which local search starts.
    ranking: list[BeamConfig]  # For the next restart.


def run_restart(
    runner: BeamRunner,
    ranking: list[BeamConfig],
    iteration: int,
    is_random: bool,
    uses_profile: bool,
    params: PortfolioParams,
    rng: np.random.Generator,
) -> Restart | None:
    """Run the best configs that fit in the budget, or return None if none does."""
    problem, incumbent, budget = runner.problem, runner.incumbent, runner.budget
    if ranking[0].name == ALIGNMENT.name and rng.random() < params.restart.random_cut_probability:
        solution = problem.solve_at_random_cut(rng, budget.split(params.restart.fraction))
        incumbent.update(solution)
        if iteration > 0 and len(solution) >= params.restart.elimination_ratio * len(incumbent):
            return Restart(solution, ranking)

    configs = _select_feasible(runner, ranking[:2], iteration)
    if not configs:
        return None
    if configs[0].cuts is CutPlacement.PRIOR:  # The guide may use the improved incumbent.
        problem.update_cut_prior(incumbent, budget.split(params.restart.fraction))
    min_work = runner.estimate_work(configs[0], params.restart.min_width)
    step_budget = budget.split(_choose_fraction(runner, configs[0], min_work, is_random, params))
    task_count = 1
    while task_count < budget.parallel_task_count and step_budget.has_work_for(
        min_work, task_count + 1
    ):
        task_count += 1
    indices = range(iteration * task_count, (iteration + 1) * task_count)
    selected = beam_configs = [configs[index % len(configs)] for index in indices]
    if uses_profile:
        task_budget = step_budget.split_for_task(task_count)
        with_profile = {c: add_profile(runner, c, task_budget, params.profile) for c in configs}
        beam_configs = [with_profile[config] for config in selected]
    tasks = [
        BeamTask(_perturb(config, is_random, params, rng) if index else config, incumbent.solution)
        for index, config in zip(indices, beam_configs)
    ]
    results = runner.run_beams(tasks, step_budget)
    if not results:
        return None
    min_length = params.restart.elimination_ratio * len(incumbent)
    failed = {c for c, result in zip(selected, results) if len(result.solution) < min_length}
    best = max((result.solution for result in results), key=len)
    return Restart(best, sorted(ranking, key=failed.__contains__))


def _select_feasible(
    runner: BeamRunner, configs: list[BeamConfig], iteration: int
) -> list[BeamConfig]:
    """Return the configs that fit in the remaining budget at width 1.

    Estimates can be too pessimistic, and a late beam narrows itself. So the first restart needs
    only its tables to fit, and is never skipped while there is time.
    """
    budget = runner.budget
    feasible = [
        c
        for c in configs
        if budget.is_within_limit(runner.estimate_work(c, 1) * (2 if c.backward else 1))
    ]
    if feasible or iteration > 0:
        return feasible
    forward = replace(configs[0], backward=False)
    return [forward] if budget.is_within_limit(runner.problem.estimate_table_work(forward)) else []


def _choose_fraction(
    runner: BeamRunner,
    config: BeamConfig,
    min_work: float,
    is_random: bool,
    params: PortfolioParams,
) -> float:
    """Return the fraction of the budget for this restart, which is enough for `min_work`."""
    restart = params.restart
    if is_random:
        return restart.random_fraction
    fraction = restart.alignment_fraction if config.name == ALIGNMENT.name else restart.fraction
    required_fraction = min_work / max(runner.budget.remaining_work, min_work)
    return min(max(fraction, required_fraction), restart.random_fraction)


def _perturb(
    config: BeamConfig, is_random: bool, params: PortfolioParams, rng: np.random.Generator
) -> BeamConfig:
    """Return a similar config, so that a beam of the same width finds a different solution."""
    if config.heuristic is Heuristic.MIN_REMAINING:
        return replace(
            config,
            mean_weight=params.local_search.mean_weight.sample(rng),
            length_weight=params.local_search.length_weight.sample(rng),
        )
    uses_incumbent = not is_random and config.cuts is CutPlacement.CENTRAL
    return replace(
        config,
        length_scale=config.length_scale * math.exp(rng.normal(0, _PERTURBATION_STD)),
        target_ratio=config.target_ratio * math.exp(rng.normal(0, _PERTURBATION_STD)),
        incumbent_weight=params.restart.incumbent_weight.sample(rng) if uses_incumbent else 0.0,
    )
