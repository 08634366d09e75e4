"""Cut guides that are networks: one cut per string, or a distribution over bins or symbols."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from lcsqs.models.composition import BINS
from lcsqs.models.cut_features import (
    PAPER_FEATURES,
    check_features,
    compute_feature_matrix,
    estimate_feature_work,
)
from lcsqs.models.cut_guides import EMPTY_SOLUTION, FixedGuide, Guide, create_binned_guide
from lcsqs.models.layers import Layer
from lcsqs.models.position_features import (
    CENTRES,
    POSITION_FEATURES,
    check_position_features,
    compute_position_features,
    estimate_position_work,
    uses_solution,
)
from lcsqs.models.predictors import Mlp, Predictor, read_predictor
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InputError, PredictionUnavailableError, require
from lcsqs.strings.instance import Instance


@dataclass(frozen=True, eq=False)
class NetworkGuide(Guide):
    """A guide in three steps: `encode` the instance, run `network`, and `decode` its outputs.

    Training calls the same `encode` and `decode`, with a PyTorch module instead of `network`.
    """

    FORMAT: ClassVar[str]
    DEFAULT_FEATURES: ClassVar[tuple[str, ...]]

    features: tuple[str, ...]
    network: Predictor
    provenance: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    @abstractmethod
    def check_features(features: Sequence[str]) -> None:
        """Raise InputError for an unknown feature."""

    @staticmethod
    def get_shape(instance: Instance) -> tuple[int, ...]:
        """Return the shape of the input without the feature axis, which is also the shape of the
        output.
        """
        raise NotImplementedError

    @staticmethod
    @abstractmethod
    def encode(
        features: Sequence[str], instance: Instance, solution: Ints, seed: int, budget: Budget
    ) -> Floats:
        """Return the network's input, and charge the work to `budget`."""

    @staticmethod
    @abstractmethod
    def interpret(instance: Instance, outputs: Floats) -> FixedGuide: ...

    @abstractmethod
    def estimate_encoding_work(self, instance: Instance) -> float: ...

    @classmethod
    def decode(cls, instance: Instance, outputs: Floats) -> FixedGuide:
        shape = cls.get_shape(instance)
        if outputs.shape not in (shape, (*shape, 1)):
            raise InputError(f"the network's output has shape {outputs.shape}, not {shape}")
        require(np.isfinite(outputs).all(), "the network's output is not a finite number")
        return cls.interpret(instance, outputs.reshape(shape))

    def estimate_work(self, instance: Instance) -> float:
        return self.estimate_encoding_work(instance) + self._estimate_network_work(instance)

    def _estimate_network_work(self, instance: Instance) -> float:
        return self.network.estimate_work(int(np.prod(self.get_shape(instance))))

    def _predict(self, instance: Instance, solution: Ints, seed: int, budget: Budget) -> FixedGuide:
        inputs = self.encode(self.features, instance, solution, seed, budget)
        if budget.expired:
            raise PredictionUnavailableError("the budget ended before its network could run")
        budget.charge(self._estimate_network_work(instance))
        return self.decode(instance, self.network(inputs))

    def fractions(self, instance: Instance, seed: int, budget: Budget) -> Floats:
        return self._predict(instance, EMPTY_SOLUTION, seed, budget).values

    def prior(self, instance: Instance, solution: Ints, seed: int, budget: Budget) -> Floats:
        return self._predict(instance, solution, seed, budget).prior(
            instance, solution, seed, budget
        )

    def to_json(self) -> dict[str, Any]:
        return {"features": list(self.features), **self.network.to_json()}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        features = tuple(document["features"])
        cls.check_features(features)
        network = read_predictor(document, len(features), 1)
        return cls(features, network, dict(document["provenance"]))


class CutModel(NetworkGuide):
    """Maps [string, feature] to each string's cut as a fraction."""

    FORMAT = "lcsqs-cut-model"
    DEFAULT_FEATURES = PAPER_FEATURES

    @staticmethod
    def check_features(features: Sequence[str]) -> None:
        check_features(features)

    @staticmethod
    def get_shape(instance: Instance) -> tuple[int, ...]:
        return (len(instance),)

    @staticmethod
    def encode(
        features: Sequence[str], instance: Instance, solution: Ints, seed: int, budget: Budget
    ) -> Floats:
        return compute_feature_matrix(instance, features, seed, budget)

    @staticmethod
    def interpret(instance: Instance, outputs: Floats) -> FixedGuide:
        return FixedGuide(outputs.clip(0, 1))

    def estimate_encoding_work(self, instance: Instance) -> float:
        return estimate_feature_work(instance, self.features)


class PositionModel(NetworkGuide):
    """Maps [string, bin, feature] to the logit of a cut in each bin."""

    FORMAT = "lcsqs-position-model"
    DEFAULT_FEATURES = POSITION_FEATURES

    @property
    def uses_solution(self) -> bool:  # type: ignore[override]
        return uses_solution(self.features)

    @staticmethod
    def check_features(features: Sequence[str]) -> None:
        check_position_features(features)

    @staticmethod
    def get_shape(instance: Instance) -> tuple[int, ...]:
        return len(instance), BINS

    @staticmethod
    def encode(
        features: Sequence[str], instance: Instance, solution: Ints, seed: int, budget: Budget
    ) -> Floats:
        return compute_position_features(instance, features, solution, budget)

    @staticmethod
    def interpret(instance: Instance, outputs: Floats) -> FixedGuide:
        probabilities = np.exp(outputs - outputs.max(axis=1, keepdims=True), dtype=np.float64)
        edges = np.round(np.arange(BINS + 1) / BINS * (instance.lengths[:, None] + 2))
        return create_binned_guide(
            instance, probabilities, CENTRES, np.diff(edges).astype(np.int64)
        )

    def estimate_encoding_work(self, instance: Instance) -> float:
        return estimate_position_work(instance, self.features)


def create_similarity_baseline() -> PositionModel:
    """Return a fixed linear model that favours cuts whose sides are similar and
    of high complexity.
    """
    weights = {
        "position-by-room": -10.0,
        "excess-similarity-0.18": 1.0,
        "excess-similarity-0.3": 3.0,
        "complexity-left-0.3": 20.0,
        "complexity-right-0.3": 20.0,
        "word-match-left-0.3": 4.0,
        "word-match-right-0.3": 4.0,
    }
    return _create_linear_model(weights)


def create_composition_baseline() -> PositionModel:
    """Return a fixed linear model that favours cuts at which the composition fits the consensus."""
    return _create_linear_model({"profile-shortfall": 3.0})


def _create_linear_model(weights: dict[str, float]) -> PositionModel:
    layer = Layer(np.array([[*weights.values()]]), np.zeros(1), "identity")
    network = Mlp(np.zeros(len(weights)), np.ones(len(weights)), (layer,))
    return PositionModel(tuple(weights), network)
