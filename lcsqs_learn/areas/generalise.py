"""Generalisation from the tree paths of solutions to nested stages of boxes.

The search-area paper uses one box per solution, which includes many useless nodes. Here the limits
maximise the Lagrangian (covered solutions − multiplier · work). A larger multiplier gives a smaller
area.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.restriction_tree import Box
from lcsqs.runtime.arrays import Floats, Ints

_INITIAL_MULTIPLIER = 0.01  # The cost of all work, as a fraction of the solutions' weight.
_MULTIPLIER_GROWTH, _MAX_ITERATIONS = 1.5, 200
_STAGE_GROWTH = 2.0  # With this growth, all earlier stages cost about as much as the last.
_MIN_GAIN = 0.03  # The relative coverage that a second box must add.


class Points(NamedTuple):
    """A weighted sample of solutions, or of nodes weighted by their work.

    Each row contains the sum of the ranks, the ranks, and any extra columns with an upper limit.
    """

    values: Ints
    weights: Floats

    def select_rows(self, mask: Ints) -> Points:
        return Points(np.asfortranarray(self.values[mask]), self.weights[mask])

    def is_within(self, limits: Ints) -> Ints:
        return np.asarray((self.values <= limits).all(axis=1))


class FittedStage(NamedTuple):
    boxes: tuple[Box, ...]
    extra: Ints  # The limits of the extra columns.
    covered: float  # As a fraction of the solutions' weight.
    work: float


def create_points(ranks: Ints, weights: Floats, extra: Ints | None = None) -> Points:
    columns = [ranks.sum(axis=1), ranks, *([] if extra is None else [extra])]
    return Points(np.column_stack(columns).astype(np.int32, order="F"), weights)


def concatenate_points(samples: list[Points]) -> Points:
    return Points(
        np.vstack([s.values for s in samples]), np.concatenate([s.weights for s in samples])
    )


def _optimize_limits(
    limits: Ints, columns: range, solutions: Points, nodes: Points, multiplier: float
) -> Ints:
    """Run coordinate ascent on covered weight − `multiplier` · work, starting from `limits`."""
    values = np.asfortranarray(np.vstack([solutions.values, nodes.values]))
    weights = np.concatenate([solutions.weights, -multiplier * nodes.weights])
    limits, violation_counts = limits.copy(), np.zeros(len(values), np.int16)
    for column in [*columns, *columns]:
        value = values[:, column]
        violation_counts -= value > limits[column]
        is_inside = violation_counts == 0
        if is_inside[: len(solutions.values)].any():
            lowest = value[: len(solutions.values)][is_inside[: len(solutions.values)]].min()
            gains = np.bincount(np.maximum(value[is_inside] - lowest, 0), weights[is_inside])
            limits[column] = lowest + np.argmax(np.cumsum(gains))
        violation_counts += value > limits[column]
    return limits


def fit_stages(solutions: Points, nodes: Points, depth: int, min_support: int) -> list[FittedStage]:
    """Return stages from the smallest to the largest, each covering at least `min_support`
    solutions.
    """
    limits, total_weight = solutions.values.max(axis=0), solutions.weights.sum()
    nodes = nodes.select_rows(nodes.is_within(limits))
    multiplier = _INITIAL_MULTIPLIER * total_weight / max(nodes.weights.sum(), 1e-300)
    box_columns, all_columns = range(depth, -1, -1), range(len(limits) - 1, -1, -1)
    stages: list[FittedStage] = []
    for _ in range(_MAX_ITERATIONS):
        wider, limits = limits, _optimize_limits(limits, all_columns, solutions, nodes, multiplier)
        is_covered, is_visited = solutions.is_within(limits), nodes.is_within(limits)
        if stages and is_covered.sum() < min_support:
            break
        boxes, covered, work = (
            [limits],
            solutions.weights[is_covered].sum(),
            nodes.weights[is_visited].sum(),
        )
        if not stages or work * _STAGE_GROWTH < stages[-1].work:
            # Solutions outside the first box may justify a second box of another shape.
            wider = np.append(wider[: depth + 1], limits[depth + 1 :])
            uncovered = solutions.select_rows(~is_covered & solutions.is_within(wider))
            unvisited = nodes.select_rows(~is_visited & nodes.is_within(wider))
            second = _optimize_limits(wider, box_columns, uncovered, unvisited, multiplier)
            gain = uncovered.weights[uncovered.is_within(second)].sum()
            cost = unvisited.weights[unvisited.is_within(second)].sum()
            if gain > max(multiplier * cost, _MIN_GAIN * covered):
                boxes, covered, work = [limits, second], covered + gain, work + cost
            shapes = (Box(int(box[0]), (*box[1 : depth + 1].tolist(),)) for box in boxes)
            stages.append(
                FittedStage((*shapes,), limits[depth + 1 :], covered / total_weight, work)
            )
        solutions, nodes, multiplier = (
            solutions.select_rows(is_covered),
            nodes.select_rows(is_visited),
            multiplier * _MULTIPLIER_GROWTH,
        )
    return stages[::-1]
