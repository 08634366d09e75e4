from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from lcsqs import shortest_superstring
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.superstring import backtracking
from lcsqs.superstring.area import SuperstringArea
from lcsqs.superstring.containment import find_containers_by_hashing, remove_contained_reads
from lcsqs.superstring.greedy import NO_MERGES, list_possible_merges, merge_and_bound
from lcsqs.superstring.reads import encode_reads
from lcsqs.superstring.trie import find_containers_by_trie
from lcsqs.verification import verify_superstring
from lcsqs_learn.areas.sources import generate_source, sample_reads
from lcsqs_learn.areas.superstring import shuffle_reads


def create_read_lists(maximum, longest=9):
    return st.lists(st.text("abé", min_size=1, max_size=longest), min_size=1, max_size=maximum)


def compute_overlap(left, right):
    return max(k for k in range(min(len(left), len(right))) if left.endswith(right[:k]))


def create_greedy_worst_case():
    traps = [
        [x + (y + z) * 9, (z + y) * 9, (y + z) * 9 + x] for x, y, z in ("abc", "def", "ghi", "jkl")
    ]
    return [read for trap in traps for read in trap]


def find_maximal_reads(reads):
    return {read for read in reads if not any(read in other for other in set(reads) - {read})}


@given(create_read_lists(30, 20))
def test_duplicates_and_contained_reads_are_removed(reads):
    texts, _, containers = remove_contained_reads(reads)
    assert sorted(texts) == sorted(find_maximal_reads(reads))
    assert all(
        container.startswith(read, offset) for read, (container, offset) in containers.items()
    )


@pytest.mark.parametrize(
    "find", [find_containers_by_trie, lambda reads: find_containers_by_hashing(reads, 10**9)]
)
@given(create_read_lists(30, 12))
def test_both_searches_find_a_container_for_each_contained_read(find, reads):
    texts = sorted(set(reads), key=len, reverse=True)
    for text, (container, offset) in zip(texts, find(encode_reads(texts)).tolist()):
        assert (container < 0) == (text in find_maximal_reads(reads))
        assert container < 0 or (
            texts[container] != text and texts[container].startswith(text, offset)
        )


def test_nested_runs_take_linear_time():
    reads = encode_reads(["a" * k for k in range(2999, 0, -1)])
    assert (find_containers_by_hashing(reads, 2 * len(reads.symbols))[1:, 0] >= 0).all()


def test_trie_is_used_when_many_lengths_share_a_prefix():
    texts = ["a" * k + chr(0x100 + k) for k in range(900, 0, -1)]
    assert find_containers_by_hashing(encode_reads(texts), 20_000_000) is None
    assert remove_contained_reads([*texts, "a" * 700, texts[5][3:]])[0] == texts


@given(create_read_lists(14))
def test_every_greedy_merge_has_maximal_overlap(reads):
    texts, encoded, _ = remove_contained_reads(reads)
    fragments = [[index] for index in range(len(texts))]

    def longest():
        return max(
            (compute_overlap(texts[a[-1]], texts[b[0]]) for a, b in permutations(fragments, 2)),
            default=0,
        )

    for left, right, size in merge_and_bound(encoded)[0].tolist():
        assert size == compute_overlap(texts[left], texts[right]) == longest()
        (first,), (second,) = (
            [f for f in fragments if f[at] == x] for at, x in ((-1, left), (0, right))
        )
        fragments.remove(second)
        first += second
    assert longest() == 0


@given(create_read_lists(14))
def test_bound_is_the_shortest_cycle_cover(reads):
    texts, encoded, _ = remove_contained_reads(reads)
    overlaps = np.array([[compute_overlap(a, b) for b in texts] for a in texts])
    best = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    assert merge_and_bound(encoded)[1] == sum(map(len, texts)) - best


@given(create_read_lists(14))
def test_candidate_merges_are_all_overlaps_in_decreasing_order(reads):
    texts, encoded, _ = remove_contained_reads(reads)
    merges, complete = list_possible_merges(encoded, NO_MERGES, 10_000)
    pairs = permutations(range(len(texts)), 2)
    expected = [[a, b, size] for a, b in pairs if (size := compute_overlap(texts[a], texts[b]))]
    assert complete and sorted(merges.tolist()) == expected and (np.diff(merges[:, 2]) <= 0).all()


@given(create_read_lists(7))
def test_few_reads_are_solved_to_optimality(reads):
    kept = find_maximal_reads(reads)
    saved = max(
        sum(compute_overlap(a, b) for a, b in pairwise(order)) for order in permutations(kept)
    )
    result = shortest_superstring(reads)
    assert result.optimal and result.length == sum(map(len, kept)) - saved
    assert all(read in result.sequence for read in reads)


@given(create_read_lists(60), st.sampled_from([None, "repeats", "uniform", "auto"]))
def test_length_is_between_the_bound_and_greedy(reads, area):
    result = shortest_superstring(reads, area)
    assert (
        result.lower_bound
        <= result.length
        <= shortest_superstring(reads).length
        <= result.greedy_length
    )
    assert all(read in result.sequence for read in reads)


@pytest.mark.parametrize("area", [None, "auto", *SuperstringArea.load_all_pretrained()])
def test_backtracking_solves_the_greedy_worst_case(area):
    result = shortest_superstring(create_greedy_worst_case(), area)
    assert (result.greedy_length, result.length) == (4 * 38, 4 * 22)


def test_backtracking_stops_at_the_time_limit(monkeypatch):
    now, search, reads = [0.0], backtracking._search, create_greedy_worst_case()

    def timed_search(*arguments):
        now[0] += 0.01
        return search(*arguments)

    monkeypatch.setattr(backtracking, "_search", timed_search)
    monkeypatch.setattr("lcsqs.runtime.budget.read_clock", lambda: now[0])
    complete, limited = (shortest_superstring(reads, "repeats", limit) for limit in (None, 0.025))
    assert limited.seconds == pytest.approx(0.03) and complete.seconds > 0.04
    assert complete.length < limited.length <= limited.greedy_length


def test_auto_selects_an_area_only_if_it_extends_the_search():
    trap = ["a" + "bc" * 4, "cb" * 4, "bc" * 4 + "a"]
    chain = [chr(0x100 + k) + chr(0x101 + k) for k in range(0, 600, 2)]
    chain = [left + right for left, right in pairwise(chain)]
    without_area, with_area = (shortest_superstring(trap + chain, area) for area in (None, "auto"))
    assert (
        with_area.area in SuperstringArea.load_all_pretrained()
        and with_area.length < without_area.length
    )
    assert (without_area.area, shortest_superstring(trap, "auto").area) == ("", "none")


def test_random_source_is_recovered():
    rng = np.random.default_rng(0)
    source = generate_source("markov", 20_000, rng)
    assert (
        shortest_superstring(shuffle_reads(sample_reads(source, 200, 5, rng), 0)).sequence == source
    )


def test_hash_collisions_are_resolved():
    text = "".join("ab"[number.bit_count() % 2] for number in range(2048))  # Thue and Morse's.
    reads = ["x" + text, text.translate(str.maketrans("ab", "ba")) + "y"]
    assert shortest_superstring(reads).length == 2 * 2049 - max(
        map(compute_overlap, reads, reads[::-1], strict=False)
    )


def test_empty_reads_give_the_empty_string():
    assert shortest_superstring(["", ""]).sequence == ""


def test_verification_rejects_a_missing_read():
    with pytest.raises(InvalidSolutionError, match="read 2"):
        verify_superstring("abc", ["bc", "ca"], [1, 2])
