"""Beam search with soft cuts: every node tracks several candidate cuts per string."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lcsqs.beam.candidate_symbols import (
    SelectionWorkspace,
    WholeAlphabet,
    create_symbol_selector,
    estimate_selection_work,
    select_candidate_symbols,
)
from lcsqs.beam.core import (
    INFEASIBLE_SCORE,
    Backpointers,
    WidthSchedule,
    get_lane_count,
    select_top_k,
)
from lcsqs.beam.probability import compute_log_probability
from lcsqs.beam.profile import ProfileTable
from lcsqs.beam.soft_scoring import (
    CUT_BITS,
    FIRST_SLOTS,
    GRID_LAST,
    GRID_SCALE,
    GRID_SHIFT,
    MAX_CANDIDATE_SYMBOLS,
    NO_PROFILE,
    SECOND_SLOTS,
    CutLayout,
    SoftCutNodes,
    SoftCutScorer,
    extend_string,
)
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance, allocate_padded_table

_POINTS_PER_DEVIATION = 8
# The probability grid is shifted, not recomputed, for this many standard deviations of k.
_GRID_REUSE_DEVIATIONS = 1 / 3
# Reserved per node and string. Hypotheses merge quickly; until then the beam is narrower.
_ENTRIES_PER_STRING = 5
# Nominal seconds, as (fixed cost, cost per lane).
_ENTRY_WORK, _FILL_WORK, _NODE_WORK = (4.2e-9, 2.4e-10), (3.4e-9, 1.6e-9), (2.4e-8, 4.4e-9)
_EMPTY_PROFILE = ProfileTable(np.empty((0, 0), np.int16), np.empty(0, np.int32))
_STRING_WORK, _GRID_WORK = 7e-8, 6.5e-6


class _LevelCostModel(NamedTuple):
    """Counts per string and level on random strings, fitted to measurements.

    Cache fills = base_fills · width^(power + power_per_log_lane · log(lanes)).
    """

    entries: float  # Per node.
    base_fills: float
    power: float
    power_per_log_lane: float


_ONE_CUT, _MANY_CUTS = _LevelCostModel(2, 5, 0.33, 0.06), _LevelCostModel(4.2, 17, 0.45, 0.065)


@dataclass(frozen=True)
class ProbabilityModel:
    """Scores a range with table value r as log P(k, length_scale · r / match_probability) +
    linear_weight · r.

    k is `target` minus the depth.
    """

    table: Floats  # [offset]: the expected solution length that can follow
    # The probability that a string symbol equals the next solution symbol.
    match_probability: float
    target: int  # The expected solution length.
    # Above 1 for a planted solution, which embeds more densely than a random one.
    length_scale: float = 1.0
    linear_weight: float = 0.001
    profile: ProfileTable | None = None  # Fitted for `target`.


class _LevelState(NamedTuple):
    alphabet_size: int
    target: int
    copies: int
    match_probability: float
    length_scale: float
    parents: Ints  # [node]
    symbols: Ints  # [node]
    order: Ints
    buckets: Ints
    symbol_selector: SelectionWorkspace | WholeAlphabet
    depth: Ints  # [1], as are the following
    size: Ints
    best: Ints  # The index of the best node.
    grid_length: Ints  # The k for which the probability grid was computed.
    entries: Ints  # Counters for the cost model.
    scored: Ints
    grid_count: Ints


def get_vector_width(alphabet_size: int) -> int:
    return get_lane_count(alphabet_size, MAX_CANDIDATE_SYMBOLS)


def estimate_bytes_per_node(instance: Instance, strings: int, cuts: int, target: int) -> int:
    """Return the memory per unit of beam width."""
    entries = strings * min(cuts + 1, _ENTRIES_PER_STRING)
    return 8 * (entries + strings) + 4 * target + 12 * get_vector_width(instance.alphabet_size) + 64


def estimate_level_work(instance: Instance, strings: int, cuts: int, width: float) -> float:
    """Return the expected work of one level, in nominal seconds."""
    model = _ONE_CUT if cuts == 1 else _MANY_CUTS
    power = model.power + model.power_per_log_lane * math.log(
        get_vector_width(instance.alphabet_size)
    )
    fills = min(model.base_fills * width**power, 2 * cuts * width)
    return _compute_work(instance, strings, model.entries * strings * width, fills * strings, width)


def _compute_work(
    instance: Instance, strings: float, entries: float, fills: float, nodes: float
) -> float:
    lanes = get_vector_width(instance.alphabet_size)
    terms = zip((entries, fills, nodes), (_ENTRY_WORK, _FILL_WORK, _NODE_WORK))
    work = sum(count * (fixed + lanes * per_lane) for count, (fixed, per_lane) in terms)
    return instance.cache_miss_factor * work + strings * (
        _STRING_WORK + estimate_selection_work(instance)
    )


def run_soft_cut_beam(
    instance: Instance,
    layout: CutLayout,
    probability_model: ProbabilityModel,
    width: int,
    budget: Budget,
    is_adaptive: bool = False,
    initial_width: int = 0,
) -> tuple[Ints, int]:
    """Return a solution that is feasible for `layout`, and the size of the final beam.

    If `is_adaptive`, the width starts at `initial_width` and adapts, up to `width`, so that the
    search ends as `budget` expires.
    """
    lanes, (strings, cuts) = get_vector_width(instance.alphabet_size), layout.cuts.shape
    required_bytes = width * estimate_bytes_per_node(
        instance, strings, cuts, probability_model.target
    )
    require_memory(required_bytes, f"a beam of width {width:,}")
    slots = FIRST_SLOTS + SECOND_SLOTS
    scorer = SoftCutScorer(
        (0,) * lanes,
        instance.successors,
        probability_model.table,
        log_probabilities=np.empty(
            int(3 * _POINTS_PER_DEVIATION * (probability_model.target**0.5 + 30)), np.float32
        ),
        grid=np.zeros(3, np.float32),
        linear_weight=np.float32(probability_model.linear_weight / math.log(2)),
        factors=allocate_padded_table(slots, lanes, np.float32, zeroed=False),
        tags=np.zeros(slots, np.int64),
        sums=np.empty(width * lanes, np.float32),
        candidate_symbols=np.minimum(np.arange(lanes, dtype=np.int32), instance.alphabet_size - 1),
        fill_count=_create_counter(0),
        profile=probability_model.profile or _EMPTY_PROFILE,
        profile_steps=np.full(2, NO_PROFILE),
    )
    capacity = strings * max(width * min(cuts + 1, _ENTRIES_PER_STRING), min(width, 8) * (cuts + 1))
    even, odd = (
        SoftCutNodes(
            np.empty(capacity + 1, np.uint32),
            np.empty((strings, width + 1), np.int32),
            np.empty(width, np.int32),
        )
        for _ in range(2)
    )
    hypotheses = (layout.second_starts - layout.second_starts[:, :1]) << CUT_BITS | np.arange(cuts)
    root = np.column_stack([layout.starts, hypotheses])
    odd.entries[: root.size] = root.ravel()
    odd.entry_starts[:, :2] = (np.arange(strings)[:, None] + [0, 1]) * (cuts + 1)
    level = _LevelState(
        instance.alphabet_size,
        probability_model.target,
        instance.copies,
        float(probability_model.match_probability),
        float(probability_model.length_scale),
        parents=np.zeros(width, np.int32),
        symbols=np.full(width, -1, np.int32),
        order=np.empty(width * lanes, np.int32),
        buckets=np.empty(width * lanes + 1, np.int32),
        symbol_selector=create_symbol_selector(instance),
        depth=_create_counter(0),
        size=_create_counter(1),
        best=_create_counter(0),
        grid_length=_create_counter(0),
        entries=_create_counter(0),
        scored=_create_counter(0),
        grid_count=_create_counter(0),
    )

    def advance(block: Ints) -> tuple[int, float]:
        level.entries[0] = level.scored[0] = level.grid_count[0] = scorer.fill_count[0] = 0
        filled = _advance_levels(scorer, layout, level, (even, odd), block)
        counts = int(level.entries[0]), int(scorer.fill_count[0]), int(level.scored[0])
        grid_count = (
            int(level.grid_count[0]) * _GRID_WORK * (1 + probability_model.target**0.5 / 10)
        )
        return filled, _compute_work(instance, strings * filled, *counts) + grid_count

    backpointers = Backpointers(width, instance.stride)
    schedule = WidthSchedule(
        lambda w: estimate_level_work(instance, strings, cuts, w),
        probability_model.target if is_adaptive else 0,
        initial_width,
    )
    backpointers.run_levels(
        advance, int((layout.cuts[:, -1] - layout.starts).min()), schedule, budget
    )
    return backpointers.trace_solution(int(level.best[0])), int(level.size[0])


def _create_counter(value: int) -> Ints:
    return np.array([value], np.int64)


@kernel
def _advance_levels(
    scorer: SoftCutScorer,
    layout: CutLayout,
    level: _LevelState,
    nodes: tuple[SoftCutNodes, SoftCutNodes],
    block: Ints,
) -> int:
    strings = len(layout.starts)
    for filled in range(len(block)):
        depth, size, best = level.depth[0], level.size[0], level.best[0]
        new, old = nodes[depth & 1], nodes[1 - (depth & 1)]
        _update_probability_grid(scorer, level, max(level.target - depth - 1, 1))
        if len(scorer.profile.band_starts):
            # The first copy of a square ends at a cut, which β does not distinguish.
            step = min(depth + 1, level.target - 1)
            scorer.profile_steps[0] = step if level.copies == 1 else NO_PROFILE
            scorer.profile_steps[1] = step + (level.copies - 1) * level.target
        for node in range(size):
            new.sizes[node] = 0
            for lane in range(len(scorer.lanes)):
                scorer.sums[node * len(scorer.lanes) + lane] = (
                    INFEASIBLE_SCORE if lane >= level.alphabet_size else 0.0
                )
        parents, symbols, written = level.parents[:size], level.symbols[:size], 0
        select_candidate_symbols(level.symbol_selector, scorer, layout, old, parents, symbols, best)
        for string in range(strings):
            visit_id = depth * strings + string + 1
            written = extend_string(
                scorer, layout, string, old, new, parents, symbols, parents[best], visit_id, written
            )
        level.entries[0] += written
        level.scored[0] += size
        if not _select_children(scorer, level, new, block[filled]):
            return filled
    return len(block)


@subroutine
def _update_probability_grid(scorer: SoftCutScorer, level: _LevelState, k: int) -> None:
    """Tabulate log2 P(k, r) over r. For large k, one shifted grid serves several levels."""
    step = max(
        int(math.sqrt(level.grid_length[0]) / level.match_probability / _POINTS_PER_DEVIATION), 1
    )
    length_difference = level.grid_length[0] - k
    if (
        0 <= length_difference <= _GRID_REUSE_DEVIATIONS * math.sqrt(k) - 1
        or length_difference == 0
    ):
        scorer.grid[GRID_SHIFT] = length_difference / level.match_probability / step
        return
    level.grid_length[0] = k
    level.grid_count[0] += 1
    step = max(int(math.sqrt(k) / level.match_probability / _POINTS_PER_DEVIATION), 1)
    last = min(
        int((k + 6 * math.sqrt(k) + 10) / level.match_probability / step),
        len(scorer.log_probabilities) - 2,
    )
    for point in range(last + 2):
        # A range shorter than k is penalised but feasible, since a shorter solution may still
        # embed.
        shortfall = max(k - point * step, 0)
        log_probability = compute_log_probability(
            k, point * step + shortfall, level.match_probability
        ) + shortfall * math.log(level.match_probability)
        scorer.log_probabilities[point] = log_probability / math.log(2)
    scorer.grid[GRID_SCALE] = level.length_scale / level.match_probability / step
    scorer.grid[GRID_SHIFT], scorer.grid[GRID_LAST] = 0, last


@subroutine
def _select_children(
    scorer: SoftCutScorer, level: _LevelState, nodes: SoftCutNodes, kept_children: Ints
) -> bool:
    """Make the best children the next level, and return False if none is feasible.

    They are ordered by last symbol and then by parent, so that adjacent nodes share cached factors.
    """
    lanes, width, sums = len(scorer.lanes), len(kept_children), as_pointer(scorer.sums)
    depth, size = level.depth[0], level.size[0]
    kept = rank = 0
    free_entries, k = len(nodes.entries) - 1, width + width // 8
    while kept < width and free_entries >= 0:
        ranked = select_top_k(scorer.sums, size * lanes, k, level.order, level.buckets)
        while rank < ranked and kept < width and free_entries >= 0:
            child = level.order[rank]
            rank += 1
            last = kept_children[kept - 1] if kept else -1
            # Equal scores after the same symbol almost always mean duplicate nodes.
            if not (kept and sums[child] == sums[last] and child % lanes == last % lanes):
                free_entries -= nodes.sizes[child // lanes]
                kept_children[kept] = child
                kept += free_entries >= 0
        if ranked < k:
            break
        k = 2 * ranked
    if kept == 0:
        return False
    best = kept_children[0]
    for node in range(kept):
        sums[kept_children[node]] = -INFEASIBLE_SCORE
    node = 0
    for lane in range(min(level.alphabet_size, lanes)):
        symbol = scorer.candidate_symbols[lane]
        for parent in range(size):
            child = parent * lanes + lane
            if sums[child] > -INFEASIBLE_SCORE / 2:
                kept_children[node] = parent * scorer.successors.shape[1] + symbol
                level.parents[node], level.symbols[node] = parent, symbol
                if child == best:
                    level.best[0] = node
                node += 1
    level.depth[0], level.size[0] = depth + 1, kept
    return True
