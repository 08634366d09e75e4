"""The methods that `evaluate` runs: the built-in solvers, and Python functions."""

import dataclasses
import hashlib
import inspect
import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import lcsqs
from lcsqs.io.areas import AUTO
from lcsqs.io.model_files import PathLike
from lcsqs.io.overwriting import iterate_named_paths
from lcsqs.models.loading import load_guide
from lcsqs.problems import PROBLEMS, ProblemType
from lcsqs.results import History
from lcsqs.runtime.budget import SubsequenceLimits
from lcsqs.runtime.errors import InputError, require, require_integer
from lcsqs_learn.runs.fingerprints import fingerprint

OVERRUN_WARNING = "the time limit was exceeded"
_OVERRUN_FACTOR, _OVERRUN_MARGIN = 1.1, 0.5  # A run is late after factor · time limit + margin.
_WARM_UP_LIMIT = 0.05  # In seconds; enough for the portfolio to run most of its steps.


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The limits of each run of an experiment. Every run uses one core."""

    time_limit: float = field(default=10.0, metadata={"help": "seconds for each run"})
    work_limit: float | None = field(
        default=None,
        metadata={"help": "nominal seconds for each run, instead of a time limit; reproducible"},
    )
    evaluations: int | None = field(
        default=None, metadata={"help": "beam searches for each run, instead of a time limit"}
    )

    def __post_init__(self) -> None:
        SubsequenceLimits(time_limit=self.time_limit, work_limit=self.work_limit)
        if self.evaluations is not None:
            require_integer("evaluations", self.evaluations, 1)

    @property
    def seconds(self) -> float:
        """The time limit of an external method, which can count neither work nor evaluations."""
        return self.work_limit or self.time_limit

    @property
    def is_counted(self) -> bool:
        """Whether the built-in solvers count work or evaluations instead of time."""
        return bool(self.work_limit or self.evaluations)

    def describe(self) -> str:
        if not self.is_counted:
            return f"a time limit of {self.time_limit:g} s"
        limits = {"a work limit of {:g}": self.work_limit, "{} evaluations": self.evaluations}
        return " and ".join(text.format(limit) for text, limit in limits.items() if limit)

    def to_timed(self) -> Effort:
        return Effort(time_limit=self.seconds)

    def get_overrun_warnings(self, seconds: float) -> tuple[str, ...]:
        is_late = self.seconds and seconds > _OVERRUN_FACTOR * self.seconds + _OVERRUN_MARGIN
        return (OVERRUN_WARNING,) if is_late else ()


class RunSpec(NamedTuple):
    """The inputs of one run of a method."""

    problem: ProblemType
    instance: Any
    file: Path
    effort: Effort
    seed: int


class RawResult(NamedTuple):
    """A run's result before verification."""

    solution: Any
    seconds: float
    history: History = ()
    warnings: tuple[str, ...] = ()
    upper_bound: int | None = None


class Method(ABC):
    def prepare_for(self, problem: ProblemType, effort: Effort) -> Method:
        """Return a copy for the workers, with validated settings and loaded models."""
        return self

    @abstractmethod
    def get_identity(self) -> str:
        """Return a string that changes whenever the method does, to invalidate stored runs."""

    def get_effective_effort(self, effort: Effort) -> Effort:
        """Return the limits that a run really has. By default it can only measure time."""
        return effort.to_timed()

    def list_input_files(self) -> list[PathLike]:
        """Return the files that the method may read."""
        return []

    def warm_up(self, run: RunSpec) -> None:
        """Compile or load what the first timed run in a process would otherwise wait for."""
        return

    @abstractmethod
    def execute(self, run: RunSpec) -> RawResult: ...


class Solver(Method):
    """The problem's solver in `lcsqs`, with any of its options: `guide`, `area`, `beam_width`.

    A guide or an area is a name, a file or an object.
    """

    def __init__(self, method: str = "auto", **options: Any) -> None:
        self.method = method
        self.options = {name: value for name, value in options.items() if value is not None}
        self.specification = ""  # The method's text on the command line, if any.
        self.shared: dict[str, Any] = {}  # Options of the whole evaluation.

    def prepare_for(self, problem: ProblemType, effort: Effort) -> Solver:
        require(problem.name in PROBLEMS, "Solver does not apply to a task; use brkga:GUIDE")
        options = dict(self.options)
        if options.get("guide", "none") != "none":
            guide = options["guide"]
            options["guide"] = load_guide(guide.as_guide() if hasattr(guide, "as_guide") else guide)
        if options.get("area", AUTO) != AUTO and problem.load_area:
            options["area"] = getattr(lcsqs, problem.load_area)(options["area"])
        loaded = Solver(self.method, **options)
        loaded.specification, loaded.shared = self.specification, self.shared
        require(
            self.method == "auto" or problem.name == "square",
            f"the method for {problem.name} is auto, not {self.method!r}",
        )
        settings, arguments = problem.get_settings_class(), loaded._get_arguments(problem, effort)
        known = {setting.name for setting in dataclasses.fields(settings)}
        for name in arguments.keys() - known:
            raise InputError(f"the solver for {problem.name} has no option {name}")
        for name in options.keys() & {"seed", "workers"}:
            raise InputError(f"the evaluation sets {name}, not the method")
        require("support" not in options, "support is not available in an evaluation")
        settings(**arguments)
        return loaded

    def _get_arguments(self, problem: ProblemType, effort: Effort) -> dict[str, Any]:
        limits = {name: value for name, value in vars(effort).items() if value is not None}
        method = {"method": self.method} if problem.name == "square" else {}
        return limits | method | self.shared | self.options

    def get_identity(self) -> str:
        contents = {
            name: value.to_json() if _is_built_in_model(value) else _fingerprint_with_files(value)
            for name, value in sorted(self.options.items())
        }
        if not self.specification:
            return json.dumps([self.method, contents])
        model = next((value for value in contents.values() if isinstance(value, dict)), None)
        return json.dumps([self.specification, model])  # Stored keys depend on this form.

    def get_effective_effort(self, effort: Effort) -> Effort:
        own_limits = {name: self.options[name] for name in vars(effort).keys() & self.options}
        return dataclasses.replace(effort, **own_limits)

    def list_input_files(self) -> list[PathLike]:
        return [path for path in iterate_named_paths(self.options) if Path(path).suffix]

    def warm_up(self, run: RunSpec) -> None:
        arguments = self._get_arguments(run.problem, run.effort)
        warm_up_limits: dict[str, Any] = {"time_limit": _WARM_UP_LIMIT}
        if self.method != "auto":
            warm_up_limits = {"evaluations": 1, "beam_width": 1}
        # Kernel loading consumes no work.
        elif hasattr(run.problem.get_settings_class(), "work_limit"):
            warm_up_limits = {"work_limit": _WARM_UP_LIMIT}
            arguments.pop("evaluations", None)
        run.problem.solve(run.instance, **arguments | warm_up_limits, workers=1)

    def execute(self, run: RunSpec) -> RawResult:
        arguments = self._get_arguments(run.problem, run.effort)
        result = run.problem.solve(run.instance, **arguments, workers=1, seed=run.seed)
        return RawResult(
            getattr(result, run.problem.solution_key),
            result.seconds,
            getattr(result, "history", ()),
            getattr(result, "warnings", ()),
            getattr(result, "upper_bound", None),
        )


def _is_built_in_model(model: Any) -> bool:
    """Return whether the stored form determines the model, which a user's subclass may not."""
    return hasattr(model, "to_json") and type(model).__module__.startswith("lcsqs.")


def _fingerprint_with_files(value: Any) -> str:
    """Also hash the content of each file that a string or a path in the user's code names."""

    def add_file_content(part: Any) -> Any:
        is_file = isinstance(part, str | os.PathLike) and os.path.isfile(part)  # noqa: PTH113
        return [os.fsencode(part), hash_file(part).encode()] if is_file else part

    return fingerprint(value, add_file_content)


def hash_file(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Function(Method):
    """A function of the strings, or of the graph, that returns the solution or a result of `lcsqs`.

    It gets `time_limit`, `work_limit`, `evaluations`, `seed` and `workers` if it has parameters
    of those names.
    """

    function: Callable[..., Any]

    def get_identity(self) -> str:
        return _fingerprint_with_files(self.function)

    def _get_parameter_names(self) -> set[str]:
        try:
            return set(inspect.signature(self.function).parameters)
        except ValueError:  # A compiled function may have no signature.
            return set()

    def get_effective_effort(self, effort: Effort) -> Effort:
        names = self._get_parameter_names()
        counted = {name for name in ("work_limit", "evaluations") if getattr(effort, name)}
        takes_no_limit = not names & vars(effort).keys()
        return effort if counted <= names or takes_no_limit else effort.to_timed()

    def execute(self, run: RunSpec) -> RawResult:
        effort = self.get_effective_effort(run.effort)
        available = vars(effort) | {"time_limit": effort.seconds, "seed": run.seed, "workers": 1}
        names = self._get_parameter_names()
        arguments = {name: available[name] for name in available.keys() & names}
        instance, start = run.problem.to_external_input(run.instance), time.perf_counter()
        returned = self.function(instance, **arguments)
        seconds = time.perf_counter() - start
        solution = getattr(returned, run.problem.solution_key, returned)
        warnings = tuple(getattr(returned, "warnings", ()))
        if not (arguments.get("work_limit") or arguments.get("evaluations")):
            warnings += effort.get_overrun_warnings(seconds)
        return RawResult(solution, seconds, warnings=warnings)
