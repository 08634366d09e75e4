"""The tuned parameters of the portfolio, grouped by component.

A `fraction` is a part of the budget that remains when the step starts.
`scripts/benchmarks/ablation.py` measures what each parameter contributes.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lcsqs.portfolio.configs import (
    ALIGNMENT,
    CUT_PRIOR,
    GREEDY,
    PLANTED_MODEL,
    RANDOM_MODEL,
    BeamConfig,
    CutPlacement,
    Heuristic,
)


class LogUniform(NamedTuple):
    low: float
    high: float

    def sample(self, rng: np.random.Generator) -> float:
        return math.exp(rng.uniform(math.log(self.low), math.log(self.high)))


@dataclass(frozen=True)
class InitialParams:
    greedy_config: BeamConfig = GREEDY
    fraction: float = 0.2  # For the constructive heuristics.
    min_work: float = 0.015  # They get this much work even under a shorter limit.
    similarity_fraction: float = 0.01  # For the homology test.
    alignment_fraction: float = 0.8  # The most that a multiple alignment may take.
    # The same without shared k-mers, where a planted solution may cause the similarity.
    distant_alignment_fraction: float = 0.2


@dataclass(frozen=True)
class BoundParams:
    fraction: float = 0.01  # For upper bounds, and for measuring the exact search's speed.
    near_optimal_ratio: float = 0.95  # Of the incumbent's length to the upper bound.
    near_optimal_fraction: float = 0.05  # Replaces `fraction` from that ratio on.
    exact_fraction: float = 0.5  # For an exact search that is expected to finish within it.


@dataclass(frozen=True)
class SelectionParams:
    """A config is raced if its trial costs at most the fraction `upset_weight` · u of the budget,
    where u is the predicted probability that it succeeds and the first config fails.
    """

    upset_weight: float = 8.0
    guide_fraction: float = 0.6  # The cut guide runs only if it needs less.


@dataclass(frozen=True)
class RacingParams:
    round_fractions: tuple[float, ...] = (0.05, 0.1)
    min_width: int = 6  # A narrower trial is uninformative.
    selector_min_width: int = 2000  # A narrower trial predicts worse than the selector does.
    elimination_ratio: float = 0.85  # Of the best score in the round.
    tie_ratio: float = 0.95  # A runner-up above this ratio shares the restarts with the winner.
    margin: float = 0.01  # The relative lead needed to overtake the first candidate.
    prior_trial_fraction: float = 0.35  # For the separate trial of CUT_PRIOR.
    prior_win_ratio: float = 1.5  # It wins outright if it multiplies the length by this.


@dataclass(frozen=True)
class ProfileParams:
    """On unrelated strings, narrow pilot beams find the target length of the symbol profile."""

    max_fraction: float = 0.3  # A profile is used if one sweep takes at most this.
    sweep_fraction: float = 0.12  # Further sweeps must fit in this.
    max_sweep_count: int = 4
    pilot_fraction: float = 0.05  # For each of the two pilots.
    target_ratio: float = 1.005


@dataclass(frozen=True)
class RestartParams:
    random_fraction: float = 0.97  # On random strings, one wide beam is best.
    min_width: int = 12  # A beam gets a larger fraction rather than being narrower.
    fraction: float = 0.25  # Elsewhere, several beams with local search are better.
    alignment_fraction: float = 0.05  # For ALIGNMENT, which gains little from width.
    elimination_ratio: float = 0.85  # A config that ends below this ratio is ranked last.
    incumbent_weight: LogUniform = LogUniform(0.1, 0.5)
    random_cut_probability: float = 0.5  # For ALIGNMENT on squares, instead of a beam.


@dataclass(frozen=True)
class LocalSearchParams:
    fraction: float = 0.4
    random_fraction: float = 0.03  # On random strings, until a significant improvement.
    significant_gain: float = 0.01  # Relative to the length, in addition to one symbol.
    initial_width: int = 8
    width_growth: float = 2.5
    max_stalled_passes: int = 3  # Then the width grows.
    min_length_ratio: float = 0.97  # A stalled solution below this ratio is abandoned.
    wide_fraction: float = 0.15  # Of `fraction`, for the final wide passes on the incumbent.
    mean_weight: LogUniform = LogUniform(0.01, 0.3)
    length_weight: LogUniform = LogUniform(0.01, 0.4)
    slack_scale: LogUniform = LogUniform(1, 16)
    column_table_probability: float = 0.6
    column_table_weight: LogUniform = LogUniform(0.45, 1)
    truncation_probability: float = 0.5  # That a pass on a square first removes one end.
    truncation_length: LogUniform = LogUniform(1, 12)


@dataclass(frozen=True)
class PortfolioParams:
    """`configs` are the candidates, with the most robust first."""

    configs: tuple[BeamConfig, ...] = (ALIGNMENT, RANDOM_MODEL, CUT_PRIOR, PLANTED_MODEL)
    initial: InitialParams = InitialParams()
    bounds: BoundParams = BoundParams()
    selection: SelectionParams = SelectionParams()
    racing: RacingParams = RacingParams()
    profile: ProfileParams = ProfileParams()
    restart: RestartParams = RestartParams()
    local_search: LocalSearchParams = LocalSearchParams()

    def restrict_to_heuristic(self, name: str) -> PortfolioParams:
        """Return parameters under which every beam search uses the heuristic `ub1` or `ex`."""
        config = BeamConfig(name, Heuristic(name))
        return replace(
            self,
            configs=(config, replace(config, name=CUT_PRIOR.name, cuts=CutPlacement.PRIOR)),
            initial=replace(
                self.initial,
                greedy_config=config,
                alignment_fraction=0,
                distant_alignment_fraction=0,
            ),
            local_search=replace(self.local_search, fraction=0, random_fraction=0),
        )


DEFAULT_PARAMS = PortfolioParams()
