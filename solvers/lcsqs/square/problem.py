"""The longest common square subsequence as a problem for the portfolio. A solution is one half."""

from functools import partial

import numpy as np

from lcsqs.beam.soft_scoring import MAX_CUTS, CutLayout
from lcsqs.models.cut_guides import EMPTY_SOLUTION, require_time_for
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio.configs import CUT_PRIOR, CutPlacement
from lcsqs.portfolio.problem import BeamInput, BoundTask, ExactSearch, Segments, SubsequenceProblem
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.square import cut_placement
from lcsqs.square.decoder import split_at_cuts
from lcsqs.square.exact import ExactSquareSearch
from lcsqs.square.single_string import estimate_single_string_work, find_single_string_square
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment, find_conserved_offsets
from lcsqs.strings.progressive_lcs import find_pairwise_lcs, find_progressive_lcs

_MAX_EXACT_LENGTH = 40  # The exact search could not exhaust a deeper tree.
_TRIM_WORK_PER_SYMBOL = 6e-8
_BOUND_STRING_COUNT = 100  # The squares of this many of the shortest strings are upper bounds.
_MIN_CONSERVED_FRACTION = 0.25  # With fewer conserved columns, their square's cut is unreliable.
_RANDOM_CUT_TEMPERATURE = 0.01  # A cut that loses this fraction is e times less likely.
# A beam of width w has 30 + 6 · sqrt(w) cuts per string, within these limits.
_BASE_CUT_COUNT, _CUTS_PER_ROOT_WIDTH, _MIN_CUT_COUNT, _MAX_TOTAL_CUTS = 30, 6, 4, 500_000


class SquareProblem(SubsequenceProblem):
    def __init__(self, instance: Instance, models: SearchModels, seed: int = 0) -> None:
        super().__init__(instance, models)
        self.seed = seed
        self.cut_prior: Floats | None = None  # [offset]
        self._prior_solution_length = 0  # Of the solution for which `cut_prior` was predicted.
        self._conserved = EMPTY_SOLUTION  # The symbols of the conserved columns.
        self._conserved_cut_lengths: Ints | None = None  # Their longest half for each cut.
        self._cut_weight_fraction = 0.5  # The column weight before the cut, relative to the total.

    def run_constructive_heuristics(self, incumbent: Incumbent, budget: Budget) -> None:
        """Try the shortest string's square, the LCS of all halves, and the square of the LCS."""
        instance = self.instance
        if budget.has_work_for(_TRIM_WORK_PER_SYMBOL * instance.lengths.min()):
            self._try_string_square(int(instance.lengths.argmin()), incumbent, budget.split(1 / 2))
        starts, ends = split_at_cuts(instance, instance.lengths // 2)
        half = find_progressive_lcs(instance, starts, ends, len(incumbent), budget.split(1 / 3))
        incumbent.update(half)
        common = find_progressive_lcs(
            instance, instance.starts, instance.ends, 2 * len(incumbent) + 1, budget.split(2 / 3)
        )
        if len(common):
            incumbent.update(find_single_string_square(instance, common, budget).half)

    def _try_string_square(self, index: int, incumbent: Incumbent, budget: Budget) -> None:
        """One string's longest square is an upper bound, and a prefix of it is a solution."""
        instance = self.instance
        square = find_single_string_square(instance, instance.get_string_codes(index), budget)
        incumbent.upper_bound = min(incumbent.upper_bound, square.upper_bound)
        incumbent.update(instance.trim(square.half, longer_than=len(incumbent)))

    def use_alignment(
        self, alignment: MultipleAlignment, incumbent: Incumbent, budget: Budget
    ) -> None:
        super().use_alignment(alignment, incumbent, budget)
        assert self.column_table
        offsets = find_conserved_offsets(self.instance, alignment)
        self._conserved = self.instance.codes[offsets]
        square = find_single_string_square(self.instance, self._conserved, budget)
        self._conserved_cut_lengths = square.lengths
        incumbent.update(square.half)
        if len(offsets) > _MIN_CONSERVED_FRACTION * self.instance.lengths.min() and square.cut:
            weights = self.column_table.prefix_weights
            cut_column = alignment.positions[offsets[square.cut - 1]] + 1
            self._cut_weight_fraction = weights[cut_column] / weights[-1]

    def solve_at_random_cut(self, rng: np.random.Generator, budget: Budget) -> Ints:
        """Sample a cut of the conserved symbols by a softmax of its length, and solve it."""
        lengths = self._conserved_cut_lengths
        if lengths is None:
            return EMPTY_SOLUTION
        temperature = _RANDOM_CUT_TEMPERATURE * lengths.max() + 0.5
        weights = np.exp((lengths - lengths.max()) / temperature)
        cut = rng.choice(len(weights), p=weights / weights.sum())
        return find_pairwise_lcs(
            self.instance, self._conserved[:cut], self._conserved[cut:], budget
        )

    def list_bound_tasks(self, incumbent: Incumbent) -> list[BoundTask]:
        lengths = self.instance.lengths
        tasks = [
            BoundTask(
                estimate_single_string_work(lengths.item(index)),
                partial(self._try_string_square, index),
            )
            for index in np.argsort(lengths, kind="stable")[:_BOUND_STRING_COUNT].tolist()
        ]
        return tasks + super().list_bound_tasks(incumbent)

    def create_exact_search(self, incumbent: Incumbent) -> ExactSearch:
        return ExactSquareSearch(self.instance, min(incumbent.upper_bound, _MAX_EXACT_LENGTH))

    def update_cut_prior(self, incumbent: Incumbent, budget: Budget) -> bool:
        guide, fallback = self.models.cut_guide, self.models.fallback_guide
        if guide is None:
            return False
        if fallback and not budget.is_within_limit(2 * guide.estimate_work(self.instance)):
            guide = fallback
        has_new_solution = guide.uses_solution and len(incumbent) > self._prior_solution_length
        if self.cut_prior is None or has_new_solution:
            # Features of the solution need the successor tables of both directions.
            configs = CUT_PRIOR.get_both_directions() if has_new_solution else []
            try:
                table_work = sum(map(self.estimate_table_work, configs))
                require_time_for(guide, self.instance, budget, table_work)
                self.cut_prior = guide.prior(self.instance, incumbent.solution, self.seed, budget)
                self._prior_solution_length = len(incumbent)
            except PredictionUnavailableError as reason:
                if self.models.is_guide_user_selected and self.cut_prior is None:
                    incumbent.warn(f"the guide did not run: {reason}")
        return self.cut_prior is not None

    def get_layout_shape(self, string_count: int, width: float) -> tuple[int, int]:
        cut_count = min(_BASE_CUT_COUNT + _CUTS_PER_ROOT_WIDTH * width**0.5, MAX_CUTS)
        return string_count, int(
            max(min(_MAX_TOTAL_CUTS / string_count, cut_count), _MIN_CUT_COUNT)
        )

    def get_layout(self, beam_input: BeamInput, width: float) -> CutLayout:
        _, cut_count = self.get_layout_shape(len(beam_input.string_indices), width)
        cuts = self._place_cuts(beam_input, cut_count)
        values = beam_input.table[cuts]
        if beam_input.config.cuts is CutPlacement.PRIOR:
            values = cut_placement.equalise_cut_weights(values, beam_input.config.linear_weight)
        return CutLayout(beam_input.starts, cuts, values, cuts, beam_input.ends)

    def get_segments(self, beam_input: BeamInput) -> Segments:
        config, table, zeros = beam_input.config, beam_input.table, np.zeros(len(beam_input.starts))
        if config.cuts is CutPlacement.COLUMN:
            assert self.column_table
            before = self._cut_weight_fraction
            remaining_fraction = before if config.backward else 1 - before
            baselines = zeros + self.column_table.prefix_weights[-1] * remaining_fraction
            cuts = cut_placement.find_offsets(beam_input, table, baselines[:, None] + 1e-3)[:, 0]
        elif config.cuts is CutPlacement.SOLUTION:
            cuts, baselines = cut_placement.place_cuts_for_solution(beam_input), zeros
        else:
            cuts = self._place_cuts(beam_input, 1)[:, 0]
            baselines = table[cuts]
        starts, ends = np.append(beam_input.starts, cuts), np.append(cuts, beam_input.ends)
        return Segments(starts, ends, np.append(baselines, zeros))

    def _place_cuts(self, beam_input: BeamInput, cut_count: int) -> Ints:
        quantiles = (np.arange(cut_count) + 0.5) / cut_count
        if beam_input.config.cuts is CutPlacement.PRIOR:
            assert self.cut_prior is not None
            return cut_placement.place_cuts_by_prior(beam_input, self.cut_prior, quantiles)
        if beam_input.config.cuts is CutPlacement.WIDE:
            return cut_placement.place_wide_cuts(beam_input, quantiles)
        return cut_placement.place_central_cuts(beam_input, quantiles)
