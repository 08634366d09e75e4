from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.strings import instance as module
from lcsqs.strings.instance import Instance
from lcsqs.verification import find_embedding_ends

sets = st.lists(st.text("abcé", max_size=14).map("aabbcc".__add__), min_size=1, max_size=4)
solutions = st.text("abc", max_size=9)


def encode_solution(solution):
    return np.array(["abc".index(symbol) for symbol in solution], np.int32)


@given(st.lists(st.text("ab\0é", max_size=9), min_size=1, max_size=4), st.integers(1, 2))
def test_alphabet_is_the_symbols_frequent_enough_in_every_string(strings, copies):
    instance, counts = Instance(strings, copies), [Counter(string) for string in strings]
    minimum = {symbol: min(count[symbol] for count in counts) for symbol in sorted(counts[0])}
    usable = instance.decode(np.arange(instance.alphabet_size))
    assert dict(zip(usable, instance.min_counts)) == {
        a: n for a, n in minimum.items() if n >= copies
    }
    assert [instance.decode(instance.get_string_codes(i)) for i in range(len(strings))] == strings
    reversed_instance = instance.reversed
    assert [
        reversed_instance.decode(reversed_instance.get_string_codes(i))[::-1]
        for i in range(len(strings))
    ] == strings


@given(sets, st.sampled_from([8, 40, 10**6]))
def test_successor_table_is_independent_of_the_chunk_size(strings, step):
    instance = Instance(strings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_BYTES_PER_CALL", step)
        successors = instance.successors
    for string, start in zip(strings, instance.starts):
        for p in range(len(string) + 2):
            after = [(string.find(symbol, p) + 1 or len(string) + 1) - p for symbol in "abc"]
            assert successors[start + p, :3].tolist() == after


def test_successor_table_is_abandoned_when_the_budget_ends(monkeypatch):
    monkeypatch.setattr(module, "_BYTES_PER_CALL", 8)
    budget = Budget()
    budget.stop()
    with pytest.raises(BudgetExhaustedError):
        Instance(["abab" * 9]).build_successors(budget)


@given(sets, solutions, st.integers(1, 2), st.integers(0, 3))
def test_trim_keeps_the_longest_feasible_prefix(strings, solution, copies, min_length):
    instance, prefix = (
        Instance(strings, copies),
        reference.trim_to_feasible(solution, strings, copies),
    )
    assert instance.decode(instance.trim(encode_solution(solution), min_length)) == prefix * (
        len(prefix) > min_length
    )
    assert instance.is_feasible(encode_solution(solution)) == (prefix == solution)


@given(sets, solutions)
def test_leftmost_and_rightmost_embeddings_match_the_reference(strings, solution):
    ends = [reference.find_embedding_end(solution, string) for string in strings]
    assert find_embedding_ends(solution, strings).tolist() == [
        -1 if end is None else end for end in ends
    ]
    instance, solution = Instance(strings), reference.trim_to_feasible(solution, strings, 1)
    earliest = instance.embed(encode_solution(solution), instance.starts) - instance.starts
    latest = instance.ends - instance.find_latest_starts(
        encode_solution(solution), instance.starts, instance.ends
    )
    assert earliest.tolist() == [reference.find_embedding_end(solution, s) for s in strings]
    assert latest.tolist() == [
        reference.find_embedding_end(solution[::-1], s[::-1]) for s in strings
    ]
