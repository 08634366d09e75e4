"""`area="auto"` against no area and each pretrained area, at equal time on one core.

Some kinds of input are outside the domain of every pretrained area.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from common import REPORT_SEED, create_parser, print_table

import lcsqs
from lcsqs.clique.local_search import ReactiveSearch
from lcsqs.graphs.graph import Graph
from lcsqs.io.model_files import list_pretrained
from lcsqs_learn.areas.clique_samples import generate_random_graph
from lcsqs_learn.areas.pairs import generate_pair
from lcsqs_learn.areas.sources import generate_source, sample_reads
from lcsqs_learn.areas.superstring import shuffle_reads
from lcsqs_learn.significance import run_paired_tests

Trial = Callable[
    [str | None], tuple[float, str]
]  # Maps an area to a score and the area that was used.
Kinds = Mapping[str, Callable[[np.random.Generator], Trial]]

STRING_LENGTH, VERTEX_COUNT = 200_000, 1200
CLIQUE_SECONDS, SUPERSTRING_SECONDS = 0.03, 0.5
ORACLE_WORK = 200_000_000  # Of the local search that sets a graph's target.


def create_lcs_trial(domain: str, alphabet_size: int, rng: np.random.Generator) -> Trial:
    strings = generate_pair(domain, STRING_LENGTH, alphabet_size, 1, rng)[:2]
    solve = lcsqs.longest_common_subsequence
    exact = solve(strings).length
    auto = min((solve(strings, "auto") for _ in range(2)), key=lambda result: result.seconds)
    limit = None if auto.optimal else auto.seconds

    def run_trial(area: str | None) -> tuple[float, str]:
        result = auto if area == "auto" else solve(strings, area, time_limit=limit)
        return 100 * result.length / exact, result.area

    return run_trial


def create_clique_trial(density: float, unevenness: float, rng: np.random.Generator) -> Trial:
    graph = generate_random_graph(VERTEX_COUNT, density, rng)
    if unevenness:
        probabilities = density + rng.uniform(-unevenness, unevenness, VERTEX_COUNT)
        upper = np.triu(
            rng.random((VERTEX_COUNT, VERTEX_COUNT)) < (probabilities + probabilities[:, None]) / 2,
            1,
        )
        graph = Graph.from_matrix(upper | upper.T)
    target = len(ReactiveSearch(graph, rng).run(VERTEX_COUNT, ORACLE_WORK))

    def run_trial(area: str | None) -> tuple[float, str]:
        result = lcsqs.max_clique(graph, target, area, CLIQUE_SECONDS, workers=1)
        return 100 * (result.size == target), result.area

    return run_trial


def create_superstring_trial(domain: str, source_length: int, rng: np.random.Generator) -> Trial:
    reads = shuffle_reads(sample_reads(generate_source(domain, source_length, rng), 500, 5, rng), 0)

    def run_trial(area: str | None) -> tuple[float, str]:
        result = lcsqs.shortest_superstring(reads, area, SUPERSTRING_SECONDS)
        return result.greedy_length - result.length, result.area

    return run_trial


PROBLEMS: dict[str, tuple[str, int, Kinds]] = {
    "lcs": (
        "Percent of the optimum in the time that auto took",
        4,
        {
            "2 symbols": partial(create_lcs_trial, "uniform", 2),
            "4 symbols": partial(create_lcs_trial, "uniform", 4),
            "20 symbols": partial(create_lcs_trial, "uniform", 20),
            "related, drifting": partial(create_lcs_trial, "drift", 4),
        },
    ),
    "clique": (
        f"Percent of the targets reached in {CLIQUE_SECONDS} s",
        40,
        {f"q = {q}": partial(create_clique_trial, q, 0) for q in (0.3, 0.5, 0.7, 0.4, 0.6)}
        | {"q = 0.5, uneven": partial(create_clique_trial, 0.5, 0.25)},
    ),
    "superstring": (
        f"Symbols saved over greedy in {SUPERSTRING_SECONDS} s",
        4,
        {
            "uniform": partial(create_superstring_trial, "uniform", 200_000),
            "repeats": partial(create_superstring_trial, "repeats", 200_000),
        },
    ),
}


def compare_areas(problem: str) -> None:
    title, instances, kinds = PROBLEMS[problem]
    areas = ["auto", "none", *list_pretrained(problem)]
    scores: dict[str, list[float]] = {area: [] for area in areas}
    rows: list[list[Any]] = []
    for number, (kind, create_trial) in enumerate(kinds.items()):
        selections = Counter[str]()
        for index in range(-1, instances):  # The first only loads kernels and areas.
            run_trial = create_trial(np.random.default_rng([REPORT_SEED, number, index + 1]))
            results = {area: run_trial(None if area == "none" else area) for area in areas}
            if index >= 0:
                selections[results["auto"][1]] += 1
                for area, (score, _) in results.items():
                    scores[area].append(score)
        selected = ", ".join(f"{name} ({count})" for name, count in selections.most_common())
        rows.append([kind, selected, *(f"{fmean(s[-instances:]):.5g}" for s in scores.values())])
    rows.append(["all", "", *(f"{fmean(values):.5g}" for values in scores.values())])
    print(f"{title}, means of {instances}\n")
    print_table(["Input", "Selected", *areas], rows)
    (test,) = run_paired_tests({area: scores[area] for area in ("auto", "none")}, "none")
    print(f"auto against none: {test.wins} wins, {test.losses} losses, p = {test.p:.2g}\n")


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("problems", nargs="+", choices=list(PROBLEMS))
    for problem in parser.parse_args().problems:
        compare_areas(problem)
