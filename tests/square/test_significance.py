from statistics import mean

import numpy as np
from rapidfuzz.distance import LCSseq

import lcsqs
from lcsqs.repeats.consensus import AlignedStrings
from lcsqs.square.significance import permute_blocks


def generate_homologs(ancestor, seed):
    rng = np.random.default_rng(seed)
    changes = ["", "a", "b", "c", "d", "ab"]
    return [
        "".join(c if rng.random() > 0.1 else rng.choice(changes) for c in ancestor)
        for _ in range(5)
    ]


def compute_p_value(strings):
    length = lcsqs.solve(strings, "soft").length
    return lcsqs.shuffle_test(strings, length, 19, method="soft").p_value


def test_shuffles_preserve_composition_and_similarity():
    strings = generate_homologs(lcsqs.generate("uniform", 400, 1, 4).strings[0], 0)
    family = AlignedStrings.from_input(strings)
    copy = family.permute_columns(permute_blocks(family.width, np.random.default_rng(0))).strings
    assert list(map(sorted, copy)) == list(map(sorted, strings))
    before, after = (
        mean(map(LCSseq.normalized_similarity, s, s[1:], strict=False)) for s in (strings, copy)
    )
    assert abs(before - after) < 0.02
    assert LCSseq.normalized_similarity(strings[0], copy[0]) < 0.75


def test_homologs_are_significant_only_with_a_repeat():
    ancestors = lcsqs.generate("uniform", 200, 10, 4).strings
    assert (
        sum(compute_p_value(generate_homologs(a, i)) <= 0.05 for i, a in enumerate(ancestors)) <= 2
    )
    assert compute_p_value(generate_homologs(ancestors[0][:100] * 2, 0)) == 0.05


def run_local_test(strings, **options):
    length = lcsqs.solve(strings, local=True, **options).length
    return lcsqs.shuffle_test(strings, length, 19, local=True, **options)


def test_local_test_detects_a_repeat_that_the_global_test_misses():
    text = lcsqs.generate("uniform", 600, 1, 4).strings[0]
    strings = generate_homologs(text[:300] + text[260:], 0)
    assert compute_p_value(strings) > 0.05
    assert run_local_test(strings).p_value == run_local_test(strings, support=3).p_value == 0.05


def test_composition_bias_is_not_significant():
    rng = np.random.default_rng(0)

    def generate_two_regions():
        return "".join(
            c for region in ("aaaaaattttcg", "ccccccggggat") for c in rng.choice([*region], 250)
        )

    assert (
        sum(
            run_local_test([generate_two_regions()], seed=seed).p_value <= 0.05
            for seed in range(40)
        )
        <= 5
    )


def test_shuffles_are_independent_of_the_worker_count():
    strings = lcsqs.generate("uniform", 500, 1, 4).strings
    assert run_local_test(strings, workers=1) == run_local_test(strings, workers=3)


def test_high_p_value_states_what_was_tested():
    strings = lcsqs.generate("uniform", 300, 1, 20).strings
    for local, tested in ((False, "only the length"), (True, "only the best score")):
        length = lcsqs.solve(strings, local=local).length
        test = lcsqs.shuffle_test(strings, length, 19, local=local)
        assert test.p_value > 0.05 and f"{tested} was tested" in str(test)
