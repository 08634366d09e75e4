"""One beam search of a configuration, with the width that its budget and memory allow."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lcsqs.beam import fixed_cuts, soft_cuts
from lcsqs.beam.min_remaining import MinRemainingHeuristic
from lcsqs.beam.profile import fit_profile
from lcsqs.beam.splice import SPLICE_WORK, SpliceParent, splice_solutions
from lcsqs.portfolio.configs import BeamConfig, Heuristic, TableKind
from lcsqs.portfolio.problem import BeamInput, Segments, SubsequenceProblem
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.strings.heuristic_tables import TABLE_WORK_PER_OFFSET, compute_suffix_match_table

_SETUP_WORK = 1.2e-4
_WORK_PER_CUT = 2e-8  # For placing a candidate cut, and tracking it until it merges.
_MAX_TIE_BREAK = 0.9
_WIDTH_PRECISION = 1.1  # The initial width is found to within this factor.
_MAX_WIDTH_GROWTH = 2.0  # A beam may grow to this multiple of its initial width.


class WidthLimit(NamedTuple):
    max_width: int = fixed_cuts.MAX_WIDTH
    max_bytes: float = math.inf
    is_fixed: bool = False  # Start at `max_width` even if the budget will not last.


class BeamResult(NamedTuple):
    solution: Ints
    score: float  # The length, plus a tie-break below 1 that grows with the final beam size.


def estimate_beam_work(
    problem: SubsequenceProblem, config: BeamConfig, length: int, width: float
) -> float:
    """Return the nominal seconds of a search for `length` symbols, excluding its tables."""
    instance = problem.instance
    if config.heuristic is Heuristic.PROBABILITY:
        string_count, cut_count = problem.get_layout_shape(len(instance), width)
        level_work = soft_cuts.estimate_level_work(instance, string_count, cut_count, width)
        return _SETUP_WORK + _WORK_PER_CUT * string_count * cut_count + length * level_work
    segment_count, name = instance.copies * len(instance), config.heuristic.value
    work = _SETUP_WORK + length * fixed_cuts.estimate_level_work(
        instance, segment_count, name, width
    )
    if config.table is TableKind.SUFFIX_MATCH:
        work += 3 * TABLE_WORK_PER_OFFSET * len(instance.codes)
    return work


def run_beam(
    problem: SubsequenceProblem, beam_input: BeamInput, limit: WidthLimit, budget: Budget
) -> BeamResult:
    """Return a feasible solution, in the forward direction."""
    budget.charge(_SETUP_WORK)
    config, tie_break = beam_input.config, 0.0
    if config.heuristic is Heuristic.PROBABILITY:
        solution, tie_break = _run_soft_cuts(problem, beam_input, limit, budget)
    elif config.table is TableKind.SUFFIX_MATCH:
        solution = _run_local_pass(beam_input, problem.get_segments(beam_input), limit, budget)
    else:
        segments = problem.get_segments(beam_input)
        solution = _run_fixed_cuts(beam_input, segments, beam_input.table, limit, budget)
    if len(beam_input.string_indices) < len(beam_input.instance):
        solution = beam_input.instance.trim(solution)
    solution = solution[::-1].copy() if config.backward else solution
    return BeamResult(solution, len(solution) + tie_break)


def _choose_widths(
    estimate_level_work: Callable[[float], float],
    node_bytes: int,
    level_count: int,
    limit: WidthLimit,
    budget: Budget,
) -> tuple[int, int]:
    """Return the initial width, at which the search just uses up `budget`, and the maximum."""
    if limit.is_fixed:
        return limit.max_width, limit.max_width
    max_width = max(min(limit.max_width, limit.max_bytes / node_bytes), 1)
    low, high, work = 1.0, max_width * _WIDTH_PRECISION, budget.remaining_work / level_count
    while high > low * _WIDTH_PRECISION:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if estimate_level_work(middle) <= work else (low, middle)
    initial_width = round(min(low * _WIDTH_PRECISION, max_width))
    return initial_width, round(min(low * _MAX_WIDTH_GROWTH + 1, max_width))


def _run_soft_cuts(
    problem: SubsequenceProblem, beam_input: BeamInput, limit: WidthLimit, budget: Budget
) -> tuple[Ints, float]:
    instance, config, target = beam_input.instance, beam_input.config, beam_input.target
    if config.incumbent_weight and len(beam_input.solution):
        beam_input = replace(beam_input, table=_mix_in_incumbent(beam_input))
        budget.charge(2 * TABLE_WORK_PER_OFFSET * len(instance.codes))
    profile = None
    if config.sweep_count:
        with suppress(BudgetExhaustedError):
            profile = fit_profile(beam_input.to_profile_problem(), config.sweep_count, budget)
    shape = problem.get_layout_shape(len(beam_input.string_indices), math.inf)
    initial_width, max_width = _choose_widths(
        lambda width: soft_cuts.estimate_level_work(instance, *shape, width),
        soft_cuts.estimate_bytes_per_node(instance, *shape, target),
        target,
        limit,
        budget,
    )
    layout = problem.get_layout(beam_input, initial_width)
    budget.charge(_WORK_PER_CUT * layout.cuts.size)
    model = soft_cuts.ProbabilityModel(
        beam_input.table,
        beam_input.match_probability,
        target,
        config.length_scale,
        config.linear_weight,
        profile,
    )
    solution, final_size = soft_cuts.run_soft_cut_beam(
        instance, layout, model, max_width, budget, is_adaptive=True, initial_width=initial_width
    )
    return solution, _MAX_TIE_BREAK * math.log(final_size) / math.log(max_width + 1)


def _mix_in_incumbent(beam_input: BeamInput) -> Floats:
    """Return w · suffix matches + (1 − w) · expected lengths, with both on the same scale."""
    instance, config = beam_input.instance, beam_input.config
    sequence, weight = np.tile(beam_input.solution, instance.copies), config.incumbent_weight
    table = compute_suffix_match_table(
        instance, instance.starts - 1, instance.ends, sequence, config.slack_scale
    )
    table *= weight * float(beam_input.table[instance.starts].min()) / len(sequence)
    table += (1 - weight) * beam_input.table
    return table


def _run_fixed_cuts(
    beam_input: BeamInput, segments: Segments, table: Floats, limit: WidthLimit, budget: Budget
) -> Ints:
    instance, config, target = beam_input.instance, beam_input.config, beam_input.target
    segment_count, name = len(segments.starts), config.heuristic.value
    heuristic: fixed_cuts.FixedCutHeuristic = name
    if config.heuristic is Heuristic.MIN_REMAINING:
        baselines = segments.baselines.astype(np.float32)
        heuristic = MinRemainingHeuristic(
            table, baselines, instance.copies, config.mean_weight, config.length_weight
        )
    initial_width, max_width = _choose_widths(
        lambda width: fixed_cuts.estimate_level_work(instance, segment_count, name, width),
        fixed_cuts.estimate_bytes_per_node(instance, segment_count, name, target),
        target,
        limit,
        budget,
    )
    return fixed_cuts.run_fixed_cut_beam(
        instance,
        segments.starts,
        segments.ends,
        max_width,
        heuristic,
        budget,
        target,
        initial_width,
    )


def _run_local_pass(
    beam_input: BeamInput, segments: Segments, limit: WidthLimit, budget: Budget
) -> Ints:
    """Search near a known solution. The result may gain and lose, so the two are spliced."""
    instance, config = beam_input.instance, beam_input.config

    def create_parent(solution: Ints) -> SpliceParent:
        budget.charge(TABLE_WORK_PER_OFFSET * len(instance.codes))
        table = compute_suffix_match_table(
            instance, segments.starts, segments.ends, solution, config.slack_scale
        )
        return SpliceParent(solution, table)

    old = create_parent(beam_input.solution)
    table, baselines = old.suffix_table, segments.baselines.copy()
    if weight := config.column_table_weight:
        columns, string_count = beam_input.table, len(beam_input.string_indices)
        scale = weight * instance.copies * len(old.solution) / max(float(columns.max()), 1)
        table = (1 - weight) * table + scale * columns
        # Only the first copies of a square end before the last column.
        baselines[:-string_count] = scale * np.median(columns[segments.ends[:string_count]])
    segments = segments._replace(baselines=baselines)
    new = create_parent(_run_fixed_cuts(beam_input, segments, table, limit, budget))
    budget.charge(SPLICE_WORK * len(new.solution) * len(segments.starts))
    return splice_solutions(instance, segments.starts, new, old)
