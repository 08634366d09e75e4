"""Argument parsing, with flags generated from settings dataclasses."""

import argparse
import dataclasses
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from lcsqs.io.model_files import PRETRAINED, PathLike
from lcsqs.io.overwriting import (
    EVERY_FILE,
    check_directory,
    check_outputs,
    iterate_named_paths,
    list_matching_files,
)
from lcsqs.runtime.errors import InputError


class Parser(argparse.ArgumentParser):
    """A parser that rejects an output that is also an input. Every non-output
    argument is an input.
    """

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"lcsqs {command}", description=description, allow_abbrev=False)
        self.command = command
        self.output_files: list[str] = []
        self.output_directories: dict[str, Sequence[str]] = {}
        self._input_directories: dict[str, Sequence[str]] = {}

    def add_output(self, flag: str, metavar: str = "FILE", **options: Any) -> None:
        self.output_files.append(self.add_argument(flag, metavar=metavar, **options).dest)

    def add_output_directory(self, flag: str, writes: Sequence[str], **options: Any) -> None:
        """Add a directory in which the command replaces the files that match the
        patterns `writes`.
        """
        self.output_directories[self.add_argument(flag, metavar="DIR", **options).dest] = writes

    def add_input_directory(self, name: str, reads: Sequence[str], **options: Any) -> None:
        """Add a directory in which only the files that match the patterns `reads` are inputs."""
        self._input_directories[self.add_argument(name, metavar="DIR", **options).dest] = reads

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, unknown_arguments = super().parse_known_args(args, namespace)
        self.check_files(options)
        return options, unknown_arguments

    def check_files(self, options: argparse.Namespace, *settings: Any) -> None:
        """Check outputs against inputs.

        Call it again with `settings` from a config that may name files.
        """
        inputs = list(iterate_named_paths(settings))
        outputs: list[PathLike] = []
        for action in self._actions:
            name, value = action.dest, getattr(options, action.dest, None)
            if not value or action.choices:
                continue
            if name in self.output_files:
                outputs.append(value)
            elif name in self.output_directories:
                check_directory(value, value)
                for pattern in self.output_directories[name]:
                    outputs += (file for file in Path(value).glob(pattern) if file.is_file())
            else:
                patterns = self._input_directories.get(name, EVERY_FILE)
                inputs += (
                    file
                    for path in iterate_named_paths(value)
                    for file in list_matching_files(path, patterns)
                )
                if name in ("guide", "area"):
                    inputs += (file for file in PRETRAINED.glob("*/*") if file.stem == value)
        check_outputs(outputs, inputs)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")

    def add_settings(self, settings_class: Any, skip: Sequence[str] = ()) -> None:
        for field in dataclasses.fields(settings_class):
            if field.name in skip:
                continue
            flag, options = "--" + field.name.replace("_", "-"), dict(field.metadata)
            types = typing.get_args(field.type) or (field.type,)
            if bool in types:
                self.add_argument(flag, action="store_true", **options)
                continue
            if field.default is not None:
                options["help"] += " (default: %(default)s)"
            convert = next((number for number in (int, float) if number in types), str)
            self.add_argument(flag, type=convert, default=field.default, **options)


def create_settings[S](settings_class: type[S], options: argparse.Namespace, **changes: Any) -> S:
    names = {field.name for field in dataclasses.fields(settings_class)}  # type: ignore[arg-type]
    return settings_class(
        **{name: value for name, value in vars(options).items() if name in names} | changes
    )
