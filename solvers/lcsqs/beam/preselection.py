"""The paper's two-step selection: a greedy value preselects children, and UB1 or EX picks among
them.

The greedy value is −Σ 1 / (remaining length + 1) over the segments. A level stores all preselected
nodes, but expands only those that the heuristic ranks highest.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lcsqs.beam.core import INFEASIBLE_SCORE, FixedCutBeam, get_lane_count, select_top_k
from lcsqs.beam.expected_length import (
    ExpectedLengthCache,
    compute_expected_length,
    create_expected_length_cache,
)
from lcsqs.beam.ub1 import Ub1Tables, compute_ub1, create_ub1_tables
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import dispatch_by_class, inlined, subroutine
from lcsqs.runtime.simd import as_pointer, convert, load, maximum, splat, store
from lcsqs.strings.instance import Instance

HEURISTICS = {"ub1": create_ub1_tables, "ex": create_expected_length_cache}
PRESELECTION_FACTOR = 1.5  # Preselected nodes per unit of width.

_evaluate_heuristic = dispatch_by_class(
    {Ub1Tables: compute_ub1, ExpectedLengthCache: compute_expected_length}
)


class Preselection(NamedTuple):
    lanes: tuple[int, ...]  # Its length is the vector width.
    heuristic: Any  # Ub1Tables or ExpectedLengthCache.
    heuristic_values: Floats  # [node]
    reference_lengths: Floats  # [segment]: the remaining length of the level's first node, plus 1


def create_preselection(instance: Instance, name: str, ends: Ints, width: int) -> Preselection:
    return Preselection(
        (0,) * get_lane_count(instance.alphabet_size),
        HEURISTICS[name](instance, ends),
        heuristic_values=np.empty(math.ceil(PRESELECTION_FACTOR * width)),
        reference_lengths=np.empty(len(ends), np.float32),
    )


def score_by_preselection(
    scorer: Preselection, beam: FixedCutBeam, nodes: Ints, size: int, node_count: int
) -> None:
    stride, heuristic_values = beam.successors.shape[1], scorer.heuristic_values[:size]
    _mark_expanded_nodes(
        scorer, beam, nodes, heuristic_values, max(int(node_count / PRESELECTION_FACTOR), 1)
    )
    for segment in range(len(beam.ends)):
        scorer.reference_lengths[segment] = beam.ends[segment] - nodes[0, segment] + 1
    for node in range(size):
        # The last vector may overwrite children of the next node, which are computed afterwards.
        for symbol in range(0, stride, len(scorer.lanes)):
            value = splat(np.float32(INFEASIBLE_SCORE), scorer.lanes)
            if heuristic_values[node] == np.inf:
                value = maximum(_compute_greedy_values(scorer, beam, nodes, node, symbol), value)
            store(beam.scores, node * stride + symbol, convert(value, np.float64))


@subroutine
def _mark_expanded_nodes(
    scorer: Preselection, beam: FixedCutBeam, nodes: Ints, heuristic_values: Floats, width: int
) -> None:
    """Set the values of the `width` best nodes to infinity.

    Ties keep the order of the greedy value.
    """
    if len(heuristic_values) > width:
        _evaluate_heuristic(scorer.heuristic, beam, nodes, heuristic_values)
        select_top_k(heuristic_values, len(heuristic_values), width, beam.order, beam.buckets)
    for rank in range(min(width, len(heuristic_values))):
        heuristic_values[beam.order[rank] if len(heuristic_values) > width else rank] = np.inf


@inlined
def _compute_greedy_values(
    scorer: Preselection, beam: FixedCutBeam, nodes: Ints, node: int, symbol: int
) -> Any:
    """Return the greedy values of a vector of children, with −∞ for infeasible ones.

    Values are relative to the level's first node. Subtracting term by term, 1/a − 1/(a − d) = −d /
    (a · (a − d)), avoids the loss of float32 precision on long strings.
    """
    stride, offsets, reference_offsets = (
        beam.successors.shape[1],
        as_pointer(nodes[node]),
        as_pointer(nodes),
    )
    values = splat(np.float32(0), scorer.lanes)
    for segment in range(len(beam.ends)):
        distances = convert(
            load(beam.successors, offsets[segment] * stride + symbol, scorer.lanes), np.int32
        )
        offset_differences = convert(
            distances + (offsets[segment] - reference_offsets[segment]), np.float32
        )
        reference_lengths = splat(as_pointer(scorer.reference_lengths)[segment], scorer.lanes)
        values = values - offset_differences / (
            maximum(reference_lengths - offset_differences, 0) * reference_lengths
        )
    return values
