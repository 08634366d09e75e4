"""The portfolio loop."""

from itertools import count

import numpy as np

from lcsqs.portfolio.bounds import Prover
from lcsqs.portfolio.configs import RANDOM_MODEL
from lcsqs.portfolio.initial import (
    align_if_homologous,
    find_greedy_solution,
    measure_similarity,
    run_constructive_heuristics,
)
from lcsqs.portfolio.local_search import Improvement, improve_solution
from lcsqs.portfolio.params import PortfolioParams
from lcsqs.portfolio.profiles import run_pilot_beams
from lcsqs.portfolio.racing import race_configs
from lcsqs.portfolio.restart import run_restart
from lcsqs.portfolio.runner import BeamRunner
from lcsqs.portfolio.selection import select_configs


def run_portfolio(runner: BeamRunner, params: PortfolioParams, rng: np.random.Generator) -> None:
    """Improve `runner.incumbent` until it is proven optimal or the budget expires."""
    find_greedy_solution(runner, params.initial)
    run_constructive_heuristics(runner, params.initial)
    similarity = measure_similarity(runner, params.initial)
    align_if_homologous(runner, similarity, params.initial)
    prover = Prover(runner.problem, runner.incumbent)
    prover.advance(runner.budget, params.bounds)
    if runner.should_stop:
        return
    ranking = race_configs(runner, select_configs(runner, similarity, params), params.racing)
    is_random = (
        all(config.name == RANDOM_MODEL.name for config in ranking[:2])
        and not similarity.is_homologous
    )
    uses_profile = is_random and run_pilot_beams(runner, ranking[0], params.profile)

    solution, improvement = runner.incumbent.solution, Improvement()
    for iteration in count():
        # On random strings, local search on the greedy solution would only delay the first beam.
        if runner.incumbent.evaluations or not is_random:
            improvement = improve_solution(
                runner, solution, improvement, is_random, params.local_search, rng
            )
            prover.advance(runner.budget, params.bounds)
        if runner.should_stop:
            return
        needs_width = is_random and not improvement.is_significant
        restart = run_restart(runner, ranking, iteration, needs_width, uses_profile, params, rng)
        if restart is None:
            return
        solution, ranking = restart
