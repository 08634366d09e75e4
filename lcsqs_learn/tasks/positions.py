"""The task `positions`: a distribution over cuts, from features of evenly spaced positions."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lcsqs.models.composition import BINS
from lcsqs.models.cut_guides import EMPTY_SOLUTION, FixedGuide
from lcsqs.models.cut_models import PositionModel
from lcsqs.models.position_features import uses_solution
from lcsqs.models.search_models import SearchModels
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.text import to_code_points
from lcsqs.square.generators import Sample
from lcsqs.square.methods import solve_instance
from lcsqs.strings.instance import Instance
from lcsqs_learn.settings.strings import Search
from lcsqs_learn.tasks.distributions import DistributionTask

if TYPE_CHECKING:
    from torch import nn

_STRINGS_PER_EXAMPLE = 12
_INCUMBENT_PROBABILITY = 0.6  # That an example includes an incumbent solution.
_HINT_PROBABILITY, _HINT_STD = 0.4, 0.04  # That its search gets noisy cuts, and their noise.
_MAX_BEAM_WIDTH = 12


class PositionTask(DistributionTask):
    MODEL = PositionModel
    FORMAT = PositionModel.FORMAT

    def network(self, features: int) -> nn.Module:
        from lcsqs_learn.tasks.cut_networks import PositionNetwork

        return PositionNetwork(self.config.network.hidden, self.features)

    def count_positions(self, instance: Instance) -> Floats:
        return np.full(len(instance), BINS)

    def create_example(self, sample: Sample, label: Ints, seed: int) -> tuple[Floats, Floats]:
        instance, rng = sample.instance(), np.random.default_rng(seed)
        has_incumbent = uses_solution(self.features) and rng.random() < _INCUMBENT_PROBABILITY
        inputs = self.encode(
            instance, _simulate_incumbent(instance, label, rng) if has_incumbent else EMPTY_SOLUTION
        )
        first, last = label.T / np.maximum(instance.lengths, 1) * BINS - 0.5
        target = self.create_target(first, last, self.count_positions(instance))
        return inputs[:_STRINGS_PER_EXAMPLE].astype(np.float16), target[:_STRINGS_PER_EXAMPLE]


def _simulate_incumbent(instance: Instance, label: Ints, rng: np.random.Generator) -> Ints:
    """Return the solution of a narrow beam search, which may be far from the planted one."""
    settings = replace(
        Search("soft").to_solve_settings(), beam_width=int(rng.integers(2, _MAX_BEAM_WIDTH))
    )
    cuts = label.mean(axis=1) / np.maximum(instance.lengths, 1)
    guide = (
        FixedGuide(rng.normal(cuts, _HINT_STD).clip(0, 1))
        if rng.random() < _HINT_PROBABILITY
        else None
    )
    square = solve_instance(
        instance, settings, SearchModels(guide), settings.create_budget(), tightens_bound=False
    ).sequence
    codes = {symbol: code for code, symbol in enumerate(instance.alphabet.tolist())}
    half = to_code_points(square[: len(square) // 2]).tolist()
    return np.array([codes[symbol] for symbol in half], np.int32)
