"""The decision to fit a symbol profile, and the pilot beams that find its target length."""

from dataclasses import replace

from lcsqs.beam.fixed_cuts import MAX_WIDTH
from lcsqs.portfolio.configs import BeamConfig
from lcsqs.portfolio.params import ProfileParams
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.budget import Budget, BudgetExhaustedError


def add_profile(
    runner: BeamRunner, config: BeamConfig, budget: Budget, params: ProfileParams
) -> BeamConfig:
    """Return `config` with as many sweeps as a beam with this `budget` should spend, if any."""
    # Both directions cost the same, and the tables of the other one may not exist yet.
    candidate = replace(config, sweep_count=1, target_ratio=params.target_ratio, backward=False)
    if (
        runner.fixed_width
        or runner.should_stop
        or not budget.has_work_for(runner.estimate_work(candidate, 1))
    ):
        return config
    try:
        beam_input = runner.problem.prepare_beam(
            candidate, runner.incumbent.solution, not runner.incumbent.evaluations, runner.budget
        )
    except BudgetExhaustedError:
        return config
    problem, work = beam_input.to_profile_problem(), budget.remaining_work
    if (
        problem.estimate_work(1) > params.max_fraction * work
        or problem.estimate_bytes() > runner.max_beam_bytes / 2
        or problem.would_underflow()
    ):
        return config
    affordable = int(params.sweep_fraction * work / problem.estimate_work(0)) - 1
    sweep_count = min(max(affordable, 1), params.max_sweep_count)
    return replace(candidate, sweep_count=sweep_count, backward=config.backward)


def run_pilot_beams(runner: BeamRunner, config: BeamConfig, params: ProfileParams) -> bool:
    """Run a narrow i.i.d. beam and, if it is cheap, a narrow one with a profile.

    Return False, and run nothing, if a profile would exceed the budget or the memory.
    """
    if not add_profile(runner, config, runner.budget, params).sweep_count:
        return False
    config = replace(config, backward=False)
    task = BeamTask(config, runner.incumbent.solution)
    runner.run_uncounted([task], runner.budget.split(params.pilot_fraction), MAX_WIDTH)
    pilot_budget = runner.budget.split(params.pilot_fraction)
    if (config := add_profile(runner, config, pilot_budget, params)).sweep_count:
        runner.run_uncounted([BeamTask(config, runner.incumbent.solution)], pilot_budget, MAX_WIDTH)
    return True
