import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs.clique.annealing import Annealing, ComponentSets
from lcsqs.clique.bipartite import Matching
from lcsqs.clique.greedy import (
    compute_degeneracy_order,
    find_greedy_clique,
    find_greedy_independent_set,
)
from lcsqs.clique.reductions import Reduction
from lcsqs.clique.subgraphs import SubgraphSearch, SubgraphSet, build_subgraph
from lcsqs.graphs.adjacency import find_components
from lcsqs.graphs.conversion import to_graph
from lcsqs.graphs.graph import Graph

seeds = st.integers(0, 999)
sparse_graphs = st.builds(
    lambda n, degree, seed: nx.gnm_random_graph(n, int(n * degree / 2), seed),
    st.integers(1, 40),
    st.floats(0, 7),
    seeds,
)


def compute_independence_number(graph):
    return nx.max_weight_clique(nx.complement(graph), weight=None)[1]


def to_networkx(lists):
    graph = nx.empty_graph(len(lists.starts) - 1)
    graph.add_edges_from(Graph(lists, range(len(graph))).edges().tolist())
    return graph


def create_shuffled_graph(n, edges):
    return Graph.from_edges(range(n), np.random.default_rng(0).permutation(n)[np.array(edges, int)])


def generate_edges(n, count):
    return np.random.default_rng(1).integers(n, size=(count, 2))


@given(sparse_graphs)
def test_degeneracy_order_removes_minimum_degree_vertices(graph):
    order, degrees = compute_degeneracy_order(to_graph(graph).lists)
    for vertex, degree in zip(order[::-1], degrees[::-1]):
        assert degree == graph.degree[vertex] == min(dict(graph.degree).values())
        graph.remove_node(vertex)
    assert not graph


@given(sparse_graphs)
def test_greedy_set_takes_minimum_degree_vertices(graph):
    left = set(np.flatnonzero(find_greedy_independent_set(to_graph(graph).lists)).tolist())

    def can_follow(rest):
        minimum = min(dict(rest.degree).values(), default=0)
        return not rest or any(
            can_follow(rest.subgraph(set(rest) - {v, *rest[v]}).copy())
            for v in left & set(rest)
            if rest.degree[v] == minimum
        )

    assert not graph.subgraph(left).edges and can_follow(graph)


@given(st.integers(1, 80), st.floats(0, 1), seeds)
def test_greedy_clique_follows_decreasing_degree(n, density, seed):
    graph, expected = nx.gnp_random_graph(n, density, seed), []
    for vertex in sorted(graph, key=graph.degree, reverse=True):
        expected += [vertex] * all(graph.has_edge(vertex, other) for other in expected)
    assert find_greedy_clique(to_graph(graph)).tolist() == expected


@given(sparse_graphs)
def test_components_match_networkx(graph):
    parts = find_components(to_graph(graph).lists)
    actual = [(parts.get_vertices(c).tolist(), flag) for c, flag in enumerate(parts.bipartite)]
    expected = map(sorted, nx.connected_components(graph))
    assert actual == [(part, nx.is_bipartite(graph.subgraph(part))) for part in expected]


@given(sparse_graphs, st.sampled_from([1, 10**6]))
def test_reductions_preserve_the_optimum_and_are_exhaustive(graph, steps):
    reduction = Reduction(to_graph(graph).lists)
    while not reduction.run(steps):
        pass
    rest = to_networkx(reduction.build_remainder())
    assert all(degree > 2 for _, degree in rest.degree)
    assert not any({*rest[u]} - {v} <= {*rest[v]} for u in rest for v in rest[u])
    best = nx.max_weight_clique(nx.complement(rest), weight=None)[0]
    lifted = reduction.lift_solution(np.isin(np.arange(len(rest)), best)).tolist()
    assert len(lifted) == compute_independence_number(graph) and not graph.subgraph(lifted).edges


@given(st.integers(1, 60), st.integers(1, 60), st.floats(0.001, 0.15), seeds)
def test_matching_gives_a_maximum_set_of_a_bipartite_graph(n, m, density, seed):
    graph, left = nx.bipartite.random_graph(n, m, density, seed), np.arange(n + m) < n
    matching = Matching(to_graph(graph).lists, left, ~left)
    while matching.augment():
        pass
    chosen = np.flatnonzero(matching.get_independent_set()).tolist()
    assert len(chosen) == n + m - len(nx.bipartite.maximum_matching(graph, range(n))) // 2
    assert not graph.subgraph(chosen).edges


@given(sparse_graphs)
def test_annealing_reaches_the_optimum_of_every_component(graph):
    lists = to_graph(graph).lists
    parts, chosen = (
        find_components(lists),
        np.isin(graph, [*nx.maximal_independent_set(graph, seed=0)]),
    )
    record = ComponentSets(
        chosen, np.bincount(parts.component_of[chosen]), np.zeros(len(parts.bipartite), bool)
    )
    Annealing(lists, parts, record, 0).run(400_000)
    assert chosen.sum() == record.sizes.sum() == compute_independence_number(graph)
    assert not graph.subgraph(np.flatnonzero(chosen).tolist()).edges


@pytest.mark.parametrize("size", [1, 63, 64, 65, 300])
def test_subgraph_is_induced_by_its_members(size):
    graph = Graph.from_edges(range(400), generate_edges(400, 2000))
    members = np.random.default_rng(size).permutation(400)[:size].astype(np.int32)
    expected = Graph.from_matrix(graph.get_submatrix(members))
    assert np.array_equal(build_subgraph(graph.lists, members, False).rows, expected.rows)
    assert np.array_equal(
        build_subgraph(graph.lists, members, True).rows, expected.complement().rows
    )


@given(sparse_graphs, st.booleans(), st.sampled_from([1, 10**6]))
def test_subgraph_search_is_resumable(graph, independent, work):
    sets = [np.arange(first, len(graph), 1 + first, dtype=np.int32) for first in range(3)]
    starts = np.cumsum([0, *map(len, sets)])
    family = SubgraphSet(starts, np.concatenate(sets), np.zeros(3, np.int64), np.zeros(3, bool))
    search = SubgraphSearch(to_graph(graph).lists, family, independent)
    search.counters[-1] = 40  # So little a pass that several are needed.
    conflicts = graph if independent else nx.complement(graph)
    while not search.finished:
        if actual := search.run(1, work):
            index, vertices = actual
            assert not conflicts.subgraph(vertices.tolist()).edges
            family.known[index] = len(vertices)
    assert family.known.tolist() == [
        compute_independence_number(conflicts.subgraph(s)) for s in sets
    ]


N = 60_000
V = np.arange(N)
PETERSEN = np.array(nx.petersen_graph().edges)
GRID = V.reshape(200, 300)
KNOWN = {
    "no edges": ([], N, 1),
    "path": (np.c_[V[:-1], V[1:]], N // 2, 2),
    "odd cycle": (np.c_[V[1:], np.roll(V[1:], 1)], N // 2, 2),
    "star": (np.c_[0 * V, V], N - 1, 2),
    "wheel": (np.r_[np.c_[0 * V, V], np.c_[V[1:], np.roll(V[1:], 1)]], N // 2 - 1, 3),
    "intervals": (np.vstack([np.c_[V[:-k], V[k:]] for k in range(1, 6)]), N // 6, 6),
    "three hubs": (np.vstack([np.c_[0 * V[3:] + hub, V[3:]] for hub in range(3)]), N - 3, 2),
    "torus": (np.vstack([np.c_[V, np.roll(GRID, 1, axis).ravel()] for axis in (0, 1)]), N // 2, 2),
    "Petersen graphs": ((PETERSEN + V[::10, None, None]).reshape(-1, 2), 4 * N // 10, 2),
}


@pytest.mark.parametrize("name", KNOWN)
def test_large_structured_graphs_are_solved_to_optimality(name):
    edges, independent, clique = KNOWN[name]
    graph = create_shuffled_graph(N, edges)
    results = lcsqs.max_independent_set(graph), lcsqs.max_clique(graph)
    assert [(r.size, r.optimal) for r in results] == [(independent, True), (clique, True)]


@pytest.mark.parametrize("options", [{}, {"area": "gnp-0.5"}, {"target": 25_000}, {"area": "auto"}])
def test_greedy_solution_is_returned_under_any_limit(options):
    path = create_shuffled_graph(50_000, np.c_[V[:49_999], V[1:50_000]])
    assert lcsqs.max_independent_set(path, time_limit=1e-9, **options).size == 25_000


def test_dense_graph_gets_a_greedy_solution():
    sides = np.arange(3000) % 3
    assert lcsqs.max_independent_set(sides[:, None] != sides, time_limit=1e-9).size == 1000


def test_nearly_complete_graph_is_solved_through_its_complement():
    matrix = ~nx.to_numpy_array(nx.cycle_graph(1001), dtype=bool)
    results = lcsqs.max_clique(matrix), lcsqs.max_independent_set(matrix)
    assert [(r.size, r.optimal) for r in results] == [(500, True), (2, True)]


@pytest.mark.parametrize(("count", "n"), [(6, 50), (2, 210)])
def test_dense_components_are_solved_separately(count, n):
    parts = [nx.gnp_random_graph(n, 0.6, seed) for seed in range(count)]
    result = lcsqs.max_independent_set(nx.disjoint_union_all(parts))
    assert result.optimal and result.size == sum(map(compute_independence_number, parts))


def test_clique_is_found_outside_the_densest_subgraph():
    decoy = np.argwhere(np.ones((80, 80))) + np.array([0, 80])
    planted = np.argwhere(np.ones((9, 9))) + 500
    result = lcsqs.max_clique(
        create_shuffled_graph(N, np.r_[decoy, planted, generate_edges(N, 3 * N)])
    )
    assert (result.size, result.optimal) == (9, True)


def test_dense_core_of_a_sparse_graph_gets_local_search():
    core = nx.gnp_random_graph(300, 0.9, 0)
    size = lcsqs.max_clique(core, target=43).size
    graph = create_shuffled_graph(N, np.r_[np.array(core.edges), generate_edges(N, N)])
    assert lcsqs.max_clique(graph, target=43).size == size == 43


def test_search_beats_greedy_on_a_large_random_graph():
    graph = create_shuffled_graph(N, generate_edges(N, 5 * N))
    target = int(1.03 * find_greedy_independent_set(graph.lists).sum())
    assert lcsqs.max_independent_set(graph, target, time_limit=60).size == target
