from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference as reference_kernels
from lcsqs import Evolution, generate
from lcsqs.runtime.budget import Budget
from lcsqs.strings.alignment import INSERTED, align_to_reference, get_alignment_scores
from lcsqs.strings.anchors import Anchors, build_kmer_index, chain_matches, find_anchor_chain
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings, find_conserved_offsets
from lcsqs.strings.similarity import estimate_similarity

sequences = st.lists(st.integers(0, 3), min_size=1, max_size=14).map(
    lambda x: np.array(x, np.uint8)
)


def score_alignment(reference, string, positions, scores):
    """The best score of an alignment that pairs just these symbols."""

    def gap(size):
        return scores.gap_open + (size - 1) * scores.gap_extend if size else 0

    pairs = [(at, position) for at, position in enumerate(positions) if position != INSERTED]
    if not pairs:
        return 0
    total = sum(scores.match if string[a] == reference[p] else scores.mismatch for a, p in pairs)
    total += sum(gap(b - a - 1) + gap(q - p - 1) for (a, p), (b, q) in pairwise(pairs))
    overhangs = pairs[0], (len(string) - 1 - pairs[-1][0], len(reference) - 1 - pairs[-1][1])
    return total + sum(gap(min(sizes)) for sizes in overhangs)  # At each end, one of two is free.


@given(sequences, sequences)
def test_aligner_matches_the_reference_score(reference, string):
    index = build_kmer_index(reference)
    positions, scores = (
        align_to_reference(index, string, half_width=100)[0].tolist(),
        get_alignment_scores(index.bits),
    )
    assert score_alignment(
        reference, string, positions, scores
    ) == reference_kernels.compute_affine_score(reference, string, scores)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60), st.integers(1, 9)), max_size=6))
def test_chain_is_the_best_of_all_subsets(matches):
    def score_chain(subset):
        total = 2.0 * subset[0][2]
        for (start, position, length), (later, later_position, more) in pairwise(subset):
            along, across = later - start - length, later_position - position - length
            new = more + min(along, across, 0)
            if new <= 0 or later_position <= position:
                return -np.inf
            total += 2 * new - np.log2(
                (1 + abs(along - across)) ** 2 * (1 + max(min(along, across), 0))
            )
        return total

    matches.sort()
    subsets = (s for size in range(1, len(matches) + 1) for s in combinations(matches, size))
    fields = np.array(matches, np.int32).reshape(-1, 3).T.copy()
    assert chain_matches(Anchors(*fields), 2.0)[1] == pytest.approx(
        max(map(score_chain, subsets), default=0)
    )


def test_anchors_are_exact_matches_across_a_long_gap():
    reference = np.random.default_rng(0).integers(4, size=3000).astype(np.uint8)
    string = np.concatenate([reference[100:1000], reference[2000:]])
    anchors, _ = find_anchor_chain(build_kmer_index(reference), string)
    assert (anchors.positions - anchors.starts).tolist() == [100, 1100]
    for start, position, length in zip(*anchors):
        assert length >= 890 and (string[start:][:length] == reference[position:][:length]).all()


@pytest.mark.parametrize("alphabet_size", [4, 20, 200])
def test_unmutated_symbols_are_in_conserved_columns(alphabet_size):
    rng = np.random.default_rng(alphabet_size)
    source = generate("uniform", 2000, 1, alphabet_size).strings[0]
    is_conserved, strings = np.ones(2000, bool), []
    for _ in range(6):
        first, gap, last = rng.integers(60), rng.integers(300, 1500), 2000 - rng.integers(60)
        kept = (rng.random(2000) > 0.02) & (np.arange(2000) >= first) & (np.arange(2000) < last)
        kept[gap : gap + 80] = False
        is_conserved &= kept
        strings.append("".join(np.array(list(source))[kept]))
    instance = Instance(strings, copies=1)
    columns = align_strings(instance)
    solution = instance.decode(instance.codes[find_conserved_offsets(instance, columns)])
    assert len(solution) >= 0.97 * is_conserved.sum()
    assert all(reference_kernels.is_subsequence(solution, string) for string in strings)
    aligned = columns.positions[columns.positions != INSERTED]
    filled = columns.profile.symbol_counts[: len(columns)].sum(axis=1)
    assert (filled <= np.bincount(aligned, minlength=len(columns))).all()
    assert (filled <= columns.coverage).all()


def test_distant_proteins_are_aligned_end_to_end():
    mutation_model = Evolution(substitutions=0.9, indels=0.02, variation=0)
    instance = Instance(
        generate("evolved", 200, 12, 20, evolution=mutation_model).strings, copies=1
    )
    columns = align_strings(instance)
    assert (
        np.median(
            columns.preceding_columns[instance.ends] - columns.preceding_columns[instance.starts]
        )
        > 170
    )


@pytest.mark.parametrize("alphabet_size", [4, 20])
@pytest.mark.parametrize(
    "mutation_model",
    [
        Evolution(0.001, 0),
        Evolution(0.5, 0.03),
        Evolution(long_indels=3),
        Evolution(ragged=0.2, fragments=0.5),
        Evolution(0.3, subfamilies=4),
        Evolution(0, 0, losses=0.1, variation=0),
    ],
)
def test_homologs_are_detected(mutation_model, alphabet_size):
    strings = generate("evolved", 600, 12, alphabet_size, evolution=mutation_model).strings
    assert estimate_similarity(Instance(strings), Budget(work=0.002)).is_homologous


@pytest.mark.parametrize("family", ["uniform", "mosaic", "flanked"])
@pytest.mark.parametrize("alphabet_size", [2, 4, 20])
def test_unrelated_strings_are_not_homologous(family, alphabet_size):
    strings = generate(family, 600, 12, alphabet_size, planted=10).strings
    assert not estimate_similarity(Instance(strings), Budget(work=0.002)).is_homologous
