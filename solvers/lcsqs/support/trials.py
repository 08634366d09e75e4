"""Running a solver on a subset of the strings, with a part of a budget."""

import math
from collections.abc import Callable

from lcsqs.results import LcsResult, SquareResult
from lcsqs.runtime.budget import Budget

type SubsequenceResult = SquareResult | LcsResult
type SubsetSolver = Callable[[list[str], Budget], SubsequenceResult]

_SET_UP_SECONDS, _SET_UP_SECONDS_PER_SYMBOL = 5e-4, 5e-8
_MIN_TRIAL_SECONDS, _MIN_TRIAL_SECONDS_PER_SYMBOL = 3e-3, 3e-7


def get_min_trial_seconds(strings: list[str]) -> float:
    """Return the shortest time in which a search gives an informative result."""
    return _MIN_TRIAL_SECONDS + _MIN_TRIAL_SECONDS_PER_SYMBOL * sum(map(len, strings))


def run_trial(
    solver: SubsetSolver, strings: list[str], seconds: float, budget: Budget
) -> SubsequenceResult:
    """A solver stops the budget that it is given, so it gets a separate one."""
    seconds = max(min(seconds, budget.remaining), _SET_UP_SECONDS)
    if math.isfinite(budget.deadline):
        return solver(strings, Budget(seconds, budget.workers))
    trial_budget = Budget(workers=budget.workers, work=seconds)
    result = solver(strings, trial_budget)
    budget.charge(
        trial_budget.used + _SET_UP_SECONDS + _SET_UP_SECONDS_PER_SYMBOL * sum(map(len, strings))
    )
    return result
