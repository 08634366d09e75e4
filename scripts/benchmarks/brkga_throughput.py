"""Decodes per second of `run_brkga` and its peers, on a knapsack with 500 items, 10 constraints."""

import argparse
import runpy
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np

import lcsqs
from lcsqs_learn.tables import format_markdown_table

KEY_COUNT, POPULATION_SIZE, SECONDS, REPEATS = 500, 1000, 1.0, 5


@numba.njit
def decode_nothing(keys: np.ndarray, *_: Any) -> float:
    return keys[0]


def measure_ours(decoder: Any, instance: Any, workers: int) -> float:
    result = lcsqs.run_brkga(
        decoder,
        KEY_COUNT,
        args=instance,
        direction="maximize",
        population_size=POPULATION_SIZE,
        time_limit=SECONDS,
        workers=workers,
    )
    return result.evaluations / result.seconds


def measure_pymoo(decoder: Any, instance: Any) -> float:
    """pymoo gets the same compiled decoder, and no duplicate elimination."""
    from pymoo.algorithms.soo.nonconvex.brkga import BRKGA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Knapsack(Problem):
        def _evaluate(self, population: np.ndarray, out: Any, *_: Any, **__: Any) -> None:
            out["F"] = np.array([-decoder(keys, *instance) for keys in population], float)

    algorithm = BRKGA(200, 650, 150, bias=0.7, eliminate_duplicates=False)
    start_time = time.perf_counter()
    result = minimize(Knapsack(KEY_COUNT, xl=0, xu=1), algorithm, ("n_gen", 10))
    return result.algorithm.evaluator.n_eval / (time.perf_counter() - start_time)


def measure_program(command: str, instance: Any) -> float:
    numbers = [*instance.weights.shape, *np.concatenate([part.ravel() for part in instance])]
    text = " ".join(map(str, numbers))
    return float(subprocess.check_output([command], input=text, text=True).split()[-1])


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument(
        "programs",
        nargs="*",
        help="executables that read n, m, profits, weights and capacities, and print their rate",
    )
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "knapsack.py"))
    shape, decoder = SimpleNamespace(n=KEY_COUNT, m=10), example["compute_profit"]
    instance = example["Knapsack"]().generate(shape, np.random.default_rng(0))
    methods = {
        "run_brkga": lambda: measure_ours(decoder, instance, 1),
        "run_brkga, two workers": lambda: measure_ours(decoder, instance, 2),
        "run_brkga, empty decoder": lambda: measure_ours(decode_nothing, instance, 1),
        "pymoo": lambda: measure_pymoo(decoder, instance),
    } | {
        Path(command).name: partial(measure_program, command, instance)
        for command in arguments.parse_args().programs
    }
    rounds = [[measure() for measure in methods.values()] for _ in range(REPEATS)]
    rates = [median(column) for column in zip(*rounds)]
    rows = [[name, f"{rate:,.0f}", f"{rates[0] / rate:.2f}"] for name, rate in zip(methods, rates)]
    print(format_markdown_table(["Method", "Decodes per second", "run_brkga / method"], rows))


if __name__ == "__main__":
    main()
