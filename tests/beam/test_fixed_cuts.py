import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lcsqs.beam.fixed_cuts import run_fixed_cut_beam
from lcsqs.beam.probability import compute_log_probability
from lcsqs.runtime.budget import Budget
from lcsqs.square.generators import generate
from lcsqs.strings.heuristic_tables import compute_expected_length_table
from lcsqs.strings.instance import Instance


def run_search(strings, width, heuristic):
    instance = Instance(strings, copies=1)
    solution = run_fixed_cut_beam(
        instance, instance.starts, instance.ends, width, heuristic, Budget()
    )
    return instance.decode(solution), instance.decode(np.arange(instance.alphabet_size))


@pytest.mark.parametrize(
    ("n", "m", "alphabet_size", "width"),
    [(60, 9, 2, 7), (60, 110, 4, 5), (90, 10, 3, 300), (120, 30, 7, 9), (700, 9, 40, 4)],
)
def test_ub1_search_matches_the_reference(n, m, alphabet_size, width):
    strings = generate("uniform", n, m, alphabet_size, seed=n).strings
    solution, alphabet = run_search(strings, width, "ub1")
    assert solution == reference.run_beam_search(strings, alphabet, width, reference.compute_ub1)


def test_counts_above_one_byte_do_not_wrap():
    strings = [s + "a" * 300 for s in generate("uniform", 80, 9, 6).strings]
    solution, alphabet = run_search(strings, 3, "ub1")
    assert solution == reference.run_beam_search(strings, alphabet, 3, reference.compute_ub1)


def test_preselection_is_precise_on_very_long_strings():
    """The sums for the two first symbols differ by less than a float32 can show."""
    strings = [start + "c" * 500_000 for start in ["bac"] * 21 + ["abc"] * 20]
    assert run_search(strings, 1, "ub1")[0] == "b" + "c" * 500_001


@pytest.mark.parametrize("seed", range(3))
def test_ex_search_matches_the_reference(seed):
    strings = generate("uniform", 40, 9, 3, seed=seed).strings
    solution, alphabet = run_search(strings, 2, "ex")
    assert solution == reference.run_beam_search(
        strings, alphabet, 2, lambda r: reference.compute_expected_length(r, 3)
    )


@given(
    st.lists(st.text("abc", max_size=14), min_size=1, max_size=4), st.sampled_from(["ub1", "ex"])
)
def test_wide_beam_is_exact_despite_dominance_pruning(strings, heuristic):
    solution, _ = run_search(strings, 2000, heuristic)
    assert all(reference.is_subsequence(solution, string) for string in strings)
    assert len(solution) == reference.compute_lcs_length(*strings)


@given(st.integers(1, 60), st.integers(0, 200), st.sampled_from([0.05, 0.25, 0.5]))
def test_log_probability_is_the_binomial_tail(k, extra, match):
    exact = math.log(reference.compute_embedding_probability(k, k + extra, match))
    assert compute_log_probability(k, k + extra, match) == pytest.approx(exact, abs=1e-6)


@given(st.text("abc", max_size=30))
def test_expected_length_table_matches_its_recurrence(tail):
    string, weights = "abc" + tail, np.array([0.5, 0.3, 0.2])
    expected = [0.0] * (len(string) + 1)
    for p in reversed(range(len(string))):
        after = [string.find(symbol, p) + 1 for symbol in "abc"]
        expected[p] = sum(w * (1 + expected[q]) for w, q in zip(weights, after) if q)
    table = compute_expected_length_table(Instance([string], copies=1), weights)
    assert table[: len(expected)] == pytest.approx(expected, abs=1e-5)
