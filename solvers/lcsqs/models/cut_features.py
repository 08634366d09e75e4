"""The inputs of the cut network: the paper's six features, and those that users register."""

from collections.abc import Callable, Sequence

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError, require
from lcsqs.runtime.jit import kernel
from lcsqs.strings.instance import Instance
from lcsqs.strings.self_lcs import compute_string_cut_lengths, estimate_self_lcs_work

# In the paper's notation: gv2, gv3, their means, and their sample standard deviations.
PAPER_FEATURES = (
    "balance",
    "self-lcs",
    "balance.mean",
    "self-lcs.mean",
    "balance.std",
    "self-lcs.std",
)
_WORK_PER_STRING, _WORK_PER_SYMBOL = 1.5e-5, 8e-9  # The cost of the balance cut.
_registered: dict[str, Callable[[str], float]] = {}


def register_feature(name: str, function: Callable[[str], float]) -> None:
    """Make `function(string)` available as the features `name`, `name.mean` and `name.std`."""
    require("." not in name and name not in _CUT_SCORES, f"{name!r} cannot name a new feature")
    _registered[name] = function


def check_features(names: Sequence[str]) -> None:
    require(names, "a model needs at least one feature")
    for name in names:
        base, _, statistic = str(name).partition(".")
        require(
            (base in _CUT_SCORES or base in _registered) and statistic in ("", "mean", "std"),
            f"unknown feature {name!r}; one of your own needs lcsqs.register_feature first",
        )


def compute_imbalances(instance: Instance, index: int) -> Ints:
    """Return Σ over symbols of |count before − count after| for each cut from 0 to n (Eq. 2)."""
    codes = instance.get_string_codes(index)
    result = np.empty(len(codes) + 1, np.int64)
    _fill_imbalances(codes, np.bincount(codes[codes >= 0], minlength=1), result)
    return result


@kernel
def _fill_imbalances(codes: Ints, surplus: Ints, result: Ints) -> None:
    imbalance = 0
    for count in surplus:
        imbalance += count
    result[0] = imbalance
    for position in range(len(codes)):
        symbol = codes[position]
        if symbol >= 0:
            imbalance += abs(surplus[symbol] - 2) - abs(surplus[symbol])
            surplus[symbol] -= 2
        result[position + 1] = imbalance


_CUT_SCORES: dict[str, Callable[[Instance, int, Budget], Ints | None]] = {
    "balance": lambda instance, index, budget: -compute_imbalances(instance, index),
    "self-lcs": compute_string_cut_lengths,
}


def estimate_greedy_work(design: str, instance: Instance) -> float:
    lengths = instance.lengths.astype(float)
    if design == "self-lcs":
        return float(np.sum(estimate_self_lcs_work(lengths)))  # type: ignore[arg-type]
    return float((_WORK_PER_STRING + _WORK_PER_SYMBOL * lengths).sum())


def estimate_feature_work(instance: Instance, names: Sequence[str]) -> float:
    """A registered feature is assumed to cost as much as the balance cut."""
    return sum(
        estimate_greedy_work(base, instance) for base in {name.partition(".")[0] for name in names}
    )


def compute_greedy_fractions(design: str, instance: Instance, seed: int, budget: Budget) -> Floats:
    """Return each string's best cut under a greedy `design`, as a fraction. `seed` breaks ties."""
    budget.charge(estimate_greedy_work(design, instance))
    draws = np.random.default_rng([seed, list(_CUT_SCORES).index(design)]).random(len(instance))

    def find_best_fraction(index: int) -> float:
        scores = _CUT_SCORES[design](instance, index, budget)
        if scores is None:
            raise PredictionUnavailableError(
                f"the budget ended before the {design} cuts were found"
            )
        if len(scores) < 3:
            return 0.5
        ties = np.flatnonzero(scores[1:-1] == scores[1:-1].max()) + 1
        return ties[int(draws[index] * len(ties))] / (len(scores) - 1)

    # Threads help only if the kernel takes longer than its call.
    is_long = instance.lengths.mean() > 2000
    return np.array(
        list((budget.map if is_long else map)(find_best_fraction, range(len(instance))))
    )


def compute_feature_matrix(
    instance: Instance, names: Sequence[str], seed: int, budget: Budget | None = None
) -> Floats:
    """Return the features as [string, name]."""
    check_features(names)
    values: dict[str, Floats] = {}
    matrix = np.empty((len(instance), len(names)))
    for column, name in enumerate(names):
        base, _, statistic = name.partition(".")
        if base not in values:
            values[base] = (
                compute_greedy_fractions(base, instance, seed, budget or Budget())
                if base in _CUT_SCORES
                else np.array([_registered[base](string) for string in instance.strings], float)
            )
            require(np.isfinite(values[base]).all(), f"feature {base!r} is not a finite number")
        if statistic == "std":
            matrix[:, column] = values[base].std(ddof=1) if len(instance) > 1 else 0
        else:
            matrix[:, column] = values[base].mean() if statistic else values[base]
    return matrix
