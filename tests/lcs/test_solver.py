import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
import reference
from lcsqs import longest_common_subsequence
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.verification import verify_matches


@given(st.lists(st.text("abcλ", max_size=16), min_size=1, max_size=5))
def test_small_sets_are_solved_to_optimality(strings):
    result = longest_common_subsequence(strings)
    assert all(reference.is_subsequence(result.sequence, string) for string in strings)
    assert result.optimal and result.length == reference.compute_lcs_length(*strings)


@pytest.mark.parametrize("m", [5, 8])
def test_many_strings_give_a_long_common_subsequence(m):
    sample = lcsqs.generate("scattered", 400, m, 20, planted=50)
    result = longest_common_subsequence(sample.strings, work_limit=0.1)
    assert all(reference.is_subsequence(result.sequence, string) for string in sample.strings)
    assert 2 * len(sample.half) <= result.length < result.upper_bound


def test_ignored_symbols_match_nothing():
    assert longest_common_subsequence(["ANNNC", "NANNC"], ignore="N").sequence == "AC"


@pytest.mark.parametrize("positions", [[1, 0], [0, 2], [-1, 0]])
def test_verification_rejects_invalid_matches(positions):
    codes = np.array([7, 7, 8])
    with pytest.raises(InvalidSolutionError):
        verify_matches(codes, codes, np.array([0, 1]), np.array(positions))
