"""Parallel compilation of all kernels that a solver can need, at its first cache miss.

Numba compiles on one thread, so worker processes share the jobs of `lcsqs.warmup` and write the
kernels to the cache, from which this process then loads them.
"""

import json
import logging
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from lcsqs.runtime.kernel_cache import find_writable_directory
from lcsqs.runtime.progress import show_progress
from lcsqs.runtime.resources import count_available_cores

# The jobs that the default searches for squares and common subsequences share.
PORTFOLIO_JOBS = (
    "soft_beam",
    "rankings",
    "alignment",
    "local_search",
    "profile",
    "pairwise",
    "exact",
)

_POLL_SECONDS = 0.02
_IMPORT_ROOT = str(Path(__file__).parents[2])
# Workers import the same copy of the package as their parent. Numba would import SciPy only to
# look for a BLAS, which no kernel uses, and the compiler creates many objects but little garbage.
_WORKER_CODE = """
import gc, sys
gc.disable()
sys.modules["scipy"] = None
sys.path.insert(0, sys.argv[1])
from lcsqs.warmup import serve_jobs
serve_jobs()
"""


class InputClass(NamedTuple):
    """The properties of an input for which kernels are specialised."""

    alphabet_size: int = 4  # Selects the vector width.
    max_length: int = 0  # Selects the integer types of the tables.
    is_ascii: bool = True


class CompileRequest(NamedTuple):
    """The jobs of `lcsqs.warmup` that one solver needs. They start in this order."""

    jobs: tuple[str, ...]
    input_class: InputClass = InputClass()


_active_requests: list[Callable[[], CompileRequest]] = []
_started_requests: set[CompileRequest] = set()
is_worker = threading.Event()


@contextmanager
def precompile_on_miss(get_request: Callable[[], CompileRequest]) -> Iterator[None]:
    """Within this context, the first kernel that is not cached starts the request's jobs."""
    _active_requests.append(get_request)
    try:
        yield
    finally:
        _active_requests.remove(get_request)


def compile_active_requests(is_cached: Callable[[], bool], cancelled: threading.Event) -> None:
    """Run the requests of the active solvers until the missing kernel `is_cached`."""
    directory = find_writable_directory()
    if directory is None or is_worker.is_set():
        return
    from filelock import FileLock

    # Of several processes that start together, one compiles and the others wait.
    with suppress(OSError), FileLock(directory / "compilation.lock"):
        for get_request in list(_active_requests):
            if not is_cached() and (request := get_request()) not in _started_requests:
                logging.getLogger("lcsqs").warning(
                    "compiling this solver for inputs of this alphabet size and length; "
                    "later runs load it from the cache"
                )
                run_request(request, cancelled)


def lock_kernel(name: str) -> AbstractContextManager[object]:
    """Make a worker wait for a kernel that another worker is compiling, and then load it."""
    if not is_worker.is_set():
        return nullcontext()
    from filelock import FileLock

    return FileLock(f"{find_writable_directory()}/{name}.lock", poll_interval=_POLL_SECONDS)


def run_request(request: CompileRequest, cancelled: threading.Event) -> bool:
    """Run the jobs on all cores, and return whether all of them succeeded."""
    _started_requests.add(request)
    worker_count = min(count_available_cores(), len(request.jobs))
    idle_workers: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()
    successes: list[bool] = []

    def run_job(job: str) -> None:
        worker = idle_workers.get()
        assert worker.stdin and worker.stdout
        try:
            print(json.dumps([job, *request.input_class]), file=worker.stdin, flush=True)
            successes.append(bool(worker.stdout.readline()))
        except OSError, ValueError:  # The worker has exited, or its pipes were closed on Ctrl-C.
            successes.append(False)
        idle_workers.put(worker)

    with (
        show_progress("compiling", len(request.jobs)) as update_progress,
        ThreadPoolExecutor(worker_count) as pool,
        ExitStack() as workers,
    ):
        for _ in range(worker_count):
            idle_workers.put(workers.enter_context(_start_worker()))
        futures = [pool.submit(run_job, job) for job in request.jobs]
        while wait(futures, _POLL_SECONDS).not_done:
            update_progress(len(successes))
            if cancelled.is_set():
                raise KeyboardInterrupt
    return all(successes)


@contextmanager
def _start_worker() -> Iterator[subprocess.Popen[str]]:
    """A worker that fails stays silent: the parent then compiles, and reports the error itself."""
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", _WORKER_CODE, _IMPORT_ROOT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    with suppress(BrokenPipeError), worker:
        try:
            yield worker
        finally:
            worker.kill()
