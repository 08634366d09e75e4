"""Labels for cuts: planted ones, and the optimal cuts of toy instances."""

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import require
from lcsqs.square.exact import ExactSquareSearch
from lcsqs.square.generators import Sample
from lcsqs.square.single_string import compute_count_bound

MAX_TOY_LENGTH = 100
_MAX_CALLS = 20_000  # Of the exact search, per instance.
_CENTRAL_RANGE = (0.47, 0.53)


def compute_optimal_cut_ranges(sample: Sample) -> Ints:
    """Return, per string, the first and last cut that admit one optimal square.

    Each optimal square gives every string a range of cuts. The label is the square with the most
    cut vectors; ties are broken alphabetically.
    """
    instance = sample.instance()
    upper_bound = compute_count_bound(instance)
    solutions, search = [np.empty(0, np.int32)], ExactSquareSearch(instance, upper_bound + 1)
    length, calls = 1, 0
    while not search.finished and upper_bound:
        calls += 1
        require(calls < _MAX_CALLS, "an instance is too large to enumerate; use planted labels")
        if search.find_next(length) is not None:
            length += 1
    if length > 1:
        solutions, search = [], ExactSquareSearch(instance, upper_bound)
        while not search.finished:
            if (solution := search.find_next(length - 1)) is not None:
                solutions.append(solution)

    def compute_ranges(solution: Ints) -> Ints:
        first = instance.embed(solution, instance.starts) - instance.starts
        last = instance.ends - instance.reversed.embed(solution[::-1], instance.starts)
        return np.column_stack([first, last])

    return max(map(compute_ranges, solutions), key=lambda span: np.log1p(np.diff(span)).sum())


def get_planted_cut_ranges(sample: Sample) -> Ints:
    """Return the planted ranges, or a range around the midpoint if nothing is planted."""
    if sample.cut_ranges is not None:
        return sample.cut_ranges
    lengths = np.array([len(string) for string in sample.strings])[:, None]
    return np.round(lengths * _CENTRAL_RANGE).astype(np.int64)
