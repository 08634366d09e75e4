"""P(k, r): the probability that a sequence of k symbols is a subsequence of r i.i.d. symbols.

Each symbol of the string equals the next needed symbol with probability `match_probability`, so P
is the upper tail of a binomial distribution. It underflows for long strings, and is computed in log
space.
"""

import math

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel, subroutine

LOG_ZERO = -1e6  # Finite, so that sums do not overflow.


@subroutine
def compute_log_binomial(k: int, r: int, match_probability: float) -> float:
    """Return the log probability of exactly k matches in r symbols."""
    log_binomial = math.lgamma(r + 1.0) - math.lgamma(k + 1.0) - math.lgamma(r - k + 1.0)
    return log_binomial + k * math.log(match_probability) + (r - k) * math.log1p(-match_probability)


@kernel
def compute_log_probability(k: int, r: int, match_probability: float) -> float:
    """Return log P(k, r), summing the shorter tail until its terms are negligible."""
    if k > r:
        return LOG_ZERO
    if k <= 0:
        return 0.0
    odds, term, series = match_probability / (1 - match_probability), 1.0, 1.0
    if k > r * match_probability:
        for matches in range(k, r):
            term *= (r - matches) / (matches + 1) * odds
            series += term
            if term < 1e-9 * series:
                break
        return compute_log_binomial(k, r, match_probability) + math.log(series)
    for matches in range(k - 1, 0, -1):
        term *= matches / (r - matches + 1) / odds
        series += term
        if term < 1e-9 * series:
            break
    return math.log1p(-math.exp(compute_log_binomial(k - 1, r, match_probability)) * series)


@subroutine
def fill_log_probabilities(min_k: int, r: int, match_probability: float, out: Floats) -> None:
    """Set out[j] = log P(min_k + j, r), using P(k − 1, r) = P(k, r) + Pr[exactly k − 1 matches]."""
    max_k = min(min_k + len(out) - 1, r)
    for j in range(len(out)):
        out[j] = LOG_ZERO
    if max_k < min_k:
        return
    value = compute_log_probability(max_k, r, match_probability)
    tail_ratio = math.exp(compute_log_binomial(max_k, r, match_probability) - value)
    for k in range(max_k, min_k - 1, -1):
        out[k - min_k] = value
        tail_ratio *= k / (r - k + 1) * (1 - match_probability) / match_probability
        value = min(value + math.log1p(tail_ratio), 0.0)
        tail_ratio /= 1 + tail_ratio


@kernel
def find_threshold_length(
    lengths: Ints, multiplicities: Ints, copies: int, match_probability: float
) -> int:
    """Return the largest k with match_probability^(−k) · Π_i P(copies · k,
    lengths[i])^multiplicities[i] ≥ 1.

    That product is the expected number of solutions of length k. `lengths` must be sorted.
    """
    low, high = 0, lengths[0] // copies + 1
    while high - low > 1:
        k = (low + high) // 2
        log_count = -k * math.log(match_probability)
        for index in range(len(lengths)):
            log_count += multiplicities[index] * compute_log_probability(
                copies * k, lengths[index], match_probability
            )
        low, high = (k, high) if log_count >= 0 else (low, k)
    return low
