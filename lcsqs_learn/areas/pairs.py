"""Generators of string pairs, and the oracle that traces their longest common subsequence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.text import from_code_points
from lcsqs.square.generators import get_alphabet
from lcsqs.strings.pairwise import encode_pair, iterate_alignments

KNOT_COUNT = 65
_SUBSTITUTION_RATE, _INDEL_RATE = 0.1, 0.03
_DRIFT, _SHIFT = 0.25, 0.15


class TextPair(NamedTuple):
    first: str
    second: str
    ignore: str = ""


def mutate_sequence(
    rng: np.random.Generator, codes: Ints, alphabet_size: int, growth: Floats | float
) -> Ints:
    """Return a copy with substitutions and short indels, longer by the factor 1 + `growth`."""
    inserted = rng.random(len(codes)) < _INDEL_RATE + np.maximum(growth, 0)
    deleted = rng.random(len(codes)) < _INDEL_RATE + np.maximum(np.negative(growth), 0)
    changed = np.where(
        rng.random(len(codes)) < _SUBSTITUTION_RATE,
        rng.integers(alphabet_size, size=len(codes)),
        codes,
    )
    both = np.column_stack([changed, rng.integers(alphabet_size, size=len(codes))])
    return both[np.column_stack([~deleted, inserted])]


def _mutate_with_drift(rng: np.random.Generator, first: Ints, alphabet_size: int) -> Ints:
    """Return a copy with net insertions in its first half and net deletions in its second."""
    return mutate_sequence(
        rng, first, alphabet_size, _DRIFT * np.cos(np.linspace(0, np.pi, len(first)))
    )


def _mutate_with_shift(rng: np.random.Generator, first: Ints, alphabet_size: int) -> Ints:
    """Return a copy that is shifted left or right by 15% of its length, or not at all."""
    shift = int(rng.choice([-_SHIFT, 0, _SHIFT]) * len(first))
    padding = rng.integers(alphabet_size, size=abs(shift))
    moved = np.append(padding, first[:-shift]) if shift > 0 else np.append(first[-shift:], padding)
    return mutate_sequence(rng, moved, alphabet_size, 0.0)


# Each function derives the second string from the first.
PAIR_DOMAINS: dict[str, Callable[[np.random.Generator, Ints, int], Ints]] = {
    "uniform": lambda rng, first, alphabet_size: rng.integers(alphabet_size, size=len(first)),
    "drift": _mutate_with_drift,
    "clusters": _mutate_with_shift,
}


def generate_pair(
    domain: str, n: int, alphabet_size: int, ratio: float, rng: np.random.Generator
) -> TextPair:
    """Truncate or pad the second string with random symbols to `ratio` times its length."""
    first = rng.integers(alphabet_size, size=n)
    second = PAIR_DOMAINS[domain](rng, first, alphabet_size)
    size = max(round(len(second) * ratio), 1)
    second = np.append(second, rng.integers(alphabet_size, size=max(size - len(second), 0)))[:size]
    return TextPair(
        from_code_points(get_alphabet(alphabet_size)[first]),
        from_code_points(get_alphabet(alphabet_size)[second]),
    )


def compute_oracle_trace(texts: TextPair) -> tuple[int, Floats]:
    """Return the LCS length and the optimal path at each knot,
    as a fraction of the second string.
    """
    *_, (columns, rows) = iterate_alignments(encode_pair(*texts), Budget())
    n, m = len(texts.first), len(texts.second)
    trace = np.interp(np.linspace(0, n, KNOT_COUNT), [-1, *columns, n], [0, *rows, m])
    return len(columns), trace / m
