"""`shortest_superstring`: greedy merging, then restricted backtracking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from lcsqs.io.areas import AUTO, NONE_SELECTED
from lcsqs.io.model_files import PathLike
from lcsqs.restriction_tree import UNLIMITED, Box
from lcsqs.results import SuperstringResult
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget, Limits
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.runtime.precompilation import CompileRequest, precompile_on_miss
from lcsqs.strings.instance import validate_strings
from lcsqs.superstring.area import SuperstringArea, load_superstring_area, select_superstring_area
from lcsqs.superstring.backtracking import search_merges
from lcsqs.superstring.containment import remove_contained_reads
from lcsqs.superstring.greedy import NO_MERGES, complete_greedily, merge_and_bound
from lcsqs.superstring.reads import build_superstring
from lcsqs.verification import verify_superstring

# Without a learned area, single deviations from greedy are tried among this many merges.
_SMALL_DEFAULT_AREA, _LARGE_DEFAULT_AREA = (
    SuperstringArea(n, ((Box(1, tail=1),),)) for n in (200, 6000)
)
_SMALL_GAP = 10  # Up to this gap between greedy and the lower bound, the small area is used.
_EXHAUSTIVE_STAGES = [[Box(UNLIMITED, tail=UNLIMITED)]]
_MAX_EXACT_READS = 10
# Building and verifying the result takes this fraction of the time of greedy merging.
_FINISHING_FRACTION = 0.5


@dataclass(frozen=True, kw_only=True)
class SuperstringSettings(Limits):
    area: SuperstringArea | PathLike | None = field(
        default=None, metadata={"help": "auto, a pretrained area such as repeats, or an AREA.json"}
    )


@precompile_on_miss(lambda: CompileRequest(("superstring",)))
def shortest_superstring(
    reads: Sequence[str],
    area: SuperstringArea | PathLike | None = None,
    time_limit: float | None = DEFAULT_SECONDS,
    workers: int | None = None,
    seed: int = 0,
) -> SuperstringResult:
    """Find a short string that contains every read. It is verified, and never longer than greedy.

    Args:
        reads: One or more strings, over any alphabet.
        area: A learned search area: a pretrained one's name, a file or a loaded object. It is
            searched after the usual area. "auto" picks a pretrained one that reaches further, if
                any.
        time_limit: Seconds after which backtracking ends. Greedy merging always finishes,
            in time linear in the symbols.
        workers: Unused, since this solver is single-threaded. All solvers accept it.
        seed: Unused, since this solver is deterministic. All solvers accept it.
    """
    Limits(time_limit=time_limit, workers=workers, seed=seed)
    budget, input_reads = Budget(time_limit, workers), validate_strings(reads)
    loaded = None if area is None or area == AUTO else load_superstring_area(area)
    texts, encoded_reads, contained = remove_contained_reads(input_reads)
    selected_area = NONE_SELECTED if area == AUTO else ""
    if not texts:
        return SuperstringResult("", 0, 0, True, budget.elapsed, area=selected_area)
    total_length = int(encoded_reads.lengths.sum())
    merges, bound, greedy_length = NO_MERGES, len(texts[0]), total_length

    def get_length(candidate: Ints) -> int:
        return total_length - int(candidate[:, 2].sum())

    def search() -> None:
        nonlocal merges, bound, greedy_length, loaded, selected_area
        greedy, cover = merge_and_bound(encoded_reads)
        merges, bound, greedy_length = greedy, max(bound, cover), get_length(greedy)
        reserve = _FINISHING_FRACTION * budget.elapsed

        def improve(fixed: Ints, stages: list[list[Box]]) -> bool:
            """Return whether the search of `stages` was complete."""
            nonlocal merges
            if get_length(merges) == bound or budget.remaining <= reserve:
                return False
            search_budget = budget.split(1 - reserve / (budget.remaining or math.inf))
            found, complete = search_merges(encoded_reads, fixed, stages, search_budget)
            if len(found) > len(fixed):
                merges = min(merges, complete_greedily(encoded_reads, found), key=get_length)
            return complete

        def improve_in_area(searched: SuperstringArea) -> None:
            fixed = greedy[: max(len(texts) - searched.threshold, 0)]
            if searched.stages:
                improve(fixed, searched.expand_stages(len(texts) - len(fixed)))

        if len(texts) <= _MAX_EXACT_READS and improve(NO_MERGES, _EXHAUSTIVE_STAGES):
            bound = get_length(merges)
        unlearned = (
            _SMALL_DEFAULT_AREA if greedy_length - bound <= _SMALL_GAP else _LARGE_DEFAULT_AREA
        )
        # It runs first, so that a learned area never makes the result worse.
        improve_in_area(unlearned)
        if area == AUTO and get_length(merges) > bound:
            name = select_superstring_area(len(texts), unlearned.threshold)
            loaded, selected_area = (
                load_superstring_area(name) if name else None,
                name or NONE_SELECTED,
            )
        if loaded:
            improve_in_area(loaded)

    def finish() -> SuperstringResult:
        text, starts = build_superstring(encoded_reads, merges)
        positions = dict(zip(texts, starts.tolist()))
        # Longest first, so that each container already has a position.
        for read, (container, offset) in contained.items():
            positions[read] = positions[container] + offset
        verify_superstring(text, input_reads, [positions.get(read, 0) for read in input_reads])
        if len(text) < bound:
            raise InvalidSolutionError(
                f"a superstring of {len(text)} symbols is below its bound, {bound}"
            )
        optimal = len(text) == bound
        return SuperstringResult(
            text, len(text), bound, optimal, budget.elapsed, greedy_length, area=selected_area
        )

    return budget.run_interruptible(search, finish)
