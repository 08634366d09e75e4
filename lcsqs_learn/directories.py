"""Directories of instance files, and output directories that belong to one run."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lcsqs.io.model_files import PathLike, read_json, write_text
from lcsqs.runtime.errors import InputError, require

_MANIFEST_FILE, _LOCK_FILE, _EVENT_FILES = "run.json", ".lock", "events.out.tfevents.*"
_METADATA_FILES = (_MANIFEST_FILE, _EVENT_FILES, "config.yaml", "instances.json", ".*")
_NON_INSTANCE_NAME = re.compile(
    r"\..*|(readme|licen[cs]e)(\.\w+)?|.*\.(md|fai|gzi)|.*~", re.IGNORECASE
)


def flatten_dict(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in values.items():
        nested = isinstance(value, dict)
        flat.update(flatten_dict(value, f"{prefix}{key}.") if nested else {prefix + key: value})
    return flat


def _list_result_files(directory: Path) -> list[Path]:
    """Return the files that contain computed results."""
    return [
        path
        for path in directory.rglob("*")
        if path.is_file() and not any(map(path.match, _METADATA_FILES))
    ]


def read_manifest(directory: Path) -> dict[str, Any] | None:
    """Return the settings that identify the directory's run, or None if it has no results yet."""
    manifest_path = directory / _MANIFEST_FILE
    return (
        read_json(manifest_path)
        if manifest_path.exists() and _list_result_files(directory)
        else None
    )


def normalize_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Return `manifest` as it is after a round trip through JSON."""
    return json.loads(json.dumps(flatten_dict(manifest)))


@contextmanager
def lock_run_directory(
    directory: Path, manifest: dict[str, Any], ignored_keys: tuple[str, ...] = ()
) -> Iterator[None]:
    """Lock a directory that is new, or that belongs to a run with the same manifest.

    Stored keys that start with one of `ignored_keys` are not compared.
    """
    manifest, manifest_path = normalize_manifest(manifest), directory / _MANIFEST_FILE
    directory.mkdir(parents=True, exist_ok=True)
    require(
        manifest_path.exists() or all(path.name.startswith(".") for path in directory.iterdir()),
        f"{directory} contains other files; choose a new directory",
    )
    try:
        lock = FileLock(directory / _LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{directory} is in use by another process") from None
    with lock:
        stored = read_manifest(directory)
        if stored is None:
            for event_file in directory.glob(_EVENT_FILES):
                event_file.unlink()
        # Settings added by a later release are not in the manifest, and are not compared.
        for key, value in (stored or {}).items():
            require(
                manifest.get(key) == value or key.startswith(ignored_keys),
                f"{directory} contains a different run: its {key} is {value!r}, not "
                f"{manifest.get(key)!r}; choose another directory",
            )
        if stored is None or stored.keys() - manifest.keys():
            write_text(manifest_path, json.dumps(manifest, indent=1) + "\n")
        yield


def list_instance_files(paths: Iterable[PathLike]) -> list[Path]:
    """Return the given files and those in the given directories, except for hidden, README, licence
    and index files.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        require(path.exists(), f"{path}: no such file or directory")
        entries = sorted(path.iterdir()) if path.is_dir() else [path]
        found = [file for file in entries if file.is_file()]
        found = [
            file for file in found if file == path or not _NON_INSTANCE_NAME.fullmatch(file.name)
        ]
        require(found, f"{path}: the directory contains no instance files")
        files += found
    return files
