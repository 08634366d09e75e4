"""The LCS of three or more strings as a problem for the portfolio, and its solver."""

import numpy as np

from lcsqs.beam.exact import DominanceSearch
from lcsqs.beam.soft_scoring import CutLayout
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio.params import DEFAULT_PARAMS, PortfolioParams
from lcsqs.portfolio.problem import BeamInput, ExactSearch, Segments, SubsequenceProblem
from lcsqs.portfolio.runner import BeamRunner
from lcsqs.portfolio.solver import run_portfolio
from lcsqs.results import LcsResult
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import require
from lcsqs.runtime.incumbent import Incumbent, Progress
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import MultipleAlignment, find_conserved_offsets
from lcsqs.strings.progressive_lcs import find_progressive_lcs
from lcsqs.verification import verify_subsequence

_GROWING_LEVELS = 3  # The node count is expected to keep its growth rate for this many levels.


class LcsProblem(SubsequenceProblem):
    def run_constructive_heuristics(self, incumbent: Incumbent, budget: Budget) -> None:
        starts, ends = self.instance.starts, self.instance.ends
        incumbent.update(find_progressive_lcs(self.instance, starts, ends, len(incumbent), budget))

    def use_alignment(
        self, alignment: MultipleAlignment, incumbent: Incumbent, budget: Budget
    ) -> None:
        super().use_alignment(alignment, incumbent, budget)
        incumbent.update(self.instance.codes[find_conserved_offsets(self.instance, alignment)])

    def create_exact_search(self, incumbent: Incumbent) -> ExactSearch:
        return _ExactLcsSearch(DominanceSearch(self.instance))

    def update_cut_prior(self, incumbent: Incumbent, budget: Budget) -> bool:
        return False

    def get_segments(self, beam_input: BeamInput) -> Segments:
        return Segments(beam_input.starts, beam_input.ends, np.zeros(len(beam_input.starts)))

    def get_layout_shape(self, string_count: int, width: float) -> tuple[int, int]:
        return (string_count + 1) // 2, 1

    def get_layout(self, beam_input: BeamInput, width: float) -> CutLayout:
        """Pair the strings: one acts as the first copy of a square, and the next as the second."""
        starts, ends = beam_input.starts, beam_input.ends
        if len(starts) % 2:  # A second copy that starts and ends in a sink is unconstrained.
            sink = beam_input.instance.ends[-1] + 1
            starts, ends = np.append(starts, sink), np.append(ends, sink)
        cuts, second_starts = ends[::2, None].copy(), starts[1::2, None].copy()
        cut_values = beam_input.table[cuts]
        return CutLayout(starts[::2].copy(), cuts, cut_values, second_starts, ends[1::2].copy())


class _ExactLcsSearch:
    def __init__(self, search: DominanceSearch) -> None:
        self.search, self.work = search, 0.0

    def estimate_remaining_work(self, incumbent: Incumbent) -> float:
        search = self.search
        level_count = max(len(incumbent) - search.backpointers.depth, 1) / 2  # The last are small.
        growth = max(search.growth, 1) ** _GROWING_LEVELS
        return search.estimate_next_level_work() * level_count * growth

    def advance(self, incumbent: Incumbent, budget: Budget) -> bool:
        search = self.search
        if search.abandoned or search.estimate_next_level_work() > budget.remaining_work:
            return False
        search.advance(len(incumbent), budget)
        self.work = search.work
        if search.finished:
            incumbent.update(search.backpointers.trace_solution())
            incumbent.upper_bound = len(incumbent)
        return True


def solve_many_strings(
    instance: Instance,
    models: SearchModels,
    budget: Budget,
    seed: int = 0,
    beam_width: int | None = None,
    progress: Progress | None = None,
    params: PortfolioParams = DEFAULT_PARAMS,
) -> LcsResult:
    """Run the portfolio on an instance with `copies=1`, and verify the solution."""
    require(not models.is_guide_user_selected, "this guide predicts cuts, which only squares have")
    incumbent = Incumbent(budget, int(instance.min_counts.sum()), progress)
    budget.reserve_verification_time(len(instance.codes))

    def search() -> None:
        if not incumbent.is_optimal:
            runner = BeamRunner(LcsProblem(instance, models), incumbent, budget, beam_width)
            run_portfolio(runner, params, np.random.default_rng(seed))

    def finish() -> LcsResult:
        sequence = instance.decode(incumbent.solution)
        verify_subsequence(sequence, instance.strings)
        return LcsResult(sequence, seconds=budget.elapsed, **incumbent.get_result_fields())

    return budget.run_interruptible(search, finish)
