"""Clustering, refinement and scaling of corridors.

A trace is an optimal alignment path, sampled at evenly spaced knots, as fractions of the second
string's length.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lcsqs.lcs.area import Corridor, LcsArea
from lcsqs.runtime.arrays import Floats, Ints

_MIN_CLUSTER_FRACTION = 0.05  # As a fraction of all traces. Smaller clusters are noise.
_MIN_CLUSTER_SIZE, _MAX_CLUSTERS = 3, 8
_TRIMMED_FRACTION = 0.02  # The fraction of traces that is trimmed on each side.
_MIN_HALF_WIDTH = 0.3  # Relative to the corridor's mean half-width.
_PRECISION, _MIN_FACTOR = 0.04, 0.005
_MIN_LENGTH_RATIO = 1.5  # Of the longest to the shortest length, to fit an exponent.


def cluster_traces(traces: Floats, gap: float) -> list[Ints]:
    """Split recursively wherever adjacent traces are more than `gap` apart at some knot."""
    min_size = max(int(_MIN_CLUSTER_FRACTION * len(traces)), _MIN_CLUSTER_SIZE)
    pending, clusters = [np.arange(len(traces))], list[Ints]()
    while pending:
        members = pending.pop()
        values = np.sort(traces[members], axis=0)
        gaps = np.diff(values, axis=0)[min_size - 1 : len(members) - min_size]
        if not gaps.size or gaps.max() <= gap or len(pending) + len(clusters) + 2 > _MAX_CLUSTERS:
            clusters.append(members)
            continue
        rank, knot = np.unravel_index(gaps.argmax(), gaps.shape)
        lower = traces[members, knot] <= values[rank + min_size - 1, knot]
        pending += [members[lower], members[~lower]]
    return clusters


def compute_half_widths(traces: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """Return the trimmed extent of `traces` below and above `centre`, per knot."""
    low, high = np.quantile(traces - centre, [_TRIMMED_FRACTION, 1 - _TRIMMED_FRACTION], axis=0)
    sides = np.maximum(-low, 0), np.maximum(high, 0)
    # Traces meet at the corners, but a path needs some width there too.
    minimum = _MIN_HALF_WIDTH * np.mean(sides) + 1e-4
    below, above = (np.maximum(_smooth_values(side), minimum) for side in sides)
    return below, above


def _smooth_values(values: Floats) -> Floats:
    return np.convolve(np.pad(values, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def find_min_factor(is_sufficient: Callable[[float], bool], start: float = 1.0) -> float:
    """Bisect for the smallest factor that satisfies `is_sufficient`, to within 4%."""
    low, high = 0.0, start
    while not is_sufficient(high):
        low, high = high, 2 * high
    while high - low > _PRECISION * high and high > start * _MIN_FACTOR:
        middle = (low + high) / 2
        low, high = (low, middle) if is_sufficient(middle) else (middle, high)
    return high


def widen_area(area: LcsArea, factor: float) -> LcsArea:
    corridors = (Corridor(c.centre, c.below * factor, c.above * factor) for c in area.corridors)
    return replace(area, corridors=tuple(corridors))


def fit_scaling_law(
    areas: Sequence[LcsArea], lengths: Sequence[float], law: str
) -> tuple[LcsArea, float]:
    """Fit one area to those of several lengths. Return it and the growth exponent of its cells.

    The law `power` is width ∝ n^a; with a single length, a = 1. The law `levelling` saturates:
    between unrelated strings, a band of width w loses about 1 / w of the length, minus the n^(-2/3)
    that the unrestricted path loses at its ends, so 1 / w is linear in n^(-2/3).
    """
    n = np.array(lengths)
    sides = np.array([[(c.below, c.above) for c in area.corridors] for area in areas])
    sides *= n[:, None, None, None]
    widths, slope, shape = sides.mean(axis=(1, 2, 3)), 1.0, LcsArea((), 1.0)
    if n.max() > _MIN_LENGTH_RATIO * n.min():
        slope = round(float(np.polyfit(np.log(n), np.log(widths), 1)[0]), 3)
        shape = LcsArea((), min(max(slope, 0), 1))
        if law == "levelling":
            gradient, intercept = np.polyfit(n ** (-2 / 3), 1 / widths, 1, w=widths)
            shape = LcsArea((), 2 / 3, max(float(intercept / gradient), 0))
    fitted = (sides / shape.get_scale(n)[:, None, None, None]).mean(axis=0)
    corridors = (Corridor(c.centre, *pair) for c, pair in zip(areas[-1].corridors, fitted))
    return replace(shape, corridors=tuple(corridors)), 1 + slope
