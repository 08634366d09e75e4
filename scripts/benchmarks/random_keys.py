"""The random-key examples on OR-Library: the quality of each guide at equal time, on one core.

Each BRKGA's greedy rate is chosen for each limit on generated instances. Times include the guide.
"""

import argparse
import csv
import lzma
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import optimize

import lcsqs_learn
from lcsqs_learn.tables import format_markdown_table

EXAMPLES = Path(__file__).parents[1] / "examples"
GREEDY_RATES = (0.6, 0.7, 0.8, 0.9, 0.95)
LIMITS: dict[str, dict[str, Any]] = {
    "One decode": {"evaluations": 1},
    "1,000 decodes": {"evaluations": 1000},
    "0.1 s": {"time_limit": 0.1},
    "1 s": {"time_limit": 1.0},
}
TUNING_SEED, TUNING_COUNT = 1234, 6

type Guide = Callable[[Any], Any]


def read_xz(path: Path) -> str:
    return lzma.decompress(path.read_bytes()).decode()


def load_knapsack(data: Path, file_name: str) -> SimpleNamespace:
    example = runpy.run_path(str(EXAMPLES / "knapsack.py"))
    instances = example["parse_instances"](read_xz(data / f"{file_name}.txt.xz"))
    n, m = instances[0].weights.shape
    return SimpleNamespace(
        task=example["Knapsack"](),
        instances={(f"{file_name}.txt", index): each for index, each in enumerate(instances)},
        shapes=[SimpleNamespace(n=n, m=m)],
        to_program=lambda each: (-each.profits, each.weights.T, each.capacities),
    )


def load_set_cover(data: Path) -> SimpleNamespace:
    example = runpy.run_path(str(EXAMPLES / "set_cover.py"))
    return SimpleNamespace(
        task=example["SetCover"](),
        instances={
            (path.stem, 0): example["parse_instance"](read_xz(path))
            for path in sorted(data.glob("scp*.xz"))
        },
        shapes=[SimpleNamespace(n=10 * m, m=m) for m in (200, 300, 400)],
        to_program=lambda each: (each.costs, -each.to_matrix().T, -np.ones(each.element_count)),
    )


def compute_lp_scores(costs: Any, matrix: Any, limits: Any) -> np.ndarray:
    """Return each variable's value minus its reduced cost, relative to its cost."""
    solution = optimize.linprog(costs, matrix, limits, bounds=(0, 1))
    return solution.x - (solution.lower.marginals + solution.upper.marginals) / abs(costs)


def solve_with_highs(program: tuple[Any, Any, Any], seconds: float) -> float:
    """Return the objective value, or NaN if HiGHS has no solution yet."""
    costs, matrix, limits = program
    result = optimize.milp(
        costs,
        constraints=optimize.LinearConstraint(matrix, ub=limits),
        integrality=1,
        bounds=(0, 1),
        options={"time_limit": seconds},
    )
    return np.nan if result.x is None else abs(result.fun)


def solve_guided(
    task: Any, instance: Any, guide: Guide, rate: float, seed: int, **limit: Any
) -> float:
    start_time = time.perf_counter()
    scores = guide(instance)
    if "time_limit" in limit:
        limit["time_limit"] = max(limit["time_limit"] - (time.perf_counter() - start_time), 1e-9)
    return task.solve(instance, scores, greedy_rate=rate, seed=seed, workers=1, **limit).objective


def choose_greedy_rate(problem: Any, guide: Guide, limit: dict[str, Any]) -> float:
    task, rng = problem.task, np.random.default_rng(TUNING_SEED)
    instances = [task.generate(shape, rng) for shape in np.resize(problem.shapes, TUNING_COUNT)]
    if limit.get("evaluations") == 1 or guide(instances[0]) is None:
        return 1.0

    def compute_fitness(rate: float) -> float:
        values = [solve_guided(task, each, guide, rate, TUNING_SEED, **limit) for each in instances]
        return task.objective.sign * np.log(values).sum()

    return max(GREEDY_RATES, key=compute_fitness)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("problem", choices=["mknapcb5", "mknapcb8", "set-cover"])
    arguments.add_argument("model", type=Path)
    arguments.add_argument("data", type=Path, help="the directory of OR-Library's files, as .xz")
    arguments.add_argument("best_known", type=Path, help="a CSV file: file, instance, best_known")
    arguments.add_argument("--seeds", type=int, default=1)
    options = arguments.parse_args()
    is_cover = options.problem == "set-cover"
    problem = (
        load_set_cover(options.data) if is_cover else load_knapsack(options.data, options.problem)
    )
    task, model = problem.task, lcsqs_learn.load_model(options.model)
    with options.best_known.open() as file:
        best = {
            (row["file"], int(row["instance"])): int(row["best_known"])
            for row in csv.DictReader(file)
        }

    def format_gap(solve: Callable[[Any, int], float], seeds: int = options.seeds) -> str:
        gaps = [
            task.objective.sign * (1 - solve(instance, seed) / best[key])
            for key, instance in problem.instances.items()
            for seed in range(seeds)
        ]
        return "no solution" if np.isnan(gaps).any() else f"{fmean(gaps):.2%}"

    guides: dict[str, Guide] = task.rules() | {
        "LP relaxation": lambda instance: compute_lp_scores(*problem.to_program(instance)),
        "learned": lambda instance: task.predict_keys(model, instance),
    }
    rows = []
    for name, guide in guides.items():
        rows.append([name])
        for limit in LIMITS.values():
            rate = choose_greedy_rate(problem, guide, limit)
            rows[-1].append(
                format_gap(
                    lambda each, seed: solve_guided(task, each, guide, rate, seed, **limit)  # noqa: B023
                )
            )
    highs_gaps = (
        format_gap(lambda each, _: solve_with_highs(problem.to_program(each), seconds), 1)  # noqa: B023
        for seconds in (0.1, 1.0)
    )
    print(format_markdown_table(["Guide", *LIMITS], [*rows, ["HiGHS", "", "", *highs_gaps]]))


if __name__ == "__main__":
    main()
