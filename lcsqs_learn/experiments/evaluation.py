"""Evaluation of methods × instances × seeds, resumable from its output directory."""

import copy
import hashlib
import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from lcsqs import __version__
from lcsqs.io.model_files import PathLike
from lcsqs.io.overwriting import check_outputs
from lcsqs.problems import PROBLEMS, InstanceShape, ProblemType
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import (
    InputError,
    InvalidSolutionError,
    SolverError,
    require,
    require_choice,
    require_integer,
)
from lcsqs.runtime.progress import show_progress
from lcsqs.square.brkga import BrkgaSettings, load_brkga_settings
from lcsqs_learn.directories import list_instance_files, lock_run_directory, read_manifest
from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.experiments.method_parsing import Methods, parse_methods
from lcsqs_learn.experiments.methods import Effort, Method, RunSpec, Solver
from lcsqs_learn.experiments.published import Published, PublishedValues
from lcsqs_learn.experiments.random_keys import KeySolver, TaskProblemType, load_brkga_options
from lcsqs_learn.experiments.report import REPORT_FILES, EvaluationReport
from lcsqs_learn.experiments.results import ResultRow, append_row, load_rows
from lcsqs_learn.tasks.task import Task

RESULTS_FILE = "results.csv"
WRITTEN_FILES = (RESULTS_FILE, *REPORT_FILES)
_logger = logging.getLogger("lcsqs")


class RunsFailed(SolverError):
    """Some runs failed or returned an invalid solution. `rows` are the other runs, as stored."""

    def __init__(self, message: str, rows: list[ResultRow]) -> None:
        super().__init__(message)
        self.rows = rows


class _Job(NamedTuple):
    instance: int
    label: str
    seed: int


@dataclass(frozen=True)
class _Experiment:
    """The data that every worker has."""

    problem: ProblemType
    files: list[Path]
    instances: list[Any]
    shapes: list[InstanceShape]
    methods: dict[str, Method]
    effort: Effort
    # The methods that were warmed up in this worker.
    warmed_up: set[str] = field(default_factory=set)

    def create_run(self, job: _Job) -> RunSpec:
        instance, file = self.instances[job.instance], self.files[job.instance]
        return RunSpec(self.problem, instance, file, self.effort, job.seed)


def evaluate(
    instances: Sequence[PathLike],
    methods: Methods,
    out: PathLike,
    seeds: int = 1,
    effort: Effort | None = None,
    placement: ExecutorConfig | None = None,
    beam_width: int | None = None,
    brkga: Any = None,
    *,
    problem: str = "square",
    task: Task | str | None = None,
    baseline: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> list[ResultRow]:
    """Execute the runs missing from `out/results.csv`, write the report, and return its rows.

    Args:
        instances: Files, and directories of files.
        methods: Text as on the command line; or by label, such text, a `Solver`, a guide, an area,
            a function, a `Command` or `Published` results.
        out: The directory for the results, tables and figures.
        seeds: Runs of each method on each instance.
        effort: The limits of each run.
        placement: The executor for the runs.
        beam_width: The default beam width of the built-in solvers.
        brkga: The default BRKGA parameters, as `tune` returns them, or their file or preset.
        problem: square, lcs, clique, independent or superstring.
        task: A `RandomKeyTask`, or FILE.py:CLASS, instead of `problem`. Its methods are brkga,
            brkga:RULE and brkga:MODEL.
        baseline: The label that the others are tested against; by default the first.
        reading: Options for `read_sequences` or `read_graph`.
    """
    require_integer("seeds", seeds, 1)
    require_choice("problem", problem, PROBLEMS)
    require(
        not task or (problem, beam_width) == ("square", None),
        "task excludes problem and beam_width",
    )
    problem_type = TaskProblemType(task) if task else PROBLEMS[problem]
    effort, directory = effort or Effort(), Path(out)
    if task:
        brkga = load_brkga_options(brkga)
    elif not isinstance(brkga, BrkgaSettings):
        brkga = load_brkga_settings(brkga)
    labelled = parse_methods(methods, problem_type)
    baseline = next(iter(labelled)) if baseline is None else baseline
    require_choice("baseline", baseline, labelled)
    paths = list_instance_files([instances] if isinstance(instances, str | Path) else instances)
    _check_files(directory, paths, labelled)
    runnable = {
        label: _apply_shared_options(method, beam_width, brkga).prepare_for(problem_type, effort)
        for label, method in labelled.items()
        if isinstance(method, Method)
    }
    digests, files, inputs = _read_distinct_instances(problem_type, paths, reading or {})
    experiment = _Experiment(
        problem_type, files, inputs, [*map(problem_type.get_shape, inputs)], runnable, effort
    )
    published = {
        label: method.read_values(files, experiment.shapes)
        for label, method in labelled.items()
        if isinstance(method, Published)
    }
    identities = {label: method.get_identity() for label, method in runnable.items()}
    keys = {
        _Job(index, label, seed): _compute_run_key(digest, identities[label], seed)
        for index, digest in enumerate(digests)
        for seed in range(seeds)
        for label in runnable
    }
    newer_settings = {"problem": problem_type.name, "work_limit": effort.work_limit}
    _check_version_1_directory(directory, newer_settings)
    with lock_run_directory(
        directory, vars(effort) | newer_settings | {"beam_width": beam_width, "brkga": str(brkga)}
    ):
        stored = load_rows(directory / RESULTS_FILE)
        failures = _run_missing(experiment, keys, stored, directory / RESULTS_FILE, placement)
        rows = [
            stored[key]._replace(instance=str(files[job.instance]), method=job.label)
            for job, key in keys.items()
            if key in stored
        ]
        for label, values in published.items():
            rows += _create_published_rows(label, values, experiment)
        paired = {label: values.paired for label, values in published.items()}
        budgets = {
            label: method.get_effective_effort(effort).describe()
            for label, method in runnable.items()
        }
        report = EvaluationReport(
            rows, [*labelled], baseline, problem_type, paired, budgets, failures
        )
        report.write(directory)
    require(rows or failures, "the published tables have no value for these instances")
    if failures:
        count = f"{len(failures)} of {len(keys)} runs failed and are excluded"
        raise RunsFailed(f"{count}; the first: {failures[0]}", rows)
    return rows


def _check_files(
    directory: Path, paths: list[Path], methods: dict[str, Method | Published]
) -> None:
    inputs: list[PathLike] = [*paths]
    for method in methods.values():
        inputs += method.list_input_files() if isinstance(method, Method) else [method.path]
    check_outputs([directory / name for name in WRITTEN_FILES], inputs)


def _check_version_1_directory(directory: Path, settings: dict[str, Any]) -> None:
    """A directory of format version 1 records neither a problem nor a work limit."""
    stored = read_manifest(directory)
    require(
        stored is None
        or "problem" in stored
        or settings == {"problem": "square", "work_limit": None},
        f"{directory} contains a different run: squares, without a work limit; "
        "choose another directory",
    )


def _apply_shared_options(method: Method, beam_width: int | None, brkga: Any) -> Method:
    if isinstance(method, KeySolver):
        return replace(method, options=brkga | dict(method.options))
    if isinstance(method, Solver):
        shared = {"beam_width": beam_width, "brkga": brkga if method.method == "brkga" else None}
        method = copy.copy(method)
        method.shared = {name: value for name, value in shared.items() if value is not None}
    return method


def _read_distinct_instances(
    problem: ProblemType, paths: list[Path], reading: Mapping[str, Any]
) -> tuple[list[str], list[Path], list[Any]]:
    """Return digests, files and instances. A duplicate would count twice in the paired tests."""
    require(paths, "instances must not be empty")
    files, instances = dict[str, Path](), []
    for path in paths:
        instance = problem.read_instance(path, **reading)
        if (first := files.setdefault(problem.hash_instance(instance), path)) is path:
            instances.append(instance)
        else:
            _logger.warning(
                escape_control_characters(
                    f"note: {path} has the same content as {first}, and is excluded"
                )
            )
    return list(files), list(files.values()), instances


def _compute_run_key(instance: str, method: str, seed: int) -> str:
    digest = hashlib.sha256(f"{instance}{method}{seed}".encode()).hexdigest()[:16]
    return "k" + digest  # The prefix keeps a spreadsheet from parsing a digest as a number.


def _run_missing(
    experiment: _Experiment,
    keys: dict[_Job, str],
    stored: dict[str, ResultRow],
    path: Path,
    placement: ExecutorConfig | None,
) -> list[str]:
    """Add the missing runs to `stored` and to the file. Return the error messages."""
    missing = {key: job for job, key in keys.items() if key not in stored}
    if not missing:
        return []
    # Otherwise all workers would compile the same kernels at once.
    for label in dict.fromkeys(job.label for job in missing.values()):
        experiment.methods[label].warm_up(experiment.create_run(_Job(0, label, 0)))
    failures: list[str] = []
    with (
        (placement or ExecutorConfig()).create_executor(experiment) as executor,
        show_progress("evaluating", len(missing)) as update,
    ):
        outcomes = executor.map(_run_and_verify, list(missing.values()))
        for done, (key, outcome) in enumerate(zip(missing, outcomes), 1):
            if isinstance(outcome, ResultRow):
                stored[key] = outcome._replace(key=key)
                append_row(path, stored[key])
            else:
                if not failures and done < len(missing):
                    _logger.warning(
                        escape_control_characters(f"warning: {outcome}; the other runs continue")
                    )
                failures.append(outcome)
            update(done, f"{done} of {len(missing)} runs")
    return failures


def _run_and_verify(experiment: _Experiment, job: _Job) -> ResultRow | str:
    """Return the run's row without its key, or an error message."""
    run = experiment.create_run(job)
    try:
        if job.label not in experiment.warmed_up:
            experiment.methods[job.label].warm_up(run)
            experiment.warmed_up.add(job.label)
        raw_result = experiment.methods[job.label].execute(run)
        length = run.problem.compute_objective(raw_result.solution, run.instance)
    except Exception as error:  # One method's failure must not abort the other runs.
        cause = str(error) if isinstance(error, SolverError | InputError) else repr(error)
        prefix = "invalid solution, " if isinstance(error, InvalidSolutionError) else ""
        return f"{job.label} on {run.file}, seed {job.seed}: {prefix}{cause}"
    history = [
        [round(seconds, 4), size]
        for seconds, size in raw_result.history or [(raw_result.seconds, length)]
    ]
    return ResultRow(
        str(run.file),
        *experiment.shapes[job.instance],
        job.label,
        job.seed,
        length,
        raw_result.upper_bound,
        seconds=round(raw_result.seconds, 4),
        seconds_to_best=history[-1][0],
        history=json.dumps(history),
        key="",
        warnings="; ".join(raw_result.warnings),
        version=__version__,
    )


def _create_published_rows(
    label: str, values: PublishedValues, experiment: _Experiment
) -> list[ResultRow]:
    return [
        ResultRow(
            str(file), *shape, label, 0, value, None, math.nan, math.nan, "[]", "", version=""
        )
        for file, shape, value in zip(experiment.files, experiment.shapes, values.values)
        if value is not None
    ]
