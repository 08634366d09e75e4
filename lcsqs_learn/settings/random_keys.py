"""The settings of a `RandomKeyTask`."""

from dataclasses import dataclass, field, replace

from lcsqs.random_keys.settings import PopulationSettings
from lcsqs.runtime.errors import check_range, require, require_integer
from lcsqs_learn.settings.base import AdamSettings, BaseTrainConfig, to_list


@dataclass(frozen=True)
class InstanceSizes:
    """Generated instances. Sizes with lists of values are combined as a grid.

    Args:
        n: The first size that the task's `generate` gets, such as the number of items.
        m: The second size, such as the number of constraints.
        count: The number of instances.
        seed: Selects the instances.
    """

    n: int | list[int] = 100
    m: int | list[int] = 10
    count: int = 30
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("n", "m"):
            require(to_list(getattr(self, name)), f"{name} is an empty list")
            for size in to_list(getattr(self, name)):
                require_integer(name, size, 1)
        require_integer("count", self.count, 1, 1_000_000)
        require_integer("seed", self.seed, 0)


@dataclass(frozen=True)
class KeySearch:
    """The search that scores predicted keys: one decode of them, or a BRKGA that they guide.

    Args:
        evaluations: The number of decodes. With 1, only the predicted keys are decoded.
        time_limit: The BRKGA's budget in seconds, used if evaluations is null. Not reproducible.
        greedy_rate: The weight of the predicted keys. By default it is 0.8, and for the tester
            it is chosen on the validation set.
    """

    evaluations: int | None = 1
    time_limit: float | None = None
    greedy_rate: float | None = None

    def __post_init__(self) -> None:
        require(
            (self.evaluations is None) != (self.time_limit is None),
            "exactly one of evaluations and time_limit must be null",
        )
        if self.evaluations is not None:
            require_integer("evaluations", self.evaluations, 1)
        if self.time_limit is not None:
            check_range("time_limit", self.time_limit, above=0)
        if self.greedy_rate is not None:
            check_range("greedy_rate", self.greedy_rate, minimum=0, maximum=1)

    def shorten(self) -> tuple[KeySearch, float]:
        """Return a quick variant for timing, and the factor by which this search takes longer."""
        evaluations = min(self.evaluations or 1, 100)
        factor = (self.evaluations or 1) / evaluations
        return replace(self, evaluations=evaluations, time_limit=None), factor


@dataclass(frozen=True)
class KeyAdamSettings(AdamSettings):
    """Supervised training on the best keys of an unguided BRKGA.

    Args:
        label_evaluations: That BRKGA's decodes per instance.
    """

    label_evaluations: int = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("label_evaluations", self.label_evaluations, 1)


@dataclass(frozen=True, kw_only=True)
class RandomKeyConfig(BaseTrainConfig):
    """A training run for a problem with a random-key decoder."""

    training: InstanceSizes = field(default_factory=InstanceSizes)
    validation: InstanceSizes = field(default_factory=InstanceSizes)
    fitness: KeySearch = field(default_factory=KeySearch)
    validator: KeySearch = field(default_factory=KeySearch)
    tester: KeySearch = field(default_factory=lambda: KeySearch(evaluations=1000))
    adam: KeyAdamSettings = field(default_factory=KeyAdamSettings)
    brkga: PopulationSettings = field(default_factory=PopulationSettings)
