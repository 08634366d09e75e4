"""Slow, direct reference implementations of the kernels."""

import math
from collections import Counter
from functools import cache
from itertools import product


def is_subsequence(solution, string):
    symbols = iter(string)
    return all(symbol in symbols for symbol in solution)


def compute_lcs_length(*strings):
    @cache
    def compute_from(positions):
        best = 0
        for symbol in set(strings[0][positions[0] :]):
            following = tuple(s.find(symbol, p) + 1 for s, p in zip(strings, positions))
            if all(following):
                best = max(best, 1 + compute_from(following))
        return best

    return compute_from((0,) * len(strings))


def split_at_cuts(strings, cuts):
    return [s[:c] for s, c in zip(strings, cuts)] + [s[c:] for s, c in zip(strings, cuts)]


def compute_square_length(strings):
    """By enumeration of all cut vectors."""
    vectors = product(*(range(len(string) + 1) for string in strings))
    return 2 * max(compute_lcs_length(*split_at_cuts(strings, cuts)) for cuts in vectors)


def compute_embedding_probability(k, r, match):
    return sum(math.comb(r, j) * match**j * (1 - match) ** (r - j) for j in range(k, r + 1))


def compute_ub1(suffixes):
    counts = [Counter(suffix) for suffix in suffixes]
    return sum(min(count[symbol] for count in counts) for symbol in counts[0])


def compute_expected_length(suffixes, alphabet_size):
    total = 0.0
    for k in range(1, min(map(len, suffixes)) + 1):
        fit = math.prod(
            compute_embedding_probability(k, len(suffix), 1 / alphabet_size) for suffix in suffixes
        )
        total -= math.expm1(alphabet_size**k * math.log1p(-fit))
    return total


def run_beam_search(strings, alphabet, width, heuristic):
    """Preselect distinct children by the greedy value, and extend the best by the heuristic."""
    beam = [("", tuple(strings))]
    while True:
        selected = sorted(beam, key=lambda node: -heuristic(node[1]))[:width]
        children = {}
        for solution, suffixes in (node for node in beam if node in selected):
            for symbol in alphabet:
                if all(symbol in suffix for suffix in suffixes):
                    after = tuple(suffix[suffix.index(symbol) + 1 :] for suffix in suffixes)
                    children.setdefault(after, solution + symbol)
        if not children:
            return beam[0][0]
        ranked = sorted(
            children, key=lambda suffixes: sum(1 / (len(suffix) + 1) for suffix in suffixes)
        )
        beam = [(children[suffixes], suffixes) for suffixes in ranked[: math.ceil(1.5 * width)]]


def compute_banded_lcs_length(columns, rows, allowed):
    above = [0] * (len(columns) + 1)
    for i, symbol in enumerate(rows):
        row = [0]
        for j, other in enumerate(columns):
            match = symbol == other and allowed(i, j)
            row.append(max(row[-1], above[j + 1], above[j] + match))
        above = row
    return above[-1]


def find_embedding_end(solution, string):
    """Return the end of the leftmost embedding, or None."""
    position = 0
    for symbol in solution:
        position = string.find(symbol, position) + 1
        if not position:
            return None
    return position


def compute_suffix_match(solution, string):
    return max(
        k for k in range(len(solution) + 1) if is_subsequence(solution[len(solution) - k :], string)
    )


def trim_to_feasible(solution, strings, copies):
    prefixes = (solution[:k] for k in range(len(solution), -1, -1))
    return next(u for u in prefixes if all(is_subsequence(u * copies, s) for s in strings))


def compute_affine_score(reference, string, scores):
    """The best alignment with free ends, by Gotoh's three tables."""
    rows, columns = len(string) + 1, len(reference) + 1
    best = [[0] * columns for _ in range(rows)]
    up, left = ([[-math.inf] * columns for _ in range(rows)] for _ in range(2))
    for i, j in product(range(1, rows), range(1, columns)):
        up[i][j] = max(best[i - 1][j] + scores.gap_open, up[i - 1][j] + scores.gap_extend)
        left[i][j] = max(best[i][j - 1] + scores.gap_open, left[i][j - 1] + scores.gap_extend)
        paired = scores.match if string[i - 1] == reference[j - 1] else scores.mismatch
        best[i][j] = max(best[i - 1][j - 1] + paired, up[i][j], left[i][j])
    return max(*best[-1], *(row[-1] for row in best))


def run_dominance_beam(strings, alphabet, width, compute_score):
    """Rank children by `compute_score`, and prune those that a kept one dominates."""
    beam = [("", (0,) * len(strings))]
    while True:
        children = [
            (solution + symbol, tuple(s.find(symbol, p) + 1 for s, p in zip(strings, positions)))
            for solution, positions in beam
            for symbol in alphabet
        ]
        kept = []
        for solution, at in sorted(
            (c for c in children if all(c[1])), key=lambda c: -compute_score(c[1])
        ):
            if not any(all(a <= b for a, b in zip(other, at)) for _, other in kept):
                kept.append((solution, at))
        if not kept:
            return beam[0][0]
        beam = kept[:width]


def compute_soft_cut_probability(string, solution, cuts, remaining, probability):
    """Return the soft-cut embedding probability that docs/methods.md defines."""
    first, total, earlier = find_embedding_end(solution, string), 0.0, 0.0
    for cut in cuts:
        second = find_embedding_end(solution, string[cut:])
        before = (
            probability(remaining[first] - remaining[cut])
            if first is not None and first <= cut
            else 0.0
        )
        total += (
            0.0 if second is None else (before - earlier) * probability(remaining[cut + second])
        )
        earlier = before
    return total
