"""The consensus of aligned strings, and column permutations that preserve their homology."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcsqs.results import Span
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.text import from_code_points, to_code_points
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings
from lcsqs.strings.similarity import estimate_similarity
from lcsqs.support.rankings import count_shared_kmers

_POINT_BITS = 21  # Of a Unicode code point.
_SHORT_INSERTION = 4  # Up to this many inserted symbols share the preceding column.


def _assign_columns(instance: Instance) -> list[Ints]:
    """Return each symbol's alignment column.

    Long insertions and overhangs get columns of their own.
    """
    majority = len(instance) // 2 + 1  # The initial reference must not be an outlier.
    closest = np.argsort(-count_shared_kmers(instance.strings, majority), kind="stable")[:majority]
    aligned = align_strings(instance, first=int(closest[instance.lengths[closest].argmax()]))
    assert aligned is not None  # The budget is unlimited.
    ranges = [slice(*span) for span in zip(instance.starts.tolist(), instance.ends.tolist())]
    preceding = np.append(aligned.preceding_columns[1:], 0)
    starts_column = np.diff(preceding, prepend=-1) != 0
    starts_column[instance.starts] = True
    offsets = np.arange(len(preceding))
    insertion_offsets = (
        offsets - np.maximum.accumulate(offsets * starts_column) - _SHORT_INSERTION
    ).clip(0)
    added = np.zeros(len(aligned) + 1, int)
    long = np.flatnonzero(insertion_offsets)
    np.maximum.at(added, preceding[long], insertion_offsets[long])
    columns = (np.cumsum(added + 1) - added - 1)[preceding] + insertion_offsets
    return [columns[string] for string in ranges]


def are_homologous(strings: Sequence[str], ignore: str) -> bool:
    return (
        len(set(strings)) == 1
        or estimate_similarity(Instance(strings, 0, ignore), Budget()).is_homologous
    )


@dataclass(frozen=True)
class Consensus:
    string: str
    columns: Ints  # The column of each symbol.


@dataclass(frozen=True)
class AlignedStrings:
    strings: Sequence[str]
    columns: Sequence[Ints]  # For each string, the non-decreasing column of each symbol.
    ignore: str

    @classmethod
    def from_input(cls, strings: Sequence[str], ignore: str = "") -> AlignedStrings:
        if len(set(strings)) == 1:
            return cls(strings, [np.arange(len(strings[0]))] * len(strings), ignore)
        return cls(strings, _assign_columns(Instance(strings, 0, ignore)), ignore)

    @property
    def width(self) -> int:
        return 1 + max(int(columns.max(initial=0)) for columns in self.columns)

    def compute_consensus(self) -> Consensus:
        """Return the most frequent symbol of each column that most strings cover.

        Ties take the first.
        """
        if len(set(self.strings)) == 1:
            return Consensus(self.strings[0], self.columns[0])
        cells = []
        for string, columns in zip(self.strings, self.columns):
            opens_column = np.diff(columns, prepend=-1) > 0
            cells.append(
                (columns.astype(int) << _POINT_BITS | to_code_points(string))[opens_column]
            )
        cell_values, firsts, counts = np.unique(
            np.concatenate(cells), return_index=True, return_counts=True
        )
        columns = cell_values >> _POINT_BITS
        covered = 2 * np.bincount(columns, counts) > len(self.strings)
        order = np.lexsort((firsts, -counts, columns))
        winners = order[(np.diff(columns[order], prepend=-1) > 0) & covered[columns[order]]]
        return Consensus(
            from_code_points(cell_values[winners] & (2**_POINT_BITS - 1)), columns[winners]
        )

    def project_span(self, span: Span, consensus: Consensus, string_index: int) -> Span:
        """Map a span of the consensus to the positions of one string."""
        columns = self.columns[string_index]
        start = columns.searchsorted(consensus.columns[span.start])
        return Span(int(start), int(columns.searchsorted(consensus.columns[span.end - 1], "right")))

    def permute_columns(self, new_columns: Ints) -> AlignedStrings:
        """Return the strings with column c moved to `new_columns[c]`."""
        strings, moved = [], []
        for string, columns in zip(self.strings, self.columns):
            order = np.argsort(new_columns[columns], kind="stable")
            strings.append(from_code_points(to_code_points(string)[order]))
            moved.append(new_columns[columns[order]])
        return AlignedStrings(strings, moved, self.ignore)
