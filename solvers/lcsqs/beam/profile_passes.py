"""The forward and backward passes of one string under a symbol profile.

A profile q[t, a] is the probability that step t of the solution is the symbol a. With next(p, a)
the offset after the first a from offset p on, and T steps in all:

    β[t, p] = Σ_a q[t, a] · β[t + 1, next(p, a)], and β[T, p] = 1
    α[t + 1, next(p, a)] += q[t, a] · α[t, p], and α[0, start] = 1

Between p and p + 1, only the term of the symbol at p changes. So each pass scans the string once,
whatever the alphabet, and updates a vector over t. That vector covers a band of steps around the
step that is expected at p. Outside the band, values keep their last, smaller value.
"""

from typing import NamedTuple

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import subroutine
from lcsqs.runtime.simd import as_pointer, load, maximum, store

LANES = 8


class PassArrays(NamedTuple):
    """Arrays over steps have step t at index t + 1, and are padded by a band and two vectors."""

    codes: Ints  # [offset]
    band_starts: Ints  # [offset]: the first step of its band
    terminal_values: Floats  # [step]: β at the end of a string
    profile: Floats  # [symbol, step]: q, which is 0 from step T on
    totals: Floats  # [step]: β at the current offset, or the sum of α up to it
    snapshots: Floats  # [symbol, step]: `totals` at the symbol's latest occurrence in the scan
    betas: Floats  # [position in the string, step − band start]
    symbol_weights: Floats  # [symbol, step]: Σ_p α[t, p] · β[t + 1, next(p, a)]


@subroutine
def run_backward_pass(arrays: PassArrays, start: int, end: int) -> None:
    """Fill `betas` for the string from `start` to `end`."""
    (symbol_count, stride), band = arrays.profile.shape, arrays.betas.shape[1]
    totals, snapshots, terminal = (
        arrays.totals,
        arrays.snapshots,
        as_pointer(arrays.terminal_values),
    )
    for index in range(stride):
        as_pointer(totals)[index] = terminal[index]
    for symbol in range(symbol_count):
        for index in range(stride):
            as_pointer(snapshots)[symbol * stride + index] = terminal[index]
    for offset in range(end, start - 1, -1):
        symbol, first = arrays.codes[offset], arrays.band_starts[offset] + 1
        for index in range(first, first + band, LANES):
            beta = load(totals, index, LANES)
            if 0 <= symbol < symbol_count:
                entry, following = symbol * stride + index, load(totals, index + 1, LANES)
                gain = maximum(following - load(snapshots, entry, LANES), 0.0)
                beta = beta + load(arrays.profile, entry, LANES) * gain
                store(snapshots, entry, following)
                store(totals, index, beta)
            store(arrays.betas, (offset - start) * band + index - first, beta)


@subroutine
def run_forward_pass(arrays: PassArrays, start: int, end: int) -> None:
    """Fill `symbol_weights`, from the `betas` of the same string."""
    (symbol_count, stride), band = arrays.profile.shape, arrays.betas.shape[1]
    totals, snapshots, weights = arrays.totals, arrays.snapshots, arrays.symbol_weights
    for index in range(stride):
        as_pointer(totals)[index] = index == 1
    for entry in range(symbol_count * stride):
        as_pointer(snapshots)[entry] = as_pointer(weights)[entry] = 0
    for offset in range(start, end):
        symbol, first = arrays.codes[offset], arrays.band_starts[offset + 1]
        if not 0 <= symbol < symbol_count:
            continue
        # In descending order, so that no step reads what this offset has added.
        for index in range(first + band - LANES, first - 1, -LANES):
            entry, total = symbol * stride + index, load(totals, index, LANES)
            arriving = total - load(snapshots, entry, LANES)  # Σ α[t, p] with next(p, symbol) here.
            beta = load(arrays.betas, (offset + 1 - start) * band + index - first, LANES)
            store(snapshots, entry, total)
            store(weights, entry, load(weights, entry, LANES) + arriving * beta)
            alpha = arriving * load(arrays.profile, entry, LANES)
            store(totals, index + 1, load(totals, index + 1, LANES) + alpha)
