"""Labelled examples for Adam, computed in workers. This module must not import torch."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched, takewhile
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from lcsqs import __version__
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.progress import show_progress
from lcsqs.runtime.resources import require_memory
from lcsqs_learn.executors import Executor
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.runs.serialization import CorruptFileError, load_value, save_value
from lcsqs_learn.tasks.task import Task, validate_inputs
from lcsqs_learn.training.workload import Workload

_CHUNK_COUNT, _MAX_CHUNK_SIZE = 64, 50  # A chunk is the unit of work and of caching.


class _Chunk(NamedTuple):
    first: int
    samples: Sequence[Any]
    cache_path: Path | None
    cached: dict[str, Any] | None  # The labels, and the CPU seconds that they took.


def get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lcsqs-learn"


def _label_chunk(
    workload: Workload, chunk: _Chunk
) -> tuple[dict[str, Any], list[tuple[Floats, Floats]]]:
    task, start_time = workload.task, time.thread_time()
    entry = chunk.cached or {
        "labels": [task.label(sample) for sample in chunk.samples],
        "seconds": time.thread_time() - start_time,
    }
    pairs = [
        task.create_example(sample, label, seed)
        for seed, (sample, label) in enumerate(zip(chunk.samples, entry["labels"]), chunk.first)
    ]
    return entry, [(validate_inputs(inputs), np.asarray(target)) for inputs, target in pairs]


def _iterate_chunks(task: Task, samples: Sequence[Any], task_identity: str) -> Iterator[_Chunk]:
    settings = task.get_label_settings()
    size = min(-(-len(samples) // _CHUNK_COUNT), _MAX_CHUNK_SIZE)
    for first in range(0, len(samples), size):
        chunk_samples, path, cached = samples[first : first + size], None, None
        if settings is not None:
            key = fingerprint([__version__, task_identity, settings, chunk_samples])
            path = get_cache_directory() / f"timed-labels-{key}.npz"
            with suppress(OSError, CorruptFileError):
                cached = load_value(path)
        yield _Chunk(first, chunk_samples, path, cached)


def create_examples(
    executor: Executor,
    samples: Sequence[Any],
    task_identity: str,
    max_count: int | None = None,
    max_seconds: float | None = None,
) -> tuple[list[tuple[Floats, Floats]], float]:
    """Return (inputs, target) for a prefix of `samples`, and the CPU seconds of cached labels.

    Labels are cached on arrival, so an interrupted run keeps them.
    """
    chunks = _iterate_chunks(executor.shared.task, samples, task_identity)
    chunks = takewhile(lambda chunk: chunk.first < (max_count or len(samples)), chunks)
    examples: list[tuple[Floats, Floats]] = []
    start_time, cached_seconds = time.perf_counter(), 0.0
    with show_progress("labels and features", len(samples)) as update:
        # Submitted tasks cannot be cancelled, so a time limit is checked between rounds.
        for batch in batched(
            chunks, executor.workers if max_seconds else len(samples), strict=False
        ):
            for chunk, (entry, new_examples) in zip(batch, executor.map(_label_chunk, batch)):
                if not examples:
                    example_bytes = fmean(inputs.nbytes for inputs, _ in new_examples)
                    require_memory(example_bytes * len(samples), f"{len(samples):,} examples")
                if chunk.cached:
                    cached_seconds += entry["seconds"]
                elif chunk.cache_path:
                    with suppress(OSError):
                        save_value(chunk.cache_path, entry)
                examples += new_examples
                update(len(examples))
            seconds = time.perf_counter() - start_time + cached_seconds / executor.workers
            if max_seconds and seconds >= max_seconds:
                break
    return examples, cached_seconds
