"""The test report: the model against its initial weights and the baselines."""

from dataclasses import dataclass
from statistics import fmean

from lcsqs_learn.objective import Objective
from lcsqs_learn.significance import PairedTest, format_mean_and_std, run_paired_tests
from lcsqs_learn.tables import format_markdown_table

MODEL, UNTRAINED, WARM_START = "model", "untrained", "start"


@dataclass(frozen=True)
class TrainingReport:
    values: dict[str, list[float]]  # One value per instance, for the model and each baseline.
    held_out: bool  # False if there is no test set, and the values are of the validation set.
    unchanged: bool  # Whether no epoch improved on the initial weights.
    objective: Objective

    def mean(self, name: str = MODEL) -> float:
        return fmean(self.values[name])

    @property
    def tests(self) -> list[PairedTest]:
        """The paired test of each baseline against the model."""
        return run_paired_tests(self.values, MODEL, self.objective.sign)

    @property
    def gained(self) -> bool:
        """Whether the model is significantly better than its initial weights."""
        start = self._find_start_test(self.tests)
        return self.held_out and start is not None and start.verdict == "worse"

    def _get_lead(self, test: PairedTest) -> float:
        """Return the amount by which the model's mean is better than the baseline's."""
        return 0 - self.objective.sign * test.difference

    @staticmethod
    def _find_start_test(tests: list[PairedTest]) -> PairedTest | None:
        return next((test for test in tests if test.method in (UNTRAINED, WARM_START)), None)

    def format_verdict(self) -> str:
        tests = self.tests
        start, sentences = self._find_start_test(tests), []
        if self.unchanged:
            sentences.append("Training gained nothing: the model has the initial weights.")
        if not self.held_out:
            return " ".join([*sentences, "Without test instances, no gain can be shown."])
        if start and start.verdict == "worse":
            sentences.append(f"Training gained {self._get_lead(start):.2f}.")
        elif start and not self.unchanged:
            sentences.append(
                "Training gave no significant improvement "
                f"({self._get_lead(start):+.2f}, p = {start.holm_p:.2g})."
            )
        baseline_tests = [test for test in tests if test is not start]
        if best := min(baseline_tests, key=self._get_lead, default=None):
            relation = {"worse": "beats", "better": "loses to"}.get(best.verdict, "does not beat")
            sentences.append(f"The model {relation} the best baseline, {best.method}.")
        return " ".join(sentences)

    def __str__(self) -> str:
        count = len(self.values[MODEL])
        title = (
            f"On {count} held-out test instances:"
            if self.held_out
            else f"On the {count} validation instances, which also selected the model:"
        )
        rows = [[MODEL, format_mean_and_std(self.values[MODEL]), "", "", ""]] + [
            [
                test.method,
                format_mean_and_std(self.values[test.method]),
                f"{self._get_lead(test):+.2f}",
                f"{test.losses} / {test.ties} / {test.wins}",
                f"{test.holm_p:.2g}" if self.held_out else "",
            ]
            for test in self.tests
        ]
        header = [
            "Method",
            self.objective.name.capitalize(),
            "Model's lead",
            "Model's wins / ties / losses",
            "Holm p",
        ]
        return f"{title}\n\n{format_markdown_table(header, rows)}\n\n{self.format_verdict()}"
