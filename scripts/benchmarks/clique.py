"""Seconds to an independent set of the target size in G(n, q): the paper's Tables 1 to 3.

Every search has one core and the graph in memory. A miss counts as the time limit, which favours
the slower searches. --lemon adds LEMON's local search, and needs g++ and liblemon-dev.
"""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import REPORT_SEED, SCRIPT_DIRECTORY, create_parser, print_table

from lcsqs import load_clique_area, max_independent_set
from lcsqs.clique.backtracking import RestrictedSearch
from lcsqs.clique.local_search import ReactiveSearch
from lcsqs.graphs.graph import Graph
from lcsqs.runtime.budget import Budget
from lcsqs.verification import verify_vertices
from lcsqs_learn.areas.clique_samples import generate_random_graph

TABLES = {
    "1+3": [(816, 0.5, 14), (1122, 0.5, 15), (1591, 0.5, 16), (2700, 0.7, 11), (1262, 0.3, 26)],
    "2": [(2293, 0.5, 16), (3329, 0.5, 17), (4851, 0.5, 18)],
}


def measure_seconds_to_target(name: str, graph: Graph, q: float, target: int, limit: int) -> float:
    if name in ("Default", "With the area"):
        area = None if name == "Default" else f"gnp-{q}"
        return min(max_independent_set(graph, target, area, limit, workers=1).seconds, limit)
    graph = graph.complement()
    stages = load_clique_area(f"gnp-{q}").stages["independent"] if name == "Learned" else None
    budget = Budget(limit)
    search = ReactiveSearch(graph, 0) if name == "Reactive" else RestrictedSearch(graph, stages)
    while not budget.expired:
        clique = search.run(target, 10**7)
        if clique is not None and len(clique) == target:
            seconds = budget.elapsed
            verify_vertices(graph, clique, independent=False)
            return min(seconds, limit)
    return limit


def measure_lemon_seconds(program: Path, graph: Graph, target: int, limit: int) -> float:
    file = program.with_name("graph")
    graph.get_submatrix(np.arange(len(graph))).tofile(file)
    output = subprocess.check_output([program, file, *map(str, (len(graph), target, limit))])
    return min(max(float(output or limit), 1e-3), limit)


def main(directory: Path) -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--table", choices=list(TABLES), default="1+3")
    parser.add_argument("--graphs", type=int, default=40)
    parser.add_argument("--time-limit", type=int, default=5)
    parser.add_argument("--lemon", action="store_true")
    parser.add_argument("--seed", type=int, default=REPORT_SEED)
    options = parser.parse_args()
    limit, lemon = options.time_limit, directory / "lemon"
    names = ["With the area", "Default", "Learned", "Unlearned", "Reactive"]
    if options.lemon:
        source = SCRIPT_DIRECTORY / "lemon_clique.cpp"
        subprocess.run(["g++", "-O3", "-march=native", "-o", lemon, source, "-llemon"], check=True)
    rows, means = [], defaultdict(list)
    for n, q, target in TABLES[options.table]:
        times = defaultdict(list)
        for name in names:  # Loads the kernels, the area and its first stages.
            measure_seconds_to_target(name, generate_random_graph(n, q, 0), q, target, limit)
        for index in range(options.graphs):
            graph = generate_random_graph(n, q, (options.seed, n, index))
            for name in names:
                times[name].append(measure_seconds_to_target(name, graph, q, target, limit))
            if options.lemon:
                times["LEMON"].append(
                    measure_lemon_seconds(lemon, graph.complement(), target, limit)
                )
        row: list[object] = [n, q, target]
        for name, seconds in times.items():
            row.append(f"{geometric_mean(seconds):.4f} ({sum(s < limit for s in seconds)})")
            means[name].append(geometric_mean(seconds))
        rows.append(row)
    print(f"Geometric mean of seconds (targets reached of {options.graphs})\n")
    rows.append(["all", "", "", *(f"{geometric_mean(values):.4f}" for values in means.values())])
    print_table(["n", "q", "Target", *means], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
