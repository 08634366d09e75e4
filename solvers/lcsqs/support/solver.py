"""The best solution for at least K strings, by local search over subsets of size K.

The strings that limit a solution are among those with the least slack. A move drops such strings,
solves the rest, and takes as the next subset the K strings with the most slack for the new
solution.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget
from lcsqs.runtime.errors import Interrupted, require
from lcsqs.runtime.incumbent import Incumbent, Progress
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.text import from_code_points, to_code_points, to_compact_code_points
from lcsqs.support.rankings import compute_slacks, count_shared_kmers
from lcsqs.support.trials import SubsequenceResult, SubsetSolver, get_min_trial_seconds, run_trial

type Subset = tuple[int, ...]

_TRIALS, _MIN_TRIALS = 80, 8  # One trial gets 1 / this of the limit.
# Fractions of the remaining budget.
_LOCAL_SEARCH_FRACTION, _ENUMERATION_FRACTION, _FINAL_ROUND_FRACTION = 0.6, 0.6, 0.3
_FINALISTS = 3
# Up to this many subsets are all tried, in this fraction of the limit.
_MAX_ENUMERATED_SUBSETS, _FEW_SUBSETS_FRACTION = 12, 0.3
# Up to this many are all tried if the strings are short enough for proofs.
_MAX_PROVABLE_SUBSETS = 5000
_MAX_STALLED_MOVES = 30  # Consecutive moves that reach no new subset.
_RANK_NOISES = 0.05, 0.15, 2.0  # Relative to K. Slack can mislead, so one value is large.
_UNLIMITED_WORK = 1.0  # The work limit if there is only a limit on evaluations.
# Larger binomial coefficients are slow to compute, and too large to matter.
_MAX_COUNTED_SUBSET_SIZE = 16
_COUNT_BITS = 32
_SINGLE_TRIAL_FRACTION = 0.8  # The rest is for testing the solution against all strings.


def check_support(support: int | None, strings: Sequence[str]) -> None:
    require(
        support is None or support <= len(strings),
        f"a support of {support} exceeds the number of strings, {len(strings):,}",
    )


class SupportProblem(NamedTuple):
    strings: list[str]
    support: int
    copies: int  # 2 for squares and 1 for plain subsequences.
    ignore: str

    def compute_count_bound(self) -> int:
        """A symbol occurs in a solution at most as often as in the string with its K-th largest
        count.
        """
        text, ends = (
            to_compact_code_points("".join(self.strings)),
            np.cumsum(list(map(len, self.strings))),
        )
        scratch = np.zeros(int(text.max(initial=0)) + 1, np.int64)
        symbols, counts = np.empty((2, min(len(text), len(scratch) * len(ends))), np.int32)
        found = _list_counts(text, ends, scratch, symbols, counts)
        symbols, counts = symbols[:found], counts[:found]
        string_counts = np.bincount(symbols, minlength=len(scratch))
        is_supported = string_counts >= self.support
        is_supported[[point for point in map(ord, self.ignore) if point < len(is_supported)]] = (
            False
        )
        sorted_counts = np.sort(symbols.astype(np.int64) << _COUNT_BITS | counts) % 2**_COUNT_BITS
        count_bound = int(
            (
                sorted_counts[np.cumsum(string_counts)[is_supported] - self.support] // self.copies
            ).sum()
        )
        length_bound = sorted(map(len, self.strings))[-self.support] // self.copies
        return self.copies * min(count_bound, length_bound)


@kernel
def _list_counts(text: Ints, ends: Ints, scratch: Ints, symbols: Ints, counts: Ints) -> int:
    """List each string's distinct symbols with their counts, and return the length of the list."""
    start = found = 0
    for end in ends:
        first = found
        for symbol in text[start:end]:
            if not scratch[symbol]:
                symbols[found], found = symbol, found + 1
            scratch[symbol] += 1
        for entry in range(first, found):
            counts[entry], scratch[symbols[entry]] = scratch[symbols[entry]], 0
        start = end
    return found


class _SubsetSearch:
    def __init__(
        self,
        solver: SubsetSolver,
        problem: SupportProblem,
        best: Incumbent,
        budget: Budget,
    ) -> None:
        self.solver, self.strings, self.support = solver, problem.strings, problem.support
        self.best, self.budget = best, budget
        left_out = len(self.strings) - self.support
        self.subset_count = math.comb(
            len(self.strings), min(self.support, left_out, _MAX_COUNTED_SUBSET_SIZE)
        )
        trials = (
            _TRIALS
            if self.subset_count > _MAX_ENUMERATED_SUBSETS
            else self.subset_count / _FEW_SUBSETS_FRACTION
        )
        min_seconds = (
            get_min_trial_seconds(problem.strings) * problem.support / len(problem.strings)
        )
        self.trial_seconds = min(
            max(budget.remaining / trials, min_seconds), budget.remaining / _MIN_TRIALS
        )
        self.is_single_trial = min_seconds > budget.remaining
        self.results: dict[Subset, SubsequenceResult] = {}  # The best result of each subset.
        self.bounds: dict[Subset, int] = {}

    @property
    def is_done(self) -> bool:
        return self.budget.expired or self.best.is_optimal

    def solve(self, subset: Subset, seconds: float) -> Floats:
        """Solve `subset`, which may have any size. Return the solution's slack in every string."""
        try:
            result = run_trial(self.solver, [self.strings[i] for i in subset], seconds, self.budget)
        except Interrupted as interruption:
            self.record(subset, interruption.result)
            raise
        return self.record(subset, result)

    def record(self, subset: Subset, result: SubsequenceResult) -> Floats:
        slack, best = compute_slacks(result.sequence, self.strings), self.best
        if np.count_nonzero(slack >= 0) >= self.support and result.length > len(best):
            best.update(to_code_points(result.sequence))
            best.warnings = list(result.warnings)
        if len(subset) == self.support:
            known = self.results.get(subset, result)
            self.results[subset] = max(result, known, key=lambda found: found.length)
            self.bounds[subset] = min(
                self.bounds.get(subset, result.upper_bound), result.upper_bound
            )
        return slack

    def select_top(self, scores: Floats) -> Subset:
        return tuple(np.sort(np.argsort(-scores, kind="stable")[: self.support]).tolist())

    def try_top(self, scores: Floats) -> bool:
        """Solve the K strings with the highest `scores`. Return False if they
        were solved before.
        """
        subset = self.select_top(scores)
        if subset in self.results or self.is_done:
            return False
        self.solve(subset, self.trial_seconds)
        return True

    def list_open_subsets(self) -> list[Subset]:
        """Return the subsets whose upper bound exceeds the best length, best first."""
        open_subsets = [g for g, bound in self.bounds.items() if bound > len(self.best)]
        return sorted(open_subsets, key=lambda subset: -self.results[subset].length)

    def search_locally(self, step_budget: Budget, rng: np.random.Generator) -> None:
        stalled_moves = 0
        while not (step_budget.expired or self.is_done) and stalled_moves < _MAX_STALLED_MOVES:
            best_subset = max(self.results, key=lambda subset: self.results[subset].length)
            slack = compute_slacks(
                self.results[best_subset].sequence, [self.strings[i] for i in best_subset]
            )
            ranks = np.lexsort((rng.random(len(best_subset)), slack)).argsort()
            noise = rng.choice(_RANK_NOISES) * len(best_subset)
            order = np.argsort(ranks + rng.normal(0, noise, len(best_subset)))
            dropped = int(rng.integers(1, max(len(best_subset) // 2, 1) + 1))
            core = tuple(sorted(best_subset[index] for index in order[dropped:].tolist()))
            scores = self.solve(core, self.trial_seconds) if core else np.zeros(len(self.strings))
            # After a move that reached no new subset, force a swap.
            if stalled_moves:
                scores[best_subset[order[0]]] = scores.min() - 1
            stalled_moves = (
                0 if self.try_top(scores + rng.random(len(scores))) else stalled_moves + 1
            )

    def enumerate_subsets(self, step_budget: Budget) -> None:
        for subset in combinations(range(len(self.strings)), self.support):
            if step_budget.expired or self.is_done:
                return
            if subset not in self.results:
                self.solve(subset, self.trial_seconds)

    def run(self, rng: np.random.Generator) -> None:
        subset_count, initial_subset = (
            self.subset_count,
            self.select_top(count_shared_kmers(self.strings, self.support)),
        )
        if self.is_single_trial:
            self.solve(initial_subset, _SINGLE_TRIAL_FRACTION * self.budget.remaining)
            return
        if self.best.upper_bound:
            self.solve(initial_subset, self.trial_seconds)
        self.try_top(np.array([len(string) for string in self.strings]))
        if subset_count > _MAX_ENUMERATED_SUBSETS and self.results:
            self.search_locally(self.budget.split(_LOCAL_SEARCH_FRACTION), rng)
        provable = subset_count <= _MAX_PROVABLE_SUBSETS and not self.list_open_subsets()
        if subset_count <= _MAX_ENUMERATED_SUBSETS or provable:
            self.enumerate_subsets(self.budget.split(_ENUMERATION_FRACTION))
        if len(finalists := self.list_open_subsets()[:_FINALISTS]) > 1:
            seconds = _FINAL_ROUND_FRACTION * self.budget.remaining / len(finalists)
            for subset in finalists:
                if not self.is_done:
                    self.solve(subset, seconds)
        # Later subsets run only if an earlier one was solved to optimality.
        for subset in self.list_open_subsets():
            if self.bounds[subset] > len(self.best) and self.budget.remaining > self.trial_seconds:
                self.solve(subset, self.budget.remaining - self.trial_seconds / 4)
        if len(self.bounds) == subset_count:
            self.best.upper_bound = min(self.best.upper_bound, max(self.bounds.values()))


def solve_with_support[R](
    solver: SubsetSolver,
    problem: SupportProblem,
    budget: Budget,
    seed: int,
    progress: Progress | None,
    finish: Callable[[str, list[int], dict[str, Any]], R],
) -> R:
    """Search, and return `finish(sequence, kept indices, result fields)`.

    On Ctrl-C, raise `Interrupted` with that result.
    """
    if math.isinf(budget.remaining):
        work = _UNLIMITED_WORK if budget.evaluations else DEFAULT_SECONDS
        budget = Budget(workers=budget.workers, work=work)
    budget.reserve_verification_time(sum(map(len, problem.strings)))
    best = Incumbent(budget, problem.compute_count_bound(), progress)

    def build_result() -> R:
        sequence = from_code_points(best.solution)
        is_kept = compute_slacks(sequence, problem.strings) >= 0
        left_out = tuple(np.flatnonzero(~is_kept).tolist())
        fields = best.get_result_fields() | {"left_out": left_out, "seconds": budget.elapsed}
        return finish(sequence, np.flatnonzero(is_kept).tolist(), fields)

    try:
        _SubsetSearch(solver, problem, best, budget).run(np.random.default_rng(seed))
    except KeyboardInterrupt:
        raise Interrupted(build_result()) from None
    return build_result()
