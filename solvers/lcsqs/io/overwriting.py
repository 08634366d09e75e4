"""Checks, before any work is done, that no output overwrites an input."""

import dataclasses
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lcsqs.io.model_files import PathLike
from lcsqs.runtime.errors import require

type FileId = tuple[int, int]  # Device and inode, which all links to a file share.

EVERY_FILE = ("*",)
_RUN_DIRECTORY = "logdir"  # The one setting of a config that names an output.
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def _get_file_id(file: PathLike | int) -> FileId | None:
    """Return None for a missing file, and for devices and pipes, which writing does not destroy."""
    with suppress(OSError, ValueError):
        status = os.stat(_STANDARD_INPUT if file == "-" else file)  # noqa: PTH116
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def list_matching_files(path: PathLike, patterns: Iterable[str] = EVERY_FILE) -> list[PathLike]:
    """Return the file itself, or a directory's files that match a pattern."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on text too long for a name)
        return [path]
    return [file for pattern in patterns for file in Path(path).glob(pattern)]


def iterate_named_paths(setting: Any) -> Iterator[PathLike]:
    """Yield every possible path in a setting, including in text such as `beam:model.json`."""
    if isinstance(setting, os.PathLike):
        yield setting
    elif isinstance(setting, str):
        yield setting
        yield from (setting[mark.end() :] for mark in re.finditer("[:=]", setting))
    elif dataclasses.is_dataclass(setting) and not isinstance(setting, type):
        names = (part.name for part in dataclasses.fields(setting) if part.name != _RUN_DIRECTORY)
        yield from iterate_named_paths([getattr(setting, name) for name in names])
    elif isinstance(setting, Mapping):
        yield from iterate_named_paths(list(setting.values()))
    elif isinstance(setting, list | tuple):
        for part in setting:
            yield from iterate_named_paths(part)


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Reject an output that is an input under any name, another output, or not writable.

    An input may be a directory, which stands for its files, or "-" for standard input.
    """
    inputs_by_id = {
        _get_file_id(file): file for path in inputs if path for file in list_matching_files(path)
    }
    inputs_by_id.pop(None, None)
    stdout_input = inputs_by_id.get(_get_file_id(_STANDARD_OUTPUT))
    require(
        not stdout_input, f"standard output goes to the input {stdout_input}; choose a new name"
    )
    written = set()
    for output in outputs:
        path = Path(os.path.realpath(output))
        file_id = _get_file_id(path)
        source = inputs_by_id.get(file_id)
        alias = "" if Path(source or output) == Path(output) else f" {source}"
        require(not source, f"{output} is the input{alias}; choose a new name")
        require(not path.is_dir(), f"{output} is a directory")
        if file_id or not Path(output).exists():
            require(path not in written, f"{output} is named for two outputs; choose a new name")
            written.add(path)
            check_directory(path.parent, output)


def check_directory(directory: PathLike, output: PathLike) -> None:
    """Reject a directory that can be neither written to nor created."""
    path = Path(os.path.realpath(directory))
    nearest = next(parent for parent in (path, *path.parents) if parent.exists())
    require(nearest.is_dir(), f"{output} cannot be written: {nearest} is not a directory")
    require(os.access(nearest, os.W_OK), f"{output} cannot be written: {nearest} is read-only")
