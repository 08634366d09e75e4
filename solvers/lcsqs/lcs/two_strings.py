"""The LCS of two strings: constructive heuristics, then wider and wider bands, then the exact
search.
"""

import math

import numpy as np

from lcsqs.io.areas import AUTO, NONE_SELECTED
from lcsqs.io.model_files import PathLike
from lcsqs.lcs.area import LcsArea, count_symbols, select_lcs_area
from lcsqs.lcs.banded import BandedPath, align_along_path
from lcsqs.lcs.constructive import (
    MatchChain,
    embed_shorter_string,
    find_match_chain,
    find_repeated_symbol,
)
from lcsqs.results import LcsResult
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.text import from_code_points
from lcsqs.strings.bit_parallel import (
    NO_MATCHES,
    Matches,
    Pair,
    compute_carries,
    estimate_alignment_work,
)
from lcsqs.strings.pairwise import align_exactly, estimate_exact_work
from lcsqs.verification import verify_matches

# Work is in nominal seconds.
# A step of at most this much work runs even after the budget has expired.
_UNINTERRUPTIBLE_WORK = 0.004
_CONSTRUCTIVE_WORK_PER_SYMBOL = 2e-9
_VERIFICATION_WORK_PER_MATCH = 1.2e-8
_MAX_VERIFICATION_FRACTION = 0.35
_FIRST_HALF_WIDTH = 48
_HALF_WIDTHS = (384, 2048, 8192)  # Of the bands around the best path so far.
_BAND_FRACTION = 0.1  # A band is tried if it costs at most this fraction of the exact search.
# The exact search is skipped if it needs this many times the remaining work.
_MAX_EXACT_OVERRUN = 6
_MIN_GAIN = 3e-4  # With an area, widening stops when a band gains less than this fraction.
_MIN_WORK_FOR_AREA = 0.01  # `auto` selects no area if the exact search is cheaper than this.

_TIMEOUT_WARNING = "the search was stopped before its end"
_LEFT_AREA_WARNING = (
    "the strings align outside the area, so the search followed their exact matches"
)


class _TwoStringSearch:
    """A sequence of steps, each of which can only lengthen `best`."""

    def __init__(self, pair: Pair, budget: Budget) -> None:
        self.pair, self.counts = pair, count_symbols(pair)
        self.incumbent = Incumbent(budget, int(self.counts.min(axis=0).sum()))
        reserve = (
            _VERIFICATION_WORK_PER_MATCH
            * self.incumbent.upper_bound
            / max(budget.remaining, _UNINTERRUPTIBLE_WORK)
        )
        self.budget = budget.split(1 - min(reserve, _MAX_VERIFICATION_FRACTION))
        self.chain = MatchChain(NO_MATCHES, is_significant=False)
        self.warnings: list[str] = []
        self.selected_area = ""

    @property
    def length(self) -> int:
        return len(self.incumbent)

    @property
    def best(self) -> Matches:
        witness = self.incumbent.witness
        return NO_MATCHES if witness is None else Matches(self.incumbent.solution, witness)

    def update(self, matches: Matches) -> None:
        self.incumbent.update(matches.columns, matches.rows)

    def run(self, area: LcsArea | str | None) -> None:
        self.selected_area = NONE_SELECTED if area == AUTO else ""
        self.run_constructive_heuristics()
        if self.incumbent.is_optimal:
            return
        if isinstance(area, LcsArea):
            self.warnings = self.search_area(area)
        elif area is None or not self.search_pretrained_area():
            self.search_narrow_bands()
            self.search_to_optimum()

    def run_constructive_heuristics(self) -> None:
        self.budget.charge(_CONSTRUCTIVE_WORK_PER_SYMBOL * int(self.counts.sum()))
        self.update(embed_shorter_string(self.pair))
        if not self.incumbent.is_optimal:
            self.chain = find_match_chain(self.pair, self.counts)
            self.update(self.chain.matches)
            self.update(find_repeated_symbol(self.pair, self.counts, self.length))

    def get_budget_for(self, work: float) -> Budget:
        """Return the budget, or an unlimited one if `work` is negligible."""
        if work > _UNINTERRUPTIBLE_WORK:
            return self.budget
        self.budget.charge(work)
        return Budget()

    def align_initial(self, path: BandedPath) -> Matches:
        matches = align_along_path(
            self.pair, path, self.best, self.get_budget_for(estimate_alignment_work(path.band))
        )
        self.update(matches)
        return matches

    def search_narrow_bands(self) -> None:
        """Search narrow bands along the chain of exact matches and along the diagonal."""
        chain_matches = [self.chain.matches] if self.chain.is_significant else []
        for matches in (*chain_matches, NO_MATCHES):
            if estimate_exact_work(self.pair, self.length) > _UNINTERRUPTIBLE_WORK:
                self.align_initial(BandedPath.from_matches(self.pair, matches, _FIRST_HALF_WIDTH))

    def search_band(self, path: BandedPath) -> None:
        self.update(align_along_path(self.pair, path, self.best, self.budget))
        if self.budget.expired:
            raise BudgetExhaustedError

    def search_to_optimum(self) -> None:
        """Under a limit, wide bands run first, in case the exact search does not finish."""
        for half_width in _HALF_WIDTHS if math.isfinite(self.budget.remaining) else ():
            if self.budget.expired:
                break
            path = BandedPath.from_matches(self.pair, self.best, half_width)
            if estimate_alignment_work(path.band) <= _BAND_FRACTION * estimate_exact_work(
                self.pair, self.length
            ):
                self.search_band(path)
        self.search_exactly()

    def search_exactly(self) -> None:
        work = estimate_exact_work(self.pair, self.length)
        budget = self.get_budget_for(work)
        if not self.incumbent.is_optimal:
            if not budget.is_within_limit(work / _MAX_EXACT_OVERRUN):
                raise BudgetExhaustedError
            self.update(align_exactly(self.pair, self.length, budget))
            self.incumbent.upper_bound = self.length

    def search_area(self, area: LcsArea) -> list[str]:
        """Search `area`, and outside it if the strings align there. Return the domain warnings."""
        pair, bands = self.pair, area.get_bands(self.pair)
        leaves_area = self.chain.is_significant and not any(
            b.contains(self.chain.matches) for b in bands
        )
        if leaves_area:
            self.align_initial(BandedPath.from_matches(pair, self.chain.matches, _FIRST_HALF_WIDTH))
        band = bands[0]
        if len(bands) > 1:  # Use the corridor with the longest subsequence.
            band = max(
                bands, key=lambda band: np.count_nonzero(compute_carries(pair, band, self.budget))
            )
        area_matches = self.align_initial(BandedPath.from_band(band))
        if self.budget.expired:
            return [_TIMEOUT_WARNING]
        warnings = area.get_domain_warnings(pair, band, area_matches, self.counts)
        if self.chain.is_significant and (leaves_area or warnings):
            self.widen_while_improving()
        gained = self.length > (1 + _MIN_GAIN) * len(area_matches.rows)
        return [_LEFT_AREA_WARNING] if self.chain.is_significant and gained else warnings

    def widen_while_improving(self) -> None:
        for half_width in _HALF_WIDTHS:
            before, path = self.length, BandedPath.from_matches(self.pair, self.best, half_width)
            if estimate_exact_work(self.pair, before) <= estimate_alignment_work(path.band):
                self.search_exactly()
                return
            self.search_band(path)
            if self.length < (1 + _MIN_GAIN) * before:
                return

    def search_pretrained_area(self) -> bool:
        """Search a pretrained area that fits the strings, and return whether its result is
        accepted.
        """
        # Under a limit, widening bands do better than an area.
        if math.isfinite(self.budget.limit):
            return False
        if (
            self.chain.is_significant
            or estimate_exact_work(self.pair, self.length) < _MIN_WORK_FOR_AREA
        ):
            return False
        name = select_lcs_area(self.pair, self.counts)
        if name is None:
            return False
        warnings = self.search_area(LcsArea.load(name))
        if warnings and not self.budget.expired:
            return False
        self.selected_area, self.warnings = name, warnings
        return True


def solve_two_strings(pair: Pair, area: LcsArea | PathLike | None, budget: Budget) -> LcsResult:
    requested_area = None if area is None else AUTO if area == AUTO else LcsArea.load(area)
    search = _TwoStringSearch(pair, budget)

    def run() -> None:
        try:
            search.run(requested_area)
        except BudgetExhaustedError:
            search.warnings.append(_TIMEOUT_WARNING)

    def finish() -> LcsResult:
        sequence = from_code_points(verify_matches(pair.columns, pair.rows, *search.best))
        optimal = len(sequence) == search.incumbent.upper_bound
        warnings = () if optimal else (*search.warnings,)
        return LcsResult(
            sequence,
            len(sequence),
            search.incumbent.upper_bound,
            optimal,
            budget.elapsed,
            warnings,
            area=search.selected_area,
        )

    return budget.run_interruptible(run, finish)
