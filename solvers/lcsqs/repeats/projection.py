"""Projection of the consensus's repeats onto each string."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from lcsqs.lcs.solver import longest_common_subsequence
from lcsqs.repeats.consensus import AlignedStrings, Consensus
from lcsqs.repeats.encoding import EncodedString
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.repeats.self_alignment import SelfAlignment
from lcsqs.repeats.traceback import CopyMatches, trace_matches
from lcsqs.results import Positions, Repeat, Span
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.text import from_code_points, to_code_points
from lcsqs.verification import find_leftmost_embedding

_LCS_BASE_WORK, _LCS_WORK_PER_SYMBOL = 0.005, 2e-7  # The work for the LCS of all copies.
_MAX_LCS_FRACTION = 0.25
_MIN_SCORE_RATIO = 0.25  # Relative to the median score of all strings.
_NO_MATCHES = CopyMatches(np.zeros(0, int), np.zeros(0, int))


@dataclass
class RepeatHit:
    """A repeat of the consensus."""

    square: SelfAlignment
    copies: list[Span]


class Projection(NamedTuple):
    """The repeats in one string."""

    repeats: tuple[Repeat, ...]
    matches: CopyMatches  # The matches between its two copies of the best square.
    score: int  # Of those matches.


NO_PROJECTION = Projection((), _NO_MATCHES, 0)


def project_repeats(
    hits: Sequence[RepeatHit],
    family: AlignedStrings,
    consensus: Consensus,
    text: EncodedString,
    string_index: int,
) -> Projection:
    """Map `hits` from the consensus `text` to one string, and align the copies there."""
    encoded = text
    if family.strings[string_index] != consensus.string:
        encoded = EncodedString.from_input(
            family.strings[string_index], family.ignore, text.scoring
        )
    repeats, all_matches = [], []
    for repeat in hits:
        score, *spans = *repeat.square, *repeat.copies
        expected = repeat.square.score
        if encoded is not text:
            spans, expected = (
                [family.project_span(s, consensus, string_index) for s in spans],
                expected // 2,
            )
        first, second, *copies = spans
        matches = _NO_MATCHES
        if first.size and second.size:
            matches = trace_matches(encoded, SelfAlignment(expected, first, second))
        identity = round(2 * len(matches.first) / max(first.size + second.size, 1), 4)
        present = tuple(copy for copy in copies if copy.size)
        repeats.append(
            Repeat(
                first, second, score / MATCH_SCORE, identity, second.start - first.start, present
            )
        )
        all_matches.append(matches)
    matches = all_matches[0] if hits else _NO_MATCHES
    return Projection(tuple(repeats), matches, matches.compute_score(text.scoring))


def find_low_scoring_indices(projections: Sequence[Projection]) -> list[int]:
    """Return the indices whose score is at most `_MIN_SCORE_RATIO` times the median score."""
    median_score = max(median(projection.score for projection in projections), MATCH_SCORE)
    return [
        i
        for i, projection in enumerate(projections)
        if projection.score <= _MIN_SCORE_RATIO * median_score
    ]


def find_common_half(
    family: AlignedStrings,
    projections: Sequence[Projection],
    kept: Sequence[int],
    budget: Budget,
    seed: int,
) -> str:
    """Return a common subsequence of both copies of the best square in all `kept` strings."""
    if len({family.strings[index] for index in kept}) == 1:
        return from_code_points(
            to_code_points(family.strings[kept[0]])[projections[kept[0]].matches.first]
        )
    substrings = [
        family.strings[index][slice(*span)]
        for index in kept
        for repeat in projections[index].repeats[:1]
        for span in (repeat.first, repeat.second)
    ]
    work = _LCS_BASE_WORK + _LCS_WORK_PER_SYMBOL * sum(map(len, substrings))
    return longest_common_subsequence(
        substrings or [""],
        workers=budget.workers,
        seed=seed,
        work_limit=min(work, _MAX_LCS_FRACTION * budget.planned_seconds),
        ignore=family.ignore,
    ).sequence


def locate_half(half: str, string: str, projection: Projection) -> Positions | None:
    """Return the positions of `half` in the string's two copies, or None if it does not embed."""
    if not half:
        return Positions([], [])
    if not projection.repeats:
        return None
    if from_code_points(to_code_points(string)[projection.matches.first]) == half:
        return Positions(projection.matches.first.tolist(), projection.matches.second.tolist())
    repeat = projection.repeats[0]
    first = find_leftmost_embedding(half, string[: repeat.first.end], repeat.first.start)
    second = find_leftmost_embedding(half, string[: repeat.second.end], repeat.second.start)
    return Positions(first, second) if first and second else None
