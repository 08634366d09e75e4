"""Multiple alignment of homologous strings: each is aligned to the consensus of a sample."""

import functools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.jit import kernel
from lcsqs.strings.alignment import INSERTED, MIN_WORK_PER_SYMBOL, align_to_reference
from lcsqs.strings.anchors import UNKNOWN, build_kmer_index
from lcsqs.strings.instance import Instance, translate_codes

# Symbols of a larger alphabet share classes, which suffices for alignment.
_MAX_SYMBOL_CLASSES = 32
_CONSENSUS_SAMPLE_SIZE = 16
_CONSENSUS_ROUNDS = 2
_CONSENSUS_WORK_MARGIN = 2  # Divergent strings take longer to align than the minimum.
_CONVERGED_IDENTITY = 0.98  # A reference that the sample matches this well is not refined further.
_CELLS_PER_STRING = 300_000  # Sets the band's width where there are no anchors.
_MIN_BAND_HALF_WIDTH = 48


class ColumnProfile(NamedTuple):
    """Per-column counts of an alignment."""

    symbol_counts: Ints  # [column, symbol class]
    insertion_counts: Ints  # [column, symbol class]: the first symbol inserted before the column
    coverage_changes: Ints  # [column]: strings that start here, minus those that ended just before
    insertion_lengths: Ints  # [column]: the total number of symbols inserted before it


@dataclass(frozen=True)
class MultipleAlignment:
    consensus: Ints  # [column]: a symbol class
    positions: Ints  # [offset]: the column of the symbol at the offset, or INSERTED
    preceding_columns: Ints  # [offset]: the number of columns before the offset
    profile: ColumnProfile

    def __len__(self) -> int:
        return len(self.consensus)

    @cached_property
    def consensus_counts(self) -> Ints:
        """For each column, the count of its most frequent symbol."""
        return functools.reduce(np.maximum, self.profile.symbol_counts[: len(self)].T)

    @cached_property
    def coverage(self) -> Ints:
        """For each column, the number of strings whose aligned range includes it."""
        return np.cumsum(self.profile.coverage_changes[: len(self)])


def get_symbol_classes(instance: Instance, codes: Ints | None = None) -> Ints:
    """Map `codes` (default: all) to one-byte classes.

    Symbols that no solution can contain are UNKNOWN.
    """
    classes = np.full(len(instance.alphabet) + 1, UNKNOWN, np.uint8)
    classes[: instance.alphabet_size] = np.arange(instance.alphabet_size) % _MAX_SYMBOL_CLASSES
    codes = instance.codes if codes is None else np.ascontiguousarray(codes)
    class_codes = np.empty(len(codes), np.uint8)
    translate_codes(codes, classes, class_codes)
    return class_codes


def find_conserved_offsets(instance: Instance, alignment: MultipleAlignment) -> Ints:
    """Return the first string's offsets in the columns where all strings have the same symbol."""
    offsets = instance.starts[0] + np.flatnonzero(
        alignment.positions[: instance.ends[0]] != INSERTED
    )
    consensus_counts = alignment.consensus_counts
    if instance.alphabet_size > _MAX_SYMBOL_CLASSES:  # Symbols of one class may differ.
        column_symbols = np.full(len(alignment) + 1, -1)
        column_symbols[alignment.positions[offsets]] = instance.codes[offsets]
        same = (alignment.positions != INSERTED) & (
            column_symbols[alignment.positions] == instance.codes
        )
        consensus_counts = np.minimum(
            consensus_counts, np.bincount(alignment.positions[same], minlength=len(alignment))
        )
    return offsets[consensus_counts[alignment.positions[offsets]] == len(instance)]


def align_strings(
    instance: Instance, budget: Budget | None = None, first: int | None = None
) -> MultipleAlignment | None:
    """Return the alignment, or None if `budget` expires. String `first` is the
    initial reference.
    """
    budget = budget or Budget()
    by_length = np.argsort(-instance.lengths, kind="stable")
    sample = by_length[
        np.linspace(0, len(instance) - 1, min(_CONSENSUS_SAMPLE_SIZE, len(instance))).astype(int)
    ]
    # The longest string is the most likely to be a chimera, so it is not the reference.
    reference_index = by_length[len(instance) // 8] if first is None else first
    reference = instance.get_cached(get_symbol_classes)[
        instance.starts[reference_index] : instance.ends[reference_index]
    ]
    if not budget.has_work_for(MIN_WORK_PER_SYMBOL * len(instance.codes)):
        return None
    aligned_length = _CONSENSUS_ROUNDS * instance.lengths[sample].sum() + len(instance.codes)
    refines_reference = len(instance) > 2 and budget.has_work_for(
        _CONSENSUS_WORK_MARGIN * MIN_WORK_PER_SYMBOL * aligned_length
    )
    for _ in range(_CONSENSUS_ROUNDS if refines_reference else 0):
        alignment = _align_to_reference(reference, instance, sample, budget)
        if alignment is None:
            return None
        reference = _compute_consensus(alignment)
        if abs(len(reference) - len(alignment)) < (1 - _CONVERGED_IDENTITY) * len(alignment) and (
            alignment.consensus_counts.sum() > _CONVERGED_IDENTITY * instance.lengths[sample].sum()
        ):
            if len(sample) == len(instance):
                return alignment
            break
    return _align_to_reference(reference, instance, by_length, budget)


def _align_to_reference(
    reference: Ints, instance: Instance, strings: Ints, budget: Budget
) -> MultipleAlignment | None:
    classes, index = instance.get_cached(get_symbol_classes), build_kmer_index(reference)
    shape = len(reference) + 1, min(max(instance.alphabet_size, 1), _MAX_SYMBOL_CLASSES)
    profile = ColumnProfile(*np.zeros((2, *shape), np.int32), *np.zeros((2, shape[0]), np.int32))
    positions, preceding_columns = (
        np.full(len(classes), INSERTED, np.int32),
        np.zeros(len(classes), np.int32),
    )
    for start, end in zip(instance.starts[strings].tolist(), instance.ends[strings].tolist()):
        if budget.expired:
            return None
        string = classes[start:end]
        half_width = max(_CELLS_PER_STRING // (2 * len(string) + 1), _MIN_BAND_HALF_WIDTH)
        positions[start:end], work = align_to_reference(index, string, half_width)
        _add_to_profile(string, positions[start:end], profile, preceding_columns[start : end + 2])
        budget.charge(work)
    return MultipleAlignment(reference, positions, preceding_columns, profile)


@kernel
def _add_to_profile(
    string: Ints, positions: Ints, profile: ColumnProfile, preceding_columns: Ints
) -> None:
    first, last = 0, len(string)
    while first < last and positions[first] == INSERTED:
        first += 1
    while first < last and positions[last - 1] == INSERTED:
        last -= 1
    column = positions[first] if first < last else 0
    profile.coverage_changes[column] += 1
    for position in range(len(string)):
        preceding_columns[position], symbol = column, string[position]
        if positions[position] != INSERTED:
            column = positions[position] + 1
            if symbol != UNKNOWN:
                profile.symbol_counts[column - 1, symbol] += 1
        elif first < position < last:
            profile.insertion_lengths[column] += 1
            if symbol != UNKNOWN and positions[position - 1] != INSERTED:
                profile.insertion_counts[column, symbol] += 1
    profile.coverage_changes[column] -= 1
    preceding_columns[len(string)] = preceding_columns[len(string) + 1] = column


def _compute_consensus(alignment: MultipleAlignment) -> Ints:
    """Return the most frequent symbol of each mostly filled column and of each
    majority insertion.
    """
    profile, half = alignment.profile, alignment.coverage / 2
    counts = np.stack([profile.insertion_counts[:-1], profile.symbol_counts[:-1]], axis=1)
    kept = counts.sum(axis=2) >= np.column_stack([half + 0.5, half * 0.7])
    return counts.argmax(axis=2).astype(np.uint8)[kept]
