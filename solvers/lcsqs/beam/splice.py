"""Splicing of two feasible solutions: each is used in the regions where it has more symbols.

Two cursors scan the segments, one along each solution. Whenever one cursor could finish the other's
solution with a greater total length than the other cursor will, it replaces that cursor.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance

SPLICE_WORK = 3e-9  # Nominal seconds for each symbol and span.


class SpliceParent(NamedTuple):
    solution: Ints
    # [offset]: the length of the longest suffix of the solution that embeds from there
    suffix_table: Floats


class _Cursors(NamedTuple):
    offsets: Ints  # [cursor, segment]
    offset_sums: Ints  # [cursor]
    lengths: Ints  # [cursor]: the length of its prefix
    remaining: Ints  # [cursor]: the length of the suffix that it will append
    last: Ints  # [cursor]: its latest step, or -1
    symbols: Ints  # [step]
    previous_steps: Ints  # [step]: the one before it


def splice_solutions(
    instance: Instance, starts: Ints, new: SpliceParent, old: SpliceParent
) -> Ints:
    """Return a solution at least as long as both parents. On ties it follows `new`."""
    parents = tuple(
        SpliceParent(np.ascontiguousarray(solution, np.int32), suffix_table)
        for solution, suffix_table in (new, old)
    )
    steps = 2 * (len(new.solution) + len(old.solution))
    cursors = _Cursors(
        offsets=np.array([starts, starts], np.int64),
        offset_sums=np.zeros(2, np.int64),
        lengths=np.zeros(2, np.int64),
        remaining=np.array([len(new.solution), len(old.solution)]),
        last=np.full(2, -1),
        symbols=np.empty(steps, np.int32),
        previous_steps=np.empty(steps, np.int64),
    )
    solution = np.empty(steps, np.int32)
    length = _run_cursors(instance.successors, parents, cursors, solution)
    return max(solution[:length].copy(), new.solution, old.solution, key=len)


@kernel
def _run_cursors(
    successors: Ints, parents: tuple[SpliceParent, ...], cursors: _Cursors, solution: Ints
) -> int:
    offsets, offset_sums, lengths, remaining, last, symbols, previous_steps = cursors
    for step in range(len(symbols)):
        if remaining[0] == remaining[1] == 0:
            break
        active = int(remaining[0] == 0 or (remaining[1] > 0 and offset_sums[1] < offset_sums[0]))
        other, current, suffix_table = (
            1 - active,
            as_pointer(offsets[active]),
            as_pointer(parents[1 - active].suffix_table),
        )
        symbol = parents[active].solution[len(parents[active].solution) - remaining[active]]
        min_suffix, total = np.float32(np.inf), 0
        for segment in range(offsets.shape[1]):
            current[segment] += as_pointer(successors)[
                current[segment] * successors.shape[1] + symbol
            ]
            min_suffix, total = (
                min(min_suffix, suffix_table[current[segment]]),
                total + current[segment],
            )
        symbols[step], previous_steps[step], last[active], offset_sums[active] = (
            symbol,
            last[active],
            step,
            total,
        )
        lengths[active], remaining[active] = lengths[active] + 1, remaining[active] - 1
        if lengths[active] + int(min_suffix) > lengths[other] + remaining[other]:
            lengths[other], remaining[other] = lengths[active], int(min_suffix)
            last[other], offset_sums[other] = step, total
            for segment in range(offsets.shape[1]):
                offsets[other, segment] = current[segment]
    winner = int(lengths[1] > lengths[0])
    step = last[winner]
    for position in range(lengths[winner] - 1, -1, -1):
        solution[position], step = symbols[step], previous_steps[step]
    return lengths[winner]
