"""Vertex sets as bitsets, and adjacency matrices as rows of bitsets."""

from typing import Any

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.errors import require
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import popcount

MAX_ROWS = 50_000  # The dense searches store a vertex in 16 bits.
VECTOR_WORDS = 4  # A row is a whole number of vectors.


def count_row_words(n: int) -> int:
    return max(-(-n // (64 * VECTOR_WORDS)), 1) * VECTOR_WORDS


def allocate_rows(n: int) -> Bits:
    require(n <= MAX_ROWS, f"{n:,} vertices exceed the limit of {MAX_ROWS:,} for a dense graph")
    require_memory(n * n / 2, f"a dense graph of {n:,} vertices")  # The searches make copies.
    return np.zeros((n, count_row_words(n)), np.uint64)


def pack_bits(flags: Bits, words: int) -> Bits:
    """Pack booleans along the last axis into this many 64-bit `words`."""
    result = np.zeros((*flags.shape[:-1], 8 * words), np.uint8)
    result[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return result.view(np.uint64)


def unpack_bits(words: Bits, n: int) -> Bits:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)


@inlined
def get_bit_mask(vertex: Any) -> Any:
    """Return the mask of `vertex` within word `vertex >> 6`."""
    return np.uint64(1) << np.uint64(vertex & 63)


@inlined
def count_intersection(
    first: Any, first_offset: int, second: Any, second_offset: int, words: int
) -> int:
    """Return the size of the intersection of two bitsets, given as pointers and word offsets."""
    if words == 1:
        return popcount(first[first_offset] & second[second_offset])
    if words == 2:
        low = popcount(first[first_offset] & second[second_offset])
        return low + popcount(first[first_offset + 1] & second[second_offset + 1])
    size = 0
    for word in range(words):
        size += popcount(first[first_offset + word] & second[second_offset + word])
    return size


@kernel
def add_edges(rows: Bits, edges: Ints) -> None:
    for edge in range(len(edges)):
        u, v = edges[edge, 0], edges[edge, 1]
        if u != v:
            rows[u, v >> 6] |= get_bit_mask(v)
            rows[v, u >> 6] |= get_bit_mask(u)


@kernel
def clear_loops(rows: Bits) -> None:
    for vertex in range(len(rows)):
        rows[vertex, vertex >> 6] &= ~get_bit_mask(vertex)


@kernel
def is_symmetric(rows: Bits) -> bool:
    for word in range(-(-len(rows) // 64)):
        for u in range(64 * word, len(rows)):
            transposed, shift = np.uint64(0), np.uint64(u & 63)
            for v in range(64 * word, min(64 * word + 64, len(rows))):
                transposed |= (rows[v, u >> 6] >> shift & np.uint64(1)) << np.uint64(v & 63)
            if transposed != rows[u, word]:
                return False
    return True
