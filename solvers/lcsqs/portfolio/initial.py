"""The first steps of the portfolio: constructive heuristics, and alignment of homologs."""

import math

import numpy as np

from lcsqs.portfolio.params import InitialParams
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings
from lcsqs.strings.similarity import SimilarityEstimate, estimate_similarity

_GREEDY_WIDTH = 2


def find_single_symbol_solution(instance: Instance) -> Ints:
    """Return the longest solution that repeats one symbol."""
    counts = instance.min_counts // instance.copies
    return np.full(counts.max(), counts.argmax(), np.int32)


def find_greedy_solution(runner: BeamRunner, params: InitialParams) -> None:
    """Update the incumbent with a run of one symbol, and with a very narrow beam search."""
    problem, incumbent, budget = runner.problem, runner.incumbent, runner.budget
    incumbent.update(find_single_symbol_solution(problem.instance))
    table_work = problem.estimate_table_work(params.greedy_config)
    if math.isinf(table_work):
        incumbent.warn("the tables of a beam search do not fit in memory, so none was run")
    elif budget.is_within_limit(table_work) or table_work < params.min_work:
        task = BeamTask(params.greedy_config, incumbent.solution)
        runner.run_uncounted([task], budget, _GREEDY_WIDTH)


def measure_similarity(runner: BeamRunner, params: InitialParams) -> SimilarityEstimate:
    if runner.should_stop:
        return SimilarityEstimate(0, 0, 0)
    budget = runner.budget.split(params.similarity_fraction)
    return estimate_similarity(runner.problem.instance, budget)


def run_constructive_heuristics(runner: BeamRunner, params: InitialParams) -> None:
    """Run the problem's heuristics, each of which stops once it cannot beat the incumbent."""
    problem, incumbent, budget = runner.problem, runner.incumbent, runner.budget
    if incumbent.is_optimal or budget.stopped:
        return
    step_budget = budget.split(params.fraction)
    if step_budget.has_work_for(params.min_work):
        problem.run_constructive_heuristics(incumbent, step_budget)
    else:
        minimum_budget = Budget(work=params.min_work)
        problem.run_constructive_heuristics(incumbent, minimum_budget)
        budget.charge(minimum_budget.used)


def align_if_homologous(
    runner: BeamRunner, similarity: SimilarityEstimate, params: InitialParams
) -> None:
    """Give the problem a multiple alignment of its strings, if one fits in the budget."""
    if runner.should_stop or not similarity.is_homologous:
        return
    problem, budget = runner.problem, runner.budget
    fraction = (
        params.alignment_fraction if similarity.is_close else params.distant_alignment_fraction
    )
    if alignment := align_strings(problem.instance, budget.split(fraction)):
        problem.use_alignment(alignment, runner.incumbent, budget.split(params.fraction))
