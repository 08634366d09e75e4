"""The training, validation and test sets of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lcsqs.runtime.errors import require
from lcsqs.runtime.resources import require_memory
from lcsqs_learn.directories import list_instance_files
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.settings.base import BaseTrainConfig, to_list
from lcsqs_learn.tasks.task import Task

SPLIT_NAMES = ("training", "validation", "test")
# Each set has its own random stream, so that no seed makes two sets overlap.
_STREAMS = {name: number for number, name in enumerate(SPLIT_NAMES, 1)}
_VALIDATION_DIVISOR, _TEST_DIVISOR = 3, 5


@dataclass(frozen=True)
class DataSplits:
    samples: dict[str, Sequence[Any]]
    files: dict[str, list[str]] = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        """Return each set's size and hash, and its files if it has any."""
        return {
            name: {"count": len(samples), "digest": fingerprint(list(samples))}
            | ({"files": self.files[name]} if self.files else {})
            for name, samples in self.samples.items()
        }


def generate_set(task: Task, settings: Any, *stream: int) -> list[Any]:
    axes = {name: to_list(value) for name, value in vars(settings).items()}
    grid = [replace(settings, **dict(zip(axes, values))) for values in product(*axes.values())]
    element_count = settings.count * np.mean(axes["n"]) * np.mean(axes["m"])
    require_memory(8 * element_count, f"{settings.count:,} instances")
    rng = np.random.default_rng([*stream, settings.seed])
    order = np.resize(rng.permutation(len(grid)), settings.count)
    return [task.generate(grid[index], rng) for index in order]


def load_splits(task: Task, user_sets: Sequence[Sequence[Any]] | None = None) -> DataSplits:
    """Return the caller's sets, or those of the task's config."""
    config = task.config
    if user_sets is not None:
        require(
            len(user_sets) in (2, 3) and all(map(len, user_sets[:2])),
            "sets must be (training, validation) or (training, validation, test), with at least "
            "one training and one validation sample",
        )
        return DataSplits(
            {"test": []} | {name: list(part) for name, part in zip(SPLIT_NAMES, user_sets)}
        )
    if config.folder is not None:
        return _split_files(task, config)
    count = config.validation.count if config.test_count is None else config.test_count
    samples: dict[str, Sequence[Any]] = {
        "training": generate_set(task, config.training, _STREAMS["training"], config.seed),
        "validation": generate_set(task, config.validation, _STREAMS["validation"]),
        "test": [],
    }
    if count:
        test_settings = replace(config.validation, count=count)
        samples["test"] = generate_set(task, test_settings, _STREAMS["test"])
    return DataSplits(samples)


def _split_files(task: Task, config: BaseTrainConfig) -> DataSplits:
    """Duplicate files count once, so that none is in both the training and the test set."""
    distinct: dict[str, tuple[Path, Any]] = {}
    for path in list_instance_files([str(config.folder)]):
        sample = task.read(path)
        distinct.setdefault(fingerprint(sample), (path, sample))
    count = len(distinct)
    require(count > 1, f"{config.folder}: training and validation need two different files")
    validation_count = max(count // _VALIDATION_DIVISOR, 1)
    test_count = config.test_count
    if test_count is None:
        test_count = min(max(count // _TEST_DIVISOR, 1), count - validation_count - 1)
    require(
        validation_count + test_count < count,
        f"{config.folder}: {test_count} test files leave none of its {count} to train on",
    )
    entries = list(distinct.values())
    shuffled = [
        entries[i] for i in np.random.default_rng(config.validation.seed).permutation(count)
    ]
    parts = {
        "training": shuffled[validation_count + test_count :],
        "validation": shuffled[:validation_count],
        "test": shuffled[validation_count : validation_count + test_count],
    }
    return DataSplits(
        {name: [sample for _, sample in part] for name, part in parts.items()},
        {name: [str(path) for path, _ in part] for name, part in parts.items()},
    )
