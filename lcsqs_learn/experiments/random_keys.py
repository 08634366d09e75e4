"""A `RandomKeyTask` as a problem of `evaluate`, and its BRKGA as a method."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lcsqs.io.model_files import PathLike
from lcsqs.problems import InstanceShape, ProblemType
from lcsqs.random_keys.settings import PopulationSettings
from lcsqs.runtime.errors import InputError, InvalidSolutionError, require
from lcsqs_learn.configuration import build_settings, read_yaml
from lcsqs_learn.experiments.methods import Effort, Method, RawResult, RunSpec
from lcsqs_learn.models import load_model
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.settings.random_keys import RandomKeyConfig
from lcsqs_learn.tasks.random_keys import RandomKeyTask
from lcsqs_learn.tasks.registry import create_task
from lcsqs_learn.tasks.task import Task


class TaskProblemType(ProblemType):
    """A solution is a vector of keys, whose objective value is found by decoding it again."""

    solution_key, input_formats = "keys", ()
    group_columns: Mapping[str, str] = {"n": "Keys"}

    def __init__(self, task: Task | str) -> None:
        task = create_task(task) if isinstance(task, str) else task
        if not isinstance(task, RandomKeyTask):
            raise InputError(f"task must be a RandomKeyTask, and {type(task).__name__} is not")
        self.task, self.name, self.task_identity = task, type(task).__name__, fingerprint(task)
        self.objective, self.sign = task.objective.name, task.objective.sign

    def read_instance(self, path: Path, **reading: Any) -> Any:
        require(not reading, "reader options do not apply to a task's files")
        return self.task.prepare(self.task.read(path))

    def hash_instance(self, instance: Any) -> str:
        """Includes the task's code, on which the result of every method depends."""
        return fingerprint([self.task_identity, instance])

    def get_shape(self, instance: Any) -> InstanceShape:
        return InstanceShape(self.task.count_keys(instance), 0, 0)

    def to_external_input(self, instance: Any) -> Any:
        return instance

    def parse_solution(self, line: str, instance: Any, renumbered: bool) -> list[str]:
        return line.split()

    def compute_objective(self, solution: Any, instance: Any) -> float:
        keys, key_count = np.array(solution, float), self.task.count_keys(instance)
        if keys.shape != (key_count,) or not ((keys >= 0) & (keys <= 1)).all():
            raise InvalidSolutionError(f"the solution must be {key_count} keys in [0, 1]")
        return float(self.task.decode_keys(instance, keys))


def load_brkga_options(source: PathLike | Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the options of `run_brkga` in a mapping, or in a file that `tune` wrote."""
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    config = build_settings(RandomKeyConfig, read_yaml(source), source=str(source))
    greedy_rate = config.tester.greedy_rate
    return asdict(config.brkga) | ({} if greedy_rate is None else {"greedy_rate": greedy_rate})


def format_brkga_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the sections of a training config that set `options`."""
    parameters = dict(options)
    greedy_rate = parameters.pop("greedy_rate", None)
    sections = {"brkga": asdict(PopulationSettings(**parameters))}
    for name in ("fitness", "validator", "tester") if greedy_rate is not None else ():
        sections[name] = {"greedy_rate": greedy_rate}
    return sections


@dataclass(frozen=True)
class KeySolver(Method):
    """The task's BRKGA. `guide` is None, a name from the task's `rules`, a model or its file."""

    guide: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)  # Of `run_brkga`.

    def prepare_for(self, problem: Any, effort: Effort) -> KeySolver:
        require(isinstance(problem, TaskProblemType), "KeySolver needs a task")
        require(effort.work_limit is None, "a task has no work_limit; use evaluations instead")
        rules = problem.task.rules()
        if self.guide is None or callable(self.guide) or self.guide in rules:
            return self
        require(
            Path(self.guide).is_file(),
            f"{self.guide}: no such file, nor one of the task's rules {', '.join(rules)}",
        )
        model = load_model(self.guide)
        require(model.format == problem.task.FORMAT, f"{self.guide} does not predict random keys")
        return replace(self, guide=model)

    def get_identity(self) -> str:
        return fingerprint([self.guide, self.options])

    def get_effective_effort(self, effort: Effort) -> Effort:
        return effort

    def list_input_files(self) -> list[PathLike]:
        return [self.guide] if isinstance(self.guide, str | Path) else []

    def warm_up(self, run: RunSpec) -> None:
        self.execute(run._replace(effort=Effort(evaluations=2)))

    def execute(self, run: RunSpec) -> RawResult:
        """The time to compute the guide counts against the limit."""
        assert isinstance(run.problem, TaskProblemType)
        task, effort, start_time = run.problem.task, run.effort, time.perf_counter()
        options, scores = dict(self.options), None
        if callable(self.guide):
            options = getattr(self.guide, "brkga_options", {}) | options
            scores = task.predict_keys(self.guide, run.instance)
        elif self.guide is not None:
            scores = task.rules()[self.guide](run.instance)
        guide_seconds = time.perf_counter() - start_time
        remaining = max(effort.time_limit - guide_seconds, np.finfo(float).tiny)
        limit = (
            {"evaluations": effort.evaluations} if effort.evaluations else {"time_limit": remaining}
        )
        result = task.solve_or_raise(
            run.instance, scores, seed=run.seed, workers=1, **limit, **options
        )
        history: Any = [(guide_seconds + each.seconds, each.objective) for each in result.history]
        return RawResult(result.keys, guide_seconds + result.seconds, history)
