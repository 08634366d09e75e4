"""The positions of a square in each string, and their BED and FASTA output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lcsqs.results import Positions, Repeat, escape_control_characters
from lcsqs.runtime.errors import InvalidSolutionError, require
from lcsqs.support.rankings import compute_slacks
from lcsqs.verification import find_leftmost_embedding


@dataclass(frozen=True)
class Embedding:
    """One embedding of the square in a string."""

    name: str
    length: int
    cut: int
    slack: int  # How far the cut could move. Strings with little slack limit the length.
    first: list[int]  # Positions of the first copy's symbols, from 0.
    second: list[int]


def _find_rightmost_embedding(half: str, string: str, end: int) -> list[int]:
    position = end
    return [position := string.rindex(symbol, 0, position) for symbol in half[::-1]][::-1]


def place_square(
    half: str,
    strings: Sequence[str],
    cuts: Sequence[int | None],
    names: Sequence[str],
    positions: Sequence[Positions | None] = (),
) -> list[Embedding]:
    """Return the embedding in each string that is not excluded, with both copies closest to the
    cut.

    A local square has fixed positions, so pass the result's `positions` for it.
    """
    embeddings = []
    known_positions = positions or [None] * len(strings)
    slacks = compute_slacks(2 * half, strings).tolist()
    for name, string, cut, copies, slack in zip(
        names, strings, cuts, known_positions, slacks, strict=True
    ):
        if cut is None:
            continue
        if copies is None:
            second = find_leftmost_embedding(half, string, cut)
            if second is None:
                raise InvalidSolutionError(
                    f"the square does not fit {escape_control_characters(name)} at its cut"
                )
            copies = Positions(_find_rightmost_embedding(half, string, cut), second)
        embeddings.append(Embedding(name, len(string), cut, slack, *copies))
    return embeddings


def _iterate_copies(
    embeddings: Sequence[Embedding],
) -> Iterator[tuple[int, Embedding, int, list[int]]]:
    for index, string in enumerate(embeddings):
        for number, positions in enumerate((string.first, string.second), 1):
            if positions:
                yield index, string, number, positions


def _format_bed_line(
    string: str, feature: str, start: int, offsets: list[int], sizes: list[int]
) -> str:
    end, lists = start + offsets[-1] + sizes[-1], (",".join(map(str, x)) for x in (sizes, offsets))
    fields = start, end, feature, 0, "+", start, end, 0, len(sizes), *lists
    return "\t".join([escape_control_characters(string), *map(str, fields)]) + "\n"


def format_square_bed(embeddings: Sequence[Embedding]) -> str:
    """Return BED12 with one feature per copy and one block per run of adjacent positions."""
    names = {string.name for string in embeddings}
    require(len(names) == len(embeddings), "BED needs a different name for each string")
    lines = []
    for _, string, number, positions in _iterate_copies(embeddings):
        relative = np.array(positions) - positions[0]
        block_starts = np.flatnonzero(np.diff(relative, prepend=-2) > 1)
        offsets, sizes = (
            relative[block_starts].tolist(),
            np.diff(block_starts, append=len(relative)).tolist(),
        )
        lines.append(_format_bed_line(string.name, f"copy{number}", positions[0], offsets, sizes))
    return "".join(lines)


def format_repeats_bed(name: str, repeats: Sequence[Repeat]) -> str:
    """Return BED12 with one feature for each copy of each repeat."""
    return "".join(
        _format_bed_line(name, f"repeat{number}.{index}", copy.start, [0], [copy.size])
        for number, repeat in enumerate(repeats, 1)
        for index, copy in enumerate(repeat.copies, 1)
    )


def format_copies_fasta(embeddings: Sequence[Embedding], strings: Sequence[str]) -> str:
    """Return the substring that contains each copy.

    In upper-case input, skipped symbols become lower case.
    """
    records = []
    for index, string, number, positions in _iterate_copies(embeddings):
        start, end = positions[0], positions[-1] + 1
        substring = strings[index][start:end]
        if substring.isascii() and substring.isupper():
            symbols = list(substring.lower())
            for position in positions:
                symbols[position - start] = substring[position - start]
            substring = "".join(symbols)
        name = escape_control_characters(string.name)
        records.append(f">{name}:{start + 1}-{end} copy{number}\n{substring}\n")
    return "".join(records)
