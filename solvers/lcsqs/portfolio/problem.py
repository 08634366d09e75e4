"""The interface between the portfolio and a problem, and the input of one beam search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np

from lcsqs.beam.profile import ProfileProblem
from lcsqs.beam.soft_scoring import CutLayout
from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio.configs import BeamConfig, CutPlacement, Heuristic, TableKind
from lcsqs.portfolio.tables import ColumnWeightTable, ExpectedLengthTable, estimate_random_length
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.resources import MEGABYTE, get_available_memory
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment
from lcsqs.strings.pairwise import compute_lcs_length
from lcsqs.strings.progressive_lcs import encode_code_pair, estimate_banded_work

# The cost model of building tables, in nominal seconds. Large ones cause page faults.
_WORK_PER_TABLE_BYTE, _WORK_PER_LARGE_TABLE_BYTE, _INPUT_WORK = 2.5e-10, 3.5e-10, 6e-5
_LARGE_TABLE_BYTES = 64 * MEGABYTE
_BYTES_PER_OFFSET = 12  # For the codes and the heuristic table of one direction.
_UB1_TABLE_FACTOR = 2  # The size of UB1's count table, relative to the successor table.
_MAX_TABLE_MEMORY_FRACTION = 0.6
_BOUND_STRING_COUNT = 20  # Pairwise bounds are computed among this many of the shortest strings.
_TARGET_MARGIN = 1.01
# The soft-cut beam skips a string whose table value exceeds the required length by this many
# standard deviations, and is this many times the smallest value.
_SKIP_DEVIATIONS, _SKIP_RATIO = 8, 1.5


class ExactSearch(Protocol):
    """A resumable exact search."""

    work: float  # The work done so far.

    def advance(self, incumbent: Incumbent, budget: Budget) -> bool:
        """Search briefly, and lower the upper bound at the end. Return False if it cannot go on."""

    def estimate_remaining_work(self, incumbent: Incumbent) -> float: ...


class BoundTask(NamedTuple):
    """One computation that may lower the upper bound."""

    work: float
    run: Callable[[Incumbent, Budget], None]


@dataclass(frozen=True)
class BeamInput:
    """The input of one beam search. For a backward search, everything is reversed."""

    instance: Instance
    config: BeamConfig
    solution: Ints  # The solution to improve, or the incumbent.
    string_indices: Ints  # The strings that constrain the search.
    table: Floats  # [offset]
    target: int  # The expected length of the result.
    match_probability: float = 0  # For an expected-length table.

    def to_profile_problem(self) -> ProfileProblem:
        return ProfileProblem(
            self.instance, self.string_indices, self.table, self.match_probability, self.target
        )

    @property
    def starts(self) -> Ints:
        return self.instance.starts[self.string_indices]

    @property
    def ends(self) -> Ints:
        return self.instance.ends[self.string_indices]


class Segments(NamedTuple):
    """The substrings that must each contain the solution: all first copies, then all second."""

    starts: Ints
    ends: Ints
    baselines: Floats  # The table value at the end of each.


class SubsequenceProblem(ABC):
    """An instance with its cached tables. Subclasses define where the solution may lie."""

    def __init__(self, instance: Instance, models: SearchModels) -> None:
        self.instance, self.models = instance, models
        self.expected_lengths = ExpectedLengthTable()
        self.column_table: ColumnWeightTable | None = None  # Set by `use_alignment`.
        self._built_successors: set[bool] = set()  # By direction.
        self._built_counts: set[bool] = set()

    @abstractmethod
    def run_constructive_heuristics(self, incumbent: Incumbent, budget: Budget) -> None: ...

    @abstractmethod
    def create_exact_search(self, incumbent: Incumbent) -> ExactSearch: ...

    @abstractmethod
    def get_segments(self, beam_input: BeamInput) -> Segments:
        """Return the segments of a fixed-cut beam search."""

    @abstractmethod
    def get_layout(self, beam_input: BeamInput, width: float) -> CutLayout:
        """Return the candidate cuts of a soft-cut beam search."""

    @abstractmethod
    def get_layout_shape(self, string_count: int, width: float) -> tuple[int, int]:
        """Return the shape of `get_layout(...).cuts` without computing it."""

    @abstractmethod
    def update_cut_prior(self, incumbent: Incumbent, budget: Budget) -> bool:
        """Run the cut guide if `budget` allows it, and return whether there is a cut prior."""

    def solve_at_random_cut(self, rng: np.random.Generator, budget: Budget) -> Ints:
        """Return a solution from the conserved columns and a random cut, if there are cuts."""
        return EMPTY_SOLUTION

    def use_alignment(
        self, alignment: MultipleAlignment, incumbent: Incumbent, budget: Budget
    ) -> None:
        """Build the column table. Subclasses also derive a solution from the conserved columns."""
        weights = self.models.column_weights.predict(self.instance, alignment, budget)
        self.column_table = ColumnWeightTable(self.instance, alignment, weights)

    def is_applicable(self, config: BeamConfig) -> bool:
        if config.cuts is CutPlacement.PRIOR:
            return self.instance.copies > 1 and self.models.cut_guide is not None
        return config.table is not TableKind.COLUMN_WEIGHT or self.column_table is not None

    def list_bound_tasks(self, incumbent: Incumbent) -> list[BoundTask]:
        """The LCS of any two strings bounds the LCS of all."""
        lengths, known_length = self.instance.lengths, self.instance.copies * len(incumbent)
        shortest = np.argsort(lengths, kind="stable")[:_BOUND_STRING_COUNT].tolist()
        return [
            BoundTask(
                estimate_banded_work(lengths.item(first), lengths.item(second), known_length),
                partial(self._apply_pairwise_bound, first, second),
            )
            for first, second in combinations(shortest, 2)
        ]

    def _apply_pairwise_bound(
        self, first: int, second: int, incumbent: Incumbent, budget: Budget
    ) -> None:
        instance = self.instance
        pair = encode_code_pair(instance, *map(instance.get_string_codes, (first, second)))
        with suppress(BudgetExhaustedError):
            bound = compute_lcs_length(pair, budget) // instance.copies
            incumbent.upper_bound = min(incumbent.upper_bound, bound)

    def estimate_table_work(self, config: BeamConfig) -> float:
        """Return the cost of the tables that `config` lacks, or infinity if they do not fit."""
        instance, size = self.instance, 0
        if config.backward not in self._built_successors:
            size += instance.successor_table_bytes + _BYTES_PER_OFFSET * len(instance.codes)
        if config.heuristic is Heuristic.UB1 and config.backward not in self._built_counts:
            size += _UB1_TABLE_FACTOR * instance.successor_table_bytes
        if size <= _LARGE_TABLE_BYTES:
            return size * _WORK_PER_TABLE_BYTE
        fits = size <= _MAX_TABLE_MEMORY_FRACTION * get_available_memory()
        return size * _WORK_PER_LARGE_TABLE_BYTE if fits else math.inf

    def prepare_beam(
        self, config: BeamConfig, solution: Ints, is_first_search: bool, budget: Budget
    ) -> BeamInput:
        """Build the input of a search. This fills caches, so only one thread may call it.

        The target length is derived from `solution`. Before the first search that is only a greedy
        solution, so the estimate for random strings is used if it is larger.

        Raises BudgetExhaustedError if `budget` expires before the tables are built.
        """
        solution = solution[::-1] if config.backward else solution
        instance = self._build_tables(config, budget)
        indices = np.arange(len(instance))
        if config.table is not TableKind.EXPECTED_LENGTH:
            table = np.empty(0, np.float32)  # A suffix-match table is built with the segments.
            uses_columns = config.table is TableKind.COLUMN_WEIGHT or config.column_table_weight
            if self.column_table and uses_columns:
                table = self.column_table.get_table(config.backward, budget)
            return BeamInput(instance, config, solution, indices, table, len(solution) + 1)

        table, match = self.expected_lengths.get_table(instance, config.backward, solution, budget)
        length = len(solution)
        if is_first_search:
            length = max(length, estimate_random_length(instance, table, match))
        target = int(length * config.target_ratio * _TARGET_MARGIN) + 1
        if config.heuristic is Heuristic.PROBABILITY:
            required, totals = instance.copies * target, table[instance.starts]
            threshold = required + _SKIP_DEVIATIONS * (math.sqrt(required) + 1)
            indices = np.flatnonzero(totals <= max(threshold, _SKIP_RATIO * totals.min()))
        return BeamInput(instance, config, solution, indices, table, target, match)

    def _build_tables(self, config: BeamConfig, budget: Budget) -> Instance:
        work = _INPUT_WORK + self.estimate_table_work(config)
        instance = self.instance.reversed if config.backward else self.instance
        instance.build_successors(budget)
        budget.charge(work)
        self._built_successors.add(config.backward)
        if config.heuristic is Heuristic.UB1:
            self._built_counts.add(config.backward)
        return instance
