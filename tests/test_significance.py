import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lcsqs_learn.significance import (
    apply_holm_correction,
    compute_confidence_interval,
    format_mean_and_std,
    run_paired_tests,
    run_unpaired_tests,
)


def test_holm_correction_preserves_the_order():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_missing_values_are_excluded_and_losses_are_worse():
    values = {"base": [10] * 8, "low": [math.nan, *range(1, 8)], "none": [math.nan] * 8}
    (test,) = run_paired_tests(values, "base")
    assert (test.losses, test.difference, test.verdict) == (7, -6, "worse")
    assert test.p == test.holm_p == pytest.approx(2 / 2**7)
    assert (format_mean_and_std([1, 3]), format_mean_and_std([2])) == ("2.00 ± 1.41", "2.00")


def compute_p(differences):
    return run_paired_tests({"zero": [0] * len(differences), "a": differences}, "zero")[0].p


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_signed_rank_test_equals_enumeration_with_ties(differences):
    nonzero = np.array([value for value in differences if value])
    ranks = stats.rankdata(abs(nonzero))
    sums = [abs(np.dot(signs, ranks)) for signs in product((-1, 1), repeat=len(ranks))]
    expected = np.mean(np.array(sums) >= abs(np.sign(nonzero) @ ranks))
    assert compute_p(differences) == pytest.approx(expected)


@pytest.mark.parametrize(("wins", "losses", "tolerance"), [(11, 3, 1e-9), (580, 520, 0.1)])
def test_equal_differences_give_the_sign_test(wins, losses, tolerance):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert compute_p([1] * wins + [-1] * losses) == pytest.approx(expected, rel=tolerance)


def test_equal_methods_rarely_get_a_verdict():
    rng, verdict_count = np.random.default_rng(0), 0
    for _ in range(200):
        runs = {name: rng.normal(50, 8, 6).tolist() for name in ("first", "second", "third")}
        verdict_count += any(
            t.verdict != "not significant" for t in run_unpaired_tests(runs, "first")
        )
    assert 0 < verdict_count <= 15  # The 95% quantile of Binomial(200, 0.05).


@pytest.mark.parametrize(("runs", "verdict"), [(3, "no verdict"), (4, "better")])
def test_verdict_needs_enough_runs_and_follows_the_direction(runs, verdict):
    values = {"base": list(range(10, 10 + runs)), "low": list(range(runs))}
    assert run_unpaired_tests(values, "base", sign=-1)[0].verdict == verdict


def test_confidence_intervals_equal_scipy():
    first, second = [3.0, 9, 4, 7], [1.0, 2, 2.5]
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert compute_confidence_interval(first, second) == pytest.approx(welch)
    one_sample = stats.ttest_1samp(first, 0).confidence_interval()
    assert compute_confidence_interval(first) == pytest.approx(one_sample)
