"""The UB1 heuristic: Σ over symbols of the minimum remaining count of the symbol in any segment."""

from typing import NamedTuple

import numpy as np

from lcsqs.beam.core import FixedCutBeam, get_lane_count
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer, convert, load, minimum, store, sum_lanes
from lcsqs.strings.instance import Instance, allocate_padded_table


class Ub1Tables(NamedTuple):
    lanes: tuple[int, ...]  # Its length is the vector width.
    remaining: Ints  # [offset, symbol]
    baselines: Ints  # [segment, symbol]: the counts that remain after the segment's end


def compute_remaining_counts(instance: Instance) -> Ints:
    """Return [offset, symbol]: how often the symbol occurs in the rest of the string."""
    lanes = get_lane_count(instance.alphabet_size)
    # Small alphabets always use 16 bits, so that one compiled kernel serves most lengths.
    dtype = np.min_scalar_type(max(instance.max_count, 256 if instance.alphabet_size <= 4 else 0))
    table = allocate_padded_table(
        len(instance.codes), max(-(-instance.alphabet_size // lanes), 1) * lanes, dtype
    )
    _fill_counts(instance.codes, instance.starts, instance.ends, instance.alphabet_size, table)
    return table


def create_ub1_tables(instance: Instance, ends: Ints) -> Ub1Tables:
    table = instance.get_cached(compute_remaining_counts)
    return Ub1Tables((0,) * get_lane_count(instance.alphabet_size), table, table[ends])


@kernel
def _fill_counts(codes: Ints, starts: Ints, ends: Ints, alphabet_size: int, counts: Ints) -> None:
    stride, table = counts.shape[1], as_pointer(counts)
    for string in range(len(starts)):
        for offset in range(ends[string] - 1, starts[string] - 1, -1):
            for symbol in range(offset * stride, (offset + 1) * stride, 4):
                store(table, symbol, load(table, symbol + stride, 4))
            if 0 <= codes[offset] < alphabet_size:
                table[offset * stride + codes[offset]] += 1


def compute_ub1(counts: Ub1Tables, beam: FixedCutBeam, nodes: Ints, values: Floats) -> None:
    lanes, columns = counts.lanes, counts.remaining.shape[1]
    for node in range(len(values)):
        offsets, bound = as_pointer(nodes[node]), 0
        for block in range(0, columns, len(lanes)):
            min_counts = load(counts.baselines, 0, lanes) | -1
            for segment in range(len(beam.ends)):
                remaining = load(counts.remaining, offsets[segment] * columns + block, lanes)
                min_counts = minimum(
                    min_counts, remaining - load(counts.baselines, segment * columns + block, lanes)
                )
            bound += sum_lanes(convert(min_counts, np.int32))
        values[node] = bound
