"""A permutation test of whether a square is longer, or scores higher, than expected without a
repeat.

Shuffling each string separately would destroy homology, and make every family significant. The
columns of the strings' alignment are therefore permuted in the same way in all strings, which
preserves similarity and composition but not repeats.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from statistics import mean
from typing import Any

import numpy as np

from lcsqs.repeats.consensus import AlignedStrings
from lcsqs.repeats.scoring import MATCH_SCORE
from lcsqs.repeats.solver import find_consensus_square
from lcsqs.repeats.traceback import trace_matches
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import require_integer
from lcsqs.square.settings import SolveSettings
from lcsqs.square.solver import solve
from lcsqs.strings.instance import validate_strings
from lcsqs.support.solver import check_support

_BLOCK_COLUMNS = 8  # Blocks of columns move together, so that small alignment errors do not matter.
_MIN_BLOCKS = 24
# For local squares, columns move only within windows, which preserves local composition.
_WINDOW_COLUMNS = 16
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class ShuffleTest:
    p_value: float  # (1 + shuffles that are at least as good) / (1 + shuffles).
    lengths: tuple[int, ...]  # Of the shuffled inputs.
    observed: float  # The input's length, or for a local square its score.
    scores: tuple[float, ...] = ()  # For a local square, the scores of the shuffled inputs.

    @property
    def measure(self) -> str:
        return "score" if self.scores else "length"

    @property
    def values(self) -> tuple[float, ...]:
        return self.scores or self.lengths

    def get_p_value(self, value: float) -> float:
        """Return the p-value of a further repeat.

        It is conservative, since shuffles report their best score.
        """
        return _compute_p_value(value, self.values)

    def __str__(self) -> str:
        values, kind = self.values, "high-scoring" if self.scores else "long"
        exceeding = sum(value >= self.observed for value in values)
        text = (
            f"p = {self.p_value:.3g}; {exceeding:,} of {len(values):,} shuffles have a square as "
            f"{kind} ({self.measure}s {min(values):,g} to {max(values):,g}, "
            f"mean {mean(values):,.1f})"
        )
        if not exceeding:
            return text + "\nthis is the smallest p-value for this number of shuffles"
        if self.p_value <= _SIGNIFICANCE_LEVEL:
            return text
        if self.scores:
            return text + "\nonly the best score was tested; a short or old repeat can score less"
        return text + "\nonly the length was tested, which long flanks dominate; try --local"


def _compute_p_value(observed: float, shuffled: Sequence[float]) -> float:
    return (1 + sum(value >= observed for value in shuffled)) / (len(shuffled) + 1)


def permute_blocks(width: int, rng: np.random.Generator) -> Ints:
    """Return the new index of each column under a random permutation of blocks."""
    block = min(max(width // _MIN_BLOCKS, 1), _BLOCK_COLUMNS)
    blocks, within = np.divmod(np.arange(width) + rng.integers(block), block)
    return rng.permutation(width // block + 2)[blocks] * block + within


def permute_within_windows(width: int, rng: np.random.Generator) -> Ints:
    """Return the new index of each column under random permutations within windows."""
    offset = int(rng.integers(_WINDOW_COLUMNS))
    windows = np.arange((width // _WINDOW_COLUMNS + 2) * _WINDOW_COLUMNS).reshape(
        -1, _WINDOW_COLUMNS
    )
    return rng.permuted(windows, axis=1).ravel()[offset : offset + width]


def shuffle_test(
    strings: Sequence[str],
    length: int,
    shuffles: int = 99,
    on_shuffle: Callable[[int], object] = lambda done: None,
    **options: Any,
) -> ShuffleTest:
    """Solve shuffled copies of `strings`.

    `options` must be those with which `solve` found `length`.

    With `local=True`, the test compares scores, and recomputes the score of the real strings.
    """
    require_integer("shuffles", shuffles, 1)
    setting_names = {field.name for field in fields(SolveSettings)}
    settings = SolveSettings(**{name: options[name] for name in setting_names & set(options)})
    strings = validate_strings(strings)
    check_support(settings.support, strings)
    family = AlignedStrings.from_input(strings, options.get("ignore", ""))
    if settings.local and settings.support is None:
        # Only the consensus is searched.
        family = AlignedStrings.from_input([family.compute_consensus().string], family.ignore)
    # Under a time limit, each shuffle must get as many cores as the real search had.
    is_reproducible = settings.work_limit or settings.evaluations
    is_parallel = settings.local or is_reproducible or len(set(strings)) == 1
    threads, width = Budget(workers=settings.workers if is_parallel else 1), family.width
    if is_parallel:
        options["workers"] = 1

    def solve_local(strings: AlignedStrings) -> tuple[int, float]:
        exact = settings.method == "exact"
        subset = find_consensus_square(strings, settings.support, exact, settings.create_budget())
        matches = trace_matches(subset.text, subset.square).first if subset.square.score else ()
        return 2 * len(matches), subset.square.score / MATCH_SCORE

    def solve_shuffled(number: int) -> tuple[int, float]:
        rng = np.random.default_rng([settings.seed, number])
        if settings.local:
            return solve_local(family.permute_columns(permute_within_windows(width, rng)))
        shuffled = family.permute_columns(permute_blocks(width, rng)).strings
        found = solve(shuffled, **options).length
        return found, found

    observed = solve_local(family)[1] if settings.local else length
    results = []
    for result in threads.map(solve_shuffled, range(shuffles)):
        results.append(result)
        on_shuffle(len(results))
    lengths, values = zip(*results)
    return ShuffleTest(
        _compute_p_value(observed, values), lengths, observed, values if settings.local else ()
    )
