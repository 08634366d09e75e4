"""The matched positions of a self-alignment,
of which the search keeps only the score and the ends.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.repeats.encoding import EncodedString
from lcsqs.repeats.scoring import MATCH_SCORE, Scoring
from lcsqs.repeats.self_alignment import SelfAlignment
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.text import from_code_points
from lcsqs.strings.pairwise import encode_pair, iterate_alignments

_FIRST_WIDTH, _WIDENING = 32, 4
_MAX_CELLS = 300_000_000
_MAX_STRAIGHT_LENGTH = 5000  # Longer copies may drift too far from a straight line.
_UNREACHED = -(2**30)
_DIAGONAL, _DOWN, _RIGHT = range(3)


class CopyMatches(NamedTuple):
    first: Ints
    second: Ints

    def compute_score(self, scoring: Scoring) -> int:
        skipped_first, skipped_second = np.diff(self.first) - 1, np.diff(self.second) - 1
        substitution_count = np.minimum(skipped_first, skipped_second).sum()
        indel_count = np.abs(skipped_first - skipped_second).sum()
        return int(
            MATCH_SCORE * len(self.first)
            - scoring.substitution * substitution_count
            - scoring.indel * indel_count
        )


def trace_matches(text: EncodedString, alignment: SelfAlignment) -> CopyMatches:
    """Align the two spans in a band, which is widened until it attains the known score."""
    first, second = alignment.first, alignment.second
    rows = text.backward[slice(*first.reverse(len(text)))][::-1].copy()
    columns = text.forward[slice(*second)]
    guide = np.array([0, first.size]), np.array([0, second.size])
    if first.size > _MAX_STRAIGHT_LENGTH and first.end <= second.start:
        *_, guide = iterate_alignments(
            encode_pair(from_code_points(rows), from_code_points(columns)), Budget()
        )
    middles = np.interp(np.arange(first.size + 1), *guide).astype(np.int64)
    middles[0], middles[-1] = 0, second.size
    costs, width = (text.scoring.substitution, text.scoring.indel), _FIRST_WIDTH
    while True:
        # Row r stands for r symbols read. No position is aligned with itself.
        min_columns = np.arange(first.size + 1) + first.start - second.start + 1
        starts = np.maximum(middles - width // 2, min_columns).clip(0, second.size)
        ends = np.maximum(np.append(middles[1:], second.size) + width // 2, starts + 2)
        offsets = np.append(0, np.cumsum(np.minimum(ends, second.size + 1) - starts))
        scores = np.full(second.size + 1, _UNREACHED, np.int64)
        partners, moves = np.full(first.size, -1), np.empty(offsets[-1], np.uint8)
        _align_in_band(rows, columns, starts, offsets, *costs, scores, moves, partners)
        width *= _WIDENING
        covers_matrix = width > 2 * _WIDENING * second.size
        if scores[-1] >= alignment.score or covers_matrix or width * first.size > _MAX_CELLS:
            matched = np.flatnonzero(partners >= 0)
            return CopyMatches(first.start + matched, second.start + partners[matched])


@kernel
def _align_in_band(
    rows: Ints,
    columns: Ints,
    starts: Ints,
    offsets: Ints,
    substitution: int,
    indel: int,
    scores: Ints,
    moves: Ints,
    partners: Ints,
) -> None:
    """Run a banded global alignment. `partners` receives the column that each row matches."""
    for column in range(offsets[1]):
        scores[column] = -indel * column
    for row in range(1, len(rows) + 1):
        start, left_score = starts[row], _UNREACHED
        diagonal = scores[start - 1] if start > starts[row - 1] else _UNREACHED
        for column in range(start, start + offsets[row + 1] - offsets[row]):
            same = column > 0 and rows[row - 1] == columns[column - 1]
            best, move = diagonal + (MATCH_SCORE if same else -substitution), _DIAGONAL
            diagonal = scores[column]
            if diagonal - indel > best:
                best, move = diagonal - indel, _DOWN
            if left_score - indel > best:
                best, move = left_score - indel, _RIGHT
            scores[column] = left_score = best
            moves[offsets[row] + column - start] = move
    row, column = len(rows), len(columns)
    while row > 0 and column > 0:
        move = moves[offsets[row] + column - starts[row]]
        if move == _DIAGONAL and rows[row - 1] == columns[column - 1]:
            partners[row - 1] = column - 1
        row, column = row - (move != _RIGHT), column - (move != _DOWN)
