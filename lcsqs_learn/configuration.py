"""Settings dataclasses from presets, YAML files and dotted overrides."""

import dataclasses
import re
from argparse import ArgumentError
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ArgumentParser, Namespace

from lcsqs.io.model_files import PathLike
from lcsqs.io.yaml_files import read_yaml_mapping
from lcsqs.runtime.errors import InputError, require

_PACKAGE = Path(__file__).parent
# The presets are inside the package in a wheel, and beside it in a checkout.
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def list_presets(preset_directory: str) -> list[str]:
    return sorted(path.stem for path in (PRESETS / preset_directory).glob("*.yaml"))


def resolve_config_path(source: PathLike, preset_directory: str = "") -> Path:
    """Return the path of a file, or of the preset with that name."""
    names = list_presets(preset_directory)
    path = PRESETS / preset_directory / f"{source}.yaml" if source in names else Path(source)
    require(path.exists(), f"{source}: no such file, nor one of the presets {', '.join(names)}")
    return path


def read_yaml(source: PathLike, preset_directory: str = "") -> dict[str, Any]:
    """Return the mapping in a file or a preset."""
    return read_yaml_mapping(resolve_config_path(source, preset_directory))


def merge_values(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides` applied, key by key within each section."""
    merged = dict(base)
    for key, value in overrides.items():
        are_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_values(merged[key], value) if are_sections else value
    return merged


def read_merged_yaml(sources: Sequence[PathLike], preset_directory: str = "") -> dict[str, Any]:
    """Return the values of files and presets. Later ones override earlier ones."""
    return reduce(merge_values, (read_yaml(source, preset_directory) for source in sources), {})


def _normalize_flag(argument: str) -> str:
    """Accept hyphens in names, and remove an integer's leading zeros, which YAML reads as octal."""
    argument = re.sub(r"^--[\w.-]+", lambda name: "--" + name[0][2:].replace("-", "_"), argument)
    return re.sub(r"^(--[\w.]+=)?0+(?=\d+$)", r"\1", argument)


def create_settings_parser(settings_type: type, **options: Any) -> ArgumentParser:
    """Return a parser with one dotted flag per field."""
    parser = ArgumentParser(exit_on_error=False, allow_abbrev=False, **options)
    parser.add_class_arguments(settings_type, as_group=False)
    return parser


def build_settings[C](
    settings_type: type[C], values: dict[str, Any], flags: Sequence[str] = (), source: str = ""
) -> C:
    """Build settings from `values`, overridden by flags such as `--fitness.beam_width 50`."""
    parser = create_settings_parser(settings_type)
    flags = list(map(_normalize_flag, flags))
    try:
        parsed: Namespace = parser.parse_object(values)
        source = ""
        parsed = parser.parse_args(flags, parsed)
        return _instantiate_dataclass(settings_type, parsed.as_dict())
    except ArgumentError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{source}: {cause}" if source else cause) from None


def _instantiate_dataclass(settings_type: Any, values: dict[str, Any]) -> Any:
    for field in dataclasses.fields(settings_type):
        if dataclasses.is_dataclass(field.type):
            try:
                values[field.name] = _instantiate_dataclass(field.type, values[field.name])
            except InputError as error:
                raise InputError(f"{field.name}: {error}") from None
    return settings_type(**values)


def to_yaml(settings: Any) -> str:
    return yaml.safe_dump(dataclasses.asdict(settings), sort_keys=False, default_flow_style=None)
