"""The learning run that all search areas share: directory, workers, resumption and output."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from lcsqs import __version__
from lcsqs.io.areas import Area
from lcsqs.io.model_files import PathLike
from lcsqs.io.overwriting import check_outputs
from lcsqs.runtime.errors import require_integer
from lcsqs.runtime.progress import show_progress
from lcsqs_learn.directories import list_instance_files, normalize_manifest, read_manifest
from lcsqs_learn.executors import Executor, ExecutorConfig
from lcsqs_learn.runs.directory import RunDirectory, open_run_directory

TRAINING, HELD_OUT = 1, 2  # Random streams.
HELD_OUT_DIVISOR = 4  # 1 / this of the user's data is held out.
_BATCH_COUNT = 16  # An interruption loses at most one batch of a step.
_EXECUTION_SETTINGS = ("workers", "scheduler", "logdir")  # These do not affect the area.


@dataclass(frozen=True, kw_only=True)
class AreaConfig(ExecutorConfig):
    """Learning a search area.

    Args:
        seed: Selects the instances.
        folder: A directory of instance files, used instead of generated instances. A quarter of
            them are held out.
        logdir: The directory for TensorBoard events and finished steps; by default
            runs/areas/NAME, where NAME is the stem of the output file.
    """

    seed: int = 0
    folder: str | None = None
    logdir: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("seed", self.seed, 0)


class AreaRun:
    def __init__(self, directory: RunDirectory, executor: Executor) -> None:
        self.executor, self.writer, self.load_or_compute_step = (
            executor,
            directory.writer,
            directory.load_or_compute_step,
        )

    def map_cached(
        self, step: str, function: Callable[[Any, Any], Any], items: Sequence[Any]
    ) -> list[Any]:
        """Map `function` over `items` on the workers. Stored batches are not computed again."""
        size, results = -(-len(items) // _BATCH_COUNT), list[Any]()
        stream: Iterator[Any] = iter(())
        stream_index = -1

        def compute_batch(first: int) -> list[Any]:
            nonlocal stream, stream_index
            # All later tasks are submitted at once, so that no worker is idle.
            if stream_index != first:
                stream = self.executor.map(function, items[first:])
            stream_index = first + size
            return list(islice(stream, size))

        with show_progress(step, len(items)) as update:
            for first in range(0, len(items), size):
                results += self.load_or_compute_step(
                    f"{step}-{first}", partial(compute_batch, first)
                )
                update(len(results))
        return results


class AreaTask[A: Area](ABC):
    """The problem-specific part of learning a search area."""

    area_type: type[A]
    shared: Any  # The first argument of the worker functions, sent to each worker once.

    @abstractmethod
    def fit(self, run: AreaRun) -> A:
        """Run the oracle on the training instances, and fit an area to its solutions."""

    @abstractmethod
    def evaluate(self, run: AreaRun, area: A) -> dict[str, Any]:
        """Return the test metrics. The key `held_out` contains table rows."""


def learn_area[A: Area](task: AreaTask[A], config: AreaConfig, out: PathLike) -> A:
    files = list_instance_files([config.folder]) if config.folder else []
    check_outputs([out], files)
    settings = {
        key: value for key, value in asdict(config).items() if key not in _EXECUTION_SETTINGS
    }
    manifest = {"area": task.area_type.PROBLEM, "version": __version__, **settings}
    manifest["folder"] = _hash_files(files)
    path = _choose_run_directory(
        Path(config.logdir or Path("runs", "areas", Path(out).stem)), manifest
    )
    with (
        open_run_directory(path, manifest, config) as directory,
        config.create_executor(task.shared) as executor,
    ):
        run = AreaRun(directory, executor)
        area = task.area_type.from_content(
            run.load_or_compute_step("area", lambda: task.fit(run).content_to_json())
        )
        profile = run.load_or_compute_step("profile", lambda: task.evaluate(run, area))
    area = replace(area, profile=profile, provenance={"config": settings, "seed": config.seed})
    area.save(out)
    return area


def _hash_files(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _choose_run_directory(requested: Path, manifest: dict[str, Any]) -> Path:
    """Return `requested`, or a subdirectory for this run if it contains another
    run or other files.
    """
    name = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:8]
    subdirectory, stored = requested / f"run-{name}", read_manifest(requested)
    is_available = (requested / "run.json").exists() or not any(requested.glob("[!.]*"))
    is_usable = is_available if stored is None else stored == normalize_manifest(manifest)
    return requested if is_usable and not subdirectory.exists() else subdirectory
