"""The paper's task: predict one cut per string."""

import functools
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lcsqs.beam.batch import compute_beam_lengths
from lcsqs.models.cut_features import PAPER_FEATURES
from lcsqs.models.cut_guides import EMPTY_SOLUTION, FixedGuide, Guide
from lcsqs.models.cut_models import CutModel, NetworkGuide
from lcsqs.models.loading import BASELINE_NAMES, load_guide, load_search_models
from lcsqs.models.predictors import Predictor
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InputError, PredictionUnavailableError, require
from lcsqs.square.decoder import round_cuts
from lcsqs.square.generators import Sample
from lcsqs.square.methods import solve_instance
from lcsqs.strings.instance import Instance
from lcsqs_learn.settings.strings import Search, TrainConfig
from lcsqs_learn.tasks.cut_labels import (
    MAX_TOY_LENGTH,
    compute_optimal_cut_ranges,
    get_planted_cut_ranges,
)
from lcsqs_learn.tasks.task import Outcome, Task

if TYPE_CHECKING:
    from torch import Tensor, nn

# The task for each `network.kind`. They share the search, the labels and the baselines.
_TASKS_BY_KIND = {
    "cuts": "lcsqs_learn.tasks.cuts:CutTask",
    "positions": "lcsqs_learn.tasks.positions:PositionTask",
    "letters": "lcsqs_learn.tasks.letters:LetterTask",
}
_get_solve_settings = functools.cache(Search.to_solve_settings)


class CutTask(Task):
    MODEL: ClassVar[type[NetworkGuide]] = CutModel
    FORMAT = CutModel.FORMAT
    features: tuple[str, ...]

    def with_config(self, config: TrainConfig, model: Mapping[str, Any] | None) -> Task:
        """A warm start model determines the kind and the features."""
        kinds = {name: pkgutil.resolve_name(path) for name, path in _TASKS_BY_KIND.items()}
        kind, features = kinds[config.network.kind], tuple(config.network.features)
        if model:
            kind = next((k for k in kinds.values() if model["format"] == k.FORMAT), None)
            require(kind, f"a model of format {model['format']!r} does not predict cuts")
            features = tuple(model["features"])
        task = kind() if type(self) is CutTask else self
        task.features = task.MODEL.DEFAULT_FEATURES if features == PAPER_FEATURES else features
        task.MODEL.check_features(task.features)
        return Task.with_config(task, config, model)

    def prepare(self, sample: Sample) -> Instance:
        return sample.instance()

    def encode(self, instance: Instance, solution: Ints = EMPTY_SOLUTION, seed: int = 0) -> Floats:
        """Ties between cuts are broken with seed 0, as in a default `solve`."""
        try:
            return self.MODEL.encode(self.features, instance, solution, seed, Budget())
        except PredictionUnavailableError as reason:
            raise InputError(f"an instance cannot be encoded: {reason}") from None

    def network(self, features: int) -> nn.Module:
        from lcsqs_learn.tasks.cut_networks import CutNetwork

        return CutNetwork(self.features, self.config.network.hidden)

    def describe_model(self) -> dict[str, Any]:
        return {"features": list(self.features)}

    def create_guide(self, network: Predictor) -> Guide:
        return self.MODEL(self.features, network)

    def advice(self, instance: Instance, outputs: Floats) -> FixedGuide:
        return self.MODEL.decode(instance, outputs)

    def calls_model_in_solver(self, solver_config: Search) -> bool:
        """The portfolio estimates a guide's cost, and calls it again with each better solution."""
        return solver_config.method == "auto"

    def search(
        self, instance: Instance, prediction: Guide, solver_config: Search
    ) -> float | Outcome:
        settings = _get_solve_settings(solver_config)
        models = load_search_models(prediction, solver_config.method)  # As `solve` does.
        result = solve_instance(
            instance, settings, models, settings.create_budget(), tightens_bound=False
        )
        return Outcome(result.length, result.evaluations)

    def search_batch(
        self, instance: Instance, outputs: Floats, solver_config: Search
    ) -> Sequence[float | Outcome]:
        """Run narrow beams in one batch, because the Python overhead would otherwise dominate."""
        if (
            solver_config.method != "beam"
            or solver_config.heuristic == "ex"
            or not solver_config.beam_width
        ):
            return super().search_batch(instance, outputs, solver_config)
        cut_offsets = instance.starts + round_cuts(
            self.decode_fractions(instance, outputs), instance.lengths
        )
        starts = np.hstack(np.broadcast_arrays(instance.starts, cut_offsets))
        ends = np.hstack(np.broadcast_arrays(cut_offsets, instance.ends))
        return (2 * compute_beam_lengths(instance, starts, ends, solver_config.beam_width)).tolist()

    def decode_fractions(self, instance: Instance, outputs: Floats) -> Floats:
        """Return the cuts, as fractions, for each output along the first axis."""
        self.advice(instance, outputs.sum(axis=0))  # Checks the shape, and that all are finite.
        return outputs.reshape(len(outputs), -1).clip(0, 1)

    def rules(self) -> dict[str, Callable[[Instance], Guide]]:
        return {name: functools.partial(_load_baseline, name) for name in BASELINE_NAMES}

    def check_labels(self, samples: Sequence[Sample]) -> None:
        if self.config.adam.labels == "planted":
            require(
                any(sample.half for sample in samples),
                "planted labels need instances of a planted family; use cma or reinforce",
            )
        else:
            require(
                all(min(map(len, sample.strings)) <= MAX_TOY_LENGTH for sample in samples),
                f"enumerated labels need strings of at most {MAX_TOY_LENGTH} symbols; "
                "use planted labels, cma or reinforce",
            )

    def get_label_settings(self) -> str | None:
        return None if self.config.adam.labels == "planted" else "enumerated"

    def label(self, sample: Sample) -> Ints:
        """Return the first and the last good cut of each string."""
        planted = self.config.adam.labels == "planted"
        return get_planted_cut_ranges(sample) if planted else compute_optimal_cut_ranges(sample)

    def create_example(self, sample: Sample, label: Ints, seed: int) -> tuple[Floats, Floats]:
        instance = sample.instance()
        return self.encode(instance, seed=seed), label / np.maximum(instance.lengths, 1)[:, None]

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Return the mean squared distance to the labelled range, or to its centre."""
        cuts, (first, last) = outputs.reshape(len(target)), target.to(outputs).unbind(dim=1)
        is_point_loss = self.config.adam.loss == "point"
        nearest = (first + last) / 2 if is_point_loss else cuts.detach().clamp(first, last)
        return (cuts - nearest).square().mean()

    def compute_batch_loss(self, outputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        """Every string has equal weight."""
        import torch

        return self.loss(torch.cat([*outputs]), torch.cat([*targets]))

    def create_figures(
        self, samples: Sequence[Sample], outputs: Callable[[int], Floats]
    ) -> dict[str, Any]:
        """Plot predicted against planted cuts."""
        from matplotlib.figure import Figure

        planted, predicted = [], []
        for index, sample in enumerate(samples):
            if sample.cut_ranges is not None:
                instance = sample.instance()
                planted.append(sample.cut_ranges.mean(axis=1) / instance.lengths)
                predicted.append(self.advice(instance, outputs(index)).values)
        if not planted:
            return {}
        figure = Figure(figsize=(4.5, 4.5))
        axes = figure.add_axes((0.14, 0.12, 0.82, 0.84))
        axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
        axes.scatter(np.concatenate(planted), np.concatenate(predicted), s=6, alpha=0.5)
        axes.set(xlabel="planted cut / length", ylabel="predicted cut / length")
        return {"validation/cuts": figure}


def _load_baseline(name: str, _: Instance) -> Guide:
    return load_guide(name)
