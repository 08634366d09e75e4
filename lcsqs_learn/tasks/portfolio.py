"""The base class of the tasks whose models guide the portfolio, for squares and for LCS."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lcsqs.lcs.problem import solve_many_strings
from lcsqs.models.search_models import Model, SearchModels
from lcsqs.portfolio.params import DEFAULT_PARAMS, PortfolioParams
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import require, require_choice
from lcsqs.square.generators import Sample
from lcsqs.square.methods import solve_instance
from lcsqs.square.settings import SolveSettings
from lcsqs.strings.instance import Instance
from lcsqs_learn.settings.strings import Search, TrainConfig
from lcsqs_learn.tasks.task import Outcome, Task

_COPIES_BY_PROBLEM = {"square": 2, "lcs": 1}


@dataclass(frozen=True, kw_only=True)
class PortfolioTrainConfig(TrainConfig):
    """A training run for a model of the portfolio.

    Args:
        problems: The problems for which each set of strings is solved: square, lcs or both.
    """

    problems: list[str] = field(default_factory=lambda: list(_COPIES_BY_PROBLEM))

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.problems, "problems is an empty list")
        for problem in self.problems:
            require_choice("problems", problem, _COPIES_BY_PROBLEM)


class PortfolioTask(Task):
    """A sample yields one instance per problem, and its value is their mean length."""

    def prepare(self, sample: Sample) -> list[Instance]:
        return [
            Instance(sample.strings, _COPIES_BY_PROBLEM[p], sample.ignore)
            for p in self.config.problems
        ]

    def calls_model_in_solver(self, solver_config: Search) -> bool:
        return True

    def get_fixed_models(self) -> SearchModels:
        """Return the models that are not being trained."""
        raise NotImplementedError

    def compute_lengths(
        self, instances: list[Instance], model: Model, solver_config: Search
    ) -> Iterator[int]:
        require(
            solver_config.method == "auto",
            f"this task needs method auto, not {solver_config.method}",
        )
        models = self.get_fixed_models().with_model(model)
        for instance in instances:
            yield len(
                find_sequence(instance, models, solver_config.to_solve_settings().create_budget())
            )

    def search(self, instance: list[Instance], models: Model, solver_config: Search) -> Outcome:
        return Outcome(
            sum(self.compute_lengths(instance, models, solver_config)) / len(instance),
            len(instance),
        )


def find_sequence(
    instance: Instance,
    models: SearchModels,
    budget: Budget,
    params: PortfolioParams = DEFAULT_PARAMS,
) -> str:
    """Return the portfolio's solution: a whole square, or a common subsequence."""
    if instance.copies == 1:
        return solve_many_strings(instance, models, budget, params=params).sequence
    return solve_instance(instance, SolveSettings(), models, budget, params=params).sequence
