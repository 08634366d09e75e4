"""The state of a soft-cut beam search, and the scoring of one level.

For each string, a node stores the offset p that the first copy has reached, and several *cut
hypotheses*: the offsets q_j that the second copy has reached from candidate cuts c_j. With k
symbols still needed, the probability that the string contains the completed square is

    Σ_j [F(c_j − p) − F(c_(j−1) − p)] · F(end − q_j)

where F(r) = P(k, r), and differences are taken in the heuristic table. Hypotheses that reach the
same offset are merged. A symbol profile's β replaces each F that extends to the end of a string.

A level is scored one string at a time. Many nodes then share the two factors, which are cached as
vectors over the next symbol, so a hypothesis costs one multiply-add for all symbols.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.beam.core import INFEASIBLE_SCORE
from lcsqs.beam.profile import UNITS_PER_BIT, ProfileTable
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import inlined, subroutine
from lcsqs.runtime.simd import (
    approximate_log2,
    as_pointer,
    convert,
    gather,
    load,
    maximum,
    minimum,
    splat,
    store,
    view,
    where,
)

# A hypothesis is packed as `(offset - second_starts[string, 0]) << CUT_BITS | cut index`.
CUT_BITS = 8
MAX_CUTS = 1 << CUT_BITS
# The maximum vector width. A larger alphabet is expanded this many symbols at a time.
MAX_CANDIDATE_SYMBOLS = 64
GRID_SCALE, GRID_SHIFT, GRID_LAST = range(3)
NO_PROFILE = -1
_BITS_PER_STEP_BELOW_BAND = 2
FIRST_SLOTS = 4096
SECOND_SLOTS = 2048
# Factors are relative to the best node's, and clipped to this range of log2, so that products stay
# within float32.
_MIN_EXPONENT, _MAX_EXPONENT = -60.0, 44.0


class CutLayout(NamedTuple):
    """The candidate cuts of each string, and the ranges of the two copies."""

    starts: Ints  # [string]: the offset where the first copy starts
    cuts: Ints  # [string, j]: increasing offsets by which the first copy must end
    cut_values: Floats  # [string, j]: the table value at each cut
    second_starts: Ints  # [string, j]: where the second copy starts under cut j
    ends: Ints  # [string]: the offset by which the second copy must end


class SoftCutScorer(NamedTuple):
    lanes: tuple[int, ...]  # Its length is the vector width.
    successors: Ints  # [offset, symbol]
    table: Floats  # [offset]: the expected solution length that can follow
    log_probabilities: Floats  # log2 F on a grid of table values
    grid: Floats  # The grid point of a value r is `r * grid[GRID_SCALE] + grid[GRID_SHIFT]`.
    linear_weight: Any  # The coefficient of the linear term of log2 F, as a float32.
    factors: Floats  # [slot, lane]: first copies' slots, then second copies'
    tags: Ints  # [slot]: the visit and the offset for which the slot was computed
    sums: Floats  # [node, lane]: each child's score
    candidate_symbols: Ints  # [lane]: the symbols that this level may append
    fill_count: Ints  # [1]: the number of slots computed
    profile: ProfileTable
    profile_steps: Ints  # [copy]: the children's step in the profile, or NO_PROFILE


class SoftCutNodes(NamedTuple):
    """The nodes of one level.

    Per string, a node's entries are its offset p and then its hypotheses.
    """

    entries: Ints
    entry_starts: Ints  # [string, node]: where its entries begin
    sizes: Ints  # [node]: its entries over all strings


@inlined
def _approximate_exp2(x: Any) -> Any:
    """Return 2^x from the float32 bit pattern, with a cubic correction of the mantissa."""
    biased = minimum(maximum(x, _MIN_EXPONENT), _MAX_EXPONENT) + 127
    fraction = biased - convert(convert(biased, np.int32), np.float32)
    correction = (fraction - fraction * fraction) * (fraction * 0.0790 + 0.3040)
    return view(convert((biased - correction) * 2**23, np.int32), np.float32)


@inlined
def _get_log_factor(scorer: SoftCutScorer, copy: int, offset: Any, limit_value: float) -> float:
    """Return about the log2 F of a node of the previous level, as a reference for its children."""
    remaining = scorer.table[offset] - limit_value
    if scorer.profile_steps[copy] == NO_PROFILE:
        point = remaining * scorer.grid[GRID_SCALE] + scorer.grid[GRID_SHIFT]
        value = scorer.log_probabilities[int(min(max(point, 0), scorer.grid[GRID_LAST]))]
    else:
        log_betas, band_starts = scorer.profile
        index = scorer.profile_steps[copy] - 2 - band_starts[offset]
        value = log_betas[offset, min(max(index, 1), log_betas.shape[1] - 1)] / UNITS_PER_BIT
        value += _BITS_PER_STEP_BELOW_BAND * min(index - 1, 0)
    return value + remaining * scorer.linear_weight


@inlined
def _interpolate_grid(scorer: SoftCutScorer, remaining: Any) -> Any:
    point = minimum(
        maximum(remaining * scorer.grid[GRID_SCALE] + scorer.grid[GRID_SHIFT], 0),
        scorer.grid[GRID_LAST],
    )
    below = convert(point, np.int32)
    low, high = gather(scorer.log_probabilities, below), gather(scorer.log_probabilities, below + 1)
    return low + (high - low) * (point - convert(below, np.float32))


@inlined
def _gather_log_betas(profile: ProfileTable, step: int, offsets: Any) -> Any:
    """A band's first entry is too small, because the paths that leave the band are missing."""
    band, indices = profile.log_betas.shape[1], gather(profile.band_starts, offsets) * -1 + step
    values = gather(profile.log_betas, offsets * band + minimum(maximum(indices, 1), band - 1))
    penalties = convert(minimum(indices - 1, 0), np.float32) * _BITS_PER_STEP_BELOW_BAND
    return convert(values, np.float32) * (1 / UNITS_PER_BIT) + penalties


@inlined
def _fill_slot(
    scorer: SoftCutScorer,
    slot: int,
    offset: Any,
    limit: int,
    limit_value: float,
    reference: float,
    step: int,
) -> None:
    """Cache, per next symbol, F of the range from that symbol to `limit`, or 0 if it lies beyond
    `limit`.
    """
    entry = offset * scorer.successors.shape[1]
    if len(scorer.lanes) == MAX_CANDIDATE_SYMBOLS:
        distances = gather(
            scorer.successors[offset], load(scorer.candidate_symbols, 0, scorer.lanes)
        )
    else:
        distances = load(scorer.successors, entry, scorer.lanes)
    child_offsets = convert(distances, np.int32) + offset
    scorer.fill_count[0] += 1
    remaining = gather(scorer.table, child_offsets) - limit_value
    if step == NO_PROFILE:
        log_probability = _interpolate_grid(scorer, remaining)
    else:
        log_probability = _gather_log_betas(scorer.profile, step, child_offsets)
    log_probability = log_probability + remaining * scorer.linear_weight
    probability = where(
        child_offsets < limit + 1, _approximate_exp2(log_probability - reference), 0
    )
    store(scorer.factors, slot * len(scorer.lanes), probability)


@inlined
def _get_reference_factors(
    scorer: SoftCutScorer, layout: CutLayout, string: int, nodes: SoftCutNodes, node: int
) -> tuple[float, float]:
    """Return log2 of both factors of the most probable hypothesis of `node`."""
    begin, first, second = nodes.entry_starts[string, node], -1e9, -1e9
    for entry in range(begin + 1, nodes.entry_starts[string, node + 1]):
        hypothesis = nodes.entries[entry]
        offset = layout.second_starts[string, 0] + (hypothesis >> CUT_BITS)
        cut_value = layout.cut_values[string, hypothesis & (MAX_CUTS - 1)]
        first_factor = _get_log_factor(scorer, 0, np.int64(nodes.entries[begin]), cut_value)
        second_factor = _get_log_factor(scorer, 1, offset, scorer.table[layout.ends[string]])
        if first_factor + second_factor > first + second:
            first, second = first_factor, second_factor
    return first, second


@subroutine
def extend_string(
    scorer: SoftCutScorer,
    layout: CutLayout,
    string: int,
    old: SoftCutNodes,
    new: SoftCutNodes,
    parents: Ints,
    symbols: Ints,
    best_node: int,
    visit_id: int,
    written: int,
) -> int:
    """Build the new nodes' entries for one string, and add its log term to their children's scores.

    A symbol of -1 copies the parent. Return the number of entries of `new` in use.
    """
    lanes, width, stride = scorer.lanes, len(scorer.lanes), scorer.successors.shape[1]
    successors, tags, factors = (
        as_pointer(scorer.successors),
        as_pointer(scorer.tags),
        as_pointer(scorer.factors),
    )
    source, target, sizes = as_pointer(old.entries), as_pointer(new.entries), as_pointer(new.sizes)
    old_starts, new_starts = (
        as_pointer(old.entry_starts[string]),
        as_pointer(new.entry_starts[string]),
    )
    cuts, origin, end = (
        as_pointer(layout.cuts[string]),
        layout.second_starts[string, 0],
        layout.ends[string],
    )
    first_reference, second_reference = _get_reference_factors(
        scorer, layout, string, old, best_node
    )
    first_step, second_step = scorer.profile_steps[0], scorer.profile_steps[1]
    stamp, reads_symbol = visit_id << 32, symbols[0] >= 0
    for node in range(len(parents)):
        parent, symbol = as_pointer(parents)[node], as_pointer(symbols)[node]
        begin = old_starts[parent]
        first = np.int64(source[begin])
        if reads_symbol:
            first += successors[first * stride + symbol]
        new_starts[node] = start = written
        target[written] = first
        written += 1
        probability = previous_factor = splat(np.float32(0), lanes)
        last_second = -1
        for entry in range(begin + 1, old_starts[parent + 1]):
            cut = source[entry] & (MAX_CUTS - 1)
            second = origin + (np.int64(source[entry]) >> CUT_BITS)
            if reads_symbol:
                second += successors[second * stride + symbol]
            is_feasible = (first <= cuts[cut]) & (second <= end)
            written -= second == last_second  # When two hypotheses merge, the later cut dominates.
            target[written] = (second - origin) << CUT_BITS | cut
            written += is_feasible
            last_second = second if is_feasible else -1

            slot = (first * 331 + cut) & (FIRST_SLOTS - 1)
            if tags[slot] != stamp | first:  # Given the offset, the slot determines the cut.
                tags[slot] = stamp | first
                remaining = layout.cut_values[string, cut]
                _fill_slot(scorer, slot, first, cuts[cut], remaining, first_reference, first_step)
            first_factor = load(factors, slot * width, lanes)
            slot = FIRST_SLOTS + (second & (SECOND_SLOTS - 1))
            if tags[slot] != stamp | second:
                tags[slot] = stamp | second
                _fill_slot(
                    scorer, slot, second, end, scorer.table[end], second_reference, second_step
                )
            probability = probability + (first_factor - previous_factor) * load(
                factors, slot * width, lanes
            )
            previous_factor = first_factor
        sizes[node] += written - start
        log_term = where(
            probability > 0,
            approximate_log2(view(probability, np.int32), 23, 127),
            INFEASIBLE_SCORE,
        )
        store(scorer.sums, node * width, load(scorer.sums, node * width, lanes) + log_term)
    new_starts[len(parents)] = written
    return written
