"""`longest_common_subsequence`: exact for two strings, anytime for more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lcsqs.beam.fixed_cuts import MAX_WIDTH
from lcsqs.io.model_files import PathLike
from lcsqs.lcs.area import LcsArea
from lcsqs.lcs.problem import solve_many_strings
from lcsqs.lcs.two_strings import solve_two_strings
from lcsqs.models.loading import GuideLike, load_search_models
from lcsqs.results import LcsResult
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget, SubsequenceLimits
from lcsqs.runtime.errors import require, require_integer
from lcsqs.runtime.incumbent import Progress
from lcsqs.runtime.precompilation import PORTFOLIO_JOBS, CompileRequest, precompile_on_miss
from lcsqs.strings.input_class import classify_input
from lcsqs.strings.instance import Instance, validate_strings
from lcsqs.strings.pairwise import encode_pair
from lcsqs.support.solver import (
    SupportProblem,
    check_support,
    solve_with_support,
)
from lcsqs.verification import verify_subsequence


@dataclass(frozen=True, kw_only=True)
class LcsSettings(SubsequenceLimits):
    time_limit: float | None = field(
        default=None, metadata={"help": "seconds (default: 10; two strings run to the end)"}
    )
    area: LcsArea | PathLike | None = field(
        default=None,
        metadata={"help": "for two strings: auto, uniform-2, uniform-4 or an AREA.json"},
    )
    guide: GuideLike | None = field(
        default=None, metadata={"help": "for three or more: none, or a score or planner model"}
    )
    beam_width: int | None = field(
        default=None, metadata={"help": "for three or more: nodes kept at each level"}
    )

    support: int | None = field(
        default=None,
        metadata={"help": "require only K of the strings, and list the others", "metavar": "K"},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beam_width is not None:
            require_integer("beam_width", self.beam_width, 1, MAX_WIDTH)
        if self.support is not None:
            require_integer("support", self.support, 1)


def longest_common_subsequence(
    strings: Sequence[str],
    area: LcsArea | PathLike | None = None,
    beam_width: int | None = None,
    time_limit: float | None = None,
    workers: int | None = None,
    seed: int = 0,
    *,
    work_limit: float | None = None,
    guide: GuideLike | None = None,
    support: int | None = None,
    ignore: str = "",
    progress: Progress | None = None,
) -> LcsResult:
    """Find a long subsequence of every string. The solution is verified.

    Args:
        strings: One or more strings, over any alphabet.
        area: For two strings, a learned area to search instead of the whole matrix: a pretrained
            one's name, a file or a loaded object. The solution is then not proven. "auto" picks
            the pretrained one that suits the strings, if there is one.
        beam_width: For three or more, the width of every beam search.
        time_limit: Seconds. By default two strings run to the end, and more take 10 s.
        workers: Threads; by default one a core.
        seed: The seed of all random choices.
        work_limit: Nominal one-core seconds, in place of the time limit. The result then
            depends on the seed alone.
        guide: For three or more, a `score` or `planner` model, or `none` to use no
            trained model.
        support: Require only this many of the strings. `left_out` lists the others.
        ignore: Symbols that match nothing, such as "N".
        progress: Called with the seconds and the length at each improvement.
    """
    settings = LcsSettings(
        area=area,
        guide=guide,
        beam_width=beam_width,
        time_limit=time_limit,
        workers=workers,
        seed=seed,
        work_limit=work_limit,
        support=support,
    )
    strings = validate_strings(strings)
    check_support(support, strings)
    with precompile_on_miss(lambda: _get_compile_request(strings, ignore)):
        return _solve(strings, settings, ignore, progress)


def _get_compile_request(strings: list[str], ignore: str) -> CompileRequest:
    if len(set(strings)) <= 2:
        return CompileRequest(("two_strings",))
    jobs = (*PORTFOLIO_JOBS, "two_strings", "lcs")
    return CompileRequest(jobs, classify_input(strings, 1, ignore))


def _solve(
    strings: list[str], settings: LcsSettings, ignore: str, progress: Progress | None
) -> LcsResult:
    area, support, seed = settings.area, settings.support, settings.seed
    budget = Budget(settings.time_limit, settings.workers, work=settings.work_limit)
    uses_all_strings = support in (None, len(strings))
    require(
        uses_all_strings or area in (None, "auto"),
        "an area is for two strings, and takes no support",
    )
    if uses_all_strings and area is not None and (area != "auto" or len(strings) == 2):
        require(len(strings) == 2, f"an area is for two strings, not {len(strings)}")
        return solve_two_strings(encode_pair(strings[0], strings[1], ignore), area, budget)

    def solve_group(
        group: list[str], group_budget: Budget, group_progress: Progress | None = None
    ) -> LcsResult:
        distinct = sorted(dict.fromkeys(group), key=len)
        if len(distinct) <= 2:
            return solve_two_strings(
                encode_pair(distinct[-1], distinct[0], ignore), None, group_budget
            )
        instance = Instance(group, copies=1, ignore=ignore)
        return solve_many_strings(
            instance, models, group_budget, seed, settings.beam_width, group_progress
        )

    def finish(sequence: str, kept: list[int], fields: dict[str, Any]) -> LcsResult:
        verify_subsequence(sequence, [strings[index] for index in kept])
        return LcsResult(sequence, **fields)

    if uses_all_strings and len(set(strings)) <= 2:
        return solve_group(strings, budget)
    models = load_search_models(settings.guide)
    time_limit = settings.time_limit or DEFAULT_SECONDS
    budget = Budget(time_limit, settings.workers, work=settings.work_limit)
    if uses_all_strings:
        return solve_group(strings, budget, progress)
    goal = SupportProblem(strings, support or len(strings), copies=1, ignore=ignore)
    return solve_with_support(solve_group, goal, budget, seed, progress, finish)
