"""The minimum-remaining heuristic: a node scores by its smallest table value over all segments.

With t_s the table value and r_s the remaining length of segment s, the score of one copy is

    (1 − mean_weight) · min t_s + mean_weight · mean t_s + length_weight · mean r_s + 2

In homologous strings, a segment that lags behind can skip symbols at no cost, so the minimum
matters most. The table counts alignment columns, or the symbols of a known solution that still
embed.
"""

from typing import Any, NamedTuple

import numpy as np

from lcsqs.beam.core import INFEASIBLE_SCORE, FixedCutBeam
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import inlined
from lcsqs.runtime.simd import (
    as_pointer,
    convert,
    gather,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)

RESOLUTION = 1024  # Scores are rounded to multiples of 1 / RESOLUTION.
_SCORE_OFFSET = 2.0  # Without it, one copy with a value of 0 would make all geometric means 0.


class MinRemainingHeuristic(NamedTuple):
    table: Floats  # [offset]
    baselines: Floats  # [segment]: the table value at the segment's end, which is subtracted
    copies: int  # The segments of all first copies precede those of all second copies.
    mean_weight: float
    length_weight: float


@inlined
def _score_copy(
    heuristic: MinRemainingHeuristic,
    beam: FixedCutBeam,
    offsets: Ints,
    first: int,
    last: int,
    symbol: int,
) -> Any:
    """Return the scores of four children on the segments `first` to `last`, with 0 for infeasible
    ones.
    """
    stride, successors, ends = (
        beam.successors.shape[1],
        as_pointer(beam.successors),
        as_pointer(beam.ends),
    )
    min_value, value_sum = splat(np.float32(np.inf), 4), splat(np.float32(0), 4)
    min_length, length_sum = splat(np.int32(2**30), 4), splat(np.int32(0), 4)
    for segment in range(first, last):
        child_offsets = (
            convert(load(successors, offsets[segment] * stride + symbol, 4), np.int32)
            + offsets[segment]
        )
        remaining = splat(np.int32(ends[segment]), 4) - child_offsets
        table_value = (
            gather(heuristic.table, child_offsets) - as_pointer(heuristic.baselines)[segment]
        )
        min_value, value_sum = minimum(min_value, table_value), value_sum + table_value
        min_length, length_sum = minimum(min_length, remaining), length_sum + remaining
    means = (
        value_sum * heuristic.mean_weight
        + convert(length_sum, np.float32) * heuristic.length_weight
    )
    value = min_value * (1 - heuristic.mean_weight) + means * (1 / (last - first)) + _SCORE_OFFSET
    return where(min_length > -1, maximum(value, 1 / RESOLUTION), 0)


def score_by_min_remaining(
    heuristic: MinRemainingHeuristic, beam: FixedCutBeam, nodes: Ints, size: int, node_count: int
) -> None:
    """Score all children. For a square, the score is the geometric mean of the
    two copies' scores.
    """
    segment_count, stride = len(beam.ends) // heuristic.copies, beam.successors.shape[1]
    scores = as_pointer(beam.scores)
    for node in range(size):
        offsets = as_pointer(nodes[node])
        for symbol in range(0, stride, 4):
            value = _score_copy(heuristic, beam, offsets, 0, segment_count, symbol)
            if heuristic.copies == 2:
                value = sqrt(
                    value
                    * _score_copy(
                        heuristic, beam, offsets, segment_count, 2 * segment_count, symbol
                    )
                )
            scaled = convert(value, np.float64) * RESOLUTION
            store(scores, node * stride + symbol, where(value > 0, scaled, INFEASIBLE_SCORE))
    for child in range(size * stride):
        scores[child] = np.floor(scores[child])
