"""The algorithm selector, which predicts the best beam configurations for an instance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lcsqs.models.predictors import Predictor, read_predictor
from lcsqs.runtime.errors import require

CONFIG_NAMES = ("random_model", "alignment", "cut_prior", "planted_model")
# The names of the features and of the configurations in model files.
SELECTOR_DESCRIPTION = {
    "features": [
        *("square", "strings", "letters", "alphabet", "width", "length_spread", "skew"),
        *("unevenness", "complexity", "room_spread", "best", "bound", "excess", "certainty"),
        *("chained", "aligned", "identity", "conserved", "covered"),
    ],
    "plans": ["plain", "columns", "guided", "dense"],
}


class InstanceFeatures(NamedTuple):
    """The selector's input. `portfolio.selection.compute_instance_features` defines each field."""

    is_square: float
    log_string_count: float
    log_min_length: float
    log_alphabet_size: float
    log_width: float  # Of one beam search that uses the whole budget.
    length_spread: float
    composition_skew: float
    log_chi_square: float  # A planted solution makes the symbol counts non-uniform.
    complexity: float  # The expected-length table, relative to that of random strings.
    table_spread: float
    incumbent_ratio: float  # Relative to the length expected for random strings.
    bound_ratio: float
    lcs_excess: float
    lcs_excess_z_score: float
    chained_fraction: float
    is_aligned: float
    identity: float  # The fraction of symbols that equal their column's consensus.
    conserved_ratio: float  # Conserved columns per symbol of the incumbent.
    covered_ratio: float  # Columns that all strings cover, per symbol of the shortest string.


class AlgorithmSelector(ABC):
    @abstractmethod
    def predict(self, features: InstanceFeatures) -> dict[str, float]:
        """Return, for each of CONFIG_NAMES, the probability of ending near the best length."""


@dataclass(frozen=True, eq=False)
class SelectorModel(AlgorithmSelector):
    """A network that outputs one logit per configuration. Its preset is `planner`."""

    FORMAT = "lcsqs-planner-model"

    network: Predictor
    provenance: dict[str, Any] = field(default_factory=dict)

    def predict(self, features: InstanceFeatures) -> dict[str, float]:
        logits = self.network(np.array([features], np.float32)).ravel()
        require(
            len(logits) == len(CONFIG_NAMES),
            f"the planner model must have {len(CONFIG_NAMES)} outputs, got {len(logits)}",
        )
        return dict(zip(CONFIG_NAMES, (0.5 + 0.5 * np.tanh(logits / 2)).tolist()))  # Sigmoid.

    def to_json(self) -> dict[str, Any]:
        return SELECTOR_DESCRIPTION | self.network.to_json()

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> SelectorModel:
        for key, names in SELECTOR_DESCRIPTION.items():
            require(document[key] == names, f"its {key} are unknown")
        network = read_predictor(document, len(InstanceFeatures._fields), len(CONFIG_NAMES))
        return cls(network, dict(document["provenance"]))
