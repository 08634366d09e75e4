"""The methods for squares: the portfolio, one beam search, the BRKGA and the exact search."""

from dataclasses import replace

import numpy as np

from lcsqs.models.cut_guides import require_time_for
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio.bounds import Prover
from lcsqs.portfolio.configs import CUT_PRIOR, RANDOM_MODEL, Heuristic
from lcsqs.portfolio.initial import find_single_symbol_solution
from lcsqs.portfolio.params import DEFAULT_PARAMS, PortfolioParams
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.portfolio.solver import run_portfolio
from lcsqs.results import SquareResult
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError, require
from lcsqs.runtime.incumbent import Incumbent, Progress
from lcsqs.square.brkga import get_brkga_settings, run_cut_brkga
from lcsqs.square.decoder import decode_cuts, round_cuts
from lcsqs.square.exact import ExactSquareSearch
from lcsqs.square.problem import SquareProblem
from lcsqs.square.settings import SolveSettings
from lcsqs.square.single_string import compute_count_bound, find_single_string_square
from lcsqs.strings.instance import Instance
from lcsqs.verification import verify_square

_DEFAULT_BEAM_WIDTH, _DEFAULT_SOFT_WIDTH = 250, 100
_GUIDE_FRACTION = 0.5
# The work for the upper bound, and the most that it may take of a short budget.
_BOUND_WORK = {"beam": 0.001, "soft": 0.001, "brkga": 0.01, "exact": 0.05}
_MAX_BOUND_FRACTION = 0.1


def solve_instance(
    instance: Instance,
    settings: SolveSettings,
    models: SearchModels,
    budget: Budget,
    progress: Progress | None = None,
    tightens_bound: bool = True,
    params: PortfolioParams = DEFAULT_PARAMS,
) -> SquareResult:
    """Run `settings.method`, and verify the solution. Training does not need `tightens_bound`."""
    incumbent = Incumbent(budget, compute_count_bound(instance), progress, scale=2)
    budget.reserve_verification_time(len(instance.codes))
    problem, method = SquareProblem(instance, models, settings.seed), settings.method
    runner = BeamRunner(problem, incumbent, budget, settings.beam_width)
    if settings.heuristic:
        params = params.restrict_to_heuristic(settings.heuristic)

    def search() -> None:
        if incumbent.is_optimal:
            return
        if method in ("auto", "exact") and all(s == instance.strings[0] for s in instance.strings):
            _solve_single_string(instance, incumbent, budget)
        elif method == "auto":
            run_portfolio(runner, params, np.random.default_rng(settings.seed))
            was_skipped = models.is_guide_user_selected and problem.cut_prior is None
            if was_skipped and not (incumbent.is_optimal or incumbent.warnings):
                incumbent.warn("the guide did not run: the budget expired before it was needed")
        else:
            if tightens_bound:
                _tighten_bound(runner, _BOUND_WORK[method])
            _METHODS[method](runner, settings)

    def finish() -> SquareResult:
        half = instance.decode(incumbent.solution)
        known_cuts = None if incumbent.witness is None else incumbent.witness.tolist()
        return SquareResult(
            sequence=2 * half,
            cuts=tuple(verify_square(half, instance.strings, known_cuts)),
            seconds=budget.elapsed,
            evaluations=incumbent.evaluations,
            **incumbent.get_result_fields(),
        )

    return budget.run_interruptible(search, finish)


def _solve_single_string(instance: Instance, incumbent: Incumbent, budget: Budget) -> None:
    incumbent.update(find_single_symbol_solution(instance))
    square = find_single_string_square(instance, instance.get_string_codes(0), budget)
    incumbent.update(square.half)
    incumbent.upper_bound = min(incumbent.upper_bound, square.upper_bound)


def _tighten_bound(runner: BeamRunner, max_work: float) -> None:
    """Solutions found on the way are discarded, so that the result is the method's own."""
    if work := min(max_work, _MAX_BOUND_FRACTION * runner.budget.remaining_work):
        budget = Budget(work=work)
        scratch = Incumbent(budget, runner.incumbent.upper_bound)
        Prover(runner.problem, scratch).tighten_upper_bound(budget)
        runner.incumbent.upper_bound = scratch.upper_bound
        runner.budget.charge(budget.used)


def _predict_fractions(runner: BeamRunner, seed: int) -> Floats:
    """Return the guide's cuts, or the midpoints if there is no guide or no time for it."""
    instance, guide = runner.problem.instance, runner.problem.models.cut_guide
    budget, midpoints = runner.budget.split(_GUIDE_FRACTION), np.full(len(instance), 0.5)
    if guide is None:
        return midpoints
    try:
        require_time_for(guide, instance, budget)
        fractions = np.asarray(guide.fractions(instance, seed, budget), float)
    except PredictionUnavailableError as reason:
        runner.incumbent.warn(f"the guide did not run, so the cuts are the midpoints: {reason}")
        return midpoints
    require(
        fractions.shape == (len(instance),) and np.isfinite(fractions).all(),
        f"the guide must return {len(instance)} finite fractions, got shape {fractions.shape}",
    )
    return fractions


def _run_beam_method(runner: BeamRunner, settings: SolveSettings) -> None:
    instance, incumbent = runner.problem.instance, runner.incumbent
    incumbent.witness = cuts = round_cuts(
        _predict_fractions(runner, settings.seed), instance.lengths
    )
    width, heuristic = settings.beam_width or _DEFAULT_BEAM_WIDTH, settings.heuristic or "ub1"
    incumbent.update(decode_cuts(instance, cuts, width, heuristic, runner.budget), cuts)
    incumbent.evaluations = 1


def _run_brkga_method(runner: BeamRunner, settings: SolveSettings) -> None:
    instance = runner.problem.instance
    brkga = get_brkga_settings(settings.brkga, instance)
    brkga = replace(
        brkga,
        beam_width=settings.beam_width or brkga.beam_width,
        heuristic=settings.heuristic or brkga.heuristic,
    )
    fractions = _predict_fractions(runner, settings.seed)
    run_cut_brkga(instance, fractions, brkga, settings.seed, runner.budget, runner.incumbent)


def _run_soft_method(runner: BeamRunner, settings: SolveSettings, fraction: float = 1.0) -> None:
    """Run one soft-cut search, on the guide's distribution if there is a guide."""
    incumbent, budget = runner.incumbent, runner.budget
    has_prior = runner.problem.update_cut_prior(incumbent, budget.split(_GUIDE_FRACTION))
    config = CUT_PRIOR if has_prior else RANDOM_MODEL
    if settings.heuristic:
        config = replace(config, heuristic=Heuristic(settings.heuristic))
    runner = replace(runner, fixed_width=settings.beam_width or _DEFAULT_SOFT_WIDTH)
    runner.run_beams([BeamTask(config, incumbent.solution)], budget.split(fraction))


def _run_exact_method(runner: BeamRunner, settings: SolveSettings) -> None:
    """Run branch and bound, starting from the solution of one beam search."""
    _run_soft_method(runner, settings, fraction=0.5)
    search = ExactSquareSearch(runner.problem.instance, runner.incumbent.upper_bound)
    while not runner.should_stop:
        search.advance(runner.incumbent, runner.budget)
        runner.incumbent.evaluations += 1


_METHODS = {
    "beam": _run_beam_method,
    "brkga": _run_brkga_method,
    "soft": _run_soft_method,
    "exact": _run_exact_method,
}
