"""Cut guides predict where to cut each string, as one point and as a distribution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lcsqs.models.cut_features import compute_greedy_fractions, estimate_greedy_work
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError
from lcsqs.strings.instance import Instance

# The standard deviation around a predicted point, as a fraction of the string's length.
_POINT_STD = 0.05
EMPTY_SOLUTION = np.empty(0, np.int32)


class Guide(ABC):
    """The base class of cut guides. A subclass implements `fractions`, and may override `prior`."""

    uses_solution = False  # Whether `prior` depends on the best solution so far.

    def estimate_work(self, instance: Instance) -> float:
        """Return the cost of a prediction in nominal seconds, from the instance's size alone."""
        return 0.0

    @abstractmethod
    def fractions(self, instance: Instance, seed: int, budget: Budget) -> Floats:
        """Return each string's cut as a fraction of its length."""

    def prior(self, instance: Instance, solution: Ints, seed: int, budget: Budget) -> Floats:
        """Return, per offset of the instance, the unnormalised probability of a cut there."""
        return compute_normal_prior(instance, self.fractions(instance, seed, budget))


def require_time_for(
    guide: Guide, instance: Instance, budget: Budget, extra_work: float = 0
) -> None:
    """Raise PredictionUnavailableError if a prediction does not fit in `budget`."""
    work = guide.estimate_work(instance) + extra_work
    if not budget.is_within_limit(work):
        raise PredictionUnavailableError(
            f"it needs about {work:.2g} s, which the limit does not allow"
        )


def compute_normal_prior(instance: Instance, fractions: Floats) -> Floats:
    """Return a prior with a normal distribution around each string's cut."""
    offset_counts = instance.lengths + 2
    centres = np.repeat(instance.starts + fractions * instance.lengths, offset_counts)
    spreads = np.repeat(_POINT_STD * instance.lengths + 1, offset_counts)
    return np.exp(-0.5 * ((np.arange(len(centres)) - centres) / spreads) ** 2)


@dataclass(frozen=True)
class GreedyGuide(Guide):
    """One of the paper's three greedy designs."""

    design: str

    def estimate_work(self, instance: Instance) -> float:
        return 0.0 if self.design == "midpoint" else estimate_greedy_work(self.design, instance)

    def fractions(self, instance: Instance, seed: int, budget: Budget) -> Floats:
        if self.design == "midpoint":
            return np.full(len(instance), 0.5)
        return compute_greedy_fractions(self.design, instance, seed, budget)


@dataclass(frozen=True, eq=False)
class FixedGuide(Guide):
    """A prediction that has already been computed."""

    values: Floats
    distribution: Floats | None = None

    def fractions(self, instance: Instance, seed: int, budget: Budget) -> Floats:
        return self.values

    def prior(self, instance: Instance, solution: Ints, seed: int, budget: Budget) -> Floats:
        if self.distribution is None:
            return compute_normal_prior(instance, self.values)
        return self.distribution


def create_binned_guide(
    instance: Instance, probabilities: Floats, cuts: Floats, offset_counts: Ints
) -> FixedGuide:
    """Return the guide of a distribution over [string, bin], with the median as its point.

    Each bin stands for the fraction in `cuts`, and covers `offset_counts` offsets of the instance.
    """
    mass = np.cumsum(probabilities, axis=1)
    medians = (mass < mass[:, -1:] / 2).sum(axis=1, keepdims=True)
    points = np.take_along_axis(np.broadcast_to(cuts, probabilities.shape), medians, axis=1)[:, 0]
    return FixedGuide(
        points, np.repeat((probabilities / mass[:, -1:]).ravel(), offset_counts.ravel())
    )


GREEDY_DESIGNS = ("midpoint", "balance", "self-lcs")
