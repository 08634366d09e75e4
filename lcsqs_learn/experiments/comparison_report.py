"""A comparison's tables, verdicts, `summary.json` and mean curves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from lcsqs.io.model_files import write_text
from lcsqs_learn.objective import Objective
from lcsqs_learn.runs.event_writer import EVENT_FILES, EventWriter
from lcsqs_learn.settings.base import BaseTrainConfig, to_list
from lcsqs_learn.significance import (
    RunTest,
    compute_confidence_interval,
    count_required_runs,
    format_mean_and_std,
    format_p_value,
    run_unpaired_tests,
)
from lcsqs_learn.tables import escape_markdown, format_latex_table, format_markdown_table
from lcsqs_learn.training import charts
from lcsqs_learn.training.report import TrainingReport
from lcsqs_learn.training.train import TrainResult

RESERVED_NAMES = _MEANS_DIRECTORY, _BASELINE_DIRECTORY = "means", "reference"
_MEAN_CURVE_POINTS = 100
_MIN_BUDGET_FRACTION = 0.9  # A note names the configs that used less of a shared budget.

type Table = tuple[list[str], list[list[str]]]


def get_curves_directory(output_directory: Path, seed_count: int) -> Path:
    """Return the directory with one TensorBoard run, and thus one colour, per config."""
    return output_directory / _MEANS_DIRECTORY if seed_count > 1 else output_directory


@dataclass(frozen=True)
class ComparisonReport:
    configs: Mapping[str, BaseTrainConfig]
    seeds: list[int]
    results: Mapping[str, list[TrainResult]]  # One per seed.
    baselines: Mapping[str, float]  # Their validation values.
    has_given_sets: bool

    @property
    def first_label(self) -> str:
        return next(iter(self.results))

    @property
    def first_report(self) -> TrainingReport:
        return self.results[self.first_label][0].report

    @property
    def objective(self) -> Objective:
        return self.first_report.objective

    @cached_property
    def test_means(self) -> dict[str, list[float]]:
        """Each run's mean over the test set. Empty if there is no test set."""
        if not self.first_report.held_out:
            return {}
        return {name: [run.report.mean() for run in runs] for name, runs in self.results.items()}

    @cached_property
    def tests(self) -> list[RunTest]:
        if not self.test_means:
            return []
        return run_unpaired_tests(self.test_means, self.first_label, self.objective.sign)

    def create_results_table(self) -> Table:
        header = ["Model", "Validation", "Test", "95% CI", "Seconds", "CPU s", "Validation s"]
        rows = []
        for name, value in self.baselines.items():
            test_mean = f"{self.first_report.mean(name):.1f}" if self.test_means else "-"
            rows.append([name, f"{value:.1f}", test_mean, "", "", "", ""])
        for name, runs in self.results.items():
            means = self.test_means.get(name, [])
            costs = zip(*(_get_costs(run).values() for run in runs))
            rows.append(
                [
                    name,
                    format_mean_and_std([run.validation for run in runs], 1),
                    format_mean_and_std(means, 1) if means else "-",
                    _format_interval(compute_confidence_interval(means)),
                    *(f"{fmean(seconds):.1f}" for seconds in costs),
                ]
            )
        return header, rows

    def format_results(self) -> str:
        return format_markdown_table(*self.create_results_table())

    def _format_tests(self) -> str:
        rows = [
            [
                test.method,
                f"{test.difference:+.2f}",
                _format_interval(test.interval),
                format_p_value(test.holm_p),
                test.verdict,
            ]
            for test in self.tests
        ]
        table = format_markdown_table(["Model", "Difference", "95% CI", "Holm p", "Verdict"], rows)
        title = f"Against {escape_markdown(self.first_label)}, by permutation tests of the runs:"
        return f"{title}\n\n{table}"

    def list_notes(self) -> list[str]:
        notes, required_runs = [], count_required_runs(len(self.results) - 1)
        if not self.test_means:
            notes.append("There is no test set, so there is no verdict; set --test_count.")
        elif self.tests and len(self.seeds) < required_runs:
            notes.append(
                f"A verdict needs at least {required_runs} seeds, and there are {len(self.seeds)}."
            )
        if len(self.results) > 1:
            notes += self._list_budget_notes()
        training_sets = {name: self._describe_training_set(name) for name in self.results}
        if len(set(training_sets.values())) > 1:
            notes.append("The training sets differ, so a difference may be due to the data:")
            notes += [f"{name} trained on {text}." for name, text in training_sets.items()]
        return notes

    def _list_budget_notes(self) -> list[str]:
        budget = self.configs[self.first_label].stopping.max_seconds
        if budget is None:
            return [
                "The configs have no common budget, so a difference may be due to their cost. "
                "To give them one, add --stopping.max_seconds SECONDS --stopping.rule budget."
            ]
        return [
            f"{name} stopped before the budget of {budget:g} s in {len(early)} of {len(runs)} "
            f"runs: {early[0].stop_reason}."
            for name, runs in self.results.items()
            if (early := [r for r in runs if r.curve[-1].seconds < _MIN_BUDGET_FRACTION * budget])
        ]

    def _describe_training_set(self, name: str) -> str:
        config = self.configs[name]
        if self.has_given_sets or config.folder:
            return "the given instances"
        return ", ".join(
            f"{key} {'/'.join(map(str, to_list(value)))}"
            for key, value in asdict(config.training).items()
        )

    def to_markdown(self) -> str:
        title = (
            f"Mean {escape_markdown(self.objective.name)} ± standard deviation over "
            f"{len(self.seeds)} seeds. Seconds count labels, but not validation."
        )
        notes = "\n".join(f"- {escape_markdown(note)}" for note in self.list_notes())
        parts = title, self.format_results(), self._format_tests() if self.tests else "", notes
        return "\n\n".join(filter(None, parts))

    def to_json(self) -> dict[str, Any]:
        p_values = {test.method: test.holm_p for test in self.tests}
        return {
            "objective": asdict(self.objective),
            "baseline": self.first_label,
            "p_values": {name: p_values.get(name) for name in list(self.results)[1:]},
            "tests": {test.method: asdict(test) for test in self.tests},
            "runs": {
                name: [
                    {
                        "seed": seed,
                        "validation": run.validation,
                        "test": run.report.mean() if run.report.held_out else None,
                        "stop_reason": run.stop_reason,
                        **_get_costs(run),
                    }
                    for seed, run in zip(self.seeds, runs)
                ]
                for name, runs in self.results.items()
            },
            "notes": self.list_notes(),
        }

    def write(self, directory: Path) -> None:
        write_text(directory / "summary.md", self.to_markdown() + "\n")
        write_text(
            directory / "summary.tex", format_latex_table(*self.create_results_table()) + "\n"
        )
        write_text(directory / "summary.json", json.dumps(self.to_json(), indent=1) + "\n")
        for name in RESERVED_NAMES:
            for stale_file in (directory / name).rglob(EVENT_FILES):
                stale_file.unlink()
        curves_directory = get_curves_directory(directory, len(self.seeds))
        if curves_directory != directory:
            for name, runs in self.results.items():
                self._log_mean_curves(curves_directory / name, runs)
        if self.baselines:
            self._log_best_baseline(curves_directory / _BASELINE_DIRECTORY)

    def _log_mean_curves(self, directory: Path, runs: Sequence[TrainResult]) -> None:
        """Log the mean over the runs of the best validation value that each had at a given cost."""
        writer = EventWriter(directory)
        charts.log_layout(writer, self.objective)
        for tag in charts.get_steps(runs[0].curve[0]):
            steps = [[charts.get_steps(point)[tag] for point in run.curve] for run in runs]
            first, last = max(each[0] for each in steps), max(each[-1] for each in steps)
            for step in _list_steps(first, last):
                fitness = fmean(
                    run.curve[np.searchsorted(run_steps, step, "right") - 1].fitness
                    for run, run_steps in zip(runs, steps)
                )
                writer.add_scalar(tag, self.objective.sign * fitness, step)
        writer.flush()

    def _log_best_baseline(self, directory: Path) -> None:
        """Log one horizontal line. TensorBoard has too few colours for one per baseline."""
        name = max(self.baselines, key=lambda name: self.objective.sign * self.baselines[name])
        writer = EventWriter(directory / name)
        ends = [charts.get_steps(run.curve[-1]) for runs in self.results.values() for run in runs]
        for tag in ends[0]:
            # With fewer points than the curves, TensorBoard would hide the line as an outlier.
            for step in _list_steps(0, max(end[tag] for end in ends)):
                writer.add_scalar(tag, self.baselines[name], step)
        writer.flush()


def _list_steps(first: int, last: int) -> list[int]:
    return np.unique(np.linspace(first, last, _MEAN_CURVE_POINTS).round().astype(int)).tolist()


def _get_costs(run: TrainResult) -> dict[str, float]:
    return {
        "seconds": run.curve[-1].seconds,
        "cpu_seconds": run.curve[-1].cpu_seconds,
        "validation_seconds": run.validation_seconds,
    }


def _format_interval(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{interval[0]:.1f} to {interval[1]:.1f}"
