"""Executors that run tasks in this process, in worker processes, or on a Dask cluster.

A task is `function(shared, item)`. `shared` is sent to each worker once. Results are returned in
order, so they do not depend on the executor.
"""

import logging
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from lcsqs.runtime.errors import InputError, SolverError, format_missing_extra, require_integer
from lcsqs.runtime.resources import count_available_cores

_MAX_RESTARTS = 3  # Consecutive restarts without a finished task.
_WORKER_TIMEOUT = 3600  # In seconds. A batch system may queue workers for a long time.
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Loky would mistake the workers' cached tables for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}
_shared_by_token: dict[str, Any] = {}
_logger = logging.getLogger("lcsqs")


class WorkerError(SolverError):
    """Workers died repeatedly, or none is available."""


@dataclass(frozen=True, kw_only=True)
class ExecutorConfig:
    """The choice of executor, which does not affect results.

    Args:
        workers: Worker processes; by default one per core. With 1, tasks run in this process.
        scheduler: The address of a Dask scheduler to use instead, such as tcp://host:8786.
    """

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            require_integer("workers", self.workers, 1, 4096)

    def create_executor(self, shared: Any = None) -> Executor:
        if self.scheduler:
            return DaskExecutor(shared, self.scheduler)
        workers = self.workers or count_available_cores()
        return Executor(shared) if workers == 1 else LokyExecutor(shared, workers)


Placement = ExecutorConfig  # The name of the type of the parameter `placement`.


class Executor:
    """Runs tasks in this process."""

    def __init__(self, shared: Any) -> None:
        self.shared, self.token = shared, secrets.token_hex(8)
        self.worker_seconds = 0.0  # The CPU time of the finished tasks, in other processes.

    @property
    def workers(self) -> int:
        """The number of tasks that can currently run in parallel."""
        return 1

    def map[R](self, function: Callable[[Any, Any], R], items: Sequence[Any]) -> Iterator[R]:
        return (function(self.shared, item) for item in items)

    def start(self) -> None:
        """Start the workers ahead of the first task, if there are any."""

    def close(self) -> None:
        """Stop the workers, if there are any."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _run_task[R](token: str, function: Callable[[Any, Any], R], item: Any) -> tuple[R, float]:
    """Return the result and the CPU seconds."""
    start_time = time.thread_time()
    return function(_shared_by_token[token], item), time.thread_time() - start_time


def _initialize_worker(token: str, shared: Any, parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process handles Ctrl-C.
    _logger.setLevel(logging.ERROR)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _shared_by_token[token] = shared


class LokyExecutor(Executor):
    """Worker processes that never import the main script, and so never torch."""

    def __init__(self, shared: Any, workers: int) -> None:
        super().__init__(shared)
        self.process_count = workers
        self.pool: Any = None

    @property
    def workers(self) -> int:
        return self.process_count

    def start(self) -> None:
        import loky

        if self.pool is None:
            self.pool = loky.ProcessPoolExecutor(
                self.workers,
                initializer=_initialize_worker,
                initargs=(self.token, self.shared, os.getpid()),
                env=_WORKER_ENVIRONMENT,
            )
            self.pool.submit(int)  # The processes start with the first task.

    def map[R](self, function: Callable[[Any, Any], R], items: Sequence[Any]) -> Iterator[R]:
        import loky

        done = failures = 0
        while done < len(items):
            self.start()
            try:
                for future in [
                    self.pool.submit(_run_task, self.token, function, x) for x in items[done:]
                ]:
                    result, seconds = future.result()
                    self.worker_seconds += seconds
                    yield result
                    done, failures = done + 1, 0
            except loky.BrokenProcessPool as error:
                self.close()
                failures += 1
                if failures > _MAX_RESTARTS:
                    raise WorkerError(
                        "worker processes died repeatedly; they may be out of memory"
                    ) from error
                _logger.warning("a worker died; starting new ones")

    def close(self) -> None:
        if self.pool:
            self.pool.shutdown(kill_workers=True)
            self.pool = None


class DaskExecutor(Executor):
    def __init__(self, shared: Any, address: str) -> None:
        super().__init__(shared)
        try:
            import distributed
        except ImportError:
            raise InputError(format_missing_extra("--scheduler", "dask")) from None

        class SharedValuePlugin(distributed.WorkerPlugin):
            """Unlike scattered data, a plugin also reaches workers that start later."""

            def __init__(self, token: str, value: Any) -> None:
                self.token, self.value = token, value

            def setup(self, worker: object) -> None:
                _set_shared_value(self.token, self.value)

            def teardown(self, worker: object) -> None:
                _set_shared_value(self.token, None)

        try:
            self.client = distributed.Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler responds at {address}: {error}") from None
        self.address = address
        with self._translate_connection_errors():
            self.client.register_plugin(SharedValuePlugin(self.token, shared), name=self.token)

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        """Raise WorkerError for a lost scheduler, which Dask reports with many exception types."""
        from distributed.comm import CommClosedError

        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(
                error, CancelledError | CommClosedError
            ):
                raise
            raise WorkerError(
                f"the Dask scheduler at {self.address} is unreachable; "
                "the same command resumes the run"
            ) from error

    def _count_threads(self) -> int:
        with self._translate_connection_errors():
            return sum(self.client.nthreads().values())

    @property
    def workers(self) -> int:
        """Counted on each call, because a batch system starts and stops workers during a run."""
        return max(self._count_threads(), 1)

    def map[R](self, function: Callable[[Any, Any], R], items: Sequence[Any]) -> Iterator[R]:
        from distributed import KilledWorker

        with self._translate_connection_errors():
            futures = [
                self.client.submit(_run_task, self.token, function, x, pure=False) for x in items
            ]
        for future in futures:
            try:
                with self._translate_connection_errors():
                    result, seconds = self._wait_for_result(future)
            except KilledWorker as error:
                raise WorkerError(
                    "worker processes died repeatedly; they may be out of memory"
                ) from error
            self.worker_seconds += seconds
            yield result

    def _wait_for_result(self, future: Any) -> Any:
        """Return a task's result, with a timeout while the cluster has no workers."""
        idle_seconds = 0
        while idle_seconds < _WORKER_TIMEOUT:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                idle_seconds = 0 if self._count_threads() else idle_seconds + 5
                if idle_seconds == 5:
                    _logger.warning("the Dask scheduler has no workers; waiting for them")
        raise WorkerError("the Dask scheduler has had no workers for an hour")

    def close(self) -> None:
        with suppress(WorkerError), self._translate_connection_errors():
            if self.client.status == "running":
                self.client.unregister_worker_plugin(self.token)
        self.client.close()


def _set_shared_value(token: str, value: Any) -> None:
    _shared_by_token[token] = value
