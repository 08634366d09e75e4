"""Fitting of corridors to the oracle's traces, and measurement of their accuracy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lcsqs.lcs.area import (
    DOMAIN_FEATURES,
    Corridor,
    LcsArea,
    compute_domain_features,
    count_symbols,
)
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.strings.bit_parallel import STRIP_WIDTH, compute_carries
from lcsqs.strings.pairwise import encode_pair, get_diagonal_band
from lcsqs_learn.areas.corridors import (
    cluster_traces,
    compute_half_widths,
    find_min_factor,
    fit_scaling_law,
    widen_area,
)
from lcsqs_learn.areas.pairs import TextPair, compute_oracle_trace
from lcsqs_learn.executors import Executor

# Training may use this fraction of the tolerated loss, so that new pairs meet the target.
_LOSS_FRACTION = 0.8
_MIN_TRACE_COUNT = 3  # With fewer traces of one length, a cluster uses those of all lengths.


def trace_pair(pairs: Sequence[TextPair], index: int) -> tuple[int, Floats]:
    return compute_oracle_trace(pairs[index])


def _solve_restricted(pairs: Sequence[TextPair], task: tuple[LcsArea | float, Ints]) -> Ints:
    """Return each pair's LCS length and cell count within an area,
    or a band of fixed half-width.
    """
    area, results = task[0], []
    for index in task[1]:
        pair = encode_pair(*pairs[index])
        bands = (
            area.get_bands(pair) if isinstance(area, LcsArea) else [get_diagonal_band(pair, area)]
        )
        length = max(np.count_nonzero(compute_carries(pair, band, Budget())) for band in bands)
        results.append((length, STRIP_WIDTH * sum(band.steps for band in bands)))
    return np.array(results)


class CorridorFitter:
    """`solved` contains the result of `trace_pair` for each of the executor's pairs."""

    def __init__(self, executor: Executor, solved: Sequence[Any], accuracy: float) -> None:
        self.executor, self.pairs, self.accuracy = executor, executor.shared, accuracy
        self.optima, self.traces = (np.array(column) for column in zip(*solved))
        self.sizes = np.array([(len(pair.first), len(pair.second)) for pair in self.pairs])

    def measure_area(self, area: LcsArea | float, indices: Ints) -> tuple[Floats, Floats]:
        """Return each pair's accuracy and number of visited cells."""
        parts = np.array_split(indices, min(self.executor.workers, len(indices)))
        results = np.vstack(
            list(self.executor.map(_solve_restricted, [(area, part) for part in parts]))
        )
        optima = self.optima[indices]
        return np.where(optima > 0, results[:, 0] / np.maximum(optima, 1), 1.0), results[:, 1]

    def refine_area(self, area: LcsArea, groups: Sequence[Ints], writer: Any = None) -> LcsArea:
        """Return the narrowest scaling of `area` that meets the accuracy in every group."""
        target_accuracy, steps = 1 - _LOSS_FRACTION * (1 - self.accuracy), []

        def is_sufficient(factor: float) -> bool:
            results = [self.measure_area(widen_area(area, factor), group) for group in groups]
            steps.append((results[-1][1].mean(), min(result[0].mean() for result in results)))
            return bool(steps[-1][1] >= target_accuracy)

        factor = find_min_factor(is_sufficient)
        for cells, accuracy in sorted(steps) if writer else ():
            writer.add_scalar("refining/accuracy_by_cells", accuracy, int(cells))
        return widen_area(area, factor)

    def fit(
        self, groups: Sequence[Ints], gap: float, law: str, writer: Any
    ) -> tuple[LcsArea, float]:
        """Cluster the longer pairs' traces, refine an area per length, and fit a scaling law.

        Returns the area and the growth exponent of its cell count.
        """
        all_indices = np.concatenate(groups)
        long_traces = self.traces[np.concatenate(groups[len(groups) // 2 :])]
        centres = np.array(
            [np.median(long_traces[m], axis=0) for m in cluster_traces(long_traces, gap)]
        )
        distances = np.abs(self.traces[:, None] - centres).mean(axis=2)
        nearest, areas = distances.argmin(axis=1), []
        for group in groups:
            ratio = np.mean(self.sizes[group, 1] / self.sizes[group, 0])
            corridors = []
            for cluster_index, centre in enumerate(centres):
                members = group[nearest[group] == cluster_index]
                if len(members) < _MIN_TRACE_COUNT:
                    members = all_indices[nearest[all_indices] == cluster_index]
                below, above = compute_half_widths(self.traces[members], centre)
                corridors.append(Corridor(centre, below * ratio, above * ratio))
            areas.append(self.refine_area(LcsArea(tuple(corridors), 1.0), [group]))
        lengths = [self.sizes[group, 0].mean() for group in groups]
        area, growth = fit_scaling_law(areas, lengths, law)
        return replace(
            self.refine_area(area, groups, writer), domain=self.compute_domain(all_indices)
        ), growth

    def compute_domain(self, indices: Ints) -> dict[str, list[float]]:
        results = []
        for index in indices:
            pair = encode_pair(*self.pairs[index])
            results.append(
                compute_domain_features(pair, count_symbols(pair), int(self.optima[index]))
            )
        values = {name: [round(entry[name], 4) for entry in results] for name in DOMAIN_FEATURES}
        return {name: [min(column), max(column)] for name, column in values.items()}

    def evaluate(self, area: LcsArea, held_out: Ints) -> dict[str, float]:
        """Return the accuracy on `held_out`, and the narrowest fixed band that is as accurate."""
        accuracy, cells = self.measure_area(area, held_out)
        n = self.sizes[held_out, 0].mean()
        half_width = find_min_factor(
            lambda w: bool(self.measure_area(w, held_out)[0].mean() >= accuracy.mean()), n / 8
        )
        return {
            "length": round(n),
            "pairs": len(held_out),
            "accuracy": round(float(accuracy.mean()), 6),
            "probability": round(float((accuracy >= self.accuracy).mean()), 4),
            "cells": round(cells.mean()),
            "fixed_band_half_width": round(half_width),
            "fixed_band_cells": round(self.measure_area(half_width, held_out)[1].mean()),
        }


def plot_area(area: LcsArea, traces: Floats, n: float, m: float) -> Any:
    """Plot traces and corridors as offsets from the diagonal."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes, diagonal = figure.subplots(), np.linspace(0, 1, traces.shape[1])
    axes.plot(diagonal * n, ((traces[:100] - diagonal) * m).T, color="grey", linewidth=0.4)
    for corridor in area.corridors:
        centre, scale = (corridor.centre - diagonal) * m, area.get_scale(n)
        low, high = centre - corridor.below * scale, centre + corridor.above * scale
        axes.fill_between(diagonal * n, low, high, color="C0", alpha=0.5, zorder=3)
    axes.set(xlabel="position in the first string", ylabel="rows from the diagonal")
    axes.set_title("Optimal traces (grey) and the learned area (blue)")
    return figure
