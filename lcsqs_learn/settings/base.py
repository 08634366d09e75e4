"""The settings of a training run that do not depend on the task."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from lcsqs.runtime.errors import check_range, require, require_choice, require_integer
from lcsqs_learn.executors import ExecutorConfig

# The sections of a config that each strategy reads, in addition to the common ones.
SECTIONS_BY_STRATEGY = {
    "rkga": {"rkga", "evolution"},
    "cma": {"cma", "evolution"},
    "adam": {"adam", "trainer"},
    "reinforce": {"reinforce", "trainer"},
}
STRATEGY_SECTIONS = set().union(*SECTIONS_BY_STRATEGY.values())


def to_list(value: object) -> list:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class NetworkSettings:
    """The module to train.

    Args:
        hidden: The widths of the hidden layers.
        standardise: Scale the features to mean 0 and standard deviation 1 over the training set,
            unless the network already has statistics.
        warm_start: A model file or pretrained name that gives the initial layers and weights.
    """

    hidden: list[int] = field(default_factory=lambda: [5])
    standardise: bool = True
    warm_start: str | None = None

    def __post_init__(self) -> None:
        for width in self.hidden:
            require_integer("hidden", width, 1, 4096)


@dataclass(frozen=True)
class EvolutionSettings:
    """The settings common to rkga, cma and user-defined strategies.

    Args:
        batch: The number of training instances sampled per generation; null uses all.
        validate_every: Generations between validations; null validates whenever the number of
            generations has grown by a third. A strategy without a mean that trains on all
            instances has each new best individual validated instead.
    """

    batch: int | None = None
    validate_every: int | None = None

    def __post_init__(self) -> None:
        if self.batch is not None:
            require_integer("batch", self.batch, 1)
        if self.validate_every is not None:
            require_integer("validate_every", self.validate_every, 1)

    def uses_batches(self, instance_count: int) -> bool:
        return (self.batch or instance_count) < instance_count


@dataclass(frozen=True)
class RkgaSettings:
    """The paper's genetic algorithm.

    Args:
        population: Individuals in a generation.
        elites: Individuals that survive.
        mutants: Random individuals per generation.
        bound: Random weights are uniform in [-bound, bound].
    """

    population: int = 20
    elites: int = 1
    mutants: int = 7
    bound: float = 1.0

    def __post_init__(self) -> None:
        require_integer("elites", self.elites, 1)
        require_integer("mutants", self.mutants, 0)
        require_integer("population", self.population, self.elites + self.mutants + 1, 100_000)
        check_range("bound", self.bound, above=0, below=1e6)


@dataclass(frozen=True)
class CmaSettings:
    """The evolution strategy.

    Args:
        population: Individuals in a generation.
        step: The initial standard deviation (sigma) of each weight.
    """

    population: int = 20
    step: float = 0.15

    def __post_init__(self) -> None:
        require_integer("population", self.population, 4, 100_000)
        check_range("step", self.step, above=0, below=1e6)


@dataclass(frozen=True)
class AdamSettings:
    """Supervised training.

    Args:
        learning_rate: The initial learning rate, with cosine decay to zero.
        batch_size: Instances in a batch.
        clip: The maximum gradient norm; null disables clipping.
        epochs: Passes over the data, if another strategy follows.
    """

    learning_rate: float = 0.01
    batch_size: int = 32
    clip: float | None = None
    epochs: int = 10

    def __post_init__(self) -> None:
        check_range("learning_rate", self.learning_rate, above=0, below=1e3)
        require_integer("batch_size", self.batch_size, 1)
        if self.clip is not None:
            check_range("clip", self.clip, above=0, maximum=math.inf)
        require_integer("epochs", self.epochs, 1)


@dataclass(frozen=True)
class ReinforceSettings:
    """Policy gradient.

    Args:
        tries: The number of sampled predictions, and thus searches, per instance.
        noise: The standard deviation of the samples around the network's outputs. A network
            that outputs a distribution is sampled instead.
        learning_rate: The initial learning rate, with cosine decay to zero.
        batch_size: Instances in a batch.
    """

    tries: int = 16
    noise: float = 0.02
    learning_rate: float = 0.01
    batch_size: int = 8

    def __post_init__(self) -> None:
        require_integer("tries", self.tries, 2)
        check_range("noise", self.noise, above=0, below=1e6)
        check_range("learning_rate", self.learning_rate, above=0, below=1e3)
        require_integer("batch_size", self.batch_size, 1)


@dataclass(frozen=True)
class TrainerSettings:
    """Arguments of Lightning's Trainer, for adam and reinforce.

    Args:
        accelerator: cpu, cuda, mps, or auto, which uses a CUDA device if there is one and a
            batch is large enough to be faster on it.
        devices: 1, or a list with the index of one device.
        precision: 32-true, 64-true, bf16-mixed or 16-mixed. By default that of the module.
        accumulate_grad_batches: Batches per optimiser step.
    """

    accelerator: str = "auto"
    devices: int | list[int] | str = 1
    precision: int | str | None = None
    accumulate_grad_batches: int = 1

    def __post_init__(self) -> None:
        require(
            str(self.precision) not in ("16-true", "bf16-true"),
            f"precision {self.precision} would round the stored weights; use mixed precision",
        )
        require_integer("accumulate_grad_batches", self.accumulate_grad_batches, 1)


@dataclass(frozen=True)
class Stopping:
    """The stopping criteria. A finished run continues if they are relaxed.

    Args:
        epochs: The maximum number of generations or passes over the data.
        rule: patience; first-drop (the paper's: stop when the validation value worsens); or
            budget (only max_seconds stops the run).
        patience: The maximum number of consecutive validations without improvement.
        stall: The maximum number of consecutive generations without a new best individual, or,
            with a batch, with constant fitness.
        max_seconds: The training budget. It counts labels and features, but not validation.
    """

    epochs: int = 200
    rule: str = "patience"
    patience: int = 20
    stall: int = 100
    max_seconds: float | None = None

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, ("first-drop", "patience", "budget"))
        for name in ("epochs", "patience", "stall"):
            require_integer(name, getattr(self, name), 1)
        require(self.rule != "budget" or self.max_seconds, "rule budget requires max_seconds")
        if self.max_seconds is not None:
            check_range("max_seconds", self.max_seconds, above=0)


@dataclass(frozen=True, kw_only=True)
class BaseTrainConfig(ExecutorConfig):
    """A training run. Each kind of task has a subclass that defines the sections of type Any.

    Args:
        task: What is learned: cuts, score, planner, or FILE.py:CLASS.
        strategy: rkga, cma, adam or reinforce.
        then: A strategy that fine-tunes Adam's best weights.
        seed: The seed of the optimisation and of the training set, but not of the other sets.
        folder: A directory of instance files, used instead of generated instances. A third of
            them are the validation set.
        test_count: The size of the test set. By default that of the validation set, or a fifth
            of the files.
    """

    task: str | None = None
    strategy: str = "rkga"
    then: str | None = None
    seed: int = 0
    folder: str | None = None
    training: Any
    validation: Any
    test_count: int | None = None
    network: NetworkSettings = field(default_factory=NetworkSettings)
    fitness: Any
    validator: Any
    tester: Any
    stopping: Stopping = field(default_factory=Stopping)
    evolution: EvolutionSettings = field(default_factory=EvolutionSettings)
    rkga: RkgaSettings = field(default_factory=RkgaSettings)
    cma: CmaSettings = field(default_factory=CmaSettings)
    adam: AdamSettings = field(default_factory=AdamSettings)
    reinforce: ReinforceSettings = field(default_factory=ReinforceSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("strategy", self.strategy, SECTIONS_BY_STRATEGY)
        if self.then is not None:
            require_choice("then", self.then, ("rkga", "cma", "reinforce"))
            require(self.strategy == "adam", "then requires strategy adam; set then to null")
        require_integer("seed", self.seed, 0, 2**32 - 1)
        if self.test_count is not None:
            require_integer("test_count", self.test_count, 0, 1_000_000)

    def list_strategies(self) -> list[str]:
        return [self.strategy, *([self.then] if self.then else [])]

    def get_ignored_sections(self) -> set[str]:
        return STRATEGY_SECTIONS.difference(
            *(SECTIONS_BY_STRATEGY[name] for name in self.list_strategies())
        )

    def to_dict_without_executor(self) -> dict[str, Any]:
        """Return the settings that affect the result."""
        return {
            key: value for key, value in asdict(self).items() if key not in vars(ExecutorConfig())
        }
