import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcsqs import InputError
from lcsqs.graphs.graph import Graph


@given(st.integers(1, 300), st.integers(0, 2000), st.integers(0, 999))
def test_both_representations_drop_loops_and_duplicates(n, count, seed):
    edges = np.random.default_rng(seed).integers(n, size=(count, 2))
    matrix = np.zeros((n, n), bool)
    matrix[edges[:, 0], edges[:, 1]] = matrix[edges[:, 1], edges[:, 0]] = True
    np.fill_diagonal(matrix, False)
    graph = Graph.from_edges(range(n), edges)
    assert np.array_equal(graph.get_submatrix(np.arange(n)), matrix)
    assert np.array_equal(graph.edges(), np.argwhere(np.triu(matrix)))
    assert np.array_equal(graph.degrees, matrix.sum(axis=1))


def test_large_sparse_graph_needs_no_matrix():
    graph = Graph.from_edges(range(10**6), [(5, 999_999), (999_999, 5), (7, 7)])
    assert graph.edges().tolist() == [[5, 999_999]]


def test_edge_outside_the_graph_is_rejected():
    with pytest.raises(InputError, match="outside"):
        Graph.from_edges(range(3), [(0, 3)])
