"""Training of the algorithm selector, whose preset is `planner`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lcsqs.models.loading import load_baseline_models, load_default_models
from lcsqs.models.predictors import Predictor
from lcsqs.models.search_models import SearchModels
from lcsqs.models.selector import (
    CONFIG_NAMES,
    SELECTOR_DESCRIPTION,
    AlgorithmSelector,
    InstanceFeatures,
    SelectorModel,
)
from lcsqs.portfolio.params import DEFAULT_PARAMS
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import check_range, require_integer
from lcsqs.square.generators import Sample
from lcsqs.strings.instance import Instance
from lcsqs_learn.tasks.portfolio import PortfolioTask, PortfolioTrainConfig, find_sequence

if TYPE_CHECKING:
    from torch import Tensor

_SCORE_TEMPERATURE = 0.03  # A config that is this fraction below the best length scores 1 / e.
_NOT_APPLICABLE = -1.0


@dataclass(frozen=True)
class PlannerSettings:
    """The selector's labels: each beam configuration runs alone, under sampled work limits.

    Args:
        least_work: The minimum work limit, in nominal seconds.
        most_work: The maximum work limit.
        limits: The number of work limits sampled per instance and problem.
    """

    least_work: float = 0.01
    most_work: float = 0.15
    limits: int = 1

    def __post_init__(self) -> None:
        check_range("most_work", self.most_work, above=0, below=1e6)
        check_range("least_work", self.least_work, above=0, maximum=self.most_work)
        require_integer("limits", self.limits, 1)


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(PortfolioTrainConfig):
    planner: PlannerSettings = field(default_factory=PlannerSettings)


@dataclass
class _FeatureRecorder(AlgorithmSelector):
    """Records the features that the selector would get, and stops the search."""

    budget: Budget
    features: InstanceFeatures | None = None

    def predict(self, features: InstanceFeatures) -> dict[str, float]:
        self.features = features
        self.budget.stop()
        return {}


class PlannerTask(PortfolioTask):
    Config = PlannerConfig
    FORMAT = SelectorModel.FORMAT
    default_warm_start = "planner"
    outputs = len(CONFIG_NAMES)

    def describe_model(self) -> dict[str, Any]:
        return SELECTOR_DESCRIPTION

    def create_guide(self, network: Predictor) -> AlgorithmSelector:
        return SelectorModel(network)

    def get_fixed_models(self) -> SearchModels:
        return replace(load_default_models(), selector=None)

    def rules(self) -> dict[str, Callable[[Any], SearchModels]]:
        return {"race": lambda _: self.get_fixed_models(), "none": lambda _: load_baseline_models()}

    def encode(self, instance: list[Instance]) -> Floats:
        feature_rows = [
            self._compute_features(each, self.config.planner.most_work) for each in instance
        ]
        return np.array(
            [features or np.zeros(len(InstanceFeatures._fields)) for features in feature_rows]
        )

    def _compute_features(self, instance: Instance, work: float) -> InstanceFeatures | None:
        """Return None if the search ends before it selects configurations."""
        recorder = _FeatureRecorder(_create_serial_budget(work))
        find_sequence(
            instance, replace(self.get_fixed_models(), selector=recorder), recorder.budget
        )
        return recorder.features

    def label(self, sample: Sample) -> dict[str, Floats]:
        """Return the features under sampled limits, and each config's score exp((length / best − 1)
        / T).
        """
        settings, feature_rows, targets = self.config.planner, [], []
        rng = np.random.default_rng(list(map(ord, sample.strings[0][:100])))
        low, high = np.log([settings.least_work, settings.most_work])
        for instance in self.prepare(sample):
            for work in np.exp(rng.uniform(low, high, settings.limits)).tolist():
                features = self._compute_features(instance, work)
                feature_rows.append(features or np.zeros(len(InstanceFeatures._fields)))
                targets.append(self._score_configs(instance, features, work))
        return {"outlooks": np.array(feature_rows), "targets": np.array(targets)}

    def _score_configs(
        self, instance: Instance, features: InstanceFeatures | None, work: float
    ) -> Floats:
        lengths = np.full(len(CONFIG_NAMES), _NOT_APPLICABLE)
        if features is None:
            return lengths
        inapplicable = {"alignment": not features.is_aligned, "cut_prior": not features.is_square}
        for config in DEFAULT_PARAMS.configs:
            if not inapplicable.get(config.name):
                params, budget = (
                    replace(DEFAULT_PARAMS, configs=(config,)),
                    _create_serial_budget(work),
                )
                sequence = find_sequence(instance, self.get_fixed_models(), budget, params)
                lengths[CONFIG_NAMES.index(config.name)] = len(sequence)
        scores = np.exp((lengths / max(lengths.max(), 1) - 1) / _SCORE_TEMPERATURE)
        return np.where(lengths == _NOT_APPLICABLE, _NOT_APPLICABLE, scores)

    def create_example(
        self, sample: Sample, label: dict[str, Floats], seed: int
    ) -> tuple[Floats, Floats]:
        return label["outlooks"], label["targets"]

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        from torch.nn.functional import binary_cross_entropy_with_logits

        target = target.to(outputs)
        known = (target != _NOT_APPLICABLE).to(outputs)
        return binary_cross_entropy_with_logits(outputs, target.clamp(min=0), known)


def _create_serial_budget(work: float) -> Budget:
    """Return a work limit that is used as a time limit on one core would be."""
    return Budget(work=work).fork()
