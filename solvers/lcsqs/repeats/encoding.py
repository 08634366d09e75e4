"""A string encoded for self-alignment, and regions of its alignment matrix."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lcsqs.repeats.scoring import Scoring
from lcsqs.results import Span
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import require
from lcsqs.runtime.text import to_code_points

LANES = 32
BARRIER = -1  # No alignment contains or crosses this code.
# They differ, so that unknown residues match nothing.
_UNKNOWN_FORWARD, _UNKNOWN_BACKWARD = 32766, 32767


class Region(NamedTuple):
    """The matrix cells (i, j) that pair position i of a first copy with position j of a second
    copy.
    """

    rows: Span
    columns: Span
    distances: Span  # Of j − i.

    def clip(self, length: int) -> Region:
        """Return the same cells for a string of this `length`, with the tightest ranges."""
        (top, bottom), (left, right), (min_distance, max_distance) = self
        top, left, min_distance = max(top, 0), max(left, 0), max(min_distance, 1)
        right = min(right, length, bottom + max_distance - 1)
        top, bottom = max(top, left - max_distance + 1), min(bottom, right - min_distance)
        left = max(left, top + min_distance)
        distances = Span(max(min_distance, left - bottom + 1), min(max_distance, right - top))
        return Region(Span(top, bottom), Span(left, right), distances)

    def reverse(self, length: int) -> Region:
        return Region(self.columns.reverse(length), self.rows.reverse(length), self.distances)

    def restrict_to_cuts(self, first: int, last: int) -> Region:
        """Return the part that contains every square with a cut from `first` to `last`."""
        rows = Span(self.rows.start, min(self.rows.end, last))
        return Region(rows, Span(max(self.columns.start, first), self.columns.end), self.distances)

    @property
    def cells(self) -> int:
        """An upper bound on the number of cells, and 0 if there are none."""
        smallest, middle, _ = sorted(max(span.size, 0) for span in self)
        return smallest * middle


@dataclass(frozen=True)
class EncodedString:
    forward: Ints  # The codes, followed by LANES barriers.
    backward: Ints  # The reversed codes, followed by LANES barriers.
    scoring: Scoring

    @classmethod
    def from_input(
        cls, string: str, ignore: str = "", scoring: Scoring | None = None
    ) -> EncodedString:
        points = to_code_points(string)
        counts = np.bincount(points, minlength=1)
        counts[[point for point in map(ord, ignore) if point < len(counts)]] = 0
        repeated = counts > 1
        require(
            repeated.sum() < _UNKNOWN_FORWARD,
            f"local squares take up to {_UNKNOWN_FORWARD - 1:,} different symbols",
        )
        code_table = np.where(repeated, np.cumsum(repeated) - 1, _UNKNOWN_FORWARD).astype(np.int16)
        effective_alphabet_size = float(counts.sum()) ** 2 / max(float(counts @ counts), 1)
        return cls.from_codes(code_table[points], scoring or Scoring(effective_alphabet_size))

    @classmethod
    def from_codes(cls, codes: Ints, scoring: Scoring) -> EncodedString:
        padding = np.full(LANES, BARRIER, np.int16)
        forward, backward = np.append(codes, padding), np.append(codes[::-1], padding)
        backward[backward == _UNKNOWN_FORWARD] = _UNKNOWN_BACKWARD
        return cls(forward, backward, scoring)

    def __len__(self) -> int:
        return len(self.forward) - LANES

    @property
    def codes(self) -> Ints:
        return self.forward[:-LANES]

    @property
    def reversed(self) -> EncodedString:
        return replace(self, forward=self.backward, backward=self.forward)

    @property
    def whole_region(self) -> Region:
        whole_span = Span(0, len(self))
        return Region(whole_span, whole_span, whole_span).clip(len(self))

    def mask(self, span: Span) -> None:
        """Exclude `span` from later searches."""
        self.forward[slice(*span)] = BARRIER
        self.backward[slice(*span.reverse(len(self)))] = BARRIER
