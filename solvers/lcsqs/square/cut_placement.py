"""The candidate cuts of a beam search for a square, as increasing offsets per string."""

import math

import numpy as np

from lcsqs.portfolio.problem import BeamInput
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel

_CENTRAL_DEVIATIONS = 1.85  # Central cuts cover this many standard deviations on both sides.
_WIDE_FRACTION = 0.4  # Wide cuts cover this fraction of the table value on both sides.
_PRIOR_EXPONENT = 0.7
_TAIL_SHIFT, _TAIL_EXPONENT = 0.02, 9  # Quantile q moves by shift · n · (2q − 1)^exponent.


def place_central_cuts(beam_input: BeamInput, quantiles: Floats) -> Ints:
    """Cover the range in which the first copy of a random solution is likely to end."""
    std = math.sqrt(beam_input.target * (1 - beam_input.match_probability) / 2)
    return _place_around_middle(beam_input, _CENTRAL_DEVIATIONS * std + 0.5, quantiles)


def place_wide_cuts(beam_input: BeamInput, quantiles: Floats) -> Ints:
    half_widths = _WIDE_FRACTION * beam_input.table[beam_input.starts]
    return _place_around_middle(beam_input, half_widths, quantiles)


def _place_around_middle(
    beam_input: BeamInput, half_widths: Floats | float, quantiles: Floats
) -> Ints:
    middles = beam_input.table[beam_input.starts] / 2
    values = middles[:, None] - np.reshape(half_widths, (-1, 1)) * (2 * quantiles - 1)
    return find_offsets(beam_input, beam_input.table, values)


def place_cuts_for_solution(beam_input: BeamInput) -> Ints:
    """Return one cut per string, at `cut_position` in the range where the solution is feasible."""
    instance, solution = beam_input.instance, beam_input.solution
    earliest = instance.embed(solution, beam_input.starts)
    latest = instance.find_latest_starts(solution, beam_input.starts, beam_input.ends)
    return np.round(earliest + beam_input.config.cut_position * (latest - earliest)).astype(
        np.int64
    )


def place_cuts_by_prior(beam_input: BeamInput, prior: Floats, quantiles: Floats) -> Ints:
    """Place cuts at the quantiles of `prior`, which is indexed by forward offset.

    Missing the true cut of one string loses the solution for all. The prior is therefore flattened,
    and its outermost quantiles are moved outwards.
    """
    weights = prior**_PRIOR_EXPONENT
    cumulative = np.cumsum(weights)
    starts, ends = beam_input.starts[:, None], beam_input.ends[:, None]
    bases = cumulative[starts] - weights[starts]
    offsets = find_offsets(
        beam_input, -cumulative, -(bases + (cumulative[ends] - bases) * quantiles)
    )
    shifts = _TAIL_SHIFT * (ends - starts) * (2 * quantiles - 1) ** _TAIL_EXPONENT
    cuts = np.clip(offsets + shifts.astype(np.int64), starts, ends)
    return (starts + ends - cuts)[:, ::-1].copy() if beam_input.config.backward else cuts


def equalise_cut_weights(cut_values: Floats, linear_weight: float) -> Floats:
    """Return table values under which all cuts are equally probable, however far apart they are.

    With F(r) = exp(linear_weight · r), each difference F(c_j − p) − F(c_(j−1) − p) is then
    proportional to F at the cut itself.
    """
    log_mass = np.logaddexp.accumulate(-linear_weight * cut_values, axis=1)
    return (-(log_mass - math.log(cut_values.shape[1]) / 2) / linear_weight).astype(np.float32)


def find_offsets(beam_input: BeamInput, table: Floats, values: Floats) -> Ints:
    """Return, per string and value, the first offset whose table entry is at most that value.

    `table` must decrease within each string, and `values` along each row.
    """
    offsets = np.empty(values.shape, np.int64)
    _search_offsets(table, beam_input.starts, beam_input.ends, values.astype(np.float64), offsets)
    return offsets


@kernel
def _search_offsets(table: Floats, starts: Ints, ends: Ints, values: Floats, offsets: Ints) -> None:
    """Use exponential search, since each offset is usually close to the previous one."""
    for string in range(len(starts)):
        low = starts[string]
        for index in range(values.shape[1]):
            step = 1
            while low + step < ends[string] and table[low + step] > values[string, index]:
                step *= 2
            high = min(low + step, ends[string])
            while low < high:
                middle = (low + high) // 2
                if table[middle] > values[string, index]:
                    low = middle + 1
                else:
                    high = middle
            offsets[string, index] = low
