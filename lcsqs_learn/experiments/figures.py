"""An evaluation's figures, in vector formats for papers."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lcsqs.io.figures import open_figure
from lcsqs.problems import PROBLEMS, ProblemType
from lcsqs.results import escape_control_characters
from lcsqs_learn.experiments.results import ResultRow

_ANYTIME_FILES = ("anytime.pdf", "anytime.svg", "anytime.png")
_DIFFERENCE_FILES = ("differences.pdf", "differences.svg")
FIGURE_FILES = (*_ANYTIME_FILES, *_DIFFERENCE_FILES)

# Publishers refuse Type 3 fonts. Users' labels are text, not formulas.
_STYLE = {"pdf.fonttype": 42, "svg.fonttype": "none", "text.parse_math": False}
_WIDTH, _POINT_COUNT = 6.0, 200
_DASHES = ("-", "--", "-.", ":")  # Curves remain distinguishable in greyscale.
_EARLIEST_SECONDS = 1e-4

RunsByMethod = Mapping[str, Mapping[str, Sequence[ResultRow]]]  # [label][instance][seed]


def write_figures(
    directory: Path,
    problem: ProblemType,
    timed_runs: RunsByMethod,
    means: Mapping[str, list[float]],
    baseline: str,
) -> None:
    from matplotlib import rc_context

    timed_runs = {label: runs for label, runs in timed_runs.items() if runs}
    with rc_context(_STYLE):  # type: ignore[arg-type]
        for name in _ANYTIME_FILES if timed_runs else ():
            with open_figure(directory / name, (_WIDTH, 4.0)) as figure:
                plot_anytime(timed_runs, problem, figure.subplots())
        for name in _DIFFERENCE_FILES if means else ():
            with open_figure(directory / name, (_WIDTH, 0.6 + 0.45 * len(means))) as figure:
                plot_differences(means, baseline, problem, figure.subplots())


def plot_anytime(timed_runs: RunsByMethod, problem: ProblemType, ax: Any) -> None:
    """Plot each method's mean incumbent value over time, on the instances that all have solved."""
    shared = set.intersection(*map(set, timed_runs.values()))
    rows = {
        label: [row for name in shared for row in runs[name]] for label, runs in timed_runs.items()
    }
    latest = max((row.seconds for runs in rows.values() for row in runs), default=0)
    times = np.geomspace(_EARLIEST_SECONDS, 1.5 * max(latest, 10 * _EARLIEST_SECONDS), _POINT_COUNT)
    initial_value = 0 if problem.sign > 0 and problem.name in PROBLEMS else np.nan
    lines = []
    for index, runs in enumerate(rows.values() if shared else ()):
        curves = []
        for row in runs:
            seconds, sizes = zip((0, initial_value), *json.loads(row.history))
            curves.append(np.array(sizes)[np.searchsorted(seconds, times, side="right") - 1])
        lines += ax.plot(times, np.mean(curves, axis=0), _DASHES[index % len(_DASHES)])
    ax.set(xscale="log", xlabel="seconds", ylabel=f"mean {problem.objective} of the best so far")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")
    ax.legend(lines, [escape_control_characters(label) for label in rows][: len(lines)])


def plot_differences(
    means: Mapping[str, list[float]], baseline: str, problem: ProblemType, ax: Any
) -> None:
    """Plot one point per instance, and a bar for the mean."""
    others = [label for label in means if label != baseline]
    for position, label in enumerate(others):
        differences = np.subtract(means[label], means[baseline])
        if len(differences := differences[~np.isnan(differences)]):
            offsets = np.linspace(-0.25, 0.25, len(differences) + 2)[1:-1]
            ax.plot(differences, position + offsets, "o", color="C0", markersize=3, alpha=0.6)
            ax.vlines(differences.mean(), position - 0.35, position + 0.35, color="black")
    ax.axvline(0, color="grey", linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(others)), [escape_control_characters(label) for label in others])
    ax.set(xlabel=f"{problem.objective} minus that of {escape_control_characters(baseline)}")
    ax.set_ylim(len(others) - 0.5, -0.5)
