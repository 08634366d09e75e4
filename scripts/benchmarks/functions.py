"""The public functions, timed in one process on the files of command_inputs.py."""

import gc
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import time_call
from scipy import io

import lcsqs
import lcsqs_learn
from lcsqs.io.model_files import PRETRAINED
from lcsqs.runtime.clock import read_clock
from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.settings.strings import TrainConfig

Calls = dict[str, Callable[[], object]]

PRESETS = ("adam", "cma", "reinforce", "letters", "positions", "score", "planner")
REPEATED_BELOW = 0.3  # In seconds. Shorter calls are repeated, and the minimum counts.
ONE_PROCESS = ExecutorConfig(workers=1)


def create_directory() -> Path:
    return Path(tempfile.mkdtemp(dir="."))


def create_reading_calls() -> Calls:
    calls: Calls = {}
    for file in sorted(Path().glob("sequences.*")):
        calls[f"read_sequences, {file.suffix[1:]}"] = partial(lcsqs.read_sequences, file)
    for file in sorted(Path().glob("sparse.*")):
        calls[f"read_graph, {file.suffix[1:]}"] = partial(lcsqs.read_graph, file)
    return calls


def create_solving_calls(scale: int) -> Calls:
    long, many, family, gene, contig, pair, genomes, reads = (
        lcsqs.read_sequences(name).strings
        for name in ("long", "many", "family", "gene", "contig", "pair", "genomes", "reads")
    )
    dense, sparse = lcsqs.read_graph("dense"), io.mmread("sparse.mtx")
    sparse += sparse.T
    square, lcs = lcsqs.solve(long, "beam", beam_width=10), lcsqs.longest_common_subsequence
    return {
        "generate, flanked": partial(lcsqs.generate, "flanked", 1000, 200 * scale),
        "generate, evolved": partial(lcsqs.generate, "evolved", 1000, 200 * scale),
        "solve long, 0.1 s": partial(lcsqs.solve, long, time_limit=0.1),
        "solve many, 0.1 s": partial(lcsqs.solve, many, time_limit=0.1),
        "solve family, 0.1 s": partial(lcsqs.solve, family, time_limit=0.1),
        "solve family, support, 0.1 s": partial(
            lcsqs.solve, family, time_limit=0.1, support=len(family) - 1
        ),
        "solve contig, 0.1 s": partial(lcsqs.solve, contig, time_limit=0.1),
        "solve contig, local": partial(lcsqs.solve, contig, local=True),
        "solve family, local": partial(lcsqs.solve, family[:-1], local=True),
        "place_square long": partial(
            lcsqs.place_square, square.half, long, square.cuts, [""] * len(long)
        ),
        "shuffle_test gene, local, 9": partial(lcsqs.shuffle_test, gene, 0, 9, local=True),
        "shuffle_test family, 3 of work 0.02": partial(
            lcsqs.shuffle_test, family, 0, 3, work_limit=0.02
        ),
        "longest_common_subsequence many, 0.1 s": partial(lcs, many, time_limit=0.1),
        "longest_common_subsequence genomes, 0.1 s": partial(lcs, genomes, time_limit=0.1),
        "longest_common_subsequence pair, area": partial(lcs, pair, "uniform-4"),
        "max_clique dense, target": partial(lcsqs.max_clique, dense, 14),
        "max_clique sparse": partial(lcsqs.max_clique, sparse),
        "max_independent_set dense, area": partial(lcsqs.max_independent_set, dense, 14, "gnp-0.5"),
        "max_independent_set sparse, 0.1 s": partial(
            lcsqs.max_independent_set, sparse, time_limit=0.1
        ),
        "shortest_superstring reads": partial(lcsqs.shortest_superstring, reads),
    }


def load_tiny_config(preset: str, scale: int) -> TrainConfig:
    flags = f"--training.count {2 * scale} --validation.count 2 --stopping.epochs 1 --workers 1"
    return lcsqs_learn.load_config(preset, *flags.split(), "--adam.epochs", "1")


def create_learning_calls(scale: int) -> Calls:
    def train(preset: str) -> object:
        os.environ["XDG_CACHE_HOME"] = str(
            create_directory().resolve()
        )  # Or labels would be made only once.
        return lcsqs_learn.train(load_tiny_config(preset, scale), create_directory())

    def compare() -> object:
        return lcsqs_learn.compare(
            {"cma": load_tiny_config("cma", scale)}, [0, 1], create_directory()
        )

    def evaluate() -> object:
        effort = lcsqs_learn.Effort(work_limit=0.02)
        return lcsqs_learn.evaluate(
            ["set"], ["auto", "beam"], create_directory(), 1, effort, ONE_PROCESS
        )

    def tune() -> object:
        effort = lcsqs_learn.Effort(evaluations=2)
        return lcsqs_learn.tune(
            ["set"], create_directory() / "out", 3, effort=effort, placement=ONE_PROCESS
        )

    def learn(function: Callable[..., object], kind: type, **settings: object) -> object:
        directory = create_directory()
        return function(
            kind(workers=1, held_out=1, logdir=str(directory), **settings), directory / "out"
        )

    return {f"train {preset}": partial(train, preset) for preset in PRESETS} | {
        "compare, 2 seeds": compare,
        "evaluate set": evaluate,
        "tune set": tune,
        "learn_lcs_area": partial(
            learn, lcsqs_learn.learn_lcs_area, lcsqs_learn.LcsAreaConfig, samples=8 * scale
        ),
        "learn_clique_area": partial(
            learn,
            lcsqs_learn.learn_clique_area,
            lcsqs_learn.CliqueAreaConfig,
            largest=600,
            solutions=200 * scale,
        ),
        "learn_superstring_area": partial(
            learn,
            lcsqs_learn.learn_superstring_area,
            lcsqs_learn.SuperstringAreaConfig,
            samples=scale,
        ),
    }


def measure_loading(only: str) -> list[list[str]]:
    """Time the functions whose inputs have one size, on copies,
    since pretrained files are cached.
    """
    run = create_directory()

    def copy(name: str) -> str:
        return shutil.copy(PRETRAINED / f"{name}.json", str(run.parent))

    lcsqs_learn.train(load_tiny_config("cma", 1), run)
    calls: Calls = {
        "load_guide": partial(lcsqs.load_guide, copy("guides/positions")),
        "load_lcs_area": partial(lcsqs.load_lcs_area, copy("lcs/uniform-4")),
        "load_clique_area": partial(lcsqs.load_clique_area, copy("clique/gnp-0.5")),
        "load_superstring_area": partial(lcsqs.load_superstring_area, copy("superstring/repeats")),
        "load_model": partial(lcsqs_learn.load_model, copy("guides/cma")),
        "load_config": partial(lcsqs_learn.load_config, "cma"),
        "load_network": partial(lcsqs_learn.load_network, run),
        "export": partial(lcsqs_learn.export, run, create_directory() / "model.json"),
    }
    chosen = (name for name in calls if re.search(only, name))
    return [[name, f"{measure_seconds(calls[name]):.3f}", "", ""] for name in chosen]


def measure_seconds(call: Callable[[], object]) -> float:
    """Time `call`, excluding compilation."""
    gc.freeze()  # Or a collection would walk through all that torch and earlier calls left.
    start_time = read_clock()
    call()
    first = read_clock() - start_time
    return min(first, time_call(call, 2)[1]) if first < REPEATED_BELOW else first


def measure_functions(directories: dict[int, Path], only: str) -> list[list[str]]:
    seconds: dict[str, list[float]] = {}
    for scale, directory in directories.items():
        os.chdir(directory)
        for name, call in (
            create_reading_calls() | create_solving_calls(scale) | create_learning_calls(scale)
        ).items():
            if re.search(only, name):
                if scale == 1:
                    call()  # Imports what it needs.
                seconds.setdefault(name, []).append(measure_seconds(call))
    return [
        [name, f"{base:.3f}", f"{tenfold:.3f}", f"{tenfold / base:.1f}"]
        for name, (base, tenfold) in seconds.items()
    ] + measure_loading(only)
