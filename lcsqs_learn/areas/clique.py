"""Learning of a search area for cliques and independent sets."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from lcsqs.clique.area import GOALS, CliqueArea, Stage, StagesByTarget
from lcsqs.clique.backtracking import MAX_TARGET, RestrictedSearch
from lcsqs.clique.local_search import ReactiveSearch
from lcsqs.graphs.graph import Graph
from lcsqs.io.graphs import read_graph
from lcsqs.io.model_files import PathLike
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import check_range, require, require_choice, require_integer
from lcsqs_learn.areas.clique_samples import (
    NO_SIZE,
    TreePaths,
    compute_log_expected_cliques,
    compute_solution_paths,
    generate_random_graph,
    sample_node_paths,
)
from lcsqs_learn.areas.common import (
    HELD_OUT,
    HELD_OUT_DIVISOR,
    TRAINING,
    AreaConfig,
    AreaRun,
    AreaTask,
    learn_area,
)
from lcsqs_learn.areas.generalise import (
    FittedStage,
    Points,
    concatenate_points,
    create_points,
    fit_stages,
)
from lcsqs_learn.directories import list_instance_files

_MIN_EXPECTED_SOLUTIONS = 30  # A generated graph is the smallest with this many expected solutions.
_UNCONSTRAINED_LEVELS = 2  # Candidate counts near the root depend on n, so they get no minimum.
_NODES_PER_LEVEL = 1000
_WORK_PER_SECOND, _WORK_PER_SLICE = 10**9, 10**6
_OVERLAP_RATE = 22  # Above density 0.5, the log of the required count grows at this rate.
_ORACLE_RUNS = 20
_MIN_SUPPORT_FRACTION, _MIN_SUPPORT = 0.001, 3  # The minimum support of a limit, in solutions.
_MAX_LOG_STEP = 2**50  # The largest TensorBoard step.


@dataclass(frozen=True, kw_only=True)
class CliqueAreaConfig(AreaConfig):
    """An area for G(n, q), or for the DIMACS files and edge lists in a directory.

    Args:
        edge_probability: q.
        goals: clique, independent, or both.
        smallest: The minimum n.
        largest: The maximum n. Each target size is learned at the smallest n that has it.
        graphs: Training graphs for each target.
        held_out: The number of test graphs.
        solutions: Solutions from each graph: planted ones, or for files those of a local search.
        seconds: The search time for a file's solutions, and for a held-out graph's target.
    """

    edge_probability: float = 0.5
    goals: list[str] = field(default_factory=lambda: list(GOALS))
    smallest: int = 300
    largest: int = 5000
    graphs: int = 2
    held_out: int = 12
    solutions: int = 8000
    seconds: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("edge_probability", self.edge_probability, minimum=0.05, maximum=0.95)
        require(self.goals, "goals is an empty list")
        for goal in self.goals:
            require_choice("goals", goal, GOALS)
        require_integer("smallest", self.smallest, 20, 20_000)
        require_integer("largest", self.largest, self.smallest, 20_000)
        for name in ("graphs", "held_out", "solutions"):
            require_integer(name, getattr(self, name), 1, 1_000_000)
        check_range("seconds", self.seconds, above=0, below=1e6)


class _GraphJob(NamedTuple):
    source: Path | tuple[int, int]  # A file, or a random graph's vertex count and target size.
    goal: str
    seed: tuple[int, ...]


def _get_search_density(config: CliqueAreaConfig, goal: str) -> float:
    return 1 - config.edge_probability if goal == "independent" else config.edge_probability


def _list_hardest_sizes(config: CliqueAreaConfig, goal: str) -> list[tuple[int, int]]:
    """Return (n, target) for each target size in range, where n is the smallest that has it."""
    density, sizes, results = _get_search_density(config, goal), np.arange(config.largest + 1), []
    # Cliques of dense graphs overlap, so more must be expected for one to exist.
    min_log_count = math.log(_MIN_EXPECTED_SOLUTIONS) + _OVERLAP_RATE * max(density - 0.5, 0)
    for target in range(2, MAX_TARGET):
        reached = (compute_log_expected_cliques(sizes, target, density) > min_log_count) & (
            sizes >= target
        )
        if reached.any():
            results.append((int(reached.argmax()), target))
    require(results, "graphs of these sizes contain too few cliques to learn from")
    return [pair for pair in results if pair[0] >= config.smallest] or results[-1:]


def _create_instance(config: CliqueAreaConfig, job: _GraphJob) -> tuple[Graph, Ints, float]:
    """Return the graph to search for cliques, some solutions, and their estimated total count."""
    if isinstance(job.source, Path):
        graph = read_graph(job.source)
        graph = graph.complement() if job.goal == "independent" else graph
        cliques = _find_oracle_cliques(graph, config, job.seed)
        require(
            0 < cliques.shape[1] <= MAX_TARGET,
            f"{job.source}: the solution size must be in [1, {MAX_TARGET}], got {cliques.shape[1]}",
        )
        return graph, cliques, len(cliques)
    (n, target), density = job.source, _get_search_density(config, job.goal)
    rng = np.random.default_rng(job.seed)
    cliques = np.array([rng.choice(n, target, replace=False) for _ in range(config.solutions)])
    return (
        generate_random_graph(n, density, rng),
        cliques,
        math.exp(compute_log_expected_cliques(n, target, density)),
    )


def _find_oracle_cliques(graph: Graph, config: CliqueAreaConfig, seed: tuple[int, ...]) -> Ints:
    """Return distinct cliques of the largest size that local search finds."""
    work = int(config.seconds * _WORK_PER_SECOND / 2)
    best = ReactiveSearch(graph, seed).run(len(graph), work) if len(graph) else np.empty(0, int)
    results = {tuple(sorted(best.tolist()))}
    runs = min(config.solutions, _ORACLE_RUNS) if len(best) else 0
    for run in range(runs):
        clique = ReactiveSearch(graph, (*seed, run)).run(len(best), work // runs)
        if len(clique) == len(best):
            results.add(tuple(sorted(clique.tolist())))
    return np.array(sorted(results), np.int64)


def _sample_paths(config: CliqueAreaConfig, job: _GraphJob) -> dict[str, Any]:
    graph, cliques, expected = _create_instance(config, job)
    nodes = sample_node_paths(
        graph, cliques.shape[1], _NODES_PER_LEVEL, np.random.default_rng(job.seed)
    )
    return {
        "solutions": compute_solution_paths(graph, cliques, 1.0),
        # Each graph has equal weight, and keeps its ratio of solutions to work.
        "nodes": nodes._replace(weights=nodes.weights / expected),
        "density": 1 - graph.density if job.goal == "independent" else graph.density,
    }


def _to_points(samples: list[TreePaths], depth: int) -> Points:
    def pad_to_depth(values: Ints, fill_value: int) -> Ints:
        return np.pad(values, ((0, 0), (0, depth - values.shape[1])), constant_values=fill_value)

    return concatenate_points(
        [
            create_points(pad_to_depth(s.ranks, 0), s.weights, -pad_to_depth(s.sizes, NO_SIZE))
            for s in samples
        ]
    )


def _to_stage(learned: FittedStage, target: int) -> Stage:
    min_candidates = np.where(learned.extra == -NO_SIZE, 0, -learned.extra)
    return Stage(
        learned.boxes, tuple(min_candidates[: max(target - _UNCONSTRAINED_LEVELS, 0)].tolist())
    )


def _fit_stages(_: object, samples: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the stored form of the stages for the graphs' median target,
    with coverage and work.
    """
    paths, nodes = (
        [TreePaths(*sample[key]) for sample in samples] for key in ("solutions", "nodes")
    )
    targets = sorted(sample.ranks.shape[1] for sample in paths)
    solutions, visited = _to_points(paths, targets[-1]), _to_points(nodes, targets[-1])
    min_support = max(int(_MIN_SUPPORT_FRACTION * len(solutions.weights)), _MIN_SUPPORT)
    target = targets[len(targets) // 2]
    return [
        _to_stage(stage, target).to_json(target) | {"covered": stage.covered, "work": stage.work}
        for stage in fit_stages(solutions, visited, targets[-1], min_support)
    ]


def _measure_backtracking(
    graph: Graph, stages: StagesByTarget, target: int, time_limit: float
) -> tuple[float, float]:
    """Return the fraction of `target` that backtracking reaches, and its seconds on `target`."""
    search, seconds = RestrictedSearch(graph, stages), []
    search.run(1, 1)  # Loads the kernel.
    for size in range(target, 0, -1):
        budget, clique = Budget(time_limit), None
        while clique is None and not budget.expired:
            clique = search.run(size, _WORK_PER_SLICE)
        seconds.append(budget.elapsed)
        if clique is not None:
            return size / target, seconds[0]
    return 0.0, seconds[0]


def _evaluate_graph(
    config: CliqueAreaConfig, trial: tuple[_GraphJob, StagesByTarget]
) -> list[tuple[float, float]]:
    """Measure backtracking with the learned stages, and without any."""
    job, learned = trial
    graph, cliques, _ = _create_instance(config, job)
    return [
        _measure_backtracking(graph, stages, cliques.shape[1], config.seconds)
        for stages in (learned, {})
    ]


def _split_sources(config: CliqueAreaConfig, goal: str) -> tuple[list[list[Any]], list[Any]]:
    """Return the training graphs, grouped by target, and the held-out graphs."""
    if config.folder:
        files = list_instance_files([config.folder])
        require(len(files) > 1, f"{config.folder}: learning needs at least two graphs")
        files = [files[i] for i in np.random.default_rng(config.seed).permutation(len(files))]
        count = max(len(files) // HELD_OUT_DIVISOR, 1)
        return [files[count:]], files[:count]
    sizes = _list_hardest_sizes(config, goal)
    held_out = [sizes[index * len(sizes) // config.held_out] for index in range(config.held_out)]
    return [[size] * config.graphs for size in sizes], held_out


class _CliqueAreaTask(AreaTask[CliqueArea]):
    area_type = CliqueArea

    def __init__(self, config: CliqueAreaConfig) -> None:
        self.config = self.shared = config
        self.sources = {goal: _split_sources(config, goal) for goal in config.goals}

    def _create_jobs(self, goal: str, stream: int, sources: Iterable[Any]) -> list[_GraphJob]:
        return [_GraphJob(s, goal, (stream, self.config.seed, i)) for i, s in enumerate(sources)]

    def _collect_samples(self, run: AreaRun, goal: str) -> list[dict[str, Any]]:
        groups, _ = self.sources[goal]
        return run.map_cached(
            f"sampling-{goal}", _sample_paths, self._create_jobs(goal, TRAINING, chain(*groups))
        )

    def fit(self, run: AreaRun) -> CliqueArea:
        stages = {}
        for goal, (groups, _) in self.sources.items():
            samples, size = self._collect_samples(run, goal), len(groups[0])
            grouped = [samples[first : first + size] for first in range(0, len(samples), size)]
            stages[goal] = list(
                chain(*run.map_cached(f"generalising-{goal}", _fit_stages, grouped))
            )
            for stage in stages[goal]:
                tag = f"{goal}/solutions_covered_by_work/{stage['target']}"
                microseconds = min(stage["work"] / 1000, _MAX_LOG_STEP)
                run.writer.add_scalar(tag, stage["covered"], int(microseconds))
        density = round(fmean(sample["density"] for sample in samples), 4)
        return CliqueArea.from_content({"stages": stages, "density": density})

    def evaluate(self, run: AreaRun, area: CliqueArea) -> dict[str, Any]:
        rows = []
        for goal, (_, held_out) in self.sources.items():
            count = sum(
                len(TreePaths(*s["solutions"]).weights) for s in self._collect_samples(run, goal)
            )
            jobs = [(job, area.stages[goal]) for job in self._create_jobs(goal, HELD_OUT, held_out)]
            attempts = np.array(run.map_cached(f"testing-{goal}", _evaluate_graph, jobs))
            (accuracy, seconds), (baseline_accuracy, baseline_seconds) = attempts.transpose(1, 2, 0)
            run.writer.add_scalar(f"{goal}/held_out_probability", (accuracy == 1).mean(), count)
            metrics = {
                "accuracy": accuracy.mean(),
                "probability": (accuracy == 1).mean(),
                "median_seconds": np.median(seconds),
                "no_area_probability": (baseline_accuracy == 1).mean(),
                "no_area_seconds": np.median(baseline_seconds),
            }
            row = {"goal": goal, "training_samples": count, "graphs": len(jobs)}
            rows.append(row | {name: round(float(value), 4) for name, value in metrics.items()})
        return {"seconds_allowed": self.config.seconds, "held_out": rows}


def learn_clique_area(config: CliqueAreaConfig, out: PathLike) -> CliqueArea:
    return learn_area(_CliqueAreaTask(config), config, out)
