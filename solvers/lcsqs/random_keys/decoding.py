"""Creation and decoding of a population's candidates, on several threads."""

import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
from numba.extending import is_jitted

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.clock import pause_clock

type Decoder = Callable[..., float]

_MIN_THREAD_SECONDS = 1e-4  # For a shorter task, the dispatch overhead exceeds the gain.


def is_compiled(decoder: Any) -> bool:
    return is_jitted(decoder) and not decoder.targetoptions.get("forceobj")


def _create_loop(decoder: Decoder) -> Callable[..., None]:
    def decode_rows(pool: Floats, rows: Ints, values: Floats, args: tuple) -> None:
        for index in range(len(rows)):
            # The decoder may modify or keep its argument.
            values[index] = decoder(pool[rows[index]].copy(), *args)
            if math.isnan(values[index]):
                return

    return decode_rows


@functools.lru_cache(32)
def _compile_loop(decoder: Decoder) -> Any:
    return numba.njit(nogil=True)(_create_loop(decoder))


def get_decoding_loop(
    decoder: Decoder, pool: Floats, rows: Ints, values: Floats, args: tuple
) -> Callable[..., None]:
    """Return `decode_rows`. A Numba decoder is compiled into it, outside the time limit."""
    if not is_compiled(decoder):
        return _create_loop(decoder)
    with pause_clock():
        loop = _compile_loop(decoder)
        loop(pool, rows[:0], values[:0], args)
    return loop


class RangeExecutor:
    """Splits a range of indices among threads, if its measured cost justifies that."""

    def __init__(self, workers: int) -> None:
        self.workers, self.seconds_per_index = workers, 0.0
        self._pool = ThreadPoolExecutor(max(workers - 1, 1))

    def run(self, function: Callable[[int, int], None], first: int, last: int) -> None:
        count, start_time = last - first, time.perf_counter()
        useful_threads = int(count * self.seconds_per_index / _MIN_THREAD_SECONDS)
        threads = max(min(self.workers, count, useful_threads), 1)
        own_range, *others = pairwise(
            first + count * part // threads for part in range(threads + 1)
        )
        futures = [self._pool.submit(function, *each) for each in others]
        function(*own_range)
        for future in futures:
            future.result()
        self.seconds_per_index = (time.perf_counter() - start_time) * threads / count

    def close(self) -> None:
        self._pool.shutdown()
