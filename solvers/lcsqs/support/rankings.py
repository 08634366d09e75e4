"""Cheap per-string statistics: shared k-mer counts, and the slack of a solution."""

import math
from collections.abc import Sequence

import numpy as np

from lcsqs.runtime.arrays import Bits, Floats, Ints
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import as_pointer
from lcsqs.runtime.text import to_code_points, to_compact_code_points

# Limits on the strings that are compared with all others.
_MAX_CENTRES, _MAX_COMPARED_SYMBOLS = 12, 5_000_000
_KMER_SPARSITY = 4  # k is chosen so that a string contains 1 / this of all possible k-mers.
_MAX_KMER_LENGTH = 12
_HASH_FACTOR = np.uint32(2654435761)
_EXTRA_TABLE_BITS = 4


def count_shared_kmers(strings: Sequence[str], group_size: int) -> Floats:
    """Return each string's excess of k-mers shared with a centre string, over the random
    expectation.

    Outliers and fragments share few. The centre maximises the `group_size`-th largest count.
    """
    lengths, symbols = np.array(list(map(len, strings))), to_compact_code_points("".join(strings))
    ends, median_length = np.cumsum(lengths), max(int(np.median(lengths)), 1)
    frequencies = np.bincount(symbols, minlength=1) / max(len(symbols), 1)
    match_probability = float(np.clip(frequencies @ frequencies, 1e-6, 0.9))
    kmer_length = min(
        math.ceil(math.log(_KMER_SPARSITY * median_length) / -math.log(match_probability)),
        _MAX_KMER_LENGTH,
    )
    hashes = symbols.astype(np.uint32)
    for back in range(1, kmer_length):
        hashes *= _HASH_FACTOR
        hashes[back:] += symbols[:-back]
    bits = int(lengths.max()).bit_length() + _EXTRA_TABLE_BITS
    hashes *= _HASH_FACTOR
    hashes >>= np.uint32(32 - bits)

    def count_shared_with(centre: int) -> Floats:
        is_present = np.zeros(2**bits, bool)
        is_present[hashes[ends[centre] - lengths[centre] : ends[centre]]] = True
        shared = np.empty(len(strings), np.int64)
        _count_present(hashes, is_present, ends, shared)
        expected_counts = lengths * min(lengths[centre] * match_probability**kmer_length, 1)
        return np.minimum(shared - expected_counts, lengths[centre])

    count = min(len(strings), _MAX_CENTRES, max(_MAX_COMPARED_SYMBOLS // max(len(hashes), 1), 2))
    centres = np.linspace(0, len(strings) - 1, count).round().astype(int).tolist()
    return max(map(count_shared_with, centres), key=lambda shared: np.sort(shared)[-group_size])


@kernel
def _count_present(hashes: Ints, is_present: Bits, ends: Ints, counts: Ints) -> None:
    start = 0
    for string in range(len(ends)):
        count = 0
        for offset in range(start, ends[string]):
            count += as_pointer(is_present)[as_pointer(hashes)[offset]]
        counts[string], start = count, ends[string]


def compute_slacks(solution: str, strings: Sequence[str]) -> Ints:
    """Return the gap between the leftmost embedding of the first half and the rightmost of the
    second.

    A negative slack means that `solution` does not embed, and its size says by how much.
    """
    ends, slack = np.cumsum(list(map(len, strings)), dtype=int), np.empty(len(strings), np.int64)
    _fill_slacks(to_code_points(solution), to_compact_code_points("".join(strings)), ends, slack)
    return slack


@kernel
def _fill_slacks(solution: Ints, text: Ints, ends: Ints, slack: Ints) -> None:
    start, middle = 0, len(solution) // 2
    for string in range(len(ends)):
        symbols, start = text[start : ends[string]], ends[string]
        forward = _measure_embedding(solution[:middle], symbols, False)
        slack[string] = (
            len(symbols) - forward - _measure_embedding(solution[middle:], symbols, True)
        )


@subroutine
def _measure_embedding(solution: Ints, string: Ints, backward: bool) -> int:
    """Return the symbols read to embed `solution`. Each unmatched symbol counts as one more."""
    read = matched = 0
    while matched < len(solution) and read < len(string):
        expected = as_pointer(solution)[len(solution) - 1 - matched if backward else matched]
        matched += as_pointer(string)[len(string) - 1 - read if backward else read] == expected
        read += 1
    return read + len(solution) - matched
