import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lcsqs.beam.core import INFEASIBLE_SCORE, select_top_k
from lcsqs.beam.exact import DominanceSearch
from lcsqs.beam.fixed_cuts import run_fixed_cut_beam
from lcsqs.beam.min_remaining import RESOLUTION, MinRemainingHeuristic
from lcsqs.beam.splice import SpliceParent, splice_solutions
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel
from lcsqs.square.generators import generate
from lcsqs.strings.heuristic_tables import compute_suffix_match_table
from lcsqs.strings.instance import Instance

small_sets = st.lists(
    st.text("abc", min_size=3, max_size=16).map("abc".__add__), min_size=2, max_size=4
)


def encode_solution(instance, solution):
    remaining_symbols = instance.decode(np.arange(instance.alphabet_size))
    return np.array([remaining_symbols.index(symbol) for symbol in solution], np.int32)


@pytest.mark.parametrize(
    ("m", "alphabet_size", "copies"), [(4, 3, 1), (8, 4, 2), (2, 9, 2), (8, 6, 1)]
)
def test_min_remaining_beam_matches_the_reference(m, alphabet_size, copies):
    strings = generate("uniform", 90, m, alphabet_size, seed=m + alphabet_size).strings
    instance, rng = Instance(strings, copies=1), np.random.default_rng(0)
    # Eighths are exact in float32, so that kernel and reference implementation see the same ties.
    table = [np.append(np.cumsum(rng.integers(9, size=90))[::-1], 0) / 8 for _ in strings]
    flat_table = np.concatenate([np.append(remaining, 0) for remaining in table]).astype(np.float32)

    def compute_score(positions):
        values = []
        for segments in np.split(np.arange(m), copies):
            left = [table[s][positions[s]] for s in segments]
            remaining_symbols = np.mean([90 - positions[s] for s in segments])
            values.append(0.75 * min(left) + 0.25 * np.mean(left) + 0.125 * remaining_symbols + 2)
        return math.floor(np.float32(math.prod(values) ** (1 / copies)) * RESOLUTION)

    heuristic = MinRemainingHeuristic(flat_table, np.zeros(m, np.float32), copies, 0.25, 0.125)
    solution = run_fixed_cut_beam(instance, instance.starts, instance.ends, 7, heuristic, Budget())
    alphabet = instance.decode(np.arange(alphabet_size))
    assert instance.decode(solution) == reference.run_dominance_beam(
        strings, alphabet, 7, compute_score
    )


@given(small_sets, st.text("abc", max_size=8))
def test_suffix_match_table_matches_the_reference(strings, solution):
    instance = Instance(strings, copies=1)
    table = compute_suffix_match_table(
        instance, instance.starts, instance.ends, encode_solution(instance, solution), 4
    )
    for string, start in zip(strings, instance.starts):
        expected = [
            reference.compute_suffix_match(solution, string[p:]) for p in range(1, len(string) + 1)
        ]
        assert table[start + 1 : start + len(string) + 1].astype(int).tolist() == expected


def splice_texts(strings, new, old):
    instance = Instance(strings, copies=1)
    solutions = encode_solution(instance, new), encode_solution(instance, old)
    parents = [
        SpliceParent(w, compute_suffix_match_table(instance, instance.starts, instance.ends, w, 4))
        for w in solutions
    ]
    return instance.decode(splice_solutions(instance, instance.starts, *parents))


def test_splice_combines_the_better_parts():
    strings = ["abcXdefYghiZ", "abcXdefYghiZ."]
    assert splice_texts(strings, "abcXdYghiZ", "aXdefYgZ") == strings[0]


@given(small_sets, st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_splice_is_feasible_and_no_shorter_than_its_parents(strings, new, old):
    new, old = (reference.trim_to_feasible(solution, strings, 1) for solution in (new, old))
    solution = splice_texts(strings, new, old)
    assert all(reference.is_subsequence(solution, string) for string in strings)
    assert len(solution) >= max(len(new), len(old))


@given(small_sets, st.integers(0, 3))
def test_dominance_search_finds_the_optimum_above_a_lower_bound(strings, shortfall):
    instance, optimum = Instance(strings, copies=1), reference.compute_lcs_length(*strings)
    search = DominanceSearch(instance)
    while not search.finished:
        search.advance(optimum - shortfall, Budget())
    solution = instance.decode(search.backpointers.trace_solution())
    assert all(reference.is_subsequence(solution, string) for string in strings)
    assert len(solution) == optimum if shortfall else len(solution) <= optimum


@kernel
def run_top_k(scores, k, order, buckets):
    return select_top_k(scores, len(scores), k, order, buckets)


@given(
    st.lists(st.sampled_from([INFEASIBLE_SCORE, -3.5, 0, 0.25, 1, 7, 1e6]), min_size=1),
    st.integers(1, 9),
)
def test_top_k_is_a_stable_sort_of_feasible_children(scores, k):
    order = np.empty(len(scores), np.int32)
    count = run_top_k(np.array(scores, float), k, order, np.empty(len(scores) + 1, np.int32))
    feasible = sorted(
        (i for i, s in enumerate(scores) if s != INFEASIBLE_SCORE), key=lambda i: -scores[i]
    )
    assert count >= min(k, len(feasible)) and order[:count].tolist() == feasible[:count]
