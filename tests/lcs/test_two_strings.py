from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import lcsqs
import reference
from lcsqs import longest_common_subsequence
from lcsqs.lcs import banded, two_strings
from lcsqs.lcs.area import count_symbols
from lcsqs.lcs.constructive import embed_shorter_string, find_match_chain, find_repeated_symbol
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.text import from_code_points
from lcsqs.strings import bit_parallel
from lcsqs.strings.exact_matches import find_exact_matches
from lcsqs.strings.pairwise import align_exactly, encode_pair
from lcsqs.verification import verify_matches
from lcsqs_learn.areas.pairs import mutate_sequence

texts = st.text("abλ\0", max_size=40)
seeds = st.integers(0, 999)


def to_text(*parts):
    return from_code_points(np.concatenate(parts) + 0x100)


def count_matches(pair, matches):
    return len(verify_matches(pair.columns, pair.rows, *matches))


@given(texts, texts)
def test_constructive_heuristics_match_counting(first, second):
    pair, (shorter, longer) = encode_pair(first, second), sorted((first, second), key=len)
    maximum = max((Counter(first) & Counter(second)).values(), default=0)
    assert count_matches(pair, find_repeated_symbol(pair, count_symbols(pair), 0)) == maximum
    assert count_matches(pair, embed_shorter_string(pair)) == len(
        shorter
    ) * reference.is_subsequence(shorter, longer)


@given(st.integers(1, 300), st.integers(0, 300), st.sampled_from([2, 4, 500]), seeds)
def test_exact_matches_are_valid_and_the_chain_includes_the_longest(
    core, flank, alphabet_size, seed
):
    rng = np.random.default_rng(seed)
    shared = rng.integers(alphabet_size, size=40 + core)
    first, second = (
        to_text(
            rng.integers(alphabet_size, size=before),
            shared,
            rng.integers(alphabet_size, size=after),
        )
        for before, after in rng.integers(flank + 1, size=(2, 2))
    )
    pair = encode_pair(first, second)
    for row, column, length in zip(*find_exact_matches(pair, np.log2(alphabet_size))):
        assert second[row : row + length] == first[column : column + length]
    longest = SequenceMatcher(None, first, second, autojunk=False).find_longest_match().size
    assert count_matches(pair, find_match_chain(pair, count_symbols(pair)).matches) >= longest


@pytest.mark.parametrize("period", [2, 3, 7, 171, 5003, 60_000])
@pytest.mark.parametrize("alphabet_size", [2, 4, 20])
def test_shared_substring_is_found_under_any_limit(monkeypatch, period, alphabet_size):
    monkeypatch.setattr(two_strings, "_UNINTERRUPTIBLE_WORK", 1e-12)
    rng = np.random.default_rng(period)
    core = np.resize(np.append([0, 1], rng.integers(alphabet_size, size=period - 2)), 60_000)
    flanks = rng.integers(alphabet_size, size=(4, 9000))
    first = to_text(flanks[0], core[:900], flanks[1], core, flanks[2][:50])
    second = to_text(flanks[3][:70], core, flanks[3])
    assert longest_common_subsequence([first, second], time_limit=1e-9).length >= len(core)


@pytest.mark.parametrize("area", [None, "uniform-4", "auto"])
def test_repeated_symbol_is_found_under_any_limit(area):
    runs = [
        "a" * 100_000 + "b" * 300_000 + "c" * 50_000,
        "c" * 50_000 + "b" * 120_000 + "a" * 200_000,
    ]
    assert longest_common_subsequence(runs, area, time_limit=1e-9).length == 120_000


@pytest.mark.parametrize("seed", range(4))
def test_blocks_along_an_optimal_path_are_optimal(monkeypatch, seed):
    monkeypatch.setattr(banded, "_STEPS_PER_BLOCK", 700)
    first, second = lcsqs.generate("uniform", 5000, 2, 4, seed=seed).strings
    pair = encode_pair(first[: 5000 - 700 * seed], second[seed % 2 * 3000 :])
    best = align_exactly(pair, 0, Budget())
    path = banded.BandedPath.from_matches(pair, best, 1)
    assert path.band.contains(best)
    assert count_matches(
        pair, banded.align_along_path(pair, path, bit_parallel.NO_MATCHES, Budget())
    ) == len(best.rows)
    assert count_matches(pair, banded.align_along_path(pair, path, best, Budget(work=1e-5))) == len(
        best.rows
    )


@pytest.fixture(scope="module")
def long_pair():
    return lcsqs.generate("uniform", 10**6, 2, 4).strings


@pytest.mark.parametrize("limit", [0.01, 0.1, 0.7])
def test_time_limit_holds_on_a_simulated_clock(monkeypatch, long_pair, limit):
    now, sweep, trace, seconds_per_step = (
        [0.0],
        bit_parallel._run_strips,
        bit_parallel._trace_back,
        3e-9,
    )

    def timed_sweep(*arguments):
        strip, offset = sweep(*arguments)
        now[0] += (offset - arguments[-1]) * seconds_per_step
        return strip, offset

    def timed_trace(pair, band, *others):
        now[0] += band.steps * seconds_per_step
        trace(pair, band, *others)

    monkeypatch.setattr(bit_parallel, "_run_strips", timed_sweep)
    monkeypatch.setattr(bit_parallel, "_trace_back", timed_trace)
    monkeypatch.setattr("lcsqs.runtime.budget.read_clock", lambda: now[0])
    result = longest_common_subsequence(long_pair, time_limit=limit)
    assert 0.5 * limit < result.seconds <= 1.1 * limit + 0.02
    assert result.length > 649_000 and not result.optimal and "stopped" in result.warnings[0]


def test_work_limit_is_independent_of_clock_and_workers(monkeypatch, long_pair):
    first = longest_common_subsequence(long_pair, work_limit=0.03, workers=1)
    monkeypatch.setattr("lcsqs.runtime.budget.read_clock", iter(range(0, 10**9, 100)).__next__)
    assert (
        longest_common_subsequence(long_pair, work_limit=0.03, workers=3).sequence == first.sequence
    )
    assert longest_common_subsequence(long_pair, work_limit=0.1).length > first.length


def test_expired_limit_still_gives_a_banded_solution():
    strings = lcsqs.generate("uniform", 60_000, 2, 4).strings
    result = longest_common_subsequence(strings, time_limit=1e-6)
    assert not result.optimal and result.length > 0.64 * 60_000 and result.warnings


@pytest.mark.parametrize("alphabet_size", [2, 4])
def test_pretrained_areas_are_accurate_beyond_their_training_lengths(alphabet_size):
    first, second = lcsqs.generate("uniform", 40_000, 2, alphabet_size, seed=8).strings
    result = longest_common_subsequence([first, second[:39_500]], f"uniform-{alphabet_size}")
    assert reference.is_subsequence(result.sequence, first) and not result.optimal
    assert result.length >= 0.998 * LCSseq.similarity(first, second[:39_500])
    assert not result.warnings


def test_area_warns_outside_its_domain():
    first, second = lcsqs.generate("uniform", 30_000, 2, 4).strings

    def get_warnings(*pair):
        return " ".join(longest_common_subsequence(pair, "uniform-4").warnings)

    assert "alphabet size" in get_warnings(*lcsqs.generate("uniform", 3000, 2, 20).strings)
    assert "length ratio" in get_warnings(first, second[:15_000])


def test_area_warns_when_the_path_follows_its_border():
    first, second = lcsqs.generate("uniform", 30_000, 2, 4).strings
    area = lcsqs.load_lcs_area("uniform-4")
    offset = round(area.corridors[0].above[32] * area.get_scale(30_000)) - 20
    for rows, expects_warning in (((second[:offset] + first)[:30_000], True), (second, False)):
        pair = encode_pair(first, rows)
        (band,) = area.get_bands(pair)
        messages = area.get_domain_warnings(
            pair, band, bit_parallel.align_in_strips(pair, band, Budget()), count_symbols(pair)
        )
        assert ("border" in " ".join(messages)) == expects_warning


@pytest.mark.parametrize("rounds", [0, 1, 3])
@pytest.mark.parametrize("change", ["shift", "indels", "rotation"])
def test_area_follows_homologous_strings_that_leave_it(change, rounds):
    rng = np.random.default_rng(rounds)
    source, new = rng.integers(4, size=40_000), rng.integers(4, size=5000)
    copy = {
        "shift": np.r_[source[5000:], new],
        "indels": np.r_[source[:9000], new, source[9000:25_000], source[30_000:]],
        "rotation": np.roll(source, 4000),
    }[change]
    for _ in range(rounds):
        copy = mutate_sequence(rng, copy, 4, 0.0)
    strings = to_text(source), to_text(copy)
    result = longest_common_subsequence(strings, "uniform-4")
    assert result.length >= 0.999 * LCSseq.similarity(*strings)
    assert result.optimal or result.warnings


def test_auto_selects_an_area_only_within_its_domain():
    def get_selected_area(strings):
        result = longest_common_subsequence(strings, "auto")
        assert result.optimal == (result.area == "none")
        return result.area

    pairs = {k: lcsqs.generate("uniform", 50_000, 2, k).strings for k in (2, 4, 20)}
    assert [get_selected_area(pair) for pair in pairs.values()] == [
        "uniform-2",
        "uniform-4",
        "none",
    ]
    first, second = pairs[4]
    others = (first[:900], second[:900]), (first, second[:30_000]), (first, first[99:] + "AC" * 50)
    assert [get_selected_area(pair) for pair in others] == ["none"] * 3
    assert longest_common_subsequence(pairs[4], "auto", work_limit=0.01).area == "none"
