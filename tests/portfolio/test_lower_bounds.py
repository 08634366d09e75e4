"""The portfolio reaches the lower bounds that follow from how an input was constructed."""

import random
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import lcsqs
import reference
from lcsqs.runtime.budget import Budget
from lcsqs.square.single_string import find_single_string_square
from lcsqs.strings.instance import Instance


def generate_text(rng, size, symbols="ACGT"):
    return "".join(rng.choices(symbols, k=size))


def generate_runs(rng, symbols):
    return [
        "".join(rng.choice(symbols) * rng.randrange(1, 90) for _ in range(rng.randrange(2, 7)))
        for _ in range(rng.randrange(2, 6))
    ], ""


def generate_periodic(rng, symbols):
    unit = generate_text(rng, rng.randrange(2, 9), symbols)
    units = [unit, unit[::-1], unit + rng.choice(symbols)]
    return [rng.choice(units) * rng.randrange(5, 60) for _ in range(rng.randrange(2, 6))], ""


def generate_flanked(rng, symbols):
    half = generate_text(rng, rng.randrange(40, 300), symbols)

    def generate_noise():
        return generate_text(rng, rng.randrange(len(half)), symbols)

    gap = rng.choice([str, generate_noise])
    return [
        generate_noise() + half + gap() + half + generate_noise()
        for _ in range(rng.randrange(2, 7))
    ], half


def generate_indels(rng, symbols):
    half = generate_text(rng, rng.randrange(40, 300), symbols)
    strings = [2 * half] * rng.randrange(2, 7)
    for index in rng.choices(range(len(strings)), k=8):
        at = rng.randrange(len(strings[index]))
        inserted = generate_text(rng, rng.choice([1, 5, 60]), symbols)
        strings[index] = strings[index][:at] + inserted + strings[index][at:]
    return strings, half


def generate_unequal(rng, symbols):
    sizes = [rng.choice([5, 40, 300, 2000]) for _ in range(rng.randrange(2, 6))]
    return [generate_text(rng, size, symbols) for size in sizes], ""


def compute_lcs(first, second):
    blocks = LCSseq.opcodes(first, second)
    return "".join(first[b.src_start : b.src_end] for b in blocks if b.tag == "equal")


def compute_square_half(string):
    cut = max(range(len(string) + 1), key=lambda c: LCSseq.similarity(string[:c], string[c:]))
    return compute_lcs(string[:cut], string[cut:])


def count_repeated_symbol(strings):
    return max(min(string.count(symbol) for string in strings) for symbol in strings[0])


constructions = st.builds(
    lambda kind, symbols, seed: kind(random.Random(seed), symbols),
    st.sampled_from(
        [generate_runs, generate_periodic, generate_flanked, generate_indels, generate_unequal]
    ),
    st.sampled_from(["ab", "ACGT", "ACDEFGHIKLMNPQRSTVWY"]),
    st.integers(0, 10**6),
)


@given(constructions)
def test_squares_reach_the_constructive_lower_bound(construction):
    strings, planted = construction
    halves = [
        reference.trim_to_feasible(compute_square_half(min(strings, key=len)), strings, 2),
        planted,
    ]
    halves.append(compute_square_half(reduce(compute_lcs, strings)))
    lower_bound = max(count_repeated_symbol(strings) // 2, *map(len, halves))
    assert lcsqs.solve(strings, work_limit=0.03, workers=1).length >= 2 * lower_bound


@given(constructions)
def test_subsequences_reach_the_constructive_lower_bound(construction):
    strings, planted = construction
    lower_bound = max(
        count_repeated_symbol(strings), 2 * len(planted), len(reduce(compute_lcs, strings))
    )
    assert (
        lcsqs.longest_common_subsequence(strings, work_limit=0.03, workers=1).length >= lower_bound
    )


def test_two_strings_of_runs():
    strings = ["a" * 1000 + "b" * 3000 + "c" * 500, "c" * 500 + "b" * 1200 + "a" * 2000]
    assert lcsqs.solve(strings, work_limit=1e-4).length == 1200


@pytest.mark.parametrize(
    ("half", "alphabet_size", "work"),
    [(10_000, 4, 2), (150_000, 4, 4), (1800, 129, 1), (1800, 1500, 1)],
)
def test_exact_square_between_random_flanks_is_found(half, alphabet_size, work):
    rng, symbols = random.Random(1), [chr(0x4E00 + code) for code in range(alphabet_size)]
    solution = generate_text(rng, half, symbols)
    strings = [
        generate_text(rng, rng.randrange(half), symbols)
        + 2 * solution
        + generate_text(rng, rng.randrange(half), symbols)
        for _ in range(4)
    ]
    assert lcsqs.solve(strings, work_limit=work).length >= 2 * half


def test_near_identical_strings_are_solved_to_optimality():
    mutation_model = lcsqs.Evolution(substitutions=0.0005, indels=0.0001)
    strings = lcsqs.generate("evolved", 30_000, 5, 4, evolution=mutation_model).strings
    result = lcsqs.longest_common_subsequence(strings, work_limit=10)
    assert result.optimal and 29_800 < result.length < min(map(len, strings)) - 30


@pytest.mark.parametrize("alphabet_size", [2, 4, 20])
def test_three_strings_of_length_200_are_solved_to_optimality(alphabet_size):
    strings = lcsqs.generate("uniform", 200, 3, alphabet_size).strings
    assert lcsqs.longest_common_subsequence(strings, work_limit=0.2).optimal


def test_quality_is_continuous_where_the_alphabet_exceeds_the_lanes():
    def compute_total_length(alphabet_size):
        samples = (
            lcsqs.generate("uniform", 4000, 3, alphabet_size, seed=seed) for seed in range(4)
        )
        return sum(lcsqs.solve(s.strings, work_limit=0.05, workers=1).length for s in samples)

    assert compute_total_length(65) >= 0.96 * compute_total_length(64) and compute_total_length(
        129
    ) >= 0.96 * compute_total_length(128)


@pytest.mark.parametrize("m", [30, 200])
def test_long_planted_squares_are_found(m):
    sample = lcsqs.generate("tandem", 2000, m, 12, seed=201)
    assert lcsqs.solve(sample.strings, work_limit=0.5).length >= 0.95 * 2 * len(sample.half)


@pytest.mark.parametrize("size", [0, 1, 5])
def test_single_string_square_is_optimal_or_bounded_without_budget(size):
    instance, expired = Instance(["ab" * 9]), Budget(work=1e-9)
    expired.charge(1)
    optimum = reference.compute_square_length([("ab" * 9)[:size]]) // 2
    exact, truncated = (
        find_single_string_square(instance, instance.codes[:size], budget)
        for budget in (Budget(), expired)
    )
    assert len(exact.half) == exact.upper_bound == optimum
    assert len(truncated.half) <= optimum <= truncated.upper_bound == size // 2
    assert reference.is_subsequence(2 * instance.decode(truncated.half), ("ab" * 9)[:size])
