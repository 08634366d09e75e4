import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import lcsqs
import reference
from lcsqs.models.cut_guides import FixedGuide, compute_normal_prior
from lcsqs.random_keys.population import count_elites_and_mutants
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.square.brkga import BRKGA_PRESETS
from lcsqs.square.decoder import compute_secondary_objective, round_cuts
from lcsqs.strings.instance import Instance
from lcsqs.verification import verify_square

small_instances = st.lists(st.text("abc", max_size=11), min_size=1, max_size=3)
uneven_instances = st.lists(st.text("abcé", min_size=20, max_size=200), min_size=2, max_size=5)


def assert_valid(result, strings):
    assert result.sequence == 2 * result.half and result.length == len(result.sequence)
    assert all(
        reference.is_subsequence(result.half, s)
        for s in reference.split_at_cuts(strings, result.cuts)
    )
    assert result.length <= result.upper_bound
    assert result.optimal == (result.length == result.upper_bound)


@given(small_instances, st.sampled_from(["exact", "auto"]))
def test_exact_methods_match_enumeration_of_all_cuts(strings, method):
    result = lcsqs.solve(strings, method)
    assert_valid(result, strings)
    assert result.optimal and result.length == reference.compute_square_length(strings)


@given(small_instances, st.sampled_from(["beam", "soft", "brkga"]))
def test_heuristics_bracket_the_optimum(strings, method):
    result = lcsqs.solve(strings, method, evaluations=5)
    assert_valid(result, strings)
    assert result.length <= reference.compute_square_length(strings) <= result.upper_bound


@given(uneven_instances, st.sampled_from([None, "none", "balance", "similarity", "cma"]))
def test_auto_is_valid_with_every_kind_of_guide(strings, guide):
    assert_valid(lcsqs.solve(strings, guide=guide, work_limit=0.02, workers=1), strings)


def test_one_string_is_solved_exactly():
    (string,) = lcsqs.generate("uniform", 700, 1, 4).strings
    result = lcsqs.solve([string])
    best = max(LCSseq.similarity(string[:cut], string[cut:]) for cut in range(700))
    assert result.optimal and result.length == 2 * best


@pytest.mark.parametrize(("method", "evaluations"), [("auto", 45), ("brkga", 400)])
def test_evaluation_limit_is_independent_of_the_worker_count(method, evaluations):
    strings = lcsqs.generate("tandem", 300, 8, 5).strings
    results = [lcsqs.solve(strings, method, evaluations=evaluations, workers=w) for w in (1, 2, 5)]
    assert len({(r.sequence, r.cuts, r.evaluations) for r in results}) == 1
    assert results[0].evaluations == evaluations


def test_soft_cuts_beat_fixed_midpoints_at_equal_width():
    strings = lcsqs.generate("uniform", 500, 60, 12).strings
    soft, fixed = (lcsqs.solve(strings, m, beam_width=100).length for m in ("soft", "beam"))
    assert soft >= fixed + 4


@pytest.mark.parametrize("family", ["scattered", "tandem", "flanked", "spaced"])
def test_default_finds_a_planted_square(family):
    sample = lcsqs.generate(family, 500, 40, 12, seed=3)
    assert all(reference.is_subsequence(2 * sample.half, string) for string in sample.strings)
    assert lcsqs.solve(sample.strings, work_limit=0.1).length >= 2 * len(sample.half)


@pytest.mark.parametrize("alphabet_size", [1, 30, 100, 300])
def test_any_alphabet_size_works(alphabet_size):
    sample = lcsqs.generate("scattered", 1200, 3, alphabet_size, planted=150)
    result = lcsqs.solve(sample.strings, work_limit=0.2)
    assert_valid(result, sample.strings)
    assert result.length >= 2 * len(sample.half)


def test_brkga_improves_on_its_guide():
    strings = lcsqs.generate("scattered", 100, 4, 8, planted=20).strings
    start = lcsqs.solve(strings, "beam", beam_width=113).length
    assert lcsqs.solve(strings, "brkga", evaluations=1500).length > start


def test_presets_match_the_papers_tables():
    settings = BRKGA_PRESETS["random-500"]
    fractions = settings.elite_share, settings.mutant_share
    assert count_elites_and_mutants(settings.population, *fractions) == (69, 10)


def test_cuts_round_to_the_nearest_interior_position():
    assert round_cuts(np.array([0, 0.26, 1, 0.5]), np.array([10, 10, 10, 0])).tolist() == [
        1,
        3,
        9,
        0,
    ]


@pytest.mark.parametrize(("design", "slack"), [(1, 1.5), (2, 0), (3, 1)])
def test_secondary_objectives_measure_the_slack(design, slack):
    value = compute_secondary_objective(
        Instance(["abxyzab"]), np.array([5]), np.array([0, 1]), design
    )
    assert value == pytest.approx(slack / (slack + 1))


def test_ignored_symbols_never_form_a_square():
    strings = ["ACNNNNNNNNAC", "NNNNANNNNCAC"]
    assert lcsqs.solve(strings, ignore="N").sequence == "ACAC"
    assert lcsqs.solve(strings[:1], ignore="N").sequence == "ACAC"


def test_verification_rejects_an_infeasible_square():
    with pytest.raises(InvalidSolutionError, match="string 2"):
        verify_square("ab", ["abab", "abba"])
    with pytest.raises(InvalidSolutionError, match="cut at 1"):
        verify_square("ab", ["abab"], [1])


@pytest.mark.parametrize(
    ("strings", "options", "cause"),
    [
        ("abab", {}, "sequence of strings"),
        ([], {}, "at least one"),
        ([b"ab"], {}, "string 1 is bytes"),
        (["ab"], {"method": "best"}, "method must be"),
        (["ab"], {"beam_width": 0}, "beam_width"),
        (["ab"], {"time_limit": float("nan")}, "time_limit"),
        (["ab"], {"time_limit": None}, "needs a time_limit"),
        (["ab"], {"guide": "nowhere.json"}, "no such file"),
        (["a" * 8_000_001], {}, "exceeds the limit"),
        (["ab" * 9999, "ba" * 9999], {"method": "beam", "beam_width": 10**7}, "of memory"),
    ],
)
def test_invalid_arguments_raise_an_error_with_the_cause(strings, options, cause):
    with pytest.raises(lcsqs.InputError, match=cause):
        lcsqs.solve(strings, **options)


@pytest.mark.parametrize(("method", "guide"), [("beam", "score"), ("soft", "planner")])
def test_model_without_cuts_is_rejected_where_cuts_are_needed(method, guide):
    with pytest.raises(lcsqs.InputError, match="for method auto"):
        lcsqs.solve(["abab", "abba"], method, guide)


def test_heuristic_restricts_auto_to_fixed_cuts(monkeypatch):
    monkeypatch.delattr("lcsqs.beam.soft_cuts.run_soft_cut_beam")
    strings = lcsqs.generate("uniform", 300, 6, 4).strings
    fixed = lcsqs.solve(strings, "beam", beam_width=50).length
    assert lcsqs.solve(strings, heuristic="ub1", work_limit=0.05).length >= fixed


def test_one_wrong_cut_still_gives_most_of_the_planted_square():
    sample = lcsqs.generate("tandem", 1500, 30, 12, seed=3)
    instance, cuts = sample.instance(), sample.cut_ranges.mean(axis=1) / 1500
    wrong = np.append(cuts[0] + (0.3 if cuts[0] < 0.5 else -0.3), cuts[1:])
    prior = (
        compute_normal_prior(instance, wrong) ** 9
        + 0.008 * compute_normal_prior(instance, cuts) ** 9
    )
    guide = FixedGuide(wrong, prior)
    actual = lcsqs.solve(sample.strings, "soft", guide, beam_width=20).length
    assert actual >= 250  # The planted square has 300 symbols, and chance gives about 150.
