"""The paper's cut network and the position network, each with its list of features."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.cut_models import CutModel, NetworkGuide, PositionModel
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance
from lcsqs_learn.networks.dense import Pooled, create_mlp
from lcsqs_learn.networks.network import Network


class _GuideNetwork(Network):
    MODEL: ClassVar[type[NetworkGuide]]

    def __init__(self, body: nn.Module, features: Sequence[str]) -> None:
        super().__init__(body, len(features))
        self.features = tuple(features)
        self.description = {"format": self.MODEL.FORMAT, "features": list(features)}
        self.make_guide = partial(self.MODEL, self.features)

    def encode(self, instance: Instance, seed: int = 0) -> Tensor:
        return torch.from_numpy(
            self.MODEL.encode(self.features, instance, EMPTY_SOLUTION, seed, Budget())
        )


class CutNetwork(_GuideNetwork):
    """Maps a string's features to its cut, as a fraction. By default 6-5-1, with 41 weights.

    `body` replaces the layers with any module from [strings, features] to [strings, 1].
    It computes in float64, so that it rounds to the same cuts as the exported model.
    """

    MODEL = CutModel

    def __init__(
        self,
        features: Sequence[str] = CutModel.DEFAULT_FEATURES,
        hidden: Sequence[int] = (5,),
        body: nn.Module | None = None,
    ) -> None:
        body = create_mlp([len(features), *hidden, 1], nn.Sigmoid()) if body is None else body
        super().__init__(body, features)
        self.double()


class PositionNetwork(_GuideNetwork):
    """Maps [strings, bins, features] to logits over the bins.

    `hidden` gives the widths of the encoder's layers and, last, of the head's hidden layer.
    """

    MODEL = PositionModel

    def __init__(
        self,
        hidden: Sequence[int] = (48, 24, 48),
        features: Sequence[str] = PositionModel.DEFAULT_FEATURES,
    ) -> None:
        widths = list(hidden[:-1] or hidden or [16])
        encoder = create_mlp([len(features), *widths], nn.ReLU())
        super().__init__(Pooled(encoder, create_mlp([3 * widths[-1], *hidden[-1:], 1])), features)
