"""The decoder from cut fractions to a square (Algorithm 1 of the paper), and the secondary
objectives.
"""

import numpy as np

from lcsqs.beam.fixed_cuts import run_fixed_cut_beam
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance


def round_cuts(fractions: Floats, lengths: Ints) -> Ints:
    """Round fractions to the nearest cuts that leave at least one symbol on both sides."""
    nearest = np.floor(fractions * lengths + 0.5).astype(np.int64)
    return np.minimum(np.maximum(nearest, 1), np.maximum(lengths - 1, 0))


def split_at_cuts(instance: Instance, cuts: Ints) -> tuple[Ints, Ints]:
    """Return the start and end offsets of all first segments, followed by all second segments."""
    middles = instance.starts + cuts
    return np.concatenate([instance.starts, middles]), np.concatenate([middles, instance.ends])


def decode_cuts(instance: Instance, cuts: Ints, width: int, heuristic: str, budget: Budget) -> Ints:
    """Return half of a common square whose copies lie on either side of `cuts`."""
    return run_fixed_cut_beam(instance, *split_at_cuts(instance, cuts), width, heuristic, budget)


def compute_secondary_objective(instance: Instance, cuts: Ints, half: Ints, design: int) -> float:
    """Return u / (u + 1), where u aggregates the symbols that the leftmost embedding leaves unused.

    Design 1 takes the mean over the segments, 2 the minimum, and 3 the geometric mean.
    """
    starts, ends = split_at_cuts(instance, cuts)
    remaining = ends - instance.embed(half, starts)
    unused = (remaining.mean(), remaining.min(), np.expm1(np.log1p(remaining).mean()))[design - 1]
    return float(unused / (unused + 1))
