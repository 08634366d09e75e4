"""YAML files of settings."""

from typing import Any

import yaml

from lcsqs.io.model_files import PathLike
from lcsqs.io.text import read_text
from lcsqs.runtime.errors import InputError, require


class _SettingsLoader(yaml.SafeLoader):
    def construct_integer(self, node: Any) -> int:
        """Read 010 as ten, as YAML 1.2 does. PyYAML follows YAML 1.1, where it is octal."""
        is_decimal = node.value.lstrip("+-").isdecimal()
        return int(node.value) if is_decimal else self.construct_yaml_int(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_SettingsLoader.add_constructor("tag:yaml.org,2002:int", _SettingsLoader.construct_integer)


def read_yaml_mapping(path: PathLike) -> dict[str, Any]:
    """Return the mapping in a YAML file. A duplicate key is an error."""
    try:
        values = yaml.load(read_text(path), _SettingsLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML, {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML, {str(error).splitlines()[0]}") from None
    require(isinstance(values, dict), f"{path}: expected lines of the form `key: value`")
    return values
