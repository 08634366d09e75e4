"""The settings of the tasks on sets of strings."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from lcsqs.models.cut_features import PAPER_FEATURES
from lcsqs.runtime.errors import check_range, require, require_choice, require_integer
from lcsqs.square.brkga import BRKGA_PRESETS, BrkgaSettings, load_brkga_settings
from lcsqs.square.settings import SolveSettings
from lcsqs_learn.settings.base import AdamSettings, BaseTrainConfig, NetworkSettings, to_list

_DEFAULT_BRKGA_PRESET = "random-500"  # The default preset of a BRKGA with an evaluation limit.
_MIN_GENERATIONS, _MIN_POPULATION = 3, 3
_TRIAL_WORK = 0.02


@dataclass(frozen=True)
class InstanceSet:
    """Generated instances. Settings with lists of values are combined as a grid.

    Args:
        family: uniform, scattered, tandem, flanked, spaced, evolved or mosaic.
        n: The length of a string.
        m: The number of strings per instance.
        symbols: The size of the alphabet.
        planted: The length of the planted half, as a fraction of n.
        count: The number of instances.
        seed: Selects the instances.
    """

    family: str | list[str] = "flanked"
    n: int | list[int] = 500
    m: int | list[int] = 50
    symbols: int | list[int] = 12
    planted: float | list[float] = 0.1
    count: int = 15
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("family", "n", "m", "symbols", "planted"):
            require(to_list(getattr(self, name)), f"{name} is an empty list")
        for fraction in to_list(self.planted):
            check_range("planted", fraction, above=0, maximum=0.5)
        require_integer("count", self.count, 1, 1_000_000)
        require_integer("seed", self.seed, 0)


@dataclass(frozen=True)
class Search:
    """The solver settings that score a prediction, by the length of the solution found.

    Args:
        method: beam, soft, brkga or auto.
        beam_width: By default, the method's default.
        heuristic: ub1 or ex.
        evaluations: The budget of brkga and auto, in beam searches. The BRKGA population is
            reduced so that at least three generations fit.
        time_limit: Their budget in seconds, used if evaluations is null. Not reproducible.
        work_limit: Their budget in nominal seconds, instead of the other two. Reproducible.
        brkga: The BRKGA parameters: a preset, or a file from `lcsqs tune`.
    """

    method: str = "beam"
    beam_width: int | None = None
    heuristic: str | None = None
    evaluations: int | None = 30
    time_limit: float | None = None
    work_limit: float | None = None
    brkga: str | dict[str, Any] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        require_choice("method", self.method, ("beam", "soft", "brkga", "auto"))
        require(
            self.time_limit is None or self.evaluations is None,
            "with a time_limit, evaluations must be null",
        )
        # A file is replaced by its content, which identifies the run and reaches remote workers.
        if isinstance(brkga := load_brkga_settings(self.brkga), BrkgaSettings):
            object.__setattr__(self, "brkga", asdict(brkga))
        if self.evaluations is not None:
            require_integer("evaluations", self.evaluations, 1)
        self.to_solve_settings()

    def shorten(self) -> tuple[Search, float]:
        """Return a quick variant for timing, and the factor by which this search takes longer."""
        if self.method not in ("brkga", "auto"):
            return self, 1.0
        work = self.work_limit and min(self.work_limit, _TRIAL_WORK)
        factor = (self.work_limit or 0) / work if work else self.evaluations or 1
        return replace(self, evaluations=1, time_limit=None, work_limit=work), factor

    def to_solve_settings(self) -> SolveSettings:
        """Return the equivalent solver settings, for one core."""
        evaluations = None if self.work_limit else self.evaluations
        brkga = load_brkga_settings(self.brkga)
        if self.method == "brkga" and evaluations:
            brkga = _limit_population(brkga or _DEFAULT_BRKGA_PRESET, evaluations)
        values: dict[str, Any] = vars(self) | {"evaluations": evaluations, "brkga": brkga}
        return SolveSettings(workers=1, **values)


def _limit_population(brkga: BrkgaSettings | str, evaluations: int) -> BrkgaSettings:
    settings = BRKGA_PRESETS[brkga] if isinstance(brkga, str) else brkga
    max_population = max(evaluations // _MIN_GENERATIONS, _MIN_POPULATION)
    return replace(settings, population=min(settings.population, max_population))


@dataclass(frozen=True)
class CutNetworkSettings(NetworkSettings):
    """The module to train, and its input.

    Args:
        kind: cuts (features per string), positions (features of 96 positions per string) or
            letters (features per symbol, which are never standardised).
        features: The input features. For positions and letters, the default list selects the
            default features of that kind.
    """

    kind: str = "cuts"
    features: list[str] = field(default_factory=lambda: list(PAPER_FEATURES))

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("kind", self.kind, ("cuts", "positions", "letters"))


@dataclass(frozen=True)
class CutAdamSettings(AdamSettings):
    """Supervised training on labelled cuts.

    Args:
        labels: enumerated (optimal cuts, for toy instances) or planted.
        loss: interval accepts every cut in the labelled range; point aims at its middle.
    """

    labels: str = "enumerated"
    loss: str = "interval"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("labels", self.labels, ("enumerated", "planted"))
        require_choice("loss", self.loss, ("interval", "point"))


@dataclass(frozen=True, kw_only=True)
class TrainConfig(BaseTrainConfig):
    """A training run on sets of strings."""

    task: str = "cuts"
    training: InstanceSet = field(default_factory=InstanceSet)
    validation: InstanceSet = field(default_factory=InstanceSet)
    network: CutNetworkSettings = field(default_factory=CutNetworkSettings)
    fitness: Search = field(default_factory=Search)
    validator: Search = field(default_factory=lambda: Search("brkga"))
    tester: Search = field(default_factory=Search)
    adam: CutAdamSettings = field(default_factory=CutAdamSettings)
