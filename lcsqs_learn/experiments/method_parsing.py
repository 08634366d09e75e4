"""Conversion of objects, and of text such as `ours=beam:model.json`, to labelled methods."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lcsqs.io.areas import AUTO
from lcsqs.io.model_files import list_pretrained, read_json
from lcsqs.models.predictors import Predictor
from lcsqs.models.search_models import Model
from lcsqs.problems import ProblemType
from lcsqs.runtime.errors import require
from lcsqs_learn.experiments.command import Command
from lcsqs_learn.experiments.methods import Function, Method, Solver
from lcsqs_learn.experiments.published import Published
from lcsqs_learn.experiments.random_keys import KeySolver, TaskProblemType
from lcsqs_learn.user_code import import_object

Methods = Sequence[str] | Mapping[str, Any]


def parse_methods(methods: Methods, problem: ProblemType) -> dict[str, Method | Published]:
    require(methods and not isinstance(methods, str), "methods must be a non-empty list or mapping")
    pairs = methods.items() if isinstance(methods, Mapping) else map(_split_label, methods)
    value: dict[str, Any] = {}
    for label, method in pairs:
        require(
            isinstance(label, str) and label.strip(), f"a label must be a string, got {label!r}"
        )
        require(value.setdefault(label, method) == method, f"two methods are labelled {label!r}")
    return {label: _to_method(method, problem) for label, method in value.items()}


def _split_label(text: str) -> tuple[str, str]:
    require(isinstance(text, str), "methods that are objects need labels; pass {label: method}")
    label, equals, method = text.partition("=")
    return (label, method) if equals and ":" not in label else (text, text)


def _to_method(value: Any, problem: ProblemType) -> Method | Published:
    if isinstance(value, Method | Published):
        return value
    if isinstance(value, str):
        return _parse_method(value, problem)
    if isinstance(value, Predictor) and isinstance(problem, TaskProblemType):
        return KeySolver(value)
    if isinstance(value, Model) or hasattr(value, "as_guide"):
        return Solver("beam" if problem.name == "square" else "auto", guide=value)
    if hasattr(value, "to_json"):
        return Solver(**{"area" if hasattr(value, "profile") else "guide": value})
    require(callable(value), f"a method cannot be {type(value).__name__}")
    return Function(value)


def _parse_method(text: str, problem: ProblemType) -> Method | Published:
    kind, _, rest = text.partition(":")
    if kind == "command":
        return Command(rest)
    if kind in ("csv", "python"):
        source, _, name = rest.rpartition(":")
        form = "csv:FILE:COLUMN" if kind == "csv" else "python:FILE_OR_MODULE:NAME"
        require(source and name, f"expected {form}, not {text!r}")
        if kind == "csv":
            return Published(source, name)
        return _to_method(import_object(source, name), problem)
    if isinstance(problem, TaskProblemType):
        require(kind == "brkga", f"a task's methods are brkga and brkga:GUIDE, not {text!r}")
        return KeySolver(rest or None)
    options: dict[str, Any] = {"guide": rest or None}
    if _is_area(rest, problem):
        options = {"area": None if rest in ("", "none") else rest}
    solver = Solver(kind, **options)
    solver.specification = text
    return solver


def _is_area(name: str, problem: ProblemType) -> bool:
    if problem.name != "lcs":  # The only problem with both guides and areas.
        return bool(problem.load_area)
    if name == AUTO or name in list_pretrained("lcs"):
        return True
    is_json_file = Path(name).is_file() and Path(name).suffix != ".onnx"
    return is_json_file and str(read_json(name).get("format")).endswith("-area")
