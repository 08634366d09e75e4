"""Many short UB1 beam searches on one instance, without returning to Python between them."""

import numpy as np

from lcsqs.beam.core import FixedCutBeam
from lcsqs.beam.fixed_cuts import (
    advance_levels,
    count_level_nodes,
    create_beam,
    estimate_level_work,
    run_fixed_cut_beam,
)
from lcsqs.beam.preselection import Preselection, create_preselection
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance

_WORK_PER_CALL = 0.2  # An upper bound. Ctrl-C is checked only between calls.
_INFEASIBLE = -1


def compute_beam_lengths(instance: Instance, starts: Ints, ends: Ints, width: int) -> Ints:
    """Return the verified length that `run_fixed_cut_beam` finds for each row of `starts` and
    `ends`.
    """
    lengths = np.zeros(len(starts), np.int64)
    max_depth, segment_count = int((ends - starts).min(axis=1).max()), starts.shape[1]
    if not (instance.alphabet_size and max_depth):
        return lengths
    batch_size = int(
        _WORK_PER_CALL / (max_depth * estimate_level_work(instance, segment_count, "ub1", width))
    )
    if batch_size:
        beam = create_beam(instance, starts[0], ends[0].copy(), width, "ub1")
        levels = np.empty((max_depth, count_level_nodes("ub1", width)), np.int32)
        solution = np.empty(max_depth, np.int32)
        for first in range(0, len(starts), batch_size):
            batch = slice(first, first + batch_size)
            scorer = create_preselection(instance, "ub1", ends[batch].ravel(), width)
            _run_searches(
                scorer, beam, starts[batch], ends[batch], levels, solution, lengths[batch]
            )
    else:
        for index, (start_offsets, end_offsets) in enumerate(zip(starts, ends)):
            solution = run_fixed_cut_beam(
                instance, start_offsets, end_offsets, width, "ub1", Budget()
            )
            is_feasible = (instance.embed(solution, start_offsets) <= end_offsets).all()
            lengths[index] = len(solution) if is_feasible else _INFEASIBLE
    if (lengths == _INFEASIBLE).any():
        raise InvalidSolutionError("a beam search returned an infeasible solution")
    return lengths


@kernel
def _run_searches(
    scorer: Preselection,
    beam: FixedCutBeam,
    starts: Ints,
    ends: Ints,
    levels: Ints,
    solution: Ints,
    lengths: Ints,
) -> None:
    """UB1's `baselines` cover the segments of all searches.

    Each search copies its own to the front.
    """
    segment_count, stride, counts = starts.shape[1], beam.successors.shape[1], scorer.heuristic
    baselines, baselines_per_search = (
        as_pointer(counts.baselines),
        segment_count * counts.baselines.shape[1],
    )
    for search in range(len(lengths)):
        for entry in range(baselines_per_search):
            baselines[entry] = baselines[search * baselines_per_search + entry]
        for segment in range(segment_count):
            beam.offsets[0, 0, segment], beam.ends[segment] = (
                starts[search, segment],
                ends[search, segment],
            )
        beam.size[0], beam.parity[0] = 1, 0
        depth, node = advance_levels(scorer, beam, levels), 0
        for level in range(depth - 1, -1, -1):
            node, solution[level] = divmod(levels[level, node], stride)
        lengths[search] = (
            depth if _is_feasible(beam, starts[search], solution, depth) else _INFEASIBLE
        )


@inlined
def _is_feasible(beam: FixedCutBeam, starts: Ints, solution: Ints, length: int) -> bool:
    stride, successors = beam.successors.shape[1], as_pointer(beam.successors)
    for segment in range(len(starts)):
        offset = starts[segment]
        for level in range(length):
            offset += successors[offset * stride + solution[level]]
        if offset > beam.ends[segment]:
            return False
    return True
