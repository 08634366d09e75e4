"""Significance tests: of methods paired by instance, and of independent training runs."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from lcsqs.runtime.errors import require, require_choice

SIGNIFICANCE_LEVEL = 0.05
NO_VERDICT = "no verdict"
_MAX_EXACT_PAIRS = 1000  # The exact distribution takes O(pairs³) time.
_PERMUTATION_COUNT = 20_000
_TIE_DECIMALS = 9  # Means of the same numbers in another order differ in their last bits.


@dataclass(frozen=True)
class PairedTest:
    """One method against the baseline. A win is an instance on which its value is larger."""

    method: str
    baseline: str
    difference: float  # The mean of method − baseline.
    wins: int
    ties: int
    losses: int
    p: float | None  # Of the two-sided Wilcoxon signed-rank test. None without a verdict.
    holm_p: float | None  # Corrected for all tests against this baseline.
    verdict: str  # "better", "worse" or "not significant", by `holm_p`; or NO_VERDICT.


@dataclass(frozen=True)
class RunTest:
    """The training runs of one config against those of the baseline config."""

    method: str
    difference: float  # The mean of method − the mean of baseline.
    interval: tuple[float, float] | None  # Welch's 95% confidence interval of `difference`.
    holm_p: float | None  # Of a two-sided permutation test. None if there are too few runs.
    verdict: str


def format_mean_and_std(values: Sequence[float], decimals: int = 2) -> str:
    """Format the mean ± the sample standard deviation, or a single value alone."""
    deviation = f" ± {stdev(map(float, values)):.{decimals}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{decimals}f}{deviation}"


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return Holm's step-down adjusted p-values, in the given order."""
    corrected, largest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        largest = max(largest, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(largest, 1.0)
    return corrected


def _get_verdict(holm_p: float | None, is_better: bool) -> str:
    if holm_p is None:
        return NO_VERDICT
    if holm_p >= SIGNIFICANCE_LEVEL:
        return "not significant"
    return "better" if is_better else "worse"


def _compute_lower_tail(ranks: np.ndarray, statistic: int) -> float:
    """Return P(the sum of a uniformly random subset of the integer `ranks` ≤ `statistic`)."""
    if len(ranks) > _MAX_EXACT_PAIRS:
        rng = np.random.default_rng(0)
        sums = (ranks @ rng.integers(2, size=len(ranks)) for _ in range(_PERMUTATION_COUNT))
        return (1 + sum(value <= statistic for value in sums)) / (1 + _PERMUTATION_COUNT)
    probabilities = np.zeros(statistic + 1)
    probabilities[0] = 1
    for rank in ranks:
        probabilities[rank:] += probabilities[:-rank].copy()
        probabilities /= 2
    return float(probabilities.sum())


def _run_signed_rank_test(differences: np.ndarray) -> tuple[float, bool]:
    """Return the two-sided p-value, and whether the positive ranks have the larger sum."""
    from scipy.stats import rankdata

    differences = differences[differences != 0]
    ranks = (2 * rankdata(np.abs(differences))).astype(int)  # The mean rank of a tie may end in .5.
    positive, negative = int(ranks[differences > 0].sum()), int(ranks[differences < 0].sum())
    return min(2 * _compute_lower_tail(ranks, min(positive, negative)), 1.0), positive > negative


def run_paired_tests(
    values: Mapping[str, Sequence[float]],
    baseline: str,
    sign: int = 1,
    untested: Collection[str] = (),
) -> list[PairedTest]:
    """Test every method against `baseline`. `sign` is -1 if smaller values are better.

    Each method has one value per instance, in the same order, or NaN. Seeds of one instance are not
    independent, so pass their mean. The methods in `untested` get no p-value and no verdict.
    """
    require_choice("the baseline", baseline, values)
    require(len(set(map(len, values.values()))) == 1, "every method needs one value per instance")
    differences = {}
    for method in (method for method in values if method != baseline):
        deltas = np.round(np.subtract(values[method], values[baseline]), _TIE_DECIMALS)
        if not np.isnan(deltas).all():
            differences[method] = deltas[~np.isnan(deltas)]
    outcomes = {
        method: _run_signed_rank_test(sign * deltas)
        for method, deltas in differences.items()
        if method not in untested
    }
    corrected = dict(zip(outcomes, apply_holm_correction([p for p, _ in outcomes.values()])))
    tests = []
    for method, deltas in differences.items():
        p, is_better = outcomes.get(method, (None, False))
        tests.append(
            PairedTest(
                method,
                baseline,
                difference=float(deltas.mean()),
                wins=int((sign * deltas > 0).sum()),
                ties=int((deltas == 0).sum()),
                losses=int((sign * deltas < 0).sum()),
                p=p,
                holm_p=corrected.get(method),
                verdict=_get_verdict(corrected.get(method), is_better),
            )
        )
    return tests


def count_required_runs(test_count: int) -> int:
    """Return the fewest runs per config with which one of `test_count` tests can be significant.

    The smallest p-value of a permutation test of r against r runs is 2 / C(2r, r).
    """
    runs = 1
    while test_count * 2 / math.comb(2 * runs, runs) >= SIGNIFICANCE_LEVEL:
        runs += 1
    return runs


def compute_confidence_interval(
    values: Sequence[float], baseline: Sequence[float] | None = None
) -> tuple[float, float] | None:
    """Return the 95% t interval of the mean of `values`, minus that of an independent `baseline`.

    The degrees of freedom are Welch's. A single value has no interval.
    """
    from scipy.stats import t

    if len(values) < 2:
        return None
    samples = [values] if baseline is None else [values, baseline]
    centre = fmean(values) - fmean(baseline or [0])
    variances = [stdev(sample) ** 2 / len(sample) for sample in samples]  # Of the means.
    if not sum(variances):
        return centre, centre
    freedom = sum(variances) ** 2 / sum(v**2 / (len(s) - 1) for v, s in zip(variances, samples))
    radius = float(t.ppf(1 - SIGNIFICANCE_LEVEL / 2, freedom)) * math.sqrt(sum(variances))
    return centre - radius, centre + radius


def _run_permutation_test(values: Sequence[float], baseline: Sequence[float]) -> float:
    """Return the two-sided p-value of the difference of means: exact up to 8 runs, then seeded."""
    from scipy.stats import permutation_test

    result = permutation_test(
        (values, baseline),
        lambda x, y, axis: np.round(np.abs(x.mean(axis) - y.mean(axis)), _TIE_DECIMALS),
        alternative="greater",
        n_resamples=_PERMUTATION_COUNT,
        rng=0,
    )
    return float(result.pvalue)


def run_unpaired_tests(
    values: Mapping[str, Sequence[float]], baseline: str, sign: int = 1
) -> list[RunTest]:
    """Test every config against `baseline`. Each has one value per training run."""
    methods = [method for method in values if method != baseline]
    p_values: Sequence[float | None] = [None] * len(methods)
    if min(map(len, values.values())) >= count_required_runs(len(methods)):
        p_values = apply_holm_correction(
            [_run_permutation_test(values[method], values[baseline]) for method in methods]
        )
    tests = []
    for method, p in zip(methods, p_values):
        difference = fmean(values[method]) - fmean(values[baseline])
        interval = compute_confidence_interval(values[method], values[baseline])
        tests.append(
            RunTest(method, difference, interval, p, _get_verdict(p, sign * difference > 0))
        )
    return tests


def format_p_value(p: float | None) -> str:
    return "-" if p is None else f"{p:.2g}"


def create_paired_table(tests: Sequence[PairedTest]) -> tuple[list[str], list[list[str]]]:
    """Return a header and rows, for `format_markdown_table` or `format_latex_table`."""
    header = ["Method", "Mean difference", "Wins / ties / losses", "p", "Holm p", "Verdict"]
    return header, [
        [
            test.method,
            f"{test.difference:+.2f}",
            f"{test.wins} / {test.ties} / {test.losses}",
            format_p_value(test.p),
            format_p_value(test.holm_p),
            test.verdict,
        ]
        for test in tests
    ]
