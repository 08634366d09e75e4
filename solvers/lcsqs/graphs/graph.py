"""The graph type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lcsqs.graphs import bitsets
from lcsqs.graphs.adjacency import (
    AdjacencyLists,
    build_lists_from_edges,
    convert_lists_to_rows,
    convert_rows_to_lists,
)
from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.errors import require

MAX_VERTICES = 50_000_000
_LIST_BITS_PER_EDGE = 64  # Two entries of 32 bits.
_BLOCK_ROWS = 256  # Rows that are unpacked at once.


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected graph without loops, on the vertices 0 to n − 1.

    It is stored as adjacency lists or as bitset rows, and computes the other form on demand.
    """

    form: AdjacencyLists | Bits
    labels: Sequence[Any]  # [vertex]: its name in the input

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def from_edges(cls, labels: Sequence[Any], edges: Ints) -> Graph:
        """Build a graph from pairs of indices into `labels`, ignoring direction, loops and
        duplicates.
        """
        n, edges = len(labels), np.ascontiguousarray(edges, np.int64).reshape(-1, 2)
        require(n <= MAX_VERTICES, f"{n:,} vertices exceed the limit of {MAX_VERTICES:,}")
        require(
            not len(edges) or 0 <= edges.min() <= edges.max() < n,
            f"an edge names a vertex outside the {n:,} of the graph",
        )
        if n > bitsets.MAX_ROWS or _LIST_BITS_PER_EDGE * len(edges) < n * n:
            return cls(build_lists_from_edges(n, edges), labels)
        rows = bitsets.allocate_rows(n)
        bitsets.add_edges(rows, edges)
        return cls(rows, labels)

    @classmethod
    def from_matrix(cls, matrix: Bits) -> Graph:
        """Build a graph from a symmetric boolean matrix, ignoring the diagonal."""
        rows = bitsets.allocate_rows(len(matrix))
        rows[:] = bitsets.pack_bits(matrix, rows.shape[1])
        bitsets.clear_loops(rows)
        return cls(rows, range(len(matrix)))

    @cached_property
    def rows(self) -> Bits:
        """The adjacency matrix as [vertex, 64-bit word]."""
        return (
            convert_lists_to_rows(self.form) if isinstance(self.form, AdjacencyLists) else self.form
        )

    @cached_property
    def lists(self) -> AdjacencyLists:
        return (
            self.form
            if isinstance(self.form, AdjacencyLists)
            else convert_rows_to_lists(self.form, self.degrees)
        )

    @cached_property
    def all_vertices(self) -> Bits:
        return bitsets.pack_bits(np.ones(len(self), bool), bitsets.count_row_words(len(self)))

    @cached_property
    def degrees(self) -> Ints:
        if isinstance(self.form, AdjacencyLists):
            return np.diff(self.form.starts)
        return np.bitwise_count(self.form).sum(axis=1, dtype=np.int64)

    @cached_property
    def edge_count(self) -> int:
        return int(self.degrees.sum()) // 2

    @property
    def density(self) -> float:
        return 2 * self.edge_count / max(len(self) * (len(self) - 1), 1)

    def edges(self) -> Ints:
        """Return [edge, 2]: each edge once, with the lower vertex first."""
        pairs = np.column_stack([np.arange(len(self)).repeat(self.degrees), self.lists.neighbours])
        return pairs[pairs[:, 0] < pairs[:, 1]]

    def complement(self) -> Graph:
        rows = self.rows ^ self.all_vertices
        bitsets.clear_loops(rows)
        return Graph(rows, self.labels)

    def get_submatrix(self, vertices: Ints) -> Bits:
        """Return the boolean adjacency matrix of `vertices`."""
        result = np.empty((len(vertices), len(vertices)), bool)
        for first in range(0, len(vertices), _BLOCK_ROWS):
            block = bitsets.unpack_bits(self.rows[vertices[first : first + _BLOCK_ROWS]], len(self))
            result[first : first + _BLOCK_ROWS] = block[:, vertices]
        return result
