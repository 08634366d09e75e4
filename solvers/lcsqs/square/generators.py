"""Seeded random instances: uniform strings, homologous strings, and planted squares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.errors import require, require_choice, require_integer
from lcsqs.runtime.text import from_code_points
from lcsqs.square.homologs import Evolution, generate_homologs
from lcsqs.strings.instance import MAX_TOTAL_LENGTH, Instance

_LATIN_SYMBOLS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_FIRST_IDEOGRAPH = 0x4E00  # Printable symbols for larger alphabets.
_FLANK_FRACTION = 0.8
_MOSAIC_REGION_LENGTH, _MOSAIC_CONCENTRATION = 120, 5.0


@dataclass(frozen=True)
class Sample:
    """A set of strings.

    A planted square comes with its `half` and each string's range of valid cuts.
    """

    strings: list[str]
    half: str = ""
    cut_ranges: Ints | None = None  # [string, (first, last)]
    ignore: str = ""  # Symbols that match nothing.

    def instance(self) -> Instance:
        return Instance(self.strings, ignore=self.ignore)


def get_alphabet(alphabet_size: int) -> Ints:
    """Return the code points of an alphabet of this size."""
    if alphabet_size <= len(_LATIN_SYMBOLS):
        return np.array([ord(symbol) for symbol in _LATIN_SYMBOLS[:alphabet_size]])
    return _FIRST_IDEOGRAPH + np.arange(alphabet_size)


type _CopyRanges = tuple[range, range]  # The positions that may hold each copy.


def _sample_split_ranges(rng: np.random.Generator, n: int, k: int) -> _CopyRanges:
    cut = int(rng.integers(max(n // 4, k), min(n - n // 4, n - k) + 1))
    return range(cut), range(cut, n)


def _sample_adjacent_ranges(rng: np.random.Generator, n: int, k: int) -> _CopyRanges:
    span = min(3 * k, n // 2)
    start = int(rng.integers(n - 2 * span + 1))
    return range(start, start + span), range(start + span, start + 2 * span)


def _sample_spaced_ranges(rng: np.random.Generator, n: int, k: int) -> _CopyRanges:
    span = min(5 * k // 2, n // 2)
    first, second = sorted(rng.integers(n - 2 * span + 1, size=2).tolist())
    return range(first, first + span), range(second + span, second + 2 * span)


_COPY_RANGES: dict[str, Callable[[np.random.Generator, int, int], _CopyRanges]] = {
    "scattered": _sample_split_ranges,
    "tandem": _sample_adjacent_ranges,
    "flanked": _sample_adjacent_ranges,
    "spaced": _sample_spaced_ranges,
}
FAMILIES = ("uniform", *_COPY_RANGES, "evolved", "mosaic")


def _generate_mosaic(n: int, frequencies: Floats, rng: np.random.Generator) -> Ints:
    """Return a string whose regions differ in composition, like an unrelated real sequence."""
    lengths = np.bincount(np.cumsum(rng.random(n) < 1 / _MOSAIC_REGION_LENGTH))
    compositions = rng.dirichlet(
        frequencies * len(frequencies) * _MOSAIC_CONCENTRATION, len(lengths)
    )
    return np.concatenate(
        [
            rng.choice(len(frequencies), size, p=composition)
            for size, composition in zip(lengths, compositions)
        ]
    )


def generate(
    family: str = "uniform",
    n: int = 500,
    m: int = 50,
    symbols: int = 12,
    planted: int | None = None,
    seed: int | np.random.Generator = 0,
    evolution: Evolution | None = None,
) -> Sample:
    """Generate m strings of length n over an alphabet of size `symbols`.

    `planted` is the length of the square's half (default: n / 10). The family `evolved` uses the
    model `evolution`, or one sampled from `seed`.
    """
    require_choice("family", family, FAMILIES)
    require_integer("n", n, 2)
    require_integer("m", m, 1, MAX_TOTAL_LENGTH // n)
    require_integer("symbols", symbols, 1, 20_000)
    k = max(n // 10, 1) if planted is None else planted
    require_integer("planted", k, 1)
    require(2 * k <= n, f"two copies of {k} planted symbols do not fit in {n}")
    rng, alphabet = np.random.default_rng(seed), get_alphabet(symbols)
    require(evolution is None or family == "evolved", "evolution is for the family evolved")
    if family == "evolved":
        homologs = generate_homologs(n, m, symbols, evolution or Evolution.sample(rng), rng)
        return Sample([from_code_points(alphabet[row]) for row in homologs])
    if family == "mosaic":
        frequencies = rng.dirichlet(np.full(symbols, _MOSAIC_CONCENTRATION))
        return Sample(
            [from_code_points(alphabet[_generate_mosaic(n, frequencies, rng)]) for _ in range(m)]
        )
    codes = rng.integers(symbols, size=(m, n), dtype=np.int32)
    if family == "uniform":
        return Sample([from_code_points(alphabet[row]) for row in codes])
    half = rng.integers(symbols, size=k)
    cut_ranges = np.empty((m, 2), np.int64)
    for row, cut_range in zip(codes, cut_ranges):
        before, after = _COPY_RANGES[family](rng, n, k)
        if family == "flanked":
            flank = rng.random(n) < _FLANK_FRACTION
            flank[before.start : after.stop] = False
            row[flank] = rng.integers(symbols)
        first = before.start + np.sort(rng.choice(len(before), k, replace=False))
        second = after.start + np.sort(rng.choice(len(after), k, replace=False))
        row[first] = row[second] = half
        cut_range[:] = first[-1] + 1, second[0]
    return Sample(
        [from_code_points(alphabet[row]) for row in codes],
        from_code_points(alphabet[half]),
        cut_ranges,
    )
