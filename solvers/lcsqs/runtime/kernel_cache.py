"""The on-disk cache of compiled kernels.

Numba's own cache is keyed by one source file, so it returns stale machine code after a callee or a
constant in another file has changed. It also ignores directories that it cannot write to.
"""

import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.misc.appdirs import AppDirs

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_IMPORT_STATEMENT = re.compile(
    r"^\s*(?:from\s+([\w.]+)\s+)?import\s+(\([^)]*\)|.*)",
    re.MULTILINE,
)


def _get_cache_directories() -> list[Path]:
    """Return the directories to search, in order. NUMBA_CACHE_DIR replaces the defaults."""
    # Each installation has its own directory, or two versions would evict each other's files.
    name = "lcsqs-" + hashlib.sha256(os.fsencode(_PACKAGE_DIRECTORY)).hexdigest()[:16]
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, name)]
    user_directory = AppDirs(appname="numba", appauthor=False).user_cache_dir
    return [_PACKAGE_DIRECTORY / "__pycache__" / "kernels", Path(user_directory, name)]


@functools.cache
def find_writable_directory() -> Path | None:
    """Return the first cache directory that is writable, or None."""
    for directory in _get_cache_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
            return directory
    return None


def _iterate_imported_modules(path: Path) -> Iterator[str]:
    """Yield the dotted name of everything that the file imports, in any form of import."""
    package = path.parent.parts[len(_PACKAGE_DIRECTORY.parent.parts) :]
    for module, names in _IMPORT_STATEMENT.findall(re.sub("#.*", "", path.read_text("utf-8"))):
        if level := len(module) - len(module.lstrip(".")):
            module = ".".join([*package[: len(package) - level + 1], module[level:]]).rstrip(".")
        yield module
        for name in re.findall(r"([\w.]+)(?:\s+as\s+\w+)?", names):
            yield f"{module}.{name}".lstrip(".")


@functools.cache
def _find_imported_files(path: Path) -> frozenset[Path]:
    stems = [
        _PACKAGE_DIRECTORY.parent.joinpath(*module.split("."))
        for module in _iterate_imported_modules(path)
        if module.startswith("lcsqs.")
    ]
    files = (file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py"))
    return frozenset(file for file in files if file.is_file())


@functools.cache
def _hash_sources(path: Path) -> str:
    """Hash the file and every file of the package that it imports, directly or transitively."""
    files, pending = {path}, [path]
    while pending:
        imported = _find_imported_files(pending.pop()) - files
        files |= imported
        pending += imported
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]


class KernelCache(caching.NullCache):
    """Stores each signature of one kernel in its own file, so that processes share no index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source_path = Path(function.__code__.co_filename)
        self._prefix = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"

    def _get_file_name(self, signature: Any, codegen: Any) -> str:
        key = repr((signature, codegen.magic_tuple(), numba.__version__))
        key_hash = hashlib.sha256(key.encode()).hexdigest()[:16]
        return f"{self._prefix}.{_hash_sources(self._source_path)}.{key_hash}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._get_file_name(signature, context.codegen())
        for directory in _get_cache_directories():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                payload = pickle.loads((directory / name).read_bytes())
                return numba.core.compiler.CompileResult._rebuild(context, *payload)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        directory = find_writable_directory()
        if directory is None:
            return
        name = self._get_file_name(signature, result.codegen)
        with suppress(OSError):  # A full disk costs only another compilation.
            for path in directory.glob(f"{self._prefix}.*.nbc"):
                if _hash_sources(self._source_path) not in path.name:
                    path.unlink(missing_ok=True)
            temporary_path = directory / f"{name}.{os.getpid()}.tmp"
            temporary_path.write_bytes(serialize.dumps(result._reduce()))
            temporary_path.replace(directory / name)
