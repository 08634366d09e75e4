"""Conversion of NumPy, SciPy and NetworkX graphs."""

from typing import Any

import numpy as np

from lcsqs.graphs.bitsets import is_symmetric
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.errors import require


def to_graph(graph: Any) -> Graph:
    """Convert an adjacency matrix, a SciPy sparse matrix or a NetworkX graph."""
    if isinstance(graph, Graph):
        return graph
    if hasattr(graph, "is_directed"):
        require(not graph.is_directed(), "the graph is directed; pass graph.to_undirected()")
        index = {node: number for number, node in enumerate(graph)}
        edges = np.fromiter((index[end] for edge in graph.edges() for end in edge), np.int64)
        return Graph.from_edges(list(index), edges)
    sparse = hasattr(graph, "tocoo")
    try:
        matrix: Any = graph if sparse else np.asarray(graph)
    except ValueError:
        matrix = np.empty(0)
    require(
        matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] and matrix.dtype.kind in "biuf",
        "expected a square adjacency matrix of booleans or numbers, or a NetworkX graph",
    )
    if matrix.dtype.kind == "f":
        require(
            not np.isnan(matrix.tocoo().data if sparse else matrix).any(), "the matrix contains NaN"
        )
    matrix = matrix if matrix.dtype == bool else matrix != 0
    result = (
        Graph.from_edges(range(matrix.shape[0]), np.column_stack(matrix.nonzero()))
        if sparse
        else Graph.from_matrix(matrix)
    )
    symmetric = not (matrix != matrix.T).nnz if sparse else is_symmetric(result.rows)
    require(symmetric, "the adjacency matrix is not symmetric; pass matrix | matrix.T")
    return result
