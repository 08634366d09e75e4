"""Training of the column weight model, whose preset is `score`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lcsqs.lcs.problem import LcsProblem
from lcsqs.models.column_weights import (
    COLUMN_FEATURES,
    ColumnWeightBaseline,
    ColumnWeightModel,
    compute_column_features,
)
from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.predictors import Predictor
from lcsqs.models.search_models import Model, SearchModels
from lcsqs.portfolio.beam_search import WidthLimit, run_beam
from lcsqs.portfolio.configs import ALIGNMENT
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InvalidSolutionError, check_range, require
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.square.generators import Sample
from lcsqs.square.problem import SquareProblem
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment, align_strings
from lcsqs.verification import find_leftmost_embedding
from lcsqs_learn.settings.strings import Search
from lcsqs_learn.tasks.portfolio import PortfolioTask, PortfolioTrainConfig, find_sequence

if TYPE_CHECKING:
    from torch import Tensor

_LABELLED_STRINGS = 12  # The solution is embedded in this many strings.
_BEAM_WIDTH = 4


@dataclass(frozen=True)
class ScoreSettings:
    """The labels of the column weight model.

    Args:
        label_work: The work limit of the search whose solution gives the labels.
    """

    label_work: float = 0.1

    def __post_init__(self) -> None:
        check_range("label_work", self.label_work, above=0, below=1e6)


@dataclass(frozen=True, kw_only=True)
class ScoreConfig(PortfolioTrainConfig):
    score: ScoreSettings = field(default_factory=ScoreSettings)


class ScoreTask(PortfolioTask):
    """With the method `beam`, the fitness is one narrow alignment beam, which depends most on the
    weights.
    """

    Config = ScoreConfig
    FORMAT = ColumnWeightModel.FORMAT
    default_warm_start = "score"

    def encode(self, instance: list[Instance]) -> Floats:
        return np.vstack(
            [compute_column_features(each, each.get_cached(_align)) for each in instance]
        )

    def prepare(self, sample: Sample) -> list[Instance]:
        instances = super().prepare(sample)
        require(
            all(each.alphabet_size for each in instances),
            "a set of strings has no common symbol that occurs twice",
        )
        return instances

    def describe_model(self) -> dict[str, Any]:
        return {"features": list(COLUMN_FEATURES)}

    def create_guide(self, network: Predictor) -> ColumnWeightModel:
        return ColumnWeightModel(network)

    def get_fixed_models(self) -> SearchModels:
        return SearchModels()

    def rules(self) -> dict[str, Callable[[Any], ColumnWeightBaseline]]:
        return {"constant weights": lambda _: ColumnWeightBaseline()}

    def compute_lengths(
        self, instances: list[Instance], guide: Model, solver_config: Search
    ) -> Iterator[int]:
        if solver_config.method != "beam":
            return super().compute_lengths(instances, guide, solver_config)
        width = solver_config.beam_width or _BEAM_WIDTH
        return (
            _run_alignment_beam(each, SearchModels().with_model(guide), width) for each in instances
        )

    def label(self, sample: Sample) -> Floats:
        """Return, per column, the mean number of symbols of a good solution that lie in it."""
        return np.concatenate(
            [self._count_symbols_per_column(each) for each in self.prepare(sample)]
        )

    def _count_symbols_per_column(self, instance: Instance) -> Floats:
        sequence = find_sequence(
            instance, SearchModels(), Budget(work=self.config.score.label_work)
        )
        columns, embeddings = instance.get_cached(_align), []
        for string, start in zip(instance.strings[:_LABELLED_STRINGS], instance.starts):
            # The solution may lie anywhere between its leftmost and its rightmost embedding.
            earliest = np.array(find_leftmost_embedding(sequence, string), int)
            latest = (
                len(string)
                - 1
                - np.array(find_leftmost_embedding(sequence[::-1], string[::-1]), int)
            )
            embeddings += [
                columns.preceding_columns[start + 1 + positions] for positions in (earliest, latest)
            ]
        column_indices = np.maximum(np.concatenate(embeddings) - 1, 0)
        return np.bincount(column_indices, minlength=len(columns)) / len(embeddings)

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Return the Poisson loss, which the expected count minimises."""
        from torch.nn import functional

        return functional.poisson_nll_loss(
            functional.softplus(outputs.flatten()), target.to(outputs), log_input=False
        )


def _align(instance: Instance) -> MultipleAlignment:
    columns = align_strings(instance)
    assert columns is not None
    return columns


def _run_alignment_beam(instance: Instance, models: SearchModels, width: int) -> int:
    problem = (SquareProblem if instance.copies == 2 else LcsProblem)(instance, models)
    budget = Budget()
    problem.use_alignment(
        instance.get_cached(_align), Incumbent(budget, len(instance.codes)), budget
    )
    beam_input = problem.prepare_beam(ALIGNMENT, EMPTY_SOLUTION, True, budget)
    sequence = run_beam(problem, beam_input, WidthLimit(width, is_fixed=True), budget).solution
    if not instance.is_feasible(sequence):
        raise InvalidSolutionError("the alignment beam returned an infeasible solution")
    return instance.copies * len(sequence)
