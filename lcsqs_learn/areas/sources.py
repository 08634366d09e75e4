"""Generators of source strings, and of reads sampled from them."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from lcsqs.io.sequences import read_sequences
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import require
from lcsqs.runtime.text import from_code_points, to_code_points

_BASES = to_code_points("ACGT")
_BASE_FREQUENCIES = (0.261, 0.239, 0.239, 0.261)  # The paper's frequencies in human chromosome 22.
# Transition probabilities between bases, counted in megabase 20 to 21 of chromosome 22.
_TRANSITIONS = np.array(
    [
        [0.253, 0.215, 0.321, 0.21],
        [0.301, 0.322, 0.084, 0.292],
        [0.219, 0.262, 0.323, 0.196],
        [0.16, 0.245, 0.337, 0.258],
    ]
)
_MIN_OVERLAP = 20
_ELEMENT_LENGTHS, _ELEMENT_MUTATION = (300, 2000), 0.002
_BASES_PER_ELEMENT, _BASES_PER_COPY = 25_000, 5000


def _generate_markov(rng: np.random.Generator, n: int) -> Ints:
    choices = np.column_stack([rng.choice(4, n, p=row / row.sum()) for row in _TRANSITIONS])
    chain = accumulate(choices.tolist(), lambda base, after: after[base], initial=0)
    return np.fromiter(chain, np.int64)[1:]


def _generate_repeat_rich(rng: np.random.Generator, n: int) -> Ints:
    """About a fifth of the result is copies of a few elements of 300 to 2,000 bases,
    0.2% mutated.
    """
    source = rng.integers(4, size=n)
    elements = [
        rng.integers(4, size=rng.integers(*_ELEMENT_LENGTHS))
        for _ in range(n // _BASES_PER_ELEMENT + 1)
    ]
    for _ in range(n // _BASES_PER_COPY):
        element = elements[rng.integers(len(elements))]
        mutated = np.where(rng.random(len(element)) < _ELEMENT_MUTATION, rng.integers(4), element)
        start = rng.integers(n - len(element))
        source[start : start + len(element)] = mutated
    return source


SOURCE_DOMAINS: dict[str, Callable[[np.random.Generator, int], Ints]] = {
    "uniform": lambda rng, n: rng.integers(4, size=n),
    "weighted": lambda rng, n: rng.choice(4, n, p=_BASE_FREQUENCIES),
    "markov": _generate_markov,
    "repeats": _generate_repeat_rich,
}


def generate_source(domain: str, n: int, rng: np.random.Generator) -> str:
    return from_code_points(_BASES[SOURCE_DOMAINS[domain](rng, n)])


def read_and_split_genome(files: Sequence[Path]) -> tuple[str, str]:
    """Concatenate the files' known residues. Return the first three quarters, and the rest."""
    parts = []
    for file in files:
        sequences = read_sequences(file)
        text = "".join(sequences.strings)
        parts.append(
            re.sub(f"[{re.escape(sequences.ignore)}]", "", text) if sequences.ignore else text
        )
    genome = "".join(parts)
    return genome[: len(genome) * 3 // 4], genome[len(genome) * 3 // 4 :]


def sample_window(genome: str, n: int, rng: np.random.Generator) -> str:
    start = rng.integers(max(len(genome) - n, 0) + 1)
    return genome[start : start + n]


def sample_reads(source: str, length: int, coverage: float, rng: np.random.Generator) -> list[str]:
    """Return reads in source order, with extra reads wherever uniform sampling leaves a gap."""
    require(
        len(source) >= 2 * length, f"a source of {len(source)} symbols is too short for its reads"
    )
    last, step = len(source) - length, length - _MIN_OVERLAP
    starts = np.unique([0, last, *rng.integers(last, size=int(coverage * len(source) / length))])
    all_starts = [start for a, b in pairwise(starts) for start in range(a, b, step)]
    return [source[start : start + length] for start in [*all_starts, last]]
