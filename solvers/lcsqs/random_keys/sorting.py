"""Sorting of random keys, which takes most of the time of a typical decoder."""

import numba
import numpy as np

from lcsqs.runtime.arrays import Floats, Ints

_BUCKETS_PER_KEY = 4


@numba.njit(nogil=True)
def argsort_keys(keys: Floats) -> Ints:
    """Return `np.argsort(keys, kind="stable")`. Numba functions can call it.

    It is a bucket sort, so it takes linear time if the keys are spread over [0, 1], and quadratic
    time if they are not.
    """
    count, last_bucket = len(keys), _BUCKETS_PER_KEY * len(keys)
    buckets, starts = np.empty(count, np.uint32), np.zeros(last_bucket + 2, np.uint32)
    for index in range(count):
        buckets[index] = min(max(int(keys[index] * last_bucket), 0), last_bucket)
    for bucket in buckets:
        starts[bucket + np.uint32(1)] += 1
    total = 0
    for index in range(len(starts)):
        total += starts[index]
        starts[index] = total
    order = np.empty(count, np.uint32)
    for index in range(count):
        order[starts[buckets[index]]] = index
        starts[buckets[index]] += 1
    for position in range(1, count):  # Insertion sort, which moves keys only within their buckets.
        index = order[position]
        while position and keys[order[np.uint32(position - 1)]] > keys[index]:
            order[position] = order[position - 1]
            position -= 1
            order[position] = index
    return order
