"""`solve`: the entry point of all methods for the longest common square subsequence."""

from collections.abc import Sequence
from typing import Any

from lcsqs.models.loading import GuideLike, load_search_models
from lcsqs.results import SquareResult
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget
from lcsqs.runtime.incumbent import Progress
from lcsqs.runtime.precompilation import PORTFOLIO_JOBS, CompileRequest, precompile_on_miss
from lcsqs.square.brkga import BrkgaSettings
from lcsqs.square.methods import solve_instance
from lcsqs.square.settings import SolveSettings
from lcsqs.strings.input_class import classify_input
from lcsqs.strings.instance import Instance, validate_strings
from lcsqs.support.solver import (
    SupportProblem,
    check_support,
    solve_with_support,
)
from lcsqs.verification import verify_square


def solve(
    strings: Sequence[str],
    method: str = "auto",
    guide: GuideLike | None = None,
    heuristic: str | None = None,
    beam_width: int | None = None,
    time_limit: float | None = DEFAULT_SECONDS,
    workers: int | None = None,
    seed: int = 0,
    *,
    work_limit: float | None = None,
    evaluations: int | None = None,
    brkga: BrkgaSettings | str | None = None,
    local: bool = False,
    support: int | None = None,
    ignore: str = "",
    progress: Progress | None = None,
) -> SquareResult:
    """Find a long square that is a subsequence of every string. The solution is verified.

    Args:
        strings: One or more strings, over any alphabet.
        method: `auto`; the paper's `brkga`; one `beam` search on the guide's cuts; one `soft`-cut
            search on its distribution; or `exact`.
        guide: `midpoint`, `balance`, `self-lcs`, `similarity`, `profiles`, a pretrained model's
            name, a model file, a Guide, or `none`. By default `auto` uses pretrained models.
        heuristic: `ub1` or `ex`, for beam searches on fixed cuts.
        beam_width: Nodes kept at each level of a beam search.
        time_limit: Seconds, excluding compilation.
        workers: Threads; by default one a core.
        seed: The seed of all random choices.
        work_limit: Nominal one-core seconds, in place of the time limit. The result then
            depends on the seed alone.
        evaluations: Stop after this many beam searches instead of by time. The result then
            depends on the seed alone.
        brkga: BRKGA's parameters, or the name of a preset.
        local: Find the best local self-alignment instead of the longest square. Symbols skipped
            inside the copies are penalised. The result's `repeats` lists the positions.
        support: Require only this many of the strings. `left_out` lists the others.
        ignore: Symbols that match nothing, such as "N".
        progress: Called with the seconds and the length at each improvement.
    """
    settings = SolveSettings(
        method=method,
        guide=guide,
        heuristic=heuristic,
        beam_width=beam_width,
        time_limit=time_limit,
        workers=workers,
        seed=seed,
        work_limit=work_limit,
        evaluations=evaluations,
        brkga=brkga,
        local=local,
        support=support,
    )
    strings = validate_strings(strings)
    check_support(support, strings)
    with precompile_on_miss(lambda: _get_compile_request(strings, settings, ignore)):
        return _solve(strings, settings, ignore, progress)


def _get_compile_request(
    strings: list[str], settings: SolveSettings, ignore: str
) -> CompileRequest:
    heuristic_jobs = [settings.heuristic] if settings.heuristic else []
    if settings.local:
        is_family = len(set(strings)) > 1
        jobs = ["local", *PORTFOLIO_JOBS, "lcs", "two_strings"] if is_family else ["local"]
    elif settings.method in ("beam", "brkga"):
        jobs = [settings.heuristic or "ub1", "rankings"]
    else:
        jobs = [*PORTFOLIO_JOBS, *heuristic_jobs, "square"]
    if settings.support:
        jobs.append("support")
    return CompileRequest(tuple(jobs), classify_input(strings, 2, ignore))


def _solve(
    strings: list[str], settings: SolveSettings, ignore: str, progress: Progress | None
) -> SquareResult:
    support, seed = settings.support, settings.seed
    if settings.local:
        from lcsqs.repeats.solver import solve_local

        is_exact = settings.method == "exact"
        return solve_local(
            strings, ignore, support, is_exact, settings.create_budget(), seed, progress
        )
    models = load_search_models(settings.guide, settings.method)
    budget = settings.create_budget()
    if support in (None, len(strings)):
        return solve_instance(Instance(strings, ignore=ignore), settings, models, budget, progress)

    def solve_subset(subset: list[str], subset_budget: Budget) -> SquareResult:
        return solve_instance(Instance(subset, ignore=ignore), settings, models, subset_budget)

    def finish(square: str, kept: list[int], fields: dict[str, Any]) -> SquareResult:
        half = square[: len(square) // 2]
        cuts = dict(zip(kept, verify_square(half, [strings[index] for index in kept])))
        return SquareResult(2 * half, cuts=tuple(map(cuts.get, range(len(strings)))), **fields)

    problem = SupportProblem(strings, support or len(strings), copies=2, ignore=ignore)
    return solve_with_support(solve_subset, problem, budget, seed, progress, finish)
