from itertools import combinations

import networkx as nx
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs.clique.area import Stage
from lcsqs.clique.backtracking import RestrictedSearch
from lcsqs.clique.exact import ExactCliqueSearch
from lcsqs.clique.local_search import ReactiveSearch
from lcsqs.graphs.conversion import to_graph
from lcsqs.restriction_tree import Box
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.runtime.simd import extract_bits, portable_extract_bits
from lcsqs.verification import verify_vertices
from lcsqs_learn.areas.clique_samples import (
    compute_solution_paths,
    generate_random_graph,
    sample_node_paths,
)

graphs = st.builds(nx.gnp_random_graph, st.integers(1, 45), st.floats(0, 1), st.integers(0, 999))


def compute_clique_number(graph):
    return nx.max_weight_clique(graph, weight=None)[1]


def is_clique(graph, vertices):
    return all(graph.has_edge(u, v) for u, v in combinations(vertices, 2))


@given(graphs, st.sampled_from([None, "gnp-0.5"]))
def test_small_graphs_are_solved_to_optimality(graph, area):
    clique, independent = (
        lcsqs.max_clique(graph, area=area),
        lcsqs.max_independent_set(graph, None, area),
    )
    assert clique.optimal and clique.size == compute_clique_number(graph)
    assert independent.optimal and independent.size == compute_clique_number(nx.complement(graph))
    assert is_clique(graph, clique.vertices)
    assert not graph.subgraph(independent.vertices).edges


@given(graphs)
def test_each_search_reaches_the_optimum_alone(graph):
    size, bits = compute_clique_number(graph), to_graph(graph)
    for search in (RestrictedSearch(bits), ReactiveSearch(bits, 0), ExactCliqueSearch(bits)):
        clique = search.run(size, 10**8).tolist()
        assert len(set(clique)) == size and is_clique(graph, clique)
    exact_search = ExactCliqueSearch(bits)
    assert exact_search.run(size + 1, 10**8) is None and exact_search.finished


@pytest.mark.parametrize("seed", range(4))
def test_box_of_a_solution_finds_it_in_the_first_stage(seed):
    """The learner and the search have to agree on coordinates, through compaction too."""
    rng = np.random.default_rng(seed)
    matrix = generate_random_graph(700, 0.3, seed).get_submatrix(np.arange(700))
    planted = rng.choice(700, 12, replace=False)
    matrix[np.ix_(planted, planted)] = True
    graph = to_graph(matrix)
    paths = compute_solution_paths(graph, planted[None], 1.0)
    ranks, min_candidates = tuple(paths.ranks[0].tolist()), (0, *paths.sizes[0, 1:].tolist())
    search = RestrictedSearch(graph, {12: (Stage((Box(sum(ranks), ranks),), min_candidates),)})
    assert sorted(search.run(12, 10**8)) == sorted(planted) and search.stage_number == 1
    tighter = RestrictedSearch(graph, {12: (Stage((Box(sum(ranks) - 1, ranks),), min_candidates),)})
    assert tighter.run(12, 10**9) is not None and tighter.stage_number > 1


def test_node_sample_estimates_the_total_work():
    graph = generate_random_graph(60, 0.5, 1)
    exact = sample_node_paths(graph, 5, 10**12, np.random.default_rng(0)).weights.sum()
    sampled = [
        sample_node_paths(graph, 5, 100, np.random.default_rng(s)).weights.sum() for s in range(40)
    ]
    assert np.mean(sampled) == pytest.approx(exact, rel=0.25)


def test_exhausted_area_is_widened():
    graph = nx.gnp_random_graph(120, 0.5, 4)
    search = RestrictedSearch(to_graph(graph), {9: (Stage((Box(0),), (0, 90, 90, 90)),)})
    clique = search.run(compute_clique_number(graph), 10**9).tolist()
    assert len(clique) == compute_clique_number(graph) and is_clique(graph, clique)


@pytest.mark.parametrize(("q", "n", "target"), [(0.3, 300, 19), (0.5, 350, 12), (0.7, 4500, 10)])
def test_pretrained_areas_generalise_to_other_sizes(q, n, target):
    stages = lcsqs.load_clique_area(f"gnp-{q}").stages["independent"]
    search = RestrictedSearch(generate_random_graph(n, q, 5).complement(), stages)
    assert len(search.run(target, 10**9)) == target


@numba.njit
def extract_both_ways(word, mask):
    return extract_bits(word, mask), portable_extract_bits(word, mask)


@given(st.integers(0, 2**64 - 1), st.integers(0, 2**64 - 1))
def test_portable_bit_extraction_matches_the_instruction(word, mask):
    chosen = [word >> position & 1 for position in range(64) if mask >> position & 1]
    expected = sum(value << position for position, value in enumerate(chosen))
    assert extract_both_ways(np.uint64(word), np.uint64(mask)) == (expected, expected)


def test_all_graph_types_give_the_same_size():
    graph = nx.gnp_random_graph(130, 0.3, 2)
    forms = graph, nx.to_numpy_array(graph) > 0, nx.to_scipy_sparse_array(graph)
    assert {lcsqs.max_clique(form).size for form in forms} == {compute_clique_number(graph)}
    assert lcsqs.max_clique(nx.Graph([("a", "b"), ("b", "b")])).vertices == ("a", "b")
    assert lcsqs.max_clique(nx.Graph()).size == 0


def test_target_stops_the_search_or_is_proven_infeasible():
    graph = nx.gnp_random_graph(60, 0.5, 1)
    assert lcsqs.max_clique(graph, target=3).size == 3
    assert "no set of the target size exists" in lcsqs.max_clique(graph, target=30).warnings


def test_area_warns_about_a_different_density():
    assert "density" in lcsqs.max_clique(nx.path_graph(30), area="gnp-0.5").warnings[0]


def test_auto_selects_an_area_only_for_a_matching_random_graph():
    def get_selected_area(graph):
        return lcsqs.max_independent_set(graph, 5, "auto").area

    graphs = [generate_random_graph(400, q, 0) for q in (0.3, 0.5, 0.7, 0.4)]
    assert list(map(get_selected_area, graphs)) == ["gnp-0.3", "gnp-0.5", "gnp-0.7", "none"]
    halves = np.arange(400) < 200
    assert (
        get_selected_area(halves[:, None] != halves)
        == get_selected_area(generate_random_graph(50, 0.5, 0))
        == "none"
    )


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.triu(np.ones((70, 70), bool), 66), "not symmetric"),
        (np.ones((2, 3)), "square"),
        ([[0, 1], [1]], "square"),
        (nx.DiGraph([(1, 2)]), "directed"),
    ],
)
def test_invalid_graphs_raise_an_error_with_the_cause(graph, cause):
    with pytest.raises(lcsqs.InputError, match=cause):
        lcsqs.max_clique(graph)


@pytest.mark.parametrize(
    ("vertices", "independent"), [([0, 2], False), ([0, 1], True), ([0, 0], True)]
)
def test_verification_rejects_invalid_sets(vertices, independent):
    with pytest.raises(InvalidSolutionError):
        verify_vertices(to_graph(nx.path_graph(3)), np.array(vertices), independent)
