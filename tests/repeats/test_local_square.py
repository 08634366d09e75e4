import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs.repeats.encoding import EncodedString, Region
from lcsqs.repeats.search import find_best_local_square
from lcsqs.repeats.self_alignment import compute_row_maxima
from lcsqs.results import Span
from lcsqs.runtime.budget import Budget


def compute_reference_score(string, costs, ignore=""):
    """The best local alignment of the two sides, over all cuts."""
    best = 0
    for cut in range(1, len(string)):
        above = [0] * (len(string) - cut + 1)
        for a in string[:cut]:
            row = [0]
            for j, b in enumerate(string[cut:]):
                paired = above[j] + (1 if a == b and a not in ignore else -costs.substitution)
                row.append(max(0, paired, above[j + 1] - costs.indel, row[-1] - costs.indel))
            best, above = max(best, *row), row
    return best


@st.composite
def arrays_with_flanks(draw):
    """Mutated tandem arrays, whose best alignment with themselves overlaps."""
    symbols = st.sampled_from(draw(st.sampled_from(["ab", "acgtN", "abcdefghijklmnop"])))
    array = list(draw(st.text(symbols, max_size=9)) * draw(st.integers(1, 5)))
    for _ in range(draw(st.integers(0, 3)) if array else 0):
        array[draw(st.integers(0, len(array) - 1))] = draw(st.text(symbols, max_size=2))
    return draw(st.text(symbols, max_size=8)) + "".join(array) + draw(st.text(symbols, max_size=8))


@given(arrays_with_flanks())
def test_single_string_gets_the_best_score_over_all_cuts(string):
    result = lcsqs.solve([string], local=True, ignore="N")
    assert result.optimal and "N" not in result.sequence
    assert result.score == pytest.approx(compute_reference_score(string, result.costs, "N"))
    spans = sorted(copy for repeat in result.repeats for copy in repeat.copies)
    assert all(a.end <= b.start for a, b in pairwise(spans))


def test_sweep_matches_the_recurrence_across_strips_and_masks():
    rng = np.random.default_rng(0)
    text = EncodedString.from_input("".join(rng.choice(list("abc"), 2400)))
    text.mask(Span(1000, 1003))
    box = Region(Span(5, 2300), Span(40, 2390), Span(3, 75))
    codes, scoring, scores, best = text.codes.tolist(), text.scoring, {}, {}
    for i in range(*box.rows):
        for j in range(max(i + 3, 40), min(i + 75, 2390)):
            step = 20 if codes[i] == codes[j] else -scoring.substitution
            beside = max(scores.get((i - 1, j), 0), scores.get((i, j - 1), 0)) - scoring.indel
            score = max(0, scores.get((i - 1, j - 1), 0) + step, beside)
            scores[i, j] = score if min(codes[i], codes[j]) >= 0 else 0
            best[i] = max(best.get(i, 0), scores[i, j])
    peaks = compute_row_maxima(text, box, 0, Budget(), overlap=True)
    assert dict(enumerate(peaks.scores.tolist(), peaks.first_row)) == best


def test_scores_beyond_16_bits_are_exact():
    unit = lcsqs.generate("uniform", 2500, 1, 4).strings[0]
    result = lcsqs.solve(["x" + unit + "yz" + unit], local=True)
    assert (result.score, result.optimal, result.half) == (2500, True, unit)


def test_seeded_search_matches_the_full_sweep():
    for seed, alphabet_size in enumerate((4, 4, 20)):
        flank = lcsqs.generate("uniform", 6000, 2, alphabet_size, seed=seed).strings
        evolution = lcsqs.Evolution(substitutions=0.08, indels=0.01, variation=0)
        first, second = lcsqs.generate(
            "evolved", 400, 2, alphabet_size, evolution=evolution
        ).strings
        text = EncodedString.from_input(flank[0] + first + flank[1] + second)
        seeded, exact = (find_best_local_square(text, Budget(), limit) for limit in (0, math.inf))
        assert seeded.square.score == exact.square.score > 20 * 150
        assert exact.proven and not seeded.proven
