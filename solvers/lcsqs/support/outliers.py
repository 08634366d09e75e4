"""Detection of one string whose removal lengthens the solution much more than that of others."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.budget import Budget
from lcsqs.support.rankings import compute_slacks, count_shared_kmers
from lcsqs.support.trials import SubsetSolver, get_min_trial_seconds, run_trial

_LIMIT_FRACTION = 0.02
_MIN_SECONDS, _MIN_LIMIT, _MAX_LIMIT = 0.01, 0.1, 600
_MIN_RELATIVE_GAIN, _MIN_GAIN = 0.1, 4


class Outlier(NamedTuple):
    string: int
    length: int  # The length of a solution found without it.


def get_outlier_seconds(strings: list[str], limit: float) -> float:
    """Return the time to reserve from `limit`,
    or 0 if that would be too short to be informative.
    """
    seconds = max(_LIMIT_FRACTION * min(limit, _MAX_LIMIT), _MIN_SECONDS)
    is_informative = limit >= _MIN_LIMIT and seconds >= 2 * get_min_trial_seconds(strings)
    return seconds if is_informative and len(strings) > 2 else 0.0


def find_outlier(
    solver: SubsetSolver, strings: list[str], solution: str, start_budget: Callable[[], Budget]
) -> Outlier | None:
    """Solve without each of a few candidates, and without a control string for comparison.

    `solution` is the result for all strings.
    """
    kmer_counts, slack = (
        count_shared_kmers(strings, len(strings) - 1),
        compute_slacks(solution, strings),
    )
    lengths = np.array([len(string) for string in strings])
    rankings = (kmer_counts, lengths, slack) if np.ptp(lengths) else (kmer_counts, slack)
    candidates = list(dict.fromkeys(int(ranking.argmin()) for ranking in rankings))
    budget = start_budget()
    trial_count = int(budget.remaining / get_min_trial_seconds(strings)) - 1
    candidates = candidates[: max(min(trial_count, len(strings) - 1), 1)]
    control = next(index for index in np.argsort(-slack).tolist() if index not in candidates)
    seconds = budget.remaining / (len(candidates) + 1)

    def solve_without(index: int) -> Outlier:
        others = strings[:index] + strings[index + 1 :]
        return Outlier(index, run_trial(solver, others, seconds, budget).length)

    best, min_gain = (
        max(map(solve_without, candidates), key=lambda outlier: outlier.length),
        _MIN_RELATIVE_GAIN * len(solution),
    )
    if best.length - len(solution) < max(min_gain, _MIN_GAIN):
        return None
    return best if best.length - solve_without(control).length >= max(min_gain, _MIN_GAIN) else None
