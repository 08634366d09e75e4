"""The clock of time limits. It pauses while kernels are compiled or loaded from the cache."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class _PausableClock:
    """Pauses may nest, and may overlap between threads."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pause_count = 0
        self._pause_start = 0.0
        self._paused_seconds = 0.0

    def read(self) -> float:
        with self._lock:
            now = self._pause_start if self._pause_count else time.perf_counter()
            return now - self._paused_seconds

    @contextmanager
    def pause(self) -> Iterator[None]:
        with self._lock:
            if not self._pause_count:
                self._pause_start = time.perf_counter()
            self._pause_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._pause_count -= 1
                if not self._pause_count:
                    self._paused_seconds += time.perf_counter() - self._pause_start


_CLOCK = _PausableClock()
read_clock = _CLOCK.read
pause_clock = _CLOCK.pause
