"""The tasks that a config can name, and the loading of their configs."""

import argparse
import functools
import logging
import os
import pkgutil
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lcsqs.io.model_files import PathLike
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.configuration import build_settings, list_presets, read_merged_yaml, read_yaml
from lcsqs_learn.settings.base import STRATEGY_SECTIONS, BaseTrainConfig
from lcsqs_learn.settings.strings import TrainConfig
from lcsqs_learn.tasks.task import Task
from lcsqs_learn.user_code import import_object

TASKS = {
    "cuts": "lcsqs_learn.tasks.cuts:CutTask",
    "score": "lcsqs_learn.tasks.score:ScoreTask",
    "planner": "lcsqs_learn.tasks.planner:PlannerTask",
}


def create_task(name: str | None) -> Task:
    """Return the built-in task `name`, or an instance of FILE.py:CLASS or MODULE:CLASS."""
    if name in TASKS:
        return pkgutil.resolve_name(TASKS[name])()
    source, _, class_name = (name or "").rpartition(":")
    require(source, f"task must be one of {', '.join(TASKS)} or FILE.py:CLASS, got {name!r}")
    content = Path(source).read_bytes() if Path(source).is_file() else b""
    task_class = _import_task_class(source, class_name, content)
    try:
        return task_class()
    except TypeError as error:
        raise InputError(f"{name} cannot be created without arguments: {error}") from None


@functools.cache
def _import_task_class(source: str, name: str, content: bytes) -> type[Task]:
    """Cached by the file's `content`, so that a config and its run share the same classes."""
    task_class = import_object(source, name)
    require(
        isinstance(task_class, type) and issubclass(task_class, Task),
        f"{source}:{name} is not a subclass of lcsqs_learn.Task",
    )
    return task_class


def resolve_task(sources: Sequence[PathLike], flags: Sequence[str]) -> Task:
    """Return the task that `flags` name, or else the configs in `sources`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--task", nargs="?")
    name = parser.parse_known_args(flags)[0].task
    return create_task(name or read_merged_yaml(sources).get("task", TrainConfig.task))


def load_config(
    source: PathLike | Sequence[PathLike], *flags: str, task: Task | None = None
) -> Any:
    """Return the config in a preset or a YAML file, with command-line overrides.

    A list of presets and files is merged in order. Pass your own `task` if it is a
    `RandomKeyTask`, or has settings of its own.
    """
    config = build_config(
        [source] if isinstance(source, str | os.PathLike) else source, flags, task
    )
    # Not an error, because a script may pass one list of flags to several presets.
    if message := describe_ignored_flags([config], flags):
        logging.getLogger("lcsqs").warning(message)
    return config


def build_config(
    sources: Sequence[PathLike], flags: Sequence[str], task: Task | None = None
) -> Any:
    """Merge `sources` and `flags`, and reject a file with a section that the strategy ignores."""
    task = task or resolve_task(sources, flags)
    values = read_merged_yaml(sources, task.PRESET_DIRECTORY)
    config = build_settings(task.Config, values, flags, ", ".join(map(str, sources)))
    presets = list_presets(task.PRESET_DIRECTORY)
    for path in (source for source in sources if source not in presets):
        sections = read_yaml(path).keys()
        # A run's config.yaml and the output of --print_config list the sections of all strategies.
        if not sections >= {"rkga", "cma", "adam"} and (
            message := _describe_ignored_sections([config], sections)
        ):
            raise InputError(f"{path}: {message}")
    return config


def describe_ignored_flags(configs: Sequence[BaseTrainConfig], flags: Sequence[str]) -> str:
    """Return a message if `flags` set a section that all `configs` ignore, else an empty string."""
    sections = (match[1] for flag in flags if (match := re.match(r"--(\w+)[.=]", flag)))
    return _describe_ignored_sections(configs, sections)


def _describe_ignored_sections(configs: Sequence[BaseTrainConfig], sections: Iterable[str]) -> str:
    ignored = STRATEGY_SECTIONS.intersection(
        sections, *(config.get_ignored_sections() for config in configs)
    )
    strategies = dict.fromkeys(name for config in configs for name in config.list_strategies())
    if not ignored:
        return ""
    return (
        f"the section {min(ignored)} has no effect with strategy {', '.join(strategies)}; "
        "set strategy, or remove the section"
    )
