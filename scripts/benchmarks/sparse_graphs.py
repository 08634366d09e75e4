"""Large sparse graphs on one core: independent sets beside greedy, and cliques beside NetworkX."""

from collections.abc import Iterator
from functools import partial

import networkx as nx
import numpy as np
from common import REPORT_SEED, create_parser, print_table, time_call
from scipy.spatial import KDTree

import lcsqs
from lcsqs.clique.greedy import find_greedy_independent_set
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.arrays import Ints

MEAN_DEGREE = 10


def generate_families(n: int) -> Iterator[tuple[str, Ints]]:
    rng, edges = np.random.default_rng(REPORT_SEED), n * MEAN_DEGREE // 2
    order = rng.permutation(n)
    yield "path", np.c_[order[1:], order[:-1]]
    yield "random tree", order[np.c_[np.arange(1, n), rng.integers(np.arange(1, n))]]
    yield "random bipartite", rng.integers(n // 2, size=(edges, 2)) + np.array([0, n // 2])
    yield "power law", (n * rng.random((edges, 2)) ** 3).astype(int)
    radius = (MEAN_DEGREE / n / np.pi) ** 0.5
    yield "unit discs", KDTree(rng.random((n, 2))).query_pairs(radius, output_type="ndarray")
    yield "random", rng.integers(n, size=(edges, 2))


def compute_networkx_clique_size(graph: nx.Graph) -> int:
    return max(map(len, nx.find_cliques(graph)))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--vertices", type=int, default=100_000)
    parser.add_argument("--time-limit", type=float, default=1)
    options = parser.parse_args()
    limits, rows = {"time_limit": options.time_limit, "workers": 1}, []
    for _, edges in generate_families(2000):  # Loads the kernels.
        for solve in (lcsqs.max_clique, lcsqs.max_independent_set):
            solve(Graph.from_edges(range(2000), edges), time_limit=0.05)
    for name, edges in generate_families(options.vertices):
        graph = Graph.from_edges(range(options.vertices), edges)
        independent_set, clique = (
            lcsqs.max_independent_set(graph, **limits),
            lcsqs.max_clique(graph, **limits),
        )
        size, peer = time_call(
            partial(compute_networkx_clique_size, nx.Graph(graph.edges().tolist()))
        )
        if clique.optimal and size != clique.size:
            raise RuntimeError(f"{name}: NetworkX finds a clique of {size}, not {clique.size}")
        row = [name, f"{find_greedy_independent_set(graph.lists).sum():,}"]
        for result in (independent_set, clique):
            row += [
                f"{result.size:,}{' (proven)' if result.optimal else ''}",
                f"{result.seconds:.3f}",
            ]
        rows.append([*row, f"{peer:.2f} ({peer / clique.seconds:.0f}×)"])
    print_table(
        ["Graph", "Greedy", "Independent set", "Seconds", "Clique", "Seconds", "NetworkX, s"], rows
    )


if __name__ == "__main__":
    main()
