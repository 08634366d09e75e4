"""Storage of nested builtins and NumPy arrays, with checksums and without pickle."""

import io
import json
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lcsqs.io.model_files import open_atomic
from lcsqs.runtime.errors import InputError

_NUMBER_KINDS = "biufc"
_BUILTIN_TYPES = (bool, int, float, str, bytes)


class SerializationError(InputError):
    """A value contains other types than builtins and numeric arrays."""


class CorruptFileError(InputError):
    """A stored file is corrupt."""


def map_arrays(value: Any, convert: Callable[[np.ndarray], Any], kept_type: Any = ()) -> Any:
    """Return `value` with `convert` applied to each array, and NumPy scalars as builtins.

    Instances of `kept_type` are returned unchanged.
    """
    recurse = partial(map_arrays, convert=convert, kept_type=kept_type)
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMBER_KINDS:
        return convert(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {recurse(key): recurse(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = list(map(recurse, value))
        return items if isinstance(value, list) else tuple(items)
    if value is None or type(value) in _BUILTIN_TYPES or isinstance(value, kept_type):
        return value
    raise SerializationError(f"a value of type {type(value).__name__} cannot be stored")


def save_value(path: Path, value: Any) -> None:
    """Store `value`. Tuples are loaded as lists, and keys as strings."""
    content = io.BytesIO()

    def append_array(array: np.ndarray) -> dict[str, int]:
        offset = content.tell()
        np.save(content, array)
        return {"array at": offset}

    tree = json.dumps(map_arrays(value, append_array)).encode()
    parts = {"tree": tree, "arrays": content.getvalue()}
    with open_atomic(path) as file:
        np.savez(file, **{name: np.frombuffer(part, np.uint8) for name, part in parts.items()})  # type: ignore[arg-type]


def load_value(path: Path) -> Any:
    def read_array(entry: dict[str, Any]) -> Any:
        if "array at" not in entry:
            return entry
        content.seek(entry["array at"])
        return np.load(content)

    stored = io.BytesIO(path.read_bytes())
    try:
        with np.load(stored) as archive:
            content = io.BytesIO(archive["arrays"].tobytes())
            return json.loads(archive["tree"].tobytes(), object_hook=read_array)
    except BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OSError:
        raise CorruptFileError(f"{path}: the file is corrupt") from None


def load_or_compute(path: Path, compute: Callable[[], Any]) -> Any:
    """Return the value in `path`. If it is missing or corrupt, compute and store it first."""
    try:
        return load_value(path)
    except FileNotFoundError, CorruptFileError:
        save_value(path, compute())
        return load_value(path)
