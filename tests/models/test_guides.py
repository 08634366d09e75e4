from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import lcsqs
from lcsqs.models import composition, position_features
from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.symbol_model import SymbolModel
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError
from lcsqs.strings.instance import Instance

MODELS = ["adam", "adam-planted", "rkga", "cma", "reinforce", "letters", "positions"]
STRINGS = st.lists(st.text("abcN", max_size=40), min_size=1, max_size=4)


@given(STRINGS)
def test_symbol_features_match_their_definitions(strings):
    names = ["inside", "frequency", "dominance", "same-2", "same+1", "is-a"]
    actual = SymbolModel.encode(names, Instance(strings, ignore="N"), EMPTY_SOLUTION, 0, Budget())
    for s, rows in zip(strings, actual):
        maximum = max(1, *map(s.count, "abc"))
        for index, symbol in enumerate(s):
            same = index >= 2 and s[index - 2] == symbol, s[index + 1 : index + 2] == symbol
            values = [s.count(symbol) / len(s), s.count(symbol) / maximum, *same, symbol == "a"]
            assert rows[index].tolist() == pytest.approx([1, *np.multiply(values, symbol != "N")])
        assert not rows[len(s) :].any()


def test_similarity_is_the_lcs_of_the_windows_around_each_cut():
    string = lcsqs.generate("tandem", 333, 1, 4).strings[0]
    actual = position_features.compute_position_features(
        Instance([string]), ["similarity-0.3"], EMPTY_SOLUTION, Budget()
    )
    cuts = (position_features.CENTRES * 333 + 0.5).astype(int)
    lengths = np.array([LCSseq.similarity(string[:c][-100:], string[c:][:100]) for c in cuts])
    assert actual[0, :, 0] == pytest.approx(lengths / lengths.max())


@given(STRINGS)
def test_composition_counts_each_usable_symbol_in_its_bin(strings):
    instance, longest = Instance(strings), max(1, *map(len, strings))
    actual, expected = np.zeros((2, len(strings), 4, composition.BINS), np.float32)
    composition._count_by_bin(
        instance.codes, instance.starts, instance.ends, instance.alphabet_size, longest, actual
    )
    for number in range(len(strings)):
        for index, code in enumerate(instance.get_string_codes(number)):
            if code < instance.alphabet_size:
                expected[number, code, int(index * (composition.BINS / longest))] += 1
    assert (actual == expected).all()


@pytest.mark.parametrize("m", [8, 50])
def test_consensus_finds_planted_cuts_only(m):
    sample = lcsqs.generate("tandem", 2000, m, seed=1)
    match = composition.find_consensus(sample.instance()).match
    errors = match.argmax(axis=1) - sample.cut_ranges.mean(axis=1) / 2000 * composition.BINS
    random_match = composition.find_consensus(lcsqs.generate("uniform", 2000, m).instance()).match
    assert (
        np.abs(errors).max() < 2 and match.max(axis=1).mean() > 2 * random_match.max(axis=1).mean()
    )


def test_version_1_position_model_reproduces_its_cuts():
    model = Path(__file__).with_name("positions-version-1.json")
    strings = lcsqs.generate("tandem", 400, 6, seed=3).strings
    assert lcsqs.solve(strings, "beam", model).cuts == (265, 269, 198, 194, 165, 198)


@pytest.mark.parametrize("name", [*MODELS, "similarity", "profiles"])
@pytest.mark.parametrize("strings", [["a"], ["", "abab"], ["aaaa"] * 3, ["ab" * 400, "ba", "xyz"]])
def test_predictions_on_degenerate_instances_are_valid(name, strings):
    guide, instance = lcsqs.load_guide(name), Instance(strings)
    fractions = guide.fractions(instance, 0, Budget())
    prior = guide.prior(instance, EMPTY_SOLUTION, 0, Budget())
    assert fractions.shape == (len(strings),) and ((fractions >= 0) & (fractions <= 1)).all()
    assert prior.shape == instance.codes.shape and np.isfinite(prior).all()


@pytest.mark.parametrize("name", ["self-lcs", "similarity", "cma", "letters", "positions"])
def test_guide_charges_its_work_and_is_skipped_without_budget(name):
    guide, sample = lcsqs.load_guide(name), lcsqs.generate("flanked", 300, 20)
    budget, solution = Budget(work=100), np.arange(5, dtype=np.int32)
    guide.prior(sample.instance(), solution, 0, budget)
    assert 0 < budget.used == pytest.approx(guide.estimate_work(sample.instance()))
    with pytest.raises(PredictionUnavailableError):
        guide.fractions(sample.instance(), 0, Budget(work=1e-6))
    result = lcsqs.solve(sample.strings, "beam", name, work_limit=1e-5)
    assert "the guide did not run" in result.warnings[0]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "shape",
    [
        ("flanked", 200, 8, 12),
        ("uniform", 200, 8, 4),
        ("tandem", 900, 20, 20),
        ("flanked", 60, 4, 4),
    ],
)
def test_pretrained_guides_are_robust_at_other_sizes(name, shape):
    samples = [lcsqs.generate(*shape, seed=seed).strings for seed in range(4)]
    guided, midpoint = (
        sum(lcsqs.solve(strings, "beam", guide, beam_width=20).length for strings in samples)
        for guide in (name, "midpoint")
    )
    assert guided >= 0.85 * midpoint


@pytest.mark.parametrize("name", MODELS)
def test_pretrained_guides_beat_the_midpoint_on_their_training_family(name):
    family = "tandem" if name == "positions" else "flanked"
    samples = [lcsqs.generate(family, 500, 50, 12, seed=seed).strings for seed in range(4)]
    guided, midpoint = (
        sum(lcsqs.solve(strings, "beam", guide, beam_width=20).length for strings in samples)
        for guide in (name, "midpoint")
    )
    assert guided > 1.05 * midpoint
