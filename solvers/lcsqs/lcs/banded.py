"""Banded alignment around a guide path, in consecutive blocks.

Blocks bound the memory and the time between budget checks, and finished blocks survive a timeout.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.strings.bit_parallel import STRIP_WIDTH, Band, Matches, Pair, align_in_strips

_STEPS_PER_BLOCK = 3_000_000


class BandedPath(NamedTuple):
    band: Band
    centre: Floats  # [strip]: the first row of a block that starts at this strip

    @classmethod
    def from_band(cls, band: Band) -> BandedPath:
        return cls(band, np.append(0, (band.low[1:] + band.high[:-1]) / 2))

    @classmethod
    def from_matches(cls, pair: Pair, matches: Matches, half_width: int) -> BandedPath:
        """Interpolate linearly from corner to corner through `matches`."""
        n, m, count = len(pair.columns), len(pair.rows), len(matches.rows)
        boundaries = np.append(pair.strip_starts, n).astype(np.int32)
        after = np.searchsorted(matches.columns, boundaries)
        near = np.union1d(after[after < count], after[after > 0] - 1)
        columns = np.concatenate([[-1], matches.columns[near], [n]])
        rows = np.interp(boundaries, columns, np.concatenate([[-1], matches.rows[near], [m]]))
        rows[0] = 0
        return cls(Band.from_bounds(rows[:-1] - half_width, rows[1:] + half_width, m), rows[:-1])


def align_along_path(pair: Pair, path: BandedPath, fallback: Matches, budget: Budget) -> Matches:
    """Return the best matches in the band. If `budget` expires,
    `fallback` supplies the remainder.
    """
    band, count = path.band, 0
    block_indices = np.cumsum(band.high - band.low) // _STEPS_PER_BLOCK
    block_starts = [0, *(np.flatnonzero(np.diff(block_indices)) + 1).tolist(), len(block_indices)]
    rows = np.append(np.maximum.accumulate(np.ceil(path.centre)), len(pair.rows)).astype(int)
    found = Matches(*np.empty((2, min(len(pair.columns), len(pair.rows))), np.int32))

    def append_matches(block_matches: Matches, column: int = 0, row: int = 0) -> None:
        nonlocal count
        target = slice(count, count := count + len(block_matches.rows))
        np.add(block_matches.columns, column, out=found.columns[target])
        np.add(block_matches.rows, row, out=found.rows[target])

    for first, end in pairwise(block_starts):
        column, top, bottom = first * STRIP_WIDTH, int(rows[first]), int(rows[end])
        block = pair.get_slice(slice(column, end * STRIP_WIDTH), slice(top, bottom))
        block_band = Band.from_bounds(
            band.low[first:end] - top, band.high[first:end] - top, bottom - top
        )
        try:
            if budget.expired:
                raise BudgetExhaustedError
            append_matches(align_in_strips(block, block_band, budget), column, top)
        except BudgetExhaustedError:
            rest = fallback.get_suffix(column, top)
            if count + len(rest.rows) <= len(fallback.rows):
                return fallback
            append_matches(rest)
            break
    return Matches(found.columns[:count], found.rows[:count])
