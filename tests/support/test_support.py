from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lcsqs
from lcsqs.support.rankings import compute_slacks
from lcsqs.support.solver import SupportProblem
from lcsqs.verification import find_leftmost_embedding

SOLVERS = [lcsqs.solve, lcsqs.longest_common_subsequence]


def compute_reference_length(solver, strings, support):
    """By trying every subsequence of every string."""
    solutions = {
        "".join(symbols)
        for string in strings
        for size in range(len(string) + 1)
        for symbols in combinations(string, size)
    }
    squares = {solution for solution in solutions if solution == 2 * solution[: len(solution) // 2]}
    return max(
        len(solution)
        for solution in (squares if solver is lcsqs.solve else solutions)
        if sum(find_leftmost_embedding(solution, string) is not None for string in strings)
        >= support
    )


@pytest.mark.parametrize("solver", SOLVERS)
@settings(max_examples=25)
@given(st.lists(st.text("abc", max_size=8), min_size=2, max_size=6), st.data())
def test_small_instances_are_optimal_and_report_the_excluded_strings(solver, strings, data):
    support = data.draw(st.integers(1, len(strings)))
    result = solver(strings, support=support, workers=1)
    assert (result.length, result.optimal) == (
        compute_reference_length(solver, strings, support),
        True,
    )
    excluded = [
        i for i, s in enumerate(strings) if find_leftmost_embedding(result.sequence, s) is None
    ]
    assert list(result.left_out) == excluded and len(excluded) <= len(strings) - support


def test_three_outliers_among_twenty_planted_strings_are_excluded():
    sample = lcsqs.generate("scattered", 300, 20, 12, planted=40, seed=1)
    strings = list(sample.strings)
    strings[2], strings[7], strings[19] = lcsqs.generate("uniform", 300, 3, 12, seed=2).strings
    result = lcsqs.solve(strings, support=17, work_limit=1, workers=1)
    assert result.left_out == (2, 7, 19) and result.length >= 80


@pytest.mark.parametrize("solver", SOLVERS)
def test_minority_subfamily_is_found_reproducibly(solver):
    evolution = lcsqs.Evolution(substitutions=0.05)
    strings = lcsqs.generate("uniform", 200, 12, 20).strings
    strings[3:7] = lcsqs.generate("evolved", 200, 4, 20, evolution=evolution).strings
    one, two = (solver(strings, support=4, work_limit=0.2, workers=n) for n in (1, 2))
    assert one.left_out == (0, 1, 2, 7, 8, 9, 10, 11) and one.sequence == two.sequence


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("support", [0, 3, 1.5])
def test_invalid_support_is_rejected(solver, support):
    with pytest.raises(lcsqs.InputError, match="support"):
        solver(["abab", "abba"], support=support)


STRING_SETS = st.lists(st.text("abcé", max_size=9), min_size=1, max_size=6)


@given(STRING_SETS, st.integers(1, 2), st.sampled_from(["", "a", "z株"]), st.data())
def test_count_bound_uses_the_kth_largest_count_of_each_symbol(strings, copies, ignore, data):
    support = data.draw(st.integers(1, len(strings)))
    symbols = set("abcé") - set(ignore)
    counts = [sorted(string.count(symbol) for string in strings)[-support] for symbol in symbols]
    length = sorted(map(len, strings))[-support]
    expected = copies * min(sum(count // copies for count in counts), length // copies)
    assert SupportProblem(strings, support, copies, ignore).compute_count_bound() == expected


@given(st.text("abc", max_size=5), STRING_SETS)
def test_slack_counts_the_additional_feasible_cuts(solution, strings):
    first, second = solution[: len(solution) // 2], solution[len(solution) // 2 :]
    for string, slack in zip(strings, compute_slacks(solution, strings), strict=True):
        cuts = sum(
            find_leftmost_embedding(first, string[:cut]) is not None
            and find_leftmost_embedding(second, string[cut:]) is not None
            for cut in range(len(string) + 1)
        )
        assert max(slack + 1, 0) == cuts


@pytest.mark.parametrize("solver", SOLVERS)
def test_very_short_limit_still_gives_a_solution(solver):
    strings = lcsqs.generate("uniform", 60, 3000, 4).strings
    result = solver(strings, support=2000, time_limit=0.001)
    assert result.length > 0 and len(result.left_out) <= 1000
