"""The EX heuristic: the expected LCS length of random strings with the remaining lengths r_i.

EX = Σ_k [1 − (1 − Π_i P(k, r_i))^(σ^k)]. The terms drop from 1 to 0 within a few k. Each level
therefore sums a window of 16 values of k, one per SIMD lane, around the threshold of its best node.
"""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.beam.core import FixedCutBeam
from lcsqs.beam.probability import compute_log_probability, fill_log_probabilities
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import inlined, subroutine
from lcsqs.runtime.simd import as_pointer, extract_lane, load, splat
from lcsqs.strings.instance import Instance

WINDOW = 16
_WINDOW_BELOW_THRESHOLD = 9


class ExpectedLengthCache(NamedTuple):
    log_probabilities: Floats  # [r, j]: log P(window_start + j, r), computed on demand
    window_start: Ints  # [r]: the window start for which that row was computed


def create_expected_length_cache(instance: Instance, ends: Ints) -> ExpectedLengthCache:
    offsets = int(instance.lengths.max()) + 1
    return ExpectedLengthCache(np.empty((offsets, WINDOW), np.float32), np.zeros(offsets, np.int64))


@subroutine
def _find_threshold(beam: FixedCutBeam, offsets: Ints, match_probability: float) -> int:
    """Return the largest k for which the best node has at least one expected common subsequence."""
    low, high = 0, beam.ends[0] - offsets[0] + 1
    while high - low > 1:
        k = (low + high) // 2
        log_count = -k * math.log(match_probability)
        for segment in range(len(beam.ends)):
            log_count += compute_log_probability(
                k, beam.ends[segment] - offsets[segment], match_probability
            )
        low, high = (k, high) if log_count >= 0 else (low, k)
    return low


@inlined
def _compute_existence_probability(log_probability: float, log_count: float) -> float:
    """Return 1 − (1 − p)^count from the logarithms of p and count."""
    if log_probability + log_count > 3 or log_probability >= 0:
        return 1.0
    if log_probability > -12:
        return -math.expm1(math.exp(log_count) * math.log1p(-math.exp(log_probability)))
    return -math.expm1(-math.exp(log_probability + log_count))


def compute_expected_length(
    table: ExpectedLengthCache, beam: FixedCutBeam, nodes: Ints, values: Floats
) -> None:
    log_symbols = math.log(max(beam.alphabet_size, 2))
    match_probability, filled = math.exp(-log_symbols), as_pointer(table.window_start)
    window_start = max(
        _find_threshold(beam, as_pointer(nodes), match_probability) - _WINDOW_BELOW_THRESHOLD, 1
    )
    for node in range(len(values)):
        log_probabilities, offsets = splat(np.float32(0), WINDOW), as_pointer(nodes[node])
        for segment in range(len(beam.ends)):
            remaining = as_pointer(beam.ends)[segment] - offsets[segment]
            if filled[remaining] != window_start:
                fill_log_probabilities(
                    window_start, remaining, match_probability, table.log_probabilities[remaining]
                )
                filled[remaining] = window_start
            log_probabilities = log_probabilities + load(
                table.log_probabilities, remaining * WINDOW, WINDOW
            )
        values[node] = 0
        for j in range(WINDOW):
            probability = _compute_existence_probability(
                extract_lane(log_probabilities, j), (window_start + j) * log_symbols
            )
            values[node] += probability
            if probability < 1e-9:
                break
