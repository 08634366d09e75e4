"""The task `letters`: a distribution over cuts, predicted from per-symbol features."""

from typing import TYPE_CHECKING

import numpy as np

from lcsqs.models.symbol_model import SymbolModel
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.errors import require
from lcsqs.square.generators import Sample
from lcsqs.strings.instance import Instance
from lcsqs_learn.tasks.distributions import DistributionTask

if TYPE_CHECKING:
    from torch import nn


class LetterTask(DistributionTask):
    MODEL = SymbolModel
    FORMAT = SymbolModel.FORMAT
    standardises_features = False  # The features are in [0, 1], and the padding must remain 0.

    def network(self, features: int) -> nn.Module:
        from lcsqs_learn.networks.convolutions import LetterConvolutions

        require(
            "inside" in self.features,
            "the default network of kind letters needs the feature inside",
        )
        hidden = self.config.network.hidden
        return LetterConvolutions(features, hidden, self.features.index("inside"))

    def count_positions(self, instance: Instance) -> Floats:
        return np.maximum(instance.lengths, 1)

    def create_example(self, sample: Sample, label: Ints, seed: int) -> tuple[Floats, Floats]:
        instance = sample.instance()
        first, last = label.T
        return self.encode(instance), self.create_target(
            first, last, self.count_positions(instance)
        )
