"""Selection of the symbols that a soft-cut level expands, when the alphabet exceeds the vector
width.

The candidates are the symbols with the smallest total distance from one of a few sampled nodes.
"""

from typing import NamedTuple

import numpy as np

from lcsqs.beam.core import select_top_k
from lcsqs.beam.soft_scoring import (
    CUT_BITS,
    MAX_CANDIDATE_SYMBOLS,
    CutLayout,
    SoftCutNodes,
    SoftCutScorer,
)
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import dispatch_by_class
from lcsqs.runtime.simd import as_pointer
from lcsqs.strings.instance import Instance

SAMPLED_NODES = 10  # Nodes that are asked.
_WORK_PER_SYMBOL = 2.5e-10


class SelectionWorkspace(NamedTuple):
    """Scratch arrays with one element per symbol."""

    scores: Floats  # The negated minimum of `distances` over the sampled nodes.
    distances: Floats  # From one node, summed over the strings.
    nearest: Floats  # The minimum over the hypotheses of one string.
    order: Ints
    buckets: Ints


class WholeAlphabet(NamedTuple):
    """Marks an alphabet that fits the vector width, so that the selection code is not compiled."""

    alphabet_size: int


def create_symbol_selector(instance: Instance) -> SelectionWorkspace | WholeAlphabet:
    if instance.alphabet_size <= MAX_CANDIDATE_SYMBOLS:
        return WholeAlphabet(instance.alphabet_size)
    alphabet_size = instance.alphabet_size
    scores, distances, nearest = np.empty((3, alphabet_size), np.float32)
    return SelectionWorkspace(
        scores, distances, nearest, *np.empty((2, alphabet_size + 1), np.int32)
    )


def estimate_selection_work(instance: Instance) -> float:
    """Return the work per string and level."""
    if instance.alphabet_size <= MAX_CANDIDATE_SYMBOLS:
        return 0.0
    return _WORK_PER_SYMBOL * SAMPLED_NODES * instance.alphabet_size


def _select_nearest_symbols(
    workspace: SelectionWorkspace,
    scorer: SoftCutScorer,
    layout: CutLayout,
    old: SoftCutNodes,
    parents: Ints,
    symbols: Ints,
    best: int,
) -> None:
    """The new nodes are not built yet. Each is a parent in `old` and a symbol,
    or -1 for the root.
    """
    count, sample_size = len(workspace.scores), min(SAMPLED_NODES, len(parents))
    scores, distances, nearest = (
        as_pointer(workspace.scores),
        as_pointer(workspace.distances),
        as_pointer(workspace.nearest),
    )
    for sample in range(sample_size):
        node = (best + sample * len(parents) // sample_size) % len(parents)
        parent, last_symbol = parents[node], symbols[node]
        for symbol in range(count):
            distances[symbol] = 0
        for string in range(len(layout.starts)):
            begin, end = old.entry_starts[string, parent], old.entry_starts[string, parent + 1]
            for entry in range(begin, end):
                offset = np.int64(old.entries[entry])
                if entry > begin:
                    offset = layout.second_starts[string, 0] + (offset >> CUT_BITS)
                successor_row = as_pointer(
                    scorer.successors[
                        offset + scorer.successors[offset, last_symbol]
                        if last_symbol >= 0
                        else offset
                    ]
                )
                if entry <= begin + 1:  # The first copy, or the first hypothesis.
                    for symbol in range(count):
                        nearest[symbol] = successor_row[symbol]
                else:
                    for symbol in range(count):
                        nearest[symbol] = min(nearest[symbol], np.float32(successor_row[symbol]))
                if entry == begin or entry == end - 1:
                    for symbol in range(count):
                        distances[symbol] += nearest[symbol]
        for symbol in range(count):
            previous_score = scores[symbol] if sample else -distances[symbol]
            scores[symbol] = max(previous_score, -distances[symbol])
    select_top_k(workspace.scores, count, MAX_CANDIDATE_SYMBOLS, workspace.order, workspace.buckets)
    for lane in range(MAX_CANDIDATE_SYMBOLS):
        scorer.candidate_symbols[lane] = workspace.order[lane]


def _keep_all_symbols(
    workspace: WholeAlphabet,
    scorer: SoftCutScorer,
    layout: CutLayout,
    old: SoftCutNodes,
    parents: Ints,
    symbols: Ints,
    best: int,
) -> None:
    pass


select_candidate_symbols = dispatch_by_class(
    {SelectionWorkspace: _select_nearest_symbols, WholeAlphabet: _keep_all_symbols}
)
