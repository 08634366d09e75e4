"""The limits of a solver run (time, work, evaluations and threads), and the budget that tracks
them.
"""

import copy
import math
import numbers
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from lcsqs.runtime.clock import read_clock
from lcsqs.runtime.errors import Interrupted, require, require_integer
from lcsqs.runtime.jit import cancel_compilation
from lcsqs.runtime.resources import count_available_cores

DEFAULT_SECONDS = 10.0
_VERIFICATION_SECONDS_PER_SYMBOL = 6e-9
_UNLIMITED_PLANNING_WORK = 0.5  # Without a limit, a search step is sized for this much work.
# Under a work limit, the number of parallel tasks is about sqrt(limit / this).
_WORK_FOR_ONE_TASK = 0.06
_MAX_PARALLEL_TASKS = 64
_DEADLINE_TOLERANCE_FRACTION, _DEADLINE_TOLERANCE_SECONDS = 0.04, 0.02
_SPEED_PRIOR_SECONDS = 0.002  # Weight of the prior that this machine runs at nominal speed.
_SPEED_DECAY = 0.5


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The settings that every solver accepts."""

    time_limit: float | None = field(
        default=DEFAULT_SECONDS, metadata={"help": "seconds, excluding compilation"}
    )
    workers: int | None = field(default=None, metadata={"help": "threads (default: all cores)"})
    seed: int = field(default=0, metadata={"help": "seed of all random choices"})

    def __post_init__(self) -> None:
        limit = self.time_limit
        require(
            limit is None or (isinstance(limit, numbers.Real) and limit > 0),
            f"time_limit must be a positive number of seconds, got {limit!r}",
        )
        if self.workers is not None:
            require_integer("workers", self.workers, 1, 4096)
        require_integer("seed", self.seed, 0)


@dataclass(frozen=True, kw_only=True)
class SubsequenceLimits(Limits):
    """The settings that the square and LCS solvers share."""

    work_limit: float | None = field(
        default=None,
        metadata={"help": "nominal one-core seconds, instead of --time-limit; reproducible"},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        limit = self.work_limit
        require(
            limit is None or (isinstance(limit, numbers.Real) and 0 < limit < math.inf),
            f"work_limit must be a positive number of nominal seconds, got {limit!r}",
        )


class BudgetExhaustedError(Exception):
    """The budget expired during a step that has no partial result."""


@dataclass
class _WorkCounter:
    """The work, in nominal seconds, that a budget and its children have been charged."""

    work: float = 0.0


class _SpeedEstimate:
    """An exponential moving average of the nominal work done per second of the budget's clock."""

    def __init__(self) -> None:
        # One tuple, so that threads update both sums atomically.
        self.totals = _SPEED_PRIOR_SECONDS, _SPEED_PRIOR_SECONDS

    def observe(self, work: float, seconds: float) -> None:
        past_work, past_seconds = self.totals
        self.totals = _SPEED_DECAY * past_work + work, _SPEED_DECAY * past_seconds + seconds

    @property
    def ratio(self) -> float:
        work, seconds = self.totals
        return work / seconds


class Budget:
    """The remaining time or work of a search.

    Kernel callers `charge` their work and poll `expired`.

    Work is measured in nominal seconds, which are seconds on one core of the reference machine.
    Under a time limit, the budget's clock is the wall clock. Under a limit on `work` or
    `evaluations` it is the work charged so far, which makes results reproducible.
    """

    def __init__(
        self,
        seconds: float | None = None,
        workers: int | None = 1,
        evaluations: int | None = None,
        work: float | None = None,
    ) -> None:
        self.start = read_clock()
        self.evaluations = evaluations
        self.workers = workers or count_available_cores()
        self._counter, self._speed, self._stop = _WorkCounter(), _SpeedEstimate(), threading.Event()
        self._counts_work = work is not None or evaluations is not None
        self.limit = self._end = (work if self._counts_work else seconds) or math.inf
        self._planned_end: float | None = None  # Set only in a child of an unlimited budget.
        self.parallel_task_count = self.workers
        if self._counts_work:  # The result must not depend on `workers`.
            doublings = round(math.log2(self.remaining_work / _WORK_FOR_ONE_TASK) / 2)
            self.parallel_task_count = min(2 ** max(doublings, 0), _MAX_PARALLEL_TASKS)

    @property
    def elapsed(self) -> float:
        """Wall-clock seconds since the start."""
        return read_clock() - self.start

    @property
    def work(self) -> float:
        """The total work charged, in nominal seconds."""
        return self._counter.work

    @property
    def used(self) -> float:
        """The current value of the budget's clock: seconds, or charged work."""
        return self._counter.work if self._counts_work else self.elapsed

    @property
    def remaining(self) -> float:
        return 0.0 if self.stopped else max(self._end - self.used, 0.0)

    @property
    def deadline(self) -> float:
        """The wall-clock time at which the budget expires; infinite under a work limit."""
        return math.inf if self._counts_work else self.start + self._end

    @property
    def remaining_work(self) -> float:
        """The remaining time, converted to nominal work at the measured speed."""
        if self.expired:
            return 0.0
        if math.isfinite(self._end):
            return self.remaining * self._speed.ratio
        if self._planned_end is None:
            return _UNLIMITED_PLANNING_WORK
        return max(self._planned_end - self._counter.work, 0.0)

    def has_work_for(self, work: float, task_count: int = 1) -> bool:
        """Return whether `run_all` could finish `task_count` tasks of this much `work` each."""
        if math.isinf(self._end) and self._planned_end is None:
            return math.isfinite(work) and not self.stopped
        return work * self._count_rounds(task_count) <= self.remaining_work

    def is_within_limit(self, work: float) -> bool:
        """Return whether `work` fits the user's limit. Without a limit, any finite work does."""
        return work <= self.remaining_work if math.isfinite(self._end) else math.isfinite(work)

    def _count_rounds(self, task_count: int) -> int:
        return task_count if self._counts_work else -(-task_count // self.workers)

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    @property
    def is_past_hard_deadline(self) -> bool:
        """Whether even the tolerance for completing a partial solution has been used up."""
        return (
            self.stopped
            or self.used
            > self._end * (1 + _DEADLINE_TOLERANCE_FRACTION) + _DEADLINE_TOLERANCE_SECONDS
        )

    @property
    def planned_seconds(self) -> float:
        """The limit, capped at the default one. Auxiliary tasks are sized relative to it."""
        return min(self._end, DEFAULT_SECONDS)

    def charge(self, work: float) -> None:
        self._counter.work += work

    def reserve_verification_time(self, symbol_count: int) -> None:
        """Shorten the budget by the time that verification against `symbol_count` symbols takes."""
        self._end -= min(_VERIFICATION_SECONDS_PER_SYMBOL * symbol_count, self.remaining / 2, 10)

    def stop(self) -> None:
        """Expire this budget, its parent and all their children."""
        self._stop.set()

    def split(self, fraction: float) -> Budget:
        """Return a child budget with `fraction` of the remaining time. It
        charges its parent too.
        """
        child = copy.copy(self)
        if math.isfinite(self._end):
            child._end = self.used + self.remaining * fraction
        else:
            child._planned_end = self._counter.work + self.remaining_work * fraction
        return child

    def split_for_task(self, task_count: int) -> Budget:
        """Return a budget as large as the one that `run_all` gives each of `task_count` tasks."""
        return self.split(1 / self._count_rounds(task_count))

    def fork(self) -> Budget:
        """Return a single-threaded copy with its own work counter."""
        child = copy.copy(self)
        child._counter, child.workers, child.parallel_task_count = copy.copy(self._counter), 1, 1
        return child

    def run_all[T, R](self, function: Callable[[T, Budget], R], items: Sequence[T]) -> list[R]:
        """Call `function(item, child_budget)` for all items in parallel, with equal child budgets.

        Each task has its own work counter, so it behaves the same on any number of threads.
        """
        round_count = self._count_rounds(len(items))

        def run(indexed_item: tuple[int, T]) -> tuple[R, float, float]:
            index, item = indexed_item
            remaining_rounds = (
                round_count if self._counts_work else round_count - index // self.workers
            )
            child = self.split(1 / remaining_rounds).fork()
            start_time = child.used
            return function(item, child), child.work - self.work, child.used - start_time

        outcomes = list((self.map if len(items) > 1 else map)(run, enumerate(items)))
        work = sum(work for _, work, _ in outcomes)
        self.charge(work)
        if work:
            self._speed.observe(work, sum(seconds for _, _, seconds in outcomes))
        return [result for result, _, _ in outcomes]

    def get_remaining_evaluations(self, used: int) -> int | None:
        return None if self.evaluations is None else self.evaluations - used

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(item)` in order, computed on `workers` threads."""
        if self.workers == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(self.workers)
        try:
            yield from pool.map(function, items)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def run_interruptible[R](self, search: Callable[[], object], finish: Callable[[], R]) -> R:
        """Call `search`, then return `finish()`. On Ctrl-C,
        raise `Interrupted` with that result.
        """
        interrupted = False

        def on_interrupt(*_: object) -> None:
            nonlocal interrupted
            is_repeated, interrupted = interrupted, True
            self.stop()
            cancel_compilation.set()
            if is_repeated:
                raise KeyboardInterrupt

        installs_handler = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if installs_handler:
            signal.signal(signal.SIGINT, on_interrupt)
        try:
            search()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            self.stop()
            if installs_handler:
                cancel_compilation.clear()
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupted:
            raise Interrupted(finish())
        return finish()
