"""The JSON documents of models and areas, and atomic writing of files."""

import functools
import json
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lcsqs import __version__
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require

type PathLike = str | os.PathLike[str]
type DocumentParser = Callable[[PathLike], dict[str, Any]]

VERSION = 1
PRETRAINED = Path(__file__).parent.parent / "pretrained"


def _find_standard_stream(path: Path) -> int | None:
    """Return the descriptor of standard output or error, if it refers to `path`."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
    return None


@contextmanager
def open_atomic(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a temporary file, which replaces `path` once it has been written and synced."""
    target = Path(path)
    if descriptor := _find_standard_stream(target):  # For example, `--bed /dev/stdout >> log`.
        with os.fdopen(os.dup(descriptor), "wb") as stream:
            yield stream
        return
    if target.exists() and not target.is_file():  # A device or a pipe must not be replaced.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with temporary_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    # Report the user's path: ENOSPC names no file, and other errors name the temporary one.
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary_path)):
            error.filename = str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with open_atomic(path) as file:
        file.write(text.encode("utf-8", "surrogateescape"))


def create_document(
    file_format: str, content: Mapping[str, Any], provenance: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "format": file_format,
        "version": VERSION,
        "provenance": {"package_version": __version__, **provenance},
        **content,
    }


def save_document(
    path: PathLike, file_format: str, content: Mapping[str, Any], provenance: Mapping[str, Any]
) -> None:
    document = create_document(file_format, content, provenance)
    lines = (f"{json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in document.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is set twice")
    return values


def read_json(path: PathLike) -> dict[str, Any]:
    try:
        document = json.loads(Path(path).read_bytes(), object_pairs_hook=_reject_duplicate_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON, so it may be corrupt ({error})") from None
    require(isinstance(document, dict), f"{path}: expected a JSON object")
    return document


def list_pretrained(directory: str) -> list[str]:
    return sorted(path.stem for path in (PRETRAINED / directory).glob("*.*"))


def resolve_model_path(source: PathLike, directory: str) -> Path:
    """Return the path of a file, or of the pretrained model of that name in `directory`."""
    require(isinstance(source, str | os.PathLike), f"expected a name or a path, not {source!r}")
    names = list_pretrained(directory)
    if source in names:
        return next((PRETRAINED / directory).glob(f"{source}.*"))
    require(
        Path(source).is_file(),
        f"{source}: no such file, nor one of the pretrained {', '.join(names)}",
    )
    return Path(source)


def load_document[T](
    source: PathLike,
    directory: str,
    readers: Mapping[str, Callable[[dict[str, Any]], T]],
    parse: DocumentParser = read_json,
) -> T:
    """Read a file or a pretrained model, with the reader that its `format` field selects."""
    path = resolve_model_path(source, directory)
    if path.parent == PRETRAINED / directory:
        return _read_pretrained(path, parse, *readers.items())
    return _read_document(source, parse, readers)


@functools.cache
def _read_pretrained[T](
    path: Path, parse: DocumentParser, *readers: tuple[str, Callable[[dict[str, Any]], T]]
) -> T:
    """Cached, because reading an area can take longer than the search."""
    return _read_document(path, parse, dict(readers))


def _read_document[T](
    source: PathLike, parse: DocumentParser, readers: Mapping[str, Callable[[dict[str, Any]], T]]
) -> T:
    document = parse(source)
    file_format, version = str(document.get("format")), document.get("version")
    require(
        file_format in readers,
        f"{source}: its format is {file_format!r}, not {' or '.join(readers)}",
    )
    require(
        version == VERSION,
        f"{source}: format version {version!r} is unknown; a newer lcsqs-learn may read it",
    )
    try:
        return readers[file_format](document)
    except KeyError as error:
        raise InputError(f"{source}: corrupt, it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{source}: cannot be used, {error}") from None


def to_checked_array(name: str, value: Any, *shape: int | None) -> Floats:
    """Return a float array of finite values with this `shape`, in which None matches any size."""
    array = np.array(value, np.float64)
    require(
        array.ndim == len(shape) and all(s in (None, n) for s, n in zip(shape, array.shape)),
        f"{name} has shape {array.shape}, not {shape}".replace("None", "any"),
    )
    require(np.isfinite(array).all(), f"{name} contains a value that is not a finite number")
    return array
