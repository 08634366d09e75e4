"""Checkpoints that are written atomically, detect corruption, and load without pickled code."""

import io
import logging
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lcsqs.io.model_files import open_atomic
from lcsqs.runtime.errors import require
from lcsqs_learn.runs.serialization import CorruptFileError, map_arrays
from lcsqs_learn.training.migrations import migrate_checkpoint

CHECKPOINT_VERSION = 3  # Version 2 lacks only entries that have defaults.
BEST, LAST = "best.ckpt", "last.ckpt"
_ARRAY_KEY = "numpy array"


def write_checkpoint(checkpoint: dict[str, Any], *paths: Path) -> None:
    content = io.BytesIO()  # Torch would report a full disk as an archive error.
    torch.save(checkpoint | {"lcsqs_version": CHECKPOINT_VERSION}, content)
    for path in paths:
        with open_atomic(path) as file:
            file.write(content.getbuffer())


def _verify_archive(content: bytes) -> io.BytesIO:
    """Return a copy of the archive. zipfile checks the members' CRCs, which torch does not."""
    verified = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(verified, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    verified.seek(0)
    return verified


def read_checkpoint(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    try:
        checkpoint = torch.load(_verify_archive(content), map_location="cpu", weights_only=True)
        version = checkpoint["lcsqs_version"]
    except Exception as error:  # Both libraries raise many exception types for a corrupt archive.
        raise CorruptFileError(
            f"{path}: the checkpoint is corrupt ({type(error).__name__})"
        ) from None
    require(version <= CHECKPOINT_VERSION, f"{path}: written by a newer lcsqs-learn")
    return migrate_checkpoint(checkpoint) if version == 1 else checkpoint


def load_latest_checkpoint(directory: Path) -> dict[str, Any] | None:
    """Return the later of the two checkpoints. Each contains the whole run and its best weights."""
    checkpoints, errors = [], []
    for path in (directory / LAST, directory / BEST):
        try:
            checkpoints += [read_checkpoint(path)] if path.exists() else []
        except CorruptFileError as error:
            errors.append(error)
    if not checkpoints and errors:
        raise errors[0]
    latest = max(checkpoints, key=lambda checkpoint: checkpoint["standing"]["epochs"], default=None)
    for cause in errors if latest else ():
        logging.getLogger("lcsqs").warning(f"{cause}; using the other checkpoint")
    return latest


def has_valid_checkpoints(directory: Path) -> bool:
    try:
        return all(read_checkpoint(directory / name) for name in (BEST, LAST))
    except CorruptFileError, FileNotFoundError:
        return False


def pack_arrays(value: Any) -> Any:
    """Return `value` with tensors and builtins instead of NumPy types."""
    return map_arrays(
        value, lambda array: {_ARRAY_KEY: torch.from_numpy(np.array(array))}, kept_type=torch.Tensor
    )


def unpack_arrays(value: Any) -> Any:
    if isinstance(value, dict):
        if _ARRAY_KEY in value:
            return value[_ARRAY_KEY].numpy()
        return {key: unpack_arrays(item) for key, item in value.items()}
    return type(value)(map(unpack_arrays, value)) if isinstance(value, list | tuple) else value
