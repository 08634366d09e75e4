import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

from lcsqs.models.cut_features import (
    PAPER_FEATURES,
    compute_feature_matrix,
    compute_greedy_fractions,
    compute_imbalances,
)
from lcsqs.runtime.budget import Budget
from lcsqs.square.generators import generate
from lcsqs.strings.instance import Instance
from lcsqs.strings.self_lcs import compute_string_cut_lengths


@given(st.text("abcN", max_size=90))
def test_one_pass_gives_the_lcs_of_every_cut(string):
    lengths = compute_string_cut_lengths(Instance([string], ignore="N"), 0, Budget())
    left = string.replace("N", "?")
    assert lengths.tolist() == [
        LCSseq.similarity(left[:cut], string[cut:]) for cut in range(len(string) + 1)
    ]


@given(st.text("abcd", max_size=40))
def test_imbalance_matches_the_papers_formula(s):
    expected = [
        sum(abs(s[:cut].count(a) - s[cut:].count(a)) for a in set(s)) for cut in range(len(s) + 1)
    ]
    assert compute_imbalances(Instance([s]), 0).tolist() == expected


def test_ties_depend_on_the_seed():
    instance = Instance(generate("uniform", 100, 30, 4).strings)
    first, again, other = (
        compute_greedy_fractions("self-lcs", instance, s, Budget()) for s in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


def test_paper_features_are_two_cuts_with_mean_and_std():
    matrix = compute_feature_matrix(
        Instance(generate("flanked", 100, 7).strings), PAPER_FEATURES, 0
    )
    for column in (0, 1):
        assert matrix[:, column + 2] == pytest.approx(statistics.mean(matrix[:, column]))
        assert matrix[:, column + 4] == pytest.approx(statistics.stdev(matrix[:, column]))


@pytest.mark.parametrize("strings", [["abab"], ["", "a"]])
def test_features_of_degenerate_instances_are_finite(strings):
    assert np.isfinite(compute_feature_matrix(Instance(strings), PAPER_FEATURES, 0)).all()
