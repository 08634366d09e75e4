"""Verification of solutions against their input. It shares no code with the searches."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lcsqs.graphs.adjacency import AdjacencyLists
from lcsqs.graphs.bitsets import pack_bits
from lcsqs.graphs.graph import Graph
from lcsqs.results import Costs, Positions
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.runtime.text import to_code_points, to_compact_code_points


def find_leftmost_embedding(solution: str, string: str, start: int = 0) -> list[int] | None:
    """Return the earliest positions from `start` on that spell `solution`, or None."""
    index, position = string.index, start - 1
    try:
        return [position := index(symbol, position + 1) for symbol in solution]
    except ValueError:
        return None


def find_embedding_ends(solution: str, strings: Sequence[str], starts: Ints | None = None) -> Ints:
    """Return where the leftmost embedding of `solution` ends in each string, or -1 if there is
    none.
    """
    boundaries = np.append(0, np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings))))
    ends = np.zeros(len(strings), np.int64) if starts is None else starts.astype(np.int64)
    _scan_embeddings(
        to_code_points(solution + "\0"), to_compact_code_points("".join(strings)), boundaries, ends
    )
    return ends


@kernel
def _scan_embeddings(solution: Ints, text: Ints, boundaries: Ints, positions: Ints) -> None:
    """`solution` ends with one sentinel symbol."""
    for string in range(len(positions)):
        offset, matched = boundaries[string] + positions[string], 0
        while matched < len(solution) - 1 and offset < boundaries[string + 1]:
            matched += as_pointer(text)[offset] == as_pointer(solution)[matched]
            offset += 1
        positions[string] = offset - boundaries[string] if matched == len(solution) - 1 else -1


def verify_square(
    half: str, strings: Sequence[str], cuts: Sequence[int] | None = None
) -> list[int]:
    """Verify that `half` embeds on both sides of each cut, and return the cuts.

    Without `cuts`, the earliest valid ones are used.
    """
    earliest, lengths = find_embedding_ends(half, strings), list(map(len, strings))
    if cuts is None:
        checked_cuts = earliest if half else np.array(lengths) // 2
    else:  # A cut from a result file may be out of range.
        checked_cuts = np.array([cut if 0 <= cut <= n else -1 for cut, n in zip(cuts, lengths)])
    second = find_embedding_ends(half, strings, np.maximum(checked_cuts, 0))
    for number in np.flatnonzero(
        (earliest < 0) | (checked_cuts < earliest) | (second < 0)
    ).tolist():
        location = "" if cuts is None else f" around its cut at {cuts[number]}"
        raise InvalidSolutionError(
            f"the square is not a subsequence of string {number + 1}{location}"
        )
    return checked_cuts.tolist()


def verify_subsequence(solution: str, strings: Sequence[str]) -> None:
    for number in np.flatnonzero(find_embedding_ends(solution, strings) < 0).tolist():
        raise InvalidSolutionError(f"the sequence is not a subsequence of string {number + 1}")


def verify_matches(
    first: Ints, second: Ints, first_positions: Ints, second_positions: Ints
) -> Ints:
    """Return the common subsequence at the given positions, which must increase and match."""
    solution = np.empty(len(first_positions), first.dtype)
    if len(second_positions) != len(solution) or not _collect_matches(
        first, second, first_positions, second_positions, solution
    ):
        raise InvalidSolutionError("the matched positions do not spell a common subsequence")
    return solution


@kernel
def _collect_matches(
    first: Ints, second: Ints, first_positions: Ints, second_positions: Ints, solution: Ints
) -> bool:
    first_position = second_position = -1
    for match in range(len(solution)):
        if not (
            first_position < first_positions[match] < len(first)
            and second_position < second_positions[match] < len(second)
        ):
            return False
        first_position, second_position = first_positions[match], second_positions[match]
        if first[first_position] != second[second_position]:
            return False
        solution[match] = first[first_position]
    return True


def verify_superstring(text: str, reads: Sequence[str], hints: Sequence[int] | None = None) -> None:
    """Verify that `text` contains every read.

    `hints` are expected start positions, to avoid a search.
    """
    for number, read in enumerate(reads):
        if not (hints and text.startswith(read, hints[number])) and read not in text:
            raise InvalidSolutionError(f"the sequence does not contain read {number + 1}")


def verify_positions(half: str, string: str, copies: Positions) -> None:
    """Verify that the positions increase and that both copies spell `half`."""
    is_increasing = all(
        a < b for a, b in pairwise([-1, *copies.first, *copies.second, len(string)])
    )
    if not (
        is_increasing and all("".join(map(string.__getitem__, copy)) == half for copy in copies)
    ):
        raise InvalidSolutionError("the positions do not spell the square")


def verify_score(score: float, copies: Positions, costs: Costs) -> None:
    """Verify that score = matches − substitution · substitution count − indel · indel count."""

    def get_gap_lengths(copy: Sequence[int]) -> list[int]:
        return [b - a - 1 for a, b in pairwise(copy)]

    gaps = list(zip(get_gap_lengths(copies.first), get_gap_lengths(copies.second)))
    substitution_count, indel_count = sum(map(min, gaps)), sum(abs(a - b) for a, b in gaps)
    computed_score = (
        len(copies.first) - costs.substitution * substitution_count - costs.indel * indel_count
    )
    if abs(computed_score - score) > 1e-6 * max(abs(score), 1):
        raise InvalidSolutionError(
            f"the positions give a score of {computed_score:g}, not {score:g}"
        )


def verify_vertices(graph: Graph, vertices: Ints, independent: bool) -> None:
    """Verify that the distinct `vertices` are a clique, or an independent set."""
    flags, size = np.zeros(len(graph), bool), len(vertices)
    flags[vertices] = True
    if isinstance(graph.form, AdjacencyLists):
        arcs = np.count_nonzero(flags[graph.form.neighbours[flags.repeat(graph.degrees)]])
    else:
        members = pack_bits(flags, graph.form.shape[1])
        arcs = np.bitwise_count(graph.form[vertices] & members).sum()
    if flags.sum() != size or arcs != (0 if independent else size * (size - 1)):
        expected = "independent" if independent else "a clique"
        raise InvalidSolutionError(f"the vertices are not {expected}")
