"""An evaluation's tables, tests and notes, in Markdown and LaTeX."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean

from lcsqs.io.model_files import write_text
from lcsqs.problems import ProblemType
from lcsqs.results import escape_control_characters
from lcsqs_learn.experiments.figures import FIGURE_FILES, write_figures
from lcsqs_learn.experiments.methods import OVERRUN_WARNING
from lcsqs_learn.experiments.results import ResultRow
from lcsqs_learn.significance import (
    PairedTest,
    create_paired_table,
    format_mean_and_std,
    run_paired_tests,
)
from lcsqs_learn.tables import BoldCell, escape_markdown, format_latex_table, format_markdown_table

SUMMARY = "summary.md"
REPORT_FILES = (SUMMARY, "means.tex", "tests.tex", *FIGURE_FILES)
_WARNING_MARK, _ABSENT = " (!)", "-"
_MAX_NOTES_PER_KIND = 5

Table = tuple[list[str], list[list[str]]]


@dataclass(frozen=True)
class EvaluationReport:
    rows: Sequence[ResultRow]
    labels: Sequence[str]
    baseline: str
    problem: ProblemType
    published: Mapping[str, bool]  # Whether each published method is paired by instance.
    budgets: Mapping[str, str]  # The limits of each method that ran, as text.
    failures: Sequence[str] = ()

    @cached_property
    def runs(self) -> dict[str, dict[str, list[ResultRow]]]:
        """The rows, indexed by [label][instance]."""
        runs: dict[str, dict[str, list[ResultRow]]] = {label: {} for label in self.labels}
        for row in self.rows:
            runs[row.method].setdefault(row.instance, []).append(row)
        return runs

    @cached_property
    def paired_means(self) -> dict[str, list[float]]:
        """Means over seeds, which are not independent, by [label][instance].

        NaN if there is no run.
        """
        instances = dict.fromkeys(row.instance for row in self.rows)
        return {
            label: [
                _compute_mean_length(runs[name]) if name in runs else math.nan for name in instances
            ]
            for label, runs in self.runs.items()
            if self.published.get(label, True)
        }

    @cached_property
    def unequal_budgets(self) -> dict[str, str]:
        """The methods whose budget differs from the baseline's, with the cause and the remedy."""
        overruns = {row.method for row in self.rows if OVERRUN_WARNING in row.warnings}
        causes = {}
        for label in (label for label in self.labels if label != self.baseline):
            budgets = [
                self.budgets[name] for name in (label, self.baseline) if name in self.budgets
            ]
            if len(set(budgets)) > 1:
                causes[label] = (
                    f"it had {budgets[0]}, and {self.baseline} had {budgets[1]}. "
                    "For a verdict, give all methods the same --time-limit and no other limit"
                )
            elif late := overruns & {label, self.baseline}:
                causes[label] = (
                    f"{min(late)} exceeded the time limit. "
                    "For a verdict, make it observe the limit, or raise --time-limit"
                )
        return causes

    @cached_property
    def tests(self) -> list[PairedTest]:
        if self.baseline not in self.paired_means:
            return []
        return run_paired_tests(
            self.paired_means, self.baseline, self.problem.sign, self.unequal_budgets
        )

    def _format_title(self, label: str) -> str:
        warned = any(row.warnings for runs in self.runs[label].values() for row in runs)
        return label + _WARNING_MARK if warned else label

    def create_means_table(self) -> Table:
        groups: dict[tuple[object, ...], dict[str, None]] = defaultdict(dict)
        for row in sorted(self.rows, key=lambda row: (row.n, row.m, row.symbols)):
            groups[tuple(getattr(row, name) for name in self.problem.group_columns)][
                row.instance
            ] = None
        if len(groups) > 1:
            all_instances = dict.fromkeys(name for group in groups.values() for name in group)
            groups["all", *[""] * (len(self.problem.group_columns) - 1)] = all_instances
        header = [
            *self.problem.group_columns.values(),
            "Instances",
            *map(self._format_title, self.labels),
        ]
        return header, [
            [*map(str, group_key), str(len(group)), *self._format_cells(list(group))]
            for group_key, group in groups.items()
        ]

    def _format_cells(self, instances: list[str]) -> list[str]:
        """Return one cell per method. The best of those that cover all instances are marked."""
        cells, complete_means = {}, {}
        for label, runs in self.runs.items():
            covered = [runs[name] for name in instances if name in runs]
            cells[label] = self._format_cell(label, covered, len(instances)) if covered else _ABSENT
            if len(covered) == len(instances):
                complete_means[label] = round(
                    self.problem.sign * fmean(map(_compute_mean_length, covered)), 2
                )
        best = [
            label for label, mean in complete_means.items() if mean == max(complete_means.values())
        ]
        return [BoldCell(cell) if label in best else cell for label, cell in cells.items()]

    def _format_cell(self, label: str, covered: list[list[ResultRow]], instances: int) -> str:
        values = (
            [*map(_compute_mean_length, covered)]
            if len(covered) > 1
            else [r.length for r in covered[0]]
        )
        text = format_mean_and_std(values if self.published.get(label, True) else [fmean(values)])
        if label not in self.published:
            text += f" ({fmean(row.seconds_to_best for runs in covered for row in runs):.2f} s)"
        return f"{text} on {len(covered)} of {instances}" if len(covered) < instances else text

    def create_tests_table(self) -> Table:
        return create_paired_table(
            [replace(test, method=self._format_title(test.method)) for test in self.tests]
        )

    def list_notes(self) -> list[str]:
        notes = []
        for label, by_instance in self.runs.items():
            runs = [row for rows in by_instance.values() for row in rows]
            warnings = Counter(row.warnings for row in runs if row.warnings)
            for warning, count in warnings.most_common(_MAX_NOTES_PER_KIND):
                notes.append(f"{label}{_WARNING_MARK}: in {count} of {len(runs)} runs, {warning}.")
            if len(versions := sorted({row.version for row in runs})) > 1:
                notes.append(f"{label}: its runs are from versions {' and '.join(versions)}.")
        notes += [f"{label}: no verdict; {cause}." for label, cause in self.unequal_budgets.items()]
        notes += map(self._format_published_note, self.published)
        notes += [f"Failed: {failure}." for failure in self.failures[:_MAX_NOTES_PER_KIND]]
        if (omitted_count := len(self.failures) - _MAX_NOTES_PER_KIND) > 0:
            notes.append(f"Failed: {omitted_count} more runs.")
        return notes

    def _format_published_note(self, label: str) -> str:
        if not self.published[label]:
            return f"{label}: published means of other instances, so neither verified nor tested."
        bounds: dict[str, float] = defaultdict(lambda: math.inf)
        for row in (row for row in self.rows if row.upper_bound is not None):
            bounds[row.instance] = min(bounds[row.instance], row.upper_bound or 0)
        above = [
            name
            for name, rows in self.runs[label].items()
            if _compute_mean_length(rows) > bounds[name]
        ]
        warning = f" {len(above)} exceed a proven upper bound, as on {above[0]}." if above else ""
        return f"{label}: published values, so not verified, and from their own budget.{warning}"

    def to_markdown(self) -> str:
        title = f"Mean {self.problem.objective} ± standard deviation (seconds to the best solution)"
        parts = [title, format_markdown_table(*self.create_means_table())]
        if self.tests:
            against = f"Against {escape_markdown(self.baseline)}"
            parts.append(f"{against}: two-sided Wilcoxon tests, paired by instance")
            parts.append(format_markdown_table(*self.create_tests_table()))
        parts.append("\n".join(f"- {escape_markdown(note)}" for note in self.list_notes()))
        return "\n\n".join(filter(None, parts))

    def write(self, directory: Path) -> None:
        if not self.rows:  # Without results, the directory remains available for other settings.
            return
        for name in REPORT_FILES:  # Files from an earlier set of methods would be stale.
            (directory / name).unlink(missing_ok=True)
        write_text(directory / SUMMARY, self.to_markdown() + "\n")
        comments = "".join(f"% {escape_control_characters(note)}\n" for note in self.list_notes())
        write_text(
            directory / "means.tex",
            comments + format_latex_table(*self.create_means_table()) + "\n",
        )
        if self.tests:
            write_text(
                directory / "tests.tex", format_latex_table(*self.create_tests_table()) + "\n"
            )
        timed = {label: runs for label, runs in self.runs.items() if label not in self.published}
        compared = self.paired_means if self.tests else {}
        write_figures(directory, self.problem, timed, compared, self.baseline)


def _compute_mean_length(runs: Sequence[ResultRow]) -> float:
    return fmean(row.length for row in runs)
