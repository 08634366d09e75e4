import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lcsqs.beam.probability import find_threshold_length
from lcsqs.beam.soft_cuts import ProbabilityModel, run_soft_cut_beam
from lcsqs.beam.soft_scoring import CutLayout
from lcsqs.runtime.budget import Budget
from lcsqs.square.generators import generate
from lcsqs.strings.instance import Instance


def run_search(strings, cuts, width, target, match):
    """The heuristic table is the remaining string length times `match`."""
    instance = Instance(strings)
    left = np.repeat(instance.ends, instance.lengths + 2) - np.arange(len(instance.codes))
    table = (np.maximum(left, 0) * match).astype(np.float32)
    rows = instance.starts[:, None] + np.array(cuts)
    layout = CutLayout(instance.starts, rows, table[rows], rows, instance.ends)
    solution, _ = run_soft_cut_beam(
        instance, layout, ProbabilityModel(table, match, target, linear_weight=0), width, Budget()
    )
    return instance.decode(solution)


@pytest.mark.parametrize("seed", range(6))
def test_greedy_steps_maximise_the_reference_probability(seed):
    strings, cuts, target = generate("uniform", 60, 5, 3, seed=seed).strings, range(22, 39, 2), 9
    solution, remaining = run_search(strings, [cuts] * 5, 1, target, 1 / 3), range(60, -1, -1)
    assert len(solution) >= 7
    for depth in range(len(solution)):
        k = max(target - depth - 1, 1)

        def compute_probability(length, k=k):
            return reference.compute_embedding_probability(k, max(length, k), 1 / 3) / 3 ** max(
                k - length, 0
            )

        products = {
            symbol: math.prod(
                reference.compute_soft_cut_probability(
                    s, solution[:depth] + symbol, cuts, remaining, compute_probability
                )
                for s in strings
            )
            for symbol in "abc"
        }
        # The kernel's logarithms and powers are approximations.
        assert products[solution[depth]] >= 0.97 * max(products.values()) > 0


@given(st.lists(st.text("abc", min_size=6, max_size=12), min_size=2, max_size=3))
def test_wide_beam_over_all_cuts_is_exact(strings):
    if Instance(strings).alphabet_size:
        cuts = [np.minimum(np.arange(13), len(string)) for string in strings]
        half = run_search(strings, cuts, 3000, 8, 1 / 3)
        assert 2 * len(half) == reference.compute_square_length(strings)


def test_candidate_symbols_of_a_large_alphabet_are_the_nearest():
    half = generate("uniform", 3000, 1, 300).strings[0]
    noise = generate("uniform", 40, 3, 300, seed=1).strings
    strings = [flank + 2 * half for flank in noise]
    assert Instance(strings).alphabet_size == 300
    assert run_search(strings, [[3040]] * 3, 4, 3000, 0.9).endswith(half[40:])


@given(st.lists(st.integers(2, 60), min_size=1, max_size=4), st.integers(1, 2))
def test_threshold_length_has_one_expected_solution(sizes, copies):
    sizes.sort()
    length = find_threshold_length(np.array(sizes), np.full(len(sizes), 2), copies, 0.25)

    def count_expected_solutions(k):
        return 4**k * math.prod(
            reference.compute_embedding_probability(copies * k, size, 0.25) ** 2 for size in sizes
        )

    assert (
        count_expected_solutions(length) >= 1 - 1e-6
        and count_expected_solutions(length + 1) < 1 + 1e-6
    )
