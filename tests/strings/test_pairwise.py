import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import reference
from lcsqs.runtime.budget import Budget
from lcsqs.square.generators import generate
from lcsqs.strings import pairwise
from lcsqs.strings.bit_parallel import STRIP_WIDTH, Band, align_in_strips


def assert_common_subsequence(first, second, columns, rows):
    assert (np.diff(columns) > 0).all() and (np.diff(rows) > 0).all()
    assert [first[j] for j in columns] == [second[i] for i in rows]


@given(st.integers(0, 3000), st.integers(0, 3000), st.sampled_from([1, 2, 4, 300]), st.integers(0))
def test_alignment_length_matches_rapidfuzz(n, m, alphabet_size, seed):
    first, second = generate("uniform", 3000, 2, alphabet_size, seed=seed).strings
    first, second = first[:n], second[:m]
    pair = pairwise.encode_pair(first, second)
    *_, (columns, rows) = pairwise.iterate_alignments(pair, Budget())
    assert_common_subsequence(first, second, columns, rows)
    assert (
        len(columns)
        == pairwise.compute_lcs_length(pair, Budget())
        == LCSseq.similarity(first, second)
    )


@pytest.mark.parametrize("seed", range(6))
def test_divide_and_conquer_preserves_the_optimum(monkeypatch, seed):
    monkeypatch.setattr(pairwise, "_MAX_DIRECT_TRACEBACK_STEPS", 100)
    first, other = generate("uniform", 5000 + 37 * seed, 2, 4, seed=seed).strings
    second = [other, first[1500:] + other[:900], other[:2100], first][seed % 4]
    *_, (columns, rows) = pairwise.iterate_alignments(pairwise.encode_pair(first, second), Budget())
    assert_common_subsequence(first, second, columns, rows)
    assert len(columns) == LCSseq.similarity(first, second)


@pytest.mark.parametrize("seed", range(6))
def test_band_allows_exactly_its_cells(seed):
    rng = np.random.default_rng(seed)
    first, second = generate("uniform", 900, 2, 3, seed=seed).strings
    second = second[:400]
    band = Band.from_bounds(rng.integers(0, 300, 4), np.sort(rng.integers(0, 450, 4)), len(second))
    columns, rows = align_in_strips(pairwise.encode_pair(first, second), band, Budget())
    assert_common_subsequence(first, second, columns, rows)
    low, high = band.low.tolist(), band.high.tolist()
    assert len(columns) == reference.compute_banded_lcs_length(
        first, second, lambda i, j: low[j // STRIP_WIDTH] <= i < high[j // STRIP_WIDTH]
    )
