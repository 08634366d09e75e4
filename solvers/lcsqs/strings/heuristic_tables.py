"""Heuristic tables: for each offset, an estimate of the solution length that can still follow.

The number of remaining symbols is a poor estimate. A run of one symbol is long but contains few
subsequences, and a substring that cycles through the alphabet contains many.
"""

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import NO_SYMBOL, Instance

TABLE_WORK_PER_OFFSET = 2.5e-9  # Nominal seconds for each row.
_MAX_SLACK_BONUS = 0.9


def compute_expected_length_table(instance: Instance, weights: Floats) -> Floats:
    """Return, per offset, how many symbols drawn by `weights` are expected to embed after it."""
    table = np.empty(len(instance.codes), np.float32)
    _fill_expected_lengths(
        instance.codes, instance.starts, instance.ends, weights, np.empty(len(weights)), table
    )
    return table


@kernel
def _fill_expected_lengths(
    codes: Ints, starts: Ints, ends: Ints, weights: Floats, gains: Floats, table: Floats
) -> None:
    """E(p) = Σ_a weights[a] · (1 + E(next(p, a))). `gains[a]` holds the parenthesised term."""
    for string in range(len(starts)):
        for symbol in range(len(gains)):
            gains[symbol] = 0
        value = table[ends[string]] = table[ends[string] + 1] = 0.0
        for offset in range(ends[string] - 1, starts[string] - 1, -1):
            symbol = codes[offset]
            if 0 <= symbol < len(gains):
                gain = 1 + value
                value += weights[symbol] * (gain - gains[symbol])
                gains[symbol] = gain
            table[offset] = value


def compute_suffix_match_table(
    instance: Instance, starts: Ints, ends: Ints, solution: Ints, slack_scale: float
) -> Floats:
    """Return, per offset, the length of the longest suffix of `solution` that embeds in the
    segment.

    A tie-break of 0.9 · slack / (slack + slack_scale) is added, where slack is the number of
    symbols before the embedding starts.
    """
    table = np.zeros(len(instance.codes), np.float32)
    reversed_solution = np.append(solution[::-1], NO_SYMBOL - 1).astype(np.int32)
    _fill_suffix_matches(instance.codes, starts, ends, reversed_solution, float(slack_scale), table)
    return table


@kernel
def _fill_suffix_matches(
    codes: Ints,
    starts: Ints,
    ends: Ints,
    reversed_solution: Ints,
    slack_scale: float,
    table: Floats,
) -> None:
    """An offset that ends one segment and starts the next belongs to the former."""
    symbols, expected, value = as_pointer(codes), as_pointer(reversed_solution), as_pointer(table)
    for segment in range(len(starts)):
        matched = slack = 0
        for offset in range(ends[segment] - 1, starts[segment], -1):
            matches = symbols[offset] == expected[matched]
            matched, slack = matched + matches, (slack + 1) * (1 - matches)
            value[offset] = matched + _MAX_SLACK_BONUS * slack / (slack + slack_scale)
