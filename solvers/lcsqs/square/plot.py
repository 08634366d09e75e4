"""The figure of a square: its two copies, their positions in every string, and the shuffle test."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcsqs.io.figures import check_figure_path, open_figure
from lcsqs.io.model_files import PathLike
from lcsqs.results import History, Repeat, SquareResult, truncate_name
from lcsqs.square.embedding import Embedding, place_square
from lcsqs.square.significance import ShuffleTest

_FIRST_COLOUR, _SECOND_COLOUR, _EXCLUDED_COLOUR, _STRING_COLOUR, _LINE_COLOUR = (
    "C0",
    "C1",
    "C3",
    "0.85",
    "0.35",
)
_REPEAT_COLOURS = ("C2", "C4", "C5", "C6", "C8", "C9")
_MAX_NAMED_STRINGS, _MAX_STRINGS, _MAX_EXCLUDED = 30, 300, 8
_UNNAMED_ROW_COUNT = 15  # Unnamed strings share the height of this many rows.
_MAX_TICKS, _MAX_ARCS, _MAX_BOXES = 300, 120, 500
_ZOOM_BELOW = 0.25  # A square that covers a smaller fraction of the axis is enlarged.
_WIDTH, _ROW, _ARCS, _PANEL, _MARGINS = 8.5, 0.17, 1.5, 1.6, 0.55  # Inches.


def plot_square(
    result: SquareResult,
    strings: Sequence[str],
    names: Sequence[str],
    path: PathLike,
    test: ShuffleTest | None = None,
) -> None:
    """Draw a result of `solve`, and its shuffle `test` if given, to a PNG, SVG or PDF file."""
    check_figure_path(path)
    embeddings = place_square(result.half, strings, result.cuts, names, result.positions)
    left_out = [(names[index], len(strings[index])) for index in result.left_out]
    shown = embeddings[sum(cut is not None for cut in result.cuts[: result.reference])]
    longest = max(map(len, strings))
    heights = {"arcs": _ARCS}
    if result.repeats:
        heights["repeats"] = _ROW * (len(result.repeats) + 0.5)
    if len(strings) > 1:
        rows = (
            len(embeddings) + 0.5 if len(embeddings) <= _MAX_NAMED_STRINGS else _UNNAMED_ROW_COUNT
        )
        heights["strings"] = _ROW * rows
    if left_out:
        heights["excluded"] = _ROW * (min(len(left_out), _MAX_EXCLUDED) + 0.5)
    panels = ["shuffles"] if test else []
    if len(result.history) > 1:
        panels.append("progress")
    layout = [[name] * max(len(panels), 1) for name in heights]
    ratios = list(heights.values())
    if panels:
        layout.append(panels)
        ratios.append(_PANEL)
    with open_figure(path, (_WIDTH, sum(ratios) + _MARGINS * (len(ratios) + 0.5))) as figure:
        axes = figure.subplot_mosaic(layout, height_ratios=ratios)
        for ax in axes.values():
            ax.spines[["top", "right"]].set_visible(False)
            ax.tick_params(labelsize=8)
        for name in heights:
            axes[name].set_xlim(0, max(longest, 1))
            axes[name].spines["left"].set_visible(False)
            axes[name].tick_params(left=False)
            axes[name].xaxis.set_major_formatter("{x:,.0f}")
        figure.suptitle(_format_title(result, len(strings)), fontsize=11, weight="bold")
        _plot_arcs(shown, axes["arcs"])
        if result.repeats:
            _plot_repeats(result.repeats, shown.length, axes["repeats"], test)
        if len(strings) > 1:
            _plot_embeddings(embeddings, axes["strings"])
        if left_out:
            _plot_excluded(left_out, axes["excluded"])
        if test:
            _plot_shuffles(test, axes["shuffles"])
        if "progress" in axes:
            _plot_progress(result.history, result.seconds, axes["progress"])


def _format_title(result: SquareResult, string_count: int) -> str:
    among = f" in {string_count:,} strings" if string_count > 1 else ""
    if result.left_out:
        among = f" in {string_count - len(result.left_out):,} of {string_count:,} strings"
    if not result.repeats:
        return f"A square of 2 × {result.length // 2:,} symbols{among}"
    best = result.repeats[0]
    spans = f"{best.first} and {best.second}"
    return f"The best local square{among}: {spans}, {best.identity:.0%} identical"


def _set_title(ax: Any, text: str) -> None:
    ax.set_title(text, loc="left", fontsize=9, parse_math=False)


def _sample_evenly(count: int, max_count: int) -> Any:
    """Return at most `max_count` evenly spaced indices, including the first and the last."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(int)


def _plot_arcs(string: Embedding, ax: Any) -> None:
    """Draw an arc from each symbol of the first copy to its match in the second."""
    _set_title(ax, f"The two copies in {truncate_name(string.name)}")
    ax.set(yticks=[], ylim=(-0.12, 1.05))
    ax.hlines(0, 0, string.length, color=_STRING_COLOUR, linewidth=7, zorder=1)
    if not string.first:
        return
    start, end = string.first[0], string.second[-1] + 1
    if end - start < _ZOOM_BELOW * ax.get_xlim()[1]:
        ax.set_xlim(max(start - (end - start) / 2, 0), min(end + (end - start) / 2, string.length))
        _set_title(ax, ax.get_title("left") + " (enlarged)")
    chosen = _sample_evenly(len(string.first), _MAX_ARCS)
    first, second = (np.array(copy)[chosen] + 0.5 for copy in (string.first, string.second))
    angles, radii = np.linspace(0, np.pi, 60)[:, None], (second - first) / 2
    x, y = first + radii * (1 - np.cos(angles)), radii / radii.max() * np.sin(angles)
    ax.plot(x, y, color=_LINE_COLOUR, linewidth=0.5, alpha=0.5, zorder=0)
    for copy, colour in ((string.first, _FIRST_COLOUR), (string.second, _SECOND_COLOUR)):
        box = [(copy[0], copy[-1] + 1 - copy[0])]
        ax.broken_barh(box, (-0.06, 0.12), color=colour, edgecolor=colour, zorder=2)


def _plot_repeats(
    repeats: Sequence[Repeat], length: int, ax: Any, test: ShuffleTest | None = None
) -> None:
    """Draw one row per repeat, with one box per copy."""
    _set_title(ax, "Every copy of each repeat")
    labels = []
    for row, repeat in enumerate(repeats):
        colour, copies = _REPEAT_COLOURS[row % len(_REPEAT_COLOURS)], repeat.copies
        boxes = [(copies[i].start, copies[i].size) for i in _sample_evenly(len(copies), _MAX_BOXES)]
        # White edges separate adjacent copies, but would hide narrow ones.
        has_edges = min((size for _, size in boxes), default=0) > length / 100
        ax.hlines(row, 0, length, color=_STRING_COLOUR, linewidth=1, zorder=0)
        ax.broken_barh(
            boxes, (row - 0.35, 0.7), facecolor=colour, edgecolor="w" if has_edges else colour
        )
        p_label = f", p = {test.get_p_value(repeat.score):.2g}" if test else ""
        labels.append(f"{len(copies):,} copies{p_label}")
    ax.set_yticks(range(len(repeats)), labels)
    ax.set_ylim(len(repeats) - 0.4, -0.6)


def _plot_embeddings(embeddings: Sequence[Embedding], ax: Any) -> None:
    """Draw one row per string. With few strings, also show their names and matched positions."""
    shows_names = len(embeddings) <= _MAX_NAMED_STRINGS
    ordered = embeddings if shows_names else sorted(embeddings, key=lambda string: string.cut)
    shown = [ordered[index] for index in _sample_evenly(len(embeddings), _MAX_STRINGS)]
    rows = np.arange(len(shown))
    sampled = f"{len(shown):,} of the " if len(shown) < len(embeddings) else ""
    order = "" if shows_names else ", in the order of their cuts"
    _set_title(ax, f"Both copies in {sampled}{len(embeddings):,} strings{order}")
    lengths = [string.length for string in shown]
    ax.barh(rows, lengths, height=0.15 if shows_names else 1, color=_STRING_COLOUR)
    for side, colour in (("first", _FIRST_COLOUR), ("second", _SECOND_COLOUR)):
        copies = np.array([getattr(string, side) for string in shown])
        if not copies.size:
            continue
        starts, sizes = copies[:, 0], copies[:, -1] + 1 - copies[:, 0]
        ax.barh(
            rows,
            sizes,
            0.7 if shows_names else 1,
            starts,
            color=colour,
            alpha=0.25 if shows_names else 1,
        )
        if shows_names:
            ticks = copies[:, _sample_evenly(copies.shape[1], _MAX_TICKS)] + 0.5
            tick_rows = np.repeat(rows, ticks.shape[1])
            ax.vlines(
                ticks.ravel(), tick_rows - 0.35, tick_rows + 0.35, color=colour, linewidth=0.8
            )
    labels = [truncate_name(string.name) for string in shown] if shows_names else []
    ax.set_yticks(rows[: len(labels)], labels, parse_math=False)
    ax.set_ylim(len(shown) - 0.4, -0.6)


def _plot_excluded(strings: Sequence[tuple[str, int]], ax: Any) -> None:
    """Draw the excluded `strings`, given as (name, length)."""
    names, lengths = zip(*strings[:_MAX_EXCLUDED])
    more = f", the first {len(names)} shown" if len(names) < len(strings) else ""
    _set_title(ax, f"Excluded: {len(strings):,}{more}")
    ax.barh(range(len(names)), lengths, height=0.3, color=_EXCLUDED_COLOUR)
    ax.set_yticks(
        range(len(names)), map(truncate_name, names), parse_math=False, color=_EXCLUDED_COLOUR
    )
    ax.set_ylim(len(names) - 0.4, -0.6)


def _plot_shuffles(test: ShuffleTest, ax: Any) -> None:
    _set_title(ax, f"Against {len(test.values):,} shuffles: p = {test.p_value:.3g}")
    if test.scores:
        ax.hist(test.scores, bins=15, color="0.6", edgecolor="0.6", label="shuffles")
    else:
        ax.bar(*np.unique(test.lengths, return_counts=True), 1.6, color="0.6", label="shuffles")
        ax.xaxis.get_major_locator().set_params(integer=True)
    ax.axvline(test.observed, color="k", linewidth=2, label=f"found: {test.observed:,g}")
    ax.set_xlabel(f"{test.measure} of the square", fontsize=8)
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.use_sticky_edges = False
    ax.margins(x=0.08, y=0.35)
    ax.set_ylim(bottom=0)
    ax.legend(fontsize=8, ncols=2, loc="upper center", edgecolor="w", framealpha=0.9)


def _plot_progress(history: History, seconds: float, ax: Any) -> None:
    _set_title(ax, "The best length over time")
    times, lengths = zip(*history)
    ax.step([*times, seconds], [*lengths, lengths[-1]], where="post", color=_LINE_COLOUR)
    ax.set_xlabel("seconds", fontsize=8)
    ax.set_xlim(0, None)
    ax.yaxis.get_major_locator().set_params(integer=True)
