"""A run's directory: its settings, its TensorBoard events, and its cached steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from lcsqs.io.model_files import PathLike, write_text
from lcsqs_learn.configuration import to_yaml
from lcsqs_learn.directories import lock_run_directory
from lcsqs_learn.runs.event_writer import EVENT_FILES, EventWriter
from lcsqs_learn.runs.serialization import load_or_compute

# The files of a run other than its model.
RUN_FILES = ("*.ckpt", "run.json", "config.yaml", "instances.json", "report.*", EVENT_FILES)
# The files that a run overwrites.
WRITTEN_FILES = ("model.*", "*.ckpt", "instances.json", "report.*")


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path, self.writer = path, EventWriter(path)

    def load_or_compute_step(self, step: str, compute: Callable[[], Any]) -> Any:
        """Return a step's stored result, or compute and store it.

        The result may contain builtins and NumPy arrays. Tuples become lists, and keys strings.
        """
        result = load_or_compute(self.path / "steps" / f"{step}.npz", compute)
        self.writer.flush()
        return result


def _write_config(path: Path, text: str) -> None:
    """Keep an equivalent file, which may be the user's own config with comments."""
    with suppress(OSError, yaml.YAMLError):
        if yaml.safe_load(path.read_bytes()) == yaml.safe_load(text):
            return
    write_text(path, text)


@contextmanager
def open_run_directory(
    path: PathLike, manifest: dict[str, Any], config: Any, ignored_keys: tuple[str, ...] = ()
) -> Iterator[RunDirectory]:
    """Lock the directory for the run with this manifest, and write its `config` there."""
    run = RunDirectory(Path(path))
    with lock_run_directory(run.path, manifest, ignored_keys):
        _write_config(run.path / "config.yaml", to_yaml(config))
        try:
            yield run
            run.writer.flush()
        except OSError as error:
            error.filename = error.filename or str(path)  # A write error has no file name.
            raise
