"""Import of a user's object by the name of its file or module."""

import runpy
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from lcsqs.runtime.errors import InputError, require


def import_object(source: str, name: str) -> Any:
    """Return the global `name` of `source`, which is FILE.py or a module's name.

    A file is not added to `sys.modules`, so its objects are pickled by value, and workers do not
    need the file.
    """
    is_file = source.endswith(".py")
    require(not is_file or Path(source).is_file(), f"{source}: no such file")
    directory = str(Path(source).resolve().parent if is_file else Path.cwd())
    # So that it can import its sibling modules, as it could as a script.
    if directory not in sys.path:
        sys.path.append(directory)
    try:
        names = runpy.run_path(source) if is_file else vars(import_module(source))
    except Exception as error:
        raise InputError(f"{source} cannot be loaded: {error!r}") from None
    require(name in names, f"{source} defines no {name!r}")
    return names[name]
