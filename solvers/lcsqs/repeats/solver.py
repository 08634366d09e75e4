"""`solve(local=True)`: the best local square of a string or a consensus,
and all further repeats.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lcsqs.repeats.consensus import AlignedStrings, Consensus, are_homologous
from lcsqs.repeats.copies import find_and_mask_copies
from lcsqs.repeats.encoding import EncodedString
from lcsqs.repeats.projection import (
    NO_PROJECTION,
    RepeatHit,
    find_common_half,
    find_low_scoring_indices,
    locate_half,
    project_repeats,
)
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.repeats.search import (
    MAX_EXACT_LENGTH,
    MAX_UNSEEDED_LENGTH,
    find_best_local_square,
    iterate_further_squares,
)
from lcsqs.repeats.self_alignment import NO_ALIGNMENT, SelfAlignment
from lcsqs.results import Costs, Span, SquareResult, format_indices
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.errors import InvalidSolutionError, require
from lcsqs.runtime.incumbent import Progress
from lcsqs.strings.instance import MAX_LENGTH
from lcsqs.verification import verify_positions

MAX_REPEATS = 10
# A selected subset scores slightly more than all strings even without outliers.
_MIN_SUBSET_GAIN = 1.25
# A further repeat needs a score that random strings reach with this probability.
_REPEAT_P_VALUE = 0.01


class SubsetSquare(NamedTuple):
    """The alignment of a subset of the strings, its consensus, and that one's best local square."""

    members: Sequence[int]
    family: AlignedStrings
    consensus: Consensus
    text: EncodedString
    square: SelfAlignment
    proven: bool


def find_consensus_square(
    family: AlignedStrings, support: int | None, exact: bool, budget: Budget
) -> SubsetSquare:
    """Search the consensus of all strings,
    and with `support` also that of the top-scoring strings.
    """

    def search(members: Sequence[int], aligned: AlignedStrings) -> SubsetSquare:
        consensus = aligned.compute_consensus()
        text = EncodedString.from_input(consensus.string, family.ignore)
        found = find_best_local_square(text, budget, math.inf if exact else MAX_EXACT_LENGTH)
        return SubsetSquare(members, aligned, consensus, text, *found)

    def score_string(index: int) -> int:
        if budget.expired:
            return 0
        text = EncodedString.from_input(family.strings[index], family.ignore)
        return find_best_local_square(text, budget, MAX_UNSEEDED_LENGTH).square.score

    all_indices = range(len(family.strings))
    best = search(all_indices, family)
    if support is None or support == len(all_indices):
        return best
    # A repeat in a minority of the strings is lost in the consensus of all.
    top_indices = sorted(sorted(all_indices, key=score_string, reverse=True)[:support])
    if budget.expired:
        return best
    other = search(
        top_indices,
        AlignedStrings.from_input([family.strings[i] for i in top_indices], family.ignore),
    )
    return other if other.square.score > _MIN_SUBSET_GAIN * best.square.score else best


def _shift_left(text: EncodedString, square: SelfAlignment) -> SelfAlignment:
    """Return the leftmost of the equally scoring squares inside an exact periodic run."""
    max_shift = min(square.first.start, square.first.size, square.second.size)
    steps = max_shift
    for in_first, in_second in zip(square.first, square.second):
        preceding = text.backward[len(text) - in_first :][:max_shift]
        unequal = (preceding != text.forward[in_second - max_shift : in_second][::-1]) | (
            preceding < 0
        )
        steps = min(steps, int(np.append(unequal, True).argmax()))
    first, second = (Span(start - steps, end - steps) for start, end in square[1:])
    return SelfAlignment(square.score, first, second)


def _iterate_repeats(subset: SubsetSquare, budget: Budget) -> Iterator[RepeatHit]:
    """Yield the best square and then further ones. Each is yielded before its
    copies are searched.
    """
    if not subset.square.score:
        return
    text = EncodedString.from_codes(subset.text.codes, subset.text.scoring)  # A copy, for masking.
    min_score = text.scoring.get_random_score(len(text) ** 2 / 2, _REPEAT_P_VALUE)
    further = (
        iterate_further_squares(text, budget, min_score) if subset.square.score > min_score else ()
    )
    for square in islice(chain([subset.square], further), MAX_REPEATS):
        square = _shift_left(text, square)
        found = RepeatHit(square, [square.first, square.second])
        yield found
        found.copies = sorted(find_and_mask_copies(text, square, budget))


def solve_local(
    strings: list[str],
    ignore: str,
    support: int | None,
    exact: bool,
    budget: Budget,
    seed: int = 0,
    progress: Progress | None = None,
) -> SquareResult:
    longest = max(map(len, strings))
    require(longest <= MAX_LENGTH, f"{longest:,} symbols exceed the limit of {MAX_LENGTH:,}")
    family = AlignedStrings.from_input(strings, ignore)
    empty_consensus = Consensus("", np.zeros(0, int))
    subset = SubsetSquare(
        range(len(strings)),
        family,
        empty_consensus,
        EncodedString.from_input(""),
        NO_ALIGNMENT,
        proven=False,
    )
    found, complete = list[RepeatHit](), False

    def search() -> None:
        nonlocal subset, complete
        subset = find_consensus_square(family, support, exact, budget)
        with suppress(BudgetExhaustedError):
            for repeat in _iterate_repeats(subset, budget):
                found.append(repeat)
            complete = not budget.expired

    def finish() -> SquareResult:
        found[1:] = sorted(found[1:], key=lambda repeat: -repeat.square.score)
        result = _build_result(family, subset, found, support, complete, budget, seed)
        if progress:
            progress(result.seconds, result.length)
        return result

    return budget.run_interruptible(search, finish)


def _build_result(
    family: AlignedStrings,
    subset: SubsetSquare,
    hits: Sequence[RepeatHit],
    support: int | None,
    complete: bool,
    budget: Budget,
    seed: int,
) -> SquareResult:
    strings, all_indices = family.strings, range(len(family.strings))
    projections = [NO_PROJECTION] * len(strings)
    for member_index, index in enumerate(subset.members):
        projections[index] = project_repeats(
            hits, subset.family, subset.consensus, subset.text, member_index
        )
    kept = sorted(subset.members, key=lambda index: -projections[index].score)[:support]
    half = find_common_half(family, projections, kept, budget, seed)
    positions = [
        locate_half(half, string, projection) for string, projection in zip(strings, projections)
    ]
    if not all(positions[index] for index in kept):
        raise InvalidSolutionError("the local square does not fit its copies")
    cuts: list[int | None] = []
    for string, copies in zip(strings, positions):
        if copies:
            verify_positions(half, string, copies)
        cuts.append(copies and (copies.first[-1] + 1 if half else len(string) // 2))
    is_single_proven = subset.proven and len(set(strings)) == 1
    optimal = is_single_proven and projections[0].score == subset.square.score
    if is_single_proven and projections[0].score > subset.square.score:
        raise InvalidSolutionError("the symbols of the local square exceed the proven score")

    warnings = [] if complete else ["the search was stopped before its end"]
    scoring = subset.text.scoring
    is_significant = subset.square.score > scoring.get_random_score(
        len(subset.text) ** 2 / 2, _REPEAT_P_VALUE
    )
    low_scoring = sorted(
        kept[member_index]
        for member_index in find_low_scoring_indices([projections[index] for index in kept])
    )
    if low_scoring and is_significant:
        warnings.append(
            f"the repeat has a low score in {format_indices('string', low_scoring)}; "
            f"a support of {len(kept) - len(low_scoring):,} would exclude that"
        )
    if not are_homologous([strings[index] for index in kept], family.ignore):
        warnings.append(
            "the strings are too divergent to be aligned reliably; try them one at a time"
        )
    reference = min(set(kept) - set(low_scoring), default=kept[0])
    seconds = budget.elapsed
    return SquareResult(
        sequence=2 * half,
        length=2 * len(half),
        cuts=tuple(cuts),
        upper_bound=2 * (len(half) if optimal else min(len(strings[i]) for i in kept) // 2),
        optimal=optimal,
        seconds=seconds,
        history=((seconds, 2 * len(half)),),
        warnings=tuple(warnings),
        left_out=tuple(index for index in all_indices if positions[index] is None),
        costs=Costs(scoring.substitution / MATCH_SCORE, scoring.indel / MATCH_SCORE),
        reference=reference,
        repeats_by_string=tuple(projection.repeats for projection in projections),
        positions=tuple(positions),
    )
