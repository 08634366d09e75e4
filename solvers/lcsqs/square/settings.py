"""The settings of a search for a square."""

from dataclasses import dataclass, field

from lcsqs.beam.fixed_cuts import MAX_WIDTH
from lcsqs.beam.preselection import HEURISTICS
from lcsqs.models.loading import GuideLike
from lcsqs.runtime.budget import Budget, SubsequenceLimits
from lcsqs.runtime.errors import require, require_choice, require_integer
from lcsqs.square.brkga import BrkgaSettings

METHODS = ("auto", "brkga", "beam", "soft", "exact")


@dataclass(frozen=True, kw_only=True)
class SolveSettings(SubsequenceLimits):
    method: str = field(
        default="auto", metadata={"help": "the search algorithm", "choices": METHODS}
    )
    guide: GuideLike | None = field(
        default=None,
        metadata={"help": "none, midpoint, balance, self-lcs, a pretrained model or MODEL.json"},
    )
    heuristic: str | None = field(
        default=None, metadata={"help": "of a fixed-cut beam", "choices": [*HEURISTICS]}
    )
    beam_width: int | None = field(default=None, metadata={"help": "nodes kept at each level"})
    evaluations: int | None = field(
        default=None,
        metadata={"help": "stop after this many beam searches instead of by time; reproducible"},
    )
    brkga: BrkgaSettings | str | None = field(
        default=None, metadata={"help": "BRKGA's parameters: a preset, or a file from lcsqs tune"}
    )

    local: bool = field(
        default=False,
        metadata={"help": "find duplications: the best local alignment instead of the longest"},
    )
    support: int | None = field(
        default=None,
        metadata={"help": "require only K of the strings, and list the others", "metavar": "K"},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("method", self.method, METHODS)
        if self.heuristic is not None:
            require_choice("heuristic", self.heuristic, HEURISTICS)
        if self.beam_width is not None:
            require_integer("beam_width", self.beam_width, 1, MAX_WIDTH)
        if self.evaluations is not None:
            require_integer("evaluations", self.evaluations, 1)
        require(self.brkga is None or self.method == "brkga", "brkga settings need method brkga")
        if self.support is not None:
            require_integer("support", self.support, 1)
        if self.local:
            require(self.method in ("auto", "exact"), "a local square takes method auto or exact")
            unused = {"guide": self.guide not in (None, "none"), "heuristic": self.heuristic}
            for name, given in (unused | {"beam_width": self.beam_width}).items():
                require(not given, f"a local square takes no {name}: it needs no beam search")
        require(
            self.local
            or self.time_limit
            or self.work_limit
            or self.evaluations
            or self.method not in ("auto", "brkga"),
            f"method {self.method} needs a time_limit, a work_limit or a number of evaluations",
        )

    def create_budget(self) -> Budget:
        """Return a budget whose clock starts now."""
        return Budget(self.time_limit, self.workers, self.evaluations, self.work_limit)
