"""Beam search configurations: a heuristic, a heuristic table, a cut placement and a direction."""

from dataclasses import dataclass, replace
from enum import Enum

from lcsqs.beam.fixed_cuts import MIN_REMAINING


class Heuristic(Enum):
    PROBABILITY = "probability"  # The soft-cut beam. All others have one fixed cut per string.
    MIN_REMAINING = MIN_REMAINING
    UB1 = "ub1"
    EX = "ex"


class TableKind(Enum):
    """What the heuristic table counts after each offset."""

    EXPECTED_LENGTH = "expected_length"  # The expected number of random symbols that embed.
    COLUMN_WEIGHT = "column_weight"  # The total weight of the remaining alignment columns.
    SUFFIX_MATCH = "suffix_match"  # The longest suffix of a known solution that embeds.


class CutPlacement(Enum):
    """Where the candidate cuts of a square lie. LCS ignores it."""

    CENTRAL = "central"  # Near the position that halves the string's expected length.
    WIDE = "wide"  # Over most of the string.
    PRIOR = "prior"  # At the quantiles of the cut guide's distribution.
    COLUMN = "column"  # At the same alignment column in all strings.
    SOLUTION = "solution"  # In the range of cuts for which a known solution is feasible.


@dataclass(frozen=True)
class BeamConfig:
    """One configuration of beam search.

    `beam.soft_cuts.ProbabilityModel` and `beam.min_remaining` give the formulas.

    Args:
        backward: Search the reversed strings.
        length_scale: Multiplier on table values. Above 1 for a planted solution.
        linear_weight: Coefficient of the linear term of the probability heuristic.
        sweep_count: Sweeps of belief propagation that fit a symbol profile, or 0 for none.
        target_ratio: The target length divided by the incumbent's length.
        incumbent_weight: Weight in [0, 1] of the incumbent's suffix-match table, which is mixed
            into the expected-length table.
        mean_weight: Weight of the mean table value in the minimum-remaining heuristic.
        length_weight: Weight of the mean remaining length in that heuristic.
        slack_scale: The slack that earns half of the tie-break in a suffix-match table.
        column_table_weight: Weight in [0, 1] of the column table, which is mixed into the
            suffix-match table.
        cut_position: For `CutPlacement.SOLUTION`, the position in [0, 1] within the range.
    """

    name: str
    heuristic: Heuristic = Heuristic.PROBABILITY
    table: TableKind = TableKind.EXPECTED_LENGTH
    cuts: CutPlacement = CutPlacement.CENTRAL
    backward: bool = False

    length_scale: float = 1.0
    linear_weight: float = 0.001
    sweep_count: int = 0
    target_ratio: float = 1.0
    incumbent_weight: float = 0.0

    mean_weight: float = 0.2
    length_weight: float = 0.15
    slack_scale: float = 4.0
    column_table_weight: float = 0.0
    cut_position: float = 0.5

    def reverse(self) -> BeamConfig:
        return replace(self, backward=not self.backward)

    def get_both_directions(self) -> list[BeamConfig]:
        return [self, self.reverse()]


GREEDY = BeamConfig("greedy", Heuristic.MIN_REMAINING, mean_weight=0.8, length_weight=0.0)
RANDOM_MODEL = BeamConfig("random_model")
ALIGNMENT = BeamConfig(
    "alignment", Heuristic.MIN_REMAINING, TableKind.COLUMN_WEIGHT, CutPlacement.COLUMN
)
# A planted solution embeds much more densely than a random one, so every saved symbol is evidence.
CUT_PRIOR = BeamConfig("cut_prior", cuts=CutPlacement.PRIOR, length_scale=4.0, linear_weight=0.8)
PLANTED_MODEL = replace(CUT_PRIOR, name="planted_model", cuts=CutPlacement.WIDE, target_ratio=1.5)
LOCAL_SEARCH = BeamConfig(
    "local_search", Heuristic.MIN_REMAINING, TableKind.SUFFIX_MATCH, CutPlacement.SOLUTION
)
