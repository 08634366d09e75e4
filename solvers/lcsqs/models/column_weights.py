"""Column weights: the number of solution symbols that each alignment column is
expected to yield.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcsqs.models.predictors import Predictor, read_predictor
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import require
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment

_CONSERVED_WEIGHT, _COVERED_WEIGHT, _BASE_WEIGHT = 1.0, 0.5, 0.05
_WINDOWS = (5, 21)
_WINDOWED = ("conserved", "agreeing", "filled")
COLUMN_FEATURES = (
    *_WINDOWED,
    "covered",
    "covering",
    "disagreeing",
    "inserted",
    *(f"{name}-{width}" for width in _WINDOWS for name in _WINDOWED),
    "strings",
    "bits",
    "square",
)
_WORK_PER_COLUMN, _CALL_WORK = 1e-7, 1.5e-4
_MIN_WEIGHT = 1e-3


class ColumnWeights(ABC):
    @abstractmethod
    def predict(self, instance: Instance, alignment: MultipleAlignment, budget: Budget) -> Floats:
        """Return one positive weight per column."""


class ColumnWeightBaseline(ColumnWeights):
    """The default: 1 if all strings agree in the column, + 0.5 if all cover it, + 0.05."""

    def predict(self, instance: Instance, alignment: MultipleAlignment, budget: Budget) -> Floats:
        weights = np.full(len(alignment), _BASE_WEIGHT)
        weights[alignment.coverage == len(instance)] += _COVERED_WEIGHT
        weights[alignment.consensus_counts == len(instance)] += _CONSERVED_WEIGHT
        return weights


def compute_column_features(instance: Instance, alignment: MultipleAlignment) -> Floats:
    """Return [column, feature].

    Counts are divided by the number of strings, so one model fits any m.
    """
    string_count, column_count = len(instance), len(alignment)
    values = {
        "conserved": alignment.consensus_counts == string_count,
        "agreeing": alignment.consensus_counts / string_count,
        "filled": np.einsum("cl->c", alignment.profile.symbol_counts[:column_count]) / string_count,
        "covered": alignment.coverage == string_count,
        "covering": alignment.coverage / string_count,
        "disagreeing": np.log1p(string_count - alignment.consensus_counts),
        "inserted": np.log1p(alignment.profile.insertion_lengths[:column_count] / string_count),
        "strings": math.log(string_count),
        "bits": -math.log2(float(instance.frequencies @ instance.frequencies)),
        "square": instance.copies - 1,
    }
    for width in _WINDOWS:
        for name in _WINDOWED:
            means = np.convolve(values[name], np.full(width, 1 / width))
            values[f"{name}-{width}"] = means[width // 2 :][:column_count]
    features = np.empty((len(COLUMN_FEATURES), column_count), np.float32)
    for row, name in zip(features, COLUMN_FEATURES):
        row[:] = values[name]
    return features.T


@dataclass(frozen=True, eq=False)
class ColumnWeightModel(ColumnWeights):
    """A network whose output's softplus is the column's weight. Its preset is `score`."""

    FORMAT = "lcsqs-score-model"

    network: Predictor
    provenance: dict[str, Any] = field(default_factory=dict)

    def predict(self, instance: Instance, alignment: MultipleAlignment, budget: Budget) -> Floats:
        budget.charge(
            _CALL_WORK
            + _WORK_PER_COLUMN * len(alignment)
            + self.network.estimate_work(len(alignment))
        )
        outputs = self.network(compute_column_features(instance, alignment))
        require(
            outputs.size == len(alignment) and np.isfinite(outputs).all(),
            "the score model must output one finite number per column",
        )
        return np.logaddexp(0, outputs.ravel(), dtype=np.float64) + _MIN_WEIGHT

    def to_json(self) -> dict[str, Any]:
        return {"features": list(COLUMN_FEATURES), **self.network.to_json()}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> ColumnWeightModel:
        require(tuple(document["features"]) == COLUMN_FEATURES, "its features are unknown")
        return cls(read_predictor(document, len(COLUMN_FEATURES), 1), dict(document["provenance"]))
