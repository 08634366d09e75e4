"""The features of each candidate cut, for the position model.

Every string has the same number of evenly spaced candidates. Windows are fractions of its length
and values are ratios, so the features are independent of σ, m and n. Feature names are stored in
model files; in them, "word" is the best solution so far and "room" is the expected-length table.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lcsqs.models.composition import BINS, find_consensus
from lcsqs.models.cut_features import compute_imbalances
from lcsqs.runtime.arrays import Bits, Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError, require, require_choice
from lcsqs.runtime.jit import kernel
from lcsqs.strings.bit_parallel import Pair, compute_unbanded_length
from lcsqs.strings.heuristic_tables import compute_expected_length_table
from lcsqs.strings.instance import Instance

_WINDOWS = np.array([0.08, 0.18, 0.3, 0.42])
_SOLUTION_WINDOWS = np.array([0.15, 0.3])
_MAX_WINDOW_SCALE = 2000  # Longer strings get the windows of this length.
_STRINGS_PER_CALL = 16
# Only this many symbols of the solution on each side of the cut are used.
_MAX_SOLUTION_CONTEXT = 256
_MAX_MATCH, _MAX_SHORTFALL = 12.0, 6.0  # In standard deviations.

_MAX_STRINGS = 3000  # A network's layers take about 70 kB a string.
CENTRES = (np.arange(BINS) + 0.5) / BINS


class _FeatureGroup(NamedTuple):
    """Features that are computed together."""

    names: tuple[str, ...]
    compute: Callable[[Instance, Ints, Budget], Floats]  # Takes the best solution so far.
    estimate_work: Callable[[Floats], Floats]  # Maps each string's length to nominal seconds.
    uses_solution: bool = False


def _select_groups(names: Sequence[str]) -> list[_FeatureGroup]:
    return [group for group in _GROUPS if not set(names).isdisjoint(group.names)]


def check_position_features(names: Sequence[str]) -> None:
    require(names, "a model needs at least one feature")
    for name in names:
        require_choice("a position feature", name, [n for group in _GROUPS for n in group.names])


def uses_solution(names: Sequence[str]) -> bool:
    return any(group.uses_solution for group in _select_groups(names))


def estimate_position_work(instance: Instance, names: Sequence[str]) -> float:
    return sum(
        float(group.estimate_work(instance.lengths).sum()) for group in _select_groups(names)
    )


def _create_feature_cache(_: Instance) -> dict[_FeatureGroup, Floats]:
    return {}


def compute_position_features(
    instance: Instance, names: Sequence[str], solution: Ints, budget: Budget
) -> Floats:
    """Return [string, bin, feature]. `solution` is the best half so far, and may be empty."""
    if len(instance) > _MAX_STRINGS:
        raise PredictionUnavailableError(f"position features take at most {_MAX_STRINGS:,} strings")
    known = instance.get_cached(_create_feature_cache)
    columns: dict[str, Floats] = {}
    for group in _select_groups(names):
        if group.uses_solution and not len(solution):
            values = np.zeros((len(instance), BINS, len(group.names)), np.float32)
        elif group.uses_solution or group not in known:
            budget.charge(float(group.estimate_work(instance.lengths).sum()))
            values = known[group] = group.compute(instance, solution, budget).astype(np.float32)
        else:
            values = known[group]
        columns.update(zip(group.names, np.moveaxis(values, 2, 0)))
    return np.stack([columns[name] for name in names], axis=2)


def _get_cut_offsets(instance: Instance) -> Ints:
    return instance.starts[:, None] + (CENTRES * instance.lengths[:, None] + 0.5).astype(np.int64)


def _get_window_bounds(
    instance: Instance, offsets: Ints, windows: Floats
) -> tuple[Ints, Ints, Ints]:
    """Return the left, middle and right offsets for each string, cut and window."""
    scale = np.minimum(instance.lengths, _MAX_WINDOW_SCALE)[:, None, None]
    sizes = np.ceil(scale * windows).astype(np.int64)
    middle = np.repeat(offsets[:, :, None], len(windows), axis=2)
    left = np.maximum(middle - sizes, instance.starts[:, None, None])
    return left, middle, np.minimum(middle + sizes, instance.ends[:, None, None])


def _compute_lcs_lengths(
    instance: Instance, columns: Ints, ranges: tuple[Ints, ...], budget: Budget
) -> Ints:
    """Return the LCS length of `columns[a:b]` and `instance.codes[c:d]`, for `ranges` = (a, b, c,
    d).
    """
    code_count = len(instance.alphabet)
    # Symbols that match nothing get two unused codes.
    rows = np.where(instance.codes < 0, code_count, instance.codes).astype(np.uint32)
    columns = np.where(columns < 0, code_count + 1, columns).astype(np.uint32)
    pair = Pair(columns, rows, np.zeros((code_count + 2, 4), np.uint64))
    bounds = np.stack(np.broadcast_arrays(*ranges), axis=-1)
    lengths = np.empty(bounds.shape[:-1], np.float32)
    carries = np.empty(_MAX_WINDOW_SCALE, np.uint8)
    for first in range(0, len(bounds), _STRINGS_PER_CALL):
        if budget.expired:
            raise PredictionUnavailableError("the budget ended before its features were computed")
        part = slice(first, first + _STRINGS_PER_CALL)
        _fill_lengths(pair, bounds[part].reshape(-1, 4), carries, lengths[part].reshape(-1))
    return lengths


@kernel
def _fill_lengths(pair: Pair, bounds: Ints, carries: Bits, lengths: Floats) -> None:
    for index in range(len(bounds)):
        columns = pair.columns[bounds[index, 0] : bounds[index, 1]]
        rows = pair.rows[bounds[index, 2] : bounds[index, 3]]
        lengths[index] = compute_unbanded_length(Pair(columns, rows, pair.masks), carries)


def _compute_similarity_features(instance: Instance, solution: Ints, budget: Budget) -> Floats:
    left, middle, right = _get_window_bounds(instance, _get_cut_offsets(instance), _WINDOWS)
    shared = _compute_lcs_lengths(instance, instance.codes, (left, middle, middle, right), budget)
    size = np.maximum((right - left).max(axis=1, keepdims=True) / 2, 1)
    # Relative to the other strings' windows at this position, in standard deviations of an LCS
    # length.
    typical = np.median(shared / size, axis=0) if len(instance) > 2 else 0
    excess = shared / size - typical
    excess = (excess - np.median(excess, axis=1, keepdims=True)) * size ** (2 / 3)
    similarity = shared / size / np.maximum((shared / size).max(axis=1, keepdims=True), 1e-3)
    return np.dstack([similarity, np.clip(excess, -8, 8)])


def _compute_table_features(instance: Instance, solution: Ints, budget: Budget) -> Floats:
    offsets, lengths = _get_cut_offsets(instance), np.maximum(instance.lengths, 1)[:, None]
    left, middle, right = _get_window_bounds(instance, offsets, _WINDOWS)
    size = np.maximum((right - left).max(axis=1, keepdims=True) / 2, 1)
    alphabet_size = max(instance.alphabet_size, 1)
    table = compute_expected_length_table(instance, np.full(alphabet_size, 1 / alphabet_size))
    whole = np.maximum(table[instance.starts], 1e-3)[:, None]
    expected = size * (whole / lengths)[:, :, None]
    imbalance = np.array(
        [compute_imbalances(instance, i)[at - instance.starts[i]] for i, at in enumerate(offsets)]
    )
    return np.dstack(
        [
            np.broadcast_to(np.abs(CENTRES - 0.5), offsets.shape),
            np.abs(table[offsets] / whole - 0.5),
            (imbalance - imbalance.min(axis=1, keepdims=True)) / lengths,
            np.minimum((table[left] - table[middle]) / expected, 4),
            np.minimum((table[middle] - table[right]) / expected, 4),
        ]
    )


def _compute_composition_features(instance: Instance, solution: Ints, budget: Budget) -> Floats:
    consensus = find_consensus(instance)
    # The consensus has the bins of the longest string.
    positions = CENTRES * BINS * (instance.lengths / max(int(instance.lengths.max()), 1))[:, None]
    below, strings = positions.astype(np.int64), np.arange(len(instance))[:, None]
    lower, upper = consensus.match[strings, below], consensus.match[strings, below + 1]
    match = lower + (positions - below) * (upper - lower)
    best = match.max(axis=1, keepdims=True)
    variety = consensus.variety[strings, below]
    cumulative_variety = (np.cumsum(variety, axis=1) - variety / 2) / variety.sum(
        axis=1, keepdims=True
    )
    columns = np.broadcast_arrays(
        np.clip(match, -_MAX_MATCH, _MAX_MATCH),
        np.maximum(match - best, -_MAX_SHORTFALL),
        np.log1p(np.abs(np.arange(BINS) - match.argmax(axis=1, keepdims=True))),
        min(np.median(best), _MAX_MATCH),
        consensus.repetition,
        consensus.period / BINS,
        variety,
        np.log1p(np.abs(cumulative_variety - 0.5) * BINS),
        1 / np.sqrt(len(instance)),
    )
    return np.stack(columns, axis=2, dtype=np.float32)


def _compute_solution_span_features(instance: Instance, solution: Ints, budget: Budget) -> Floats:
    offsets, lengths = _get_cut_offsets(instance), np.maximum(instance.lengths, 1)[:, None]
    starts, ends = instance.starts[:, None], instance.ends[:, None]
    head, tail = solution[:_MAX_SOLUTION_CONTEXT], solution[-_MAX_SOLUTION_CONTEXT:]
    after = instance.embed(head, offsets.ravel()).reshape(offsets.shape)
    reversed_offsets = starts + ends - offsets
    before = instance.reversed.embed(tail[::-1], reversed_offsets.ravel()).reshape(offsets.shape)
    # The expected number of random symbols that embed in half a string.
    random_length = lengths / max(instance.alphabet_size, 1) / 2
    return np.dstack(
        [
            np.broadcast_to(np.minimum(len(solution) / random_length, 5), offsets.shape),
            (after <= ends) & (before <= ends),
            np.where(before <= ends, (before - reversed_offsets) / lengths, 1),
            np.where(after <= ends, (after - offsets) / lengths, 1),
        ]
    )


def _compute_solution_match_features(instance: Instance, solution: Ints, budget: Budget) -> Floats:
    head, tail = solution[:_MAX_SOLUTION_CONTEXT], solution[-_MAX_SOLUTION_CONTEXT:]
    left, middle, right = _get_window_bounds(
        instance, _get_cut_offsets(instance), _SOLUTION_WINDOWS
    )
    whole = np.array(0), np.array(len(head))
    matches = np.dstack(
        [
            _compute_lcs_lengths(instance, tail, (*whole, left, middle), budget),
            _compute_lcs_lengths(instance, head, (*whole, middle, right), budget),
        ]
    )
    return (matches - matches.max(axis=1, keepdims=True)) / len(head) * 4 + 1


def _get_window_scale(lengths: Floats) -> Floats:
    return np.minimum(lengths, _MAX_WINDOW_SCALE)


_SIDES = ("left", "right")
_GROUPS = (
    _FeatureGroup(
        (
            *("position", "position-by-room", "imbalance"),
            *(f"complexity-{side}-{w}" for side in _SIDES for w in _WINDOWS),
        ),
        _compute_table_features,
        lambda lengths: 1.2e-5 + 6e-9 * lengths,
    ),
    _FeatureGroup(
        tuple(f"{kind}-{w}" for kind in ("similarity", "excess-similarity") for w in _WINDOWS),
        _compute_similarity_features,
        lambda lengths: (
            5e-5 + 1.2e-7 * _get_window_scale(lengths) + 1.3e-10 * _get_window_scale(lengths) ** 2
        ),
    ),
    _FeatureGroup(
        (
            *("profile-match", "profile-shortfall", "profile-distance", "profile-strength"),
            *("profile-repetition", "profile-period", "variety", "position-by-variety", "strings"),
        ),
        _compute_composition_features,
        lambda lengths: 1.2e-3 / len(lengths) + 2.5e-5 + 2e-9 * lengths,
    ),
    _FeatureGroup(
        ("word-length", "word-fits", "word-span-left", "word-span-right"),
        _compute_solution_span_features,
        lambda lengths: 3e-6 + 1.2e-8 * _get_window_scale(lengths),
        uses_solution=True,
    ),
    _FeatureGroup(
        tuple(f"word-match-{side}-{w}" for side in _SIDES for w in _SOLUTION_WINDOWS),
        _compute_solution_match_features,
        lambda lengths: 1.5e-5 + 1.5e-7 * _get_window_scale(lengths),
        uses_solution=True,
    ),
)
# The default leaves out the features that need an LCS, which cost many times all the others.
POSITION_FEATURES = tuple(
    name
    for group in _GROUPS
    if group.compute not in (_compute_similarity_features, _compute_solution_match_features)
    for name in group.names
)
