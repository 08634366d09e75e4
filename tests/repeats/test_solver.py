from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs import Span


def generate_text(size, alphabet_size=20, seed=0):
    return lcsqs.generate("uniform", size, 1, alphabet_size, seed=seed).strings[0]


def mutate_string(string, rate, seed):
    """Mostly substitutions, and a few insertions and deletions."""
    rng, symbols = np.random.default_rng(seed), sorted(set(string))
    sizes = np.where(rng.random(len(string)) < rate, rng.choice([0, 2, *[1] * 18], len(string)), -1)
    return "".join(c if n < 0 else "".join(rng.choice(symbols, n)) for c, n in zip(string, sizes))


def is_near(span, start, end, tolerance=12):
    return abs(span.start - start) <= tolerance and abs(span.end - end) <= tolerance


def test_tandem_array_is_split_into_its_units():
    unit = generate_text(76)
    (repeat,) = lcsqs.solve([3 * unit + "!"], local=True).repeats
    assert (repeat.first, repeat.second) == (Span(0, 76), Span(76, 152))
    assert (repeat.identity, repeat.distance) == (1, 76)
    assert repeat.copies == (Span(0, 76), Span(76, 152), Span(152, 228))


def test_long_array_has_its_minimal_period():
    array = mutate_string(40 * generate_text(50, 4), 0.05, 1)
    result = lcsqs.solve([generate_text(300, 4, 2) + array + generate_text(300, 4, 3)], local=True)
    assert result.optimal and result.repeats[0].first.size > 900
    assert len(result.repeats[0].copies) == 40


def test_diverged_copies_and_further_repeats_are_found():
    a, b, flanks = generate_text(90), generate_text(60, seed=1), generate_text(1000, seed=2)
    parts = [a, b, mutate_string(a, 0.4, 3), mutate_string(b, 0.3, 4), mutate_string(a, 0.4, 5)]
    string = "".join(flanks[200 * i : 220 * i + 100] + part for i, part in enumerate(parts))
    first, second = lcsqs.solve([string], local=True).repeats
    for repeat, planted in ((first, parts[::2]), (second, parts[1::2])):
        assert len(repeat.copies) == len(planted)
        for copy, part in zip(repeat.copies, planted):
            assert is_near(copy, string.index(part), string.index(part) + len(part))


def test_long_string_is_searched_from_seeds():
    unit, flanks = generate_text(3000, 4), generate_text(150_000, 4, 1)
    string = flanks[:20_000] + unit + flanks[20_000:] + mutate_string(unit, 0.1, 2)
    result = lcsqs.solve([string], local=True)
    (repeat,) = result.repeats
    assert is_near(repeat.first, 20_000, 23_000) and is_near(repeat.second, 153_000, len(string))
    assert not result.optimal and 0.88 < repeat.identity < 0.95


def generate_family():
    unit, flanks = generate_text(70), generate_text(200, seed=1)
    ancestor = flanks[:120] + unit + mutate_string(unit, 0.3, 2) + flanks[120:]
    return [mutate_string(ancestor, 0.1, seed)[10 * seed :] for seed in range(5)]


def test_family_gets_one_square_with_positions_in_each_string():
    strings = generate_family()
    result = lcsqs.solve(strings, local=True)
    assert result.length > 30 and not result.warnings
    embeddings = lcsqs.place_square(result.half, strings, result.cuts, "abcde", result.positions)
    for number, (string, repeats) in enumerate(zip(embeddings, result.repeats_by_string)):
        assert is_near(repeats[0].first, 120 - 10 * number, 190 - 10 * number)
        assert repeats[0].first.start <= string.first[0] and string.first[-1] < repeats[0].first.end
        assert repeats[0].second.start <= string.second[0]


@pytest.mark.parametrize("outlier", [generate_text(400, seed=9), generate_family()[0][:170]])
def test_outlier_does_not_move_the_repeat_and_support_excludes_it(outlier):
    strings = [outlier, *generate_family()]
    full_result = lcsqs.solve(strings, local=True)
    assert full_result.reference == 1 and is_near(full_result.repeats[0].second, 190, 260)
    assert "string 1;" in full_result.warnings[0]
    result = lcsqs.solve(strings, local=True, support=5)
    assert (result.left_out, result.cuts[0]) == ((0,), None) and result.length > 30


@pytest.mark.parametrize("strings", [[""], ["a"], ["abc"], ["", "abab"], ["ab", "cd", "ef"]])
def test_strings_without_a_square_give_the_empty_one(strings):
    result = lcsqs.solve(strings, local=True)
    assert (result.length, result.repeats) == (0, ())
    assert lcsqs.shuffle_test(strings, 0, 3, local=True).p_value == 1


def test_exhausted_budget_gives_a_warning():
    result = lcsqs.solve([generate_text(90_000, 4)], local=True, work_limit=0.01)
    assert not result.optimal and "stopped" in result.warnings[0]


@pytest.mark.parametrize("setting", [{"method": "beam"}, {"beam_width": 5}, {"guide": "balance"}])
def test_beam_search_settings_are_rejected(setting):
    with pytest.raises(lcsqs.InputError, match="local square"):
        lcsqs.solve(["abab"], local=True, **setting)


@given(st.lists(st.text("ab", max_size=30), min_size=2, max_size=5), st.data())
def test_copies_never_overlap(strings, data):
    support = data.draw(st.integers(1, len(strings)))
    result = lcsqs.solve(strings, local=True, support=support, workers=1)
    assert len(strings) - len(result.left_out) >= support
    for repeats in result.repeats_by_string:
        spans = sorted(copy for repeat in repeats for copy in repeat.copies)
        assert all(a.end <= b.start for a, b in pairwise(spans))


def test_support_finds_a_repeat_of_a_minority():
    strings = [*(generate_text(330, seed=seed) for seed in range(10, 16)), *generate_family()[:3]]
    result = lcsqs.solve(strings, local=True, support=3)
    assert result.left_out == tuple(range(6))
    assert result.score >= 0.8 * lcsqs.solve(strings[6:], local=True).score
