"""Reads concatenated in one array, with their polynomial hashes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import as_pointer, multiply_add
from lcsqs.runtime.text import from_code_points, to_code_points

# Hashes wrap at 64 bits. Equal hashes are always confirmed by comparing symbols.
BASE = 0x5851F42D4C957F2D
INVERSE = pow(BASE, -1, 2**64) - 2**64 * (pow(BASE, -1, 2**64) >= 2**63)
_READS_PER_COPY = 128  # Few enough that the temporary copies stay in the cache.


class Reads(NamedTuple):
    """Reads in descending order of length."""

    symbols: Ints
    starts: Ints
    lengths: Ints
    hashes: Ints  # Of each whole read.


def encode_reads(texts: Sequence[str]) -> Reads:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    starts, ascii_only = np.cumsum(lengths) - lengths, all(map(str.isascii, texts))
    require_memory(int(lengths.sum()) * (2 if ascii_only else 6), "the reads")
    # An array that NumPy allocates gets huge pages, which speed up random access.
    symbols = np.empty(lengths.sum(), np.uint8 if ascii_only else np.uint32)
    for first in range(0, len(texts), _READS_PER_COPY):
        text = "".join(texts[first : first + _READS_PER_COPY])
        part = np.frombuffer(text.encode(), np.uint8) if ascii_only else to_code_points(text)
        symbols[starts[first] : starts[first] + len(text)] = part
    reads = Reads(symbols, starts, lengths, np.empty(len(texts), np.int64))
    _fill_hashes(reads)
    return reads


@inlined
def get_hash_slot(value: int, slots: int) -> int:
    return multiply_add(value ^ value >> 29, 0x2545F4914F6CDD1D, 0) >> 32 & (slots - 1)


@inlined
def are_substrings_equal(symbols: Bits, first: int, second: int, length: int) -> bool:
    text, differing = as_pointer(symbols), 0
    for offset in range(length):
        differing |= text[first + offset] != text[second + offset]
    return not differing


@inlined
def hash_substring(symbols: Ints, start: int, length: int) -> int:
    value = 0
    for offset in range(start, start + length):
        value = multiply_add(value, BASE, as_pointer(symbols)[offset])
    return value


@kernel
def _fill_hashes(reads: Reads) -> None:
    for read in range(len(reads.starts)):
        reads.hashes[read] = hash_substring(reads.symbols, reads.starts[read], reads.lengths[read])


def build_superstring(reads: Reads, merges: Ints) -> tuple[str, Ints]:
    """Return the concatenated fragments, and the start position of each read."""
    successors, overlaps, positions = np.full((3, len(reads.starts)), -1)
    successors[merges[:, 0]], overlaps[merges[:, 1]] = merges[:, 1], merges[:, 2]
    symbols = np.empty(reads.lengths.sum() - merges[:, 2].sum(), reads.symbols.dtype)
    _copy_reads(reads, successors, overlaps, positions, symbols)
    return str(symbols.data, "ascii") if symbols.itemsize == 1 else from_code_points(
        symbols
    ), positions


@kernel
def _copy_reads(
    reads: Reads, successors: Ints, overlaps: Ints, positions: Ints, symbols: Ints
) -> None:
    source, target, size = as_pointer(reads.symbols), as_pointer(symbols), 0
    for first in range(len(positions)):
        read = first if overlaps[first] < 0 else -1
        while read >= 0:
            overlap, start = max(overlaps[read], 0), reads.starts[read]
            positions[read] = position = size - overlap
            for offset in range(overlap, reads.lengths[read]):
                target[position + offset] = source[start + offset]
            size, read = position + reads.lengths[read], successors[read]
