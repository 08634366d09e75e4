"""What `solve` and `lcs` share: their JSON output, and outlier detection."""

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from lcsqs.io.model_files import VERSION
from lcsqs.io.sequences import Sequences
from lcsqs.results import LcsResult, truncate_name
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget
from lcsqs.runtime.incumbent import Progress
from lcsqs.support.outliers import Outlier, find_outlier, get_outlier_seconds
from lcsqs.support.trials import SubsequenceResult

# The caller formats these.
_LOCAL_FIELDS = {"costs", "reference", "repeats_by_string", "positions"}


class OutlierAwareSolver:
    """Runs a solver, and reserves a small part of the time limit for outlier detection."""

    def __init__(
        self,
        solver: Callable[..., SubsequenceResult],
        sequences: Sequences,
        settings: dict[str, Any],
    ) -> None:
        self.solver, self.sequences = solver, sequences
        self.options: dict[str, Any] = settings | {"ignore": sequences.ignore}
        self.outlier: Outlier | None = None
        self.is_reproducible = bool(settings["work_limit"] or settings.get("evaluations"))
        limit = settings["work_limit"] or settings["time_limit"] or DEFAULT_SECONDS
        is_default = settings.get("method", "auto") == "auto" and not settings.get("local")
        detects_outlier = is_default and not settings["support"] and len(set(sequences.strings)) > 2
        self.seconds = get_outlier_seconds(sequences.strings, limit) if detects_outlier else 0.0
        if self.seconds and not self.is_reproducible:
            self.options["time_limit"] = limit - self.seconds

    def solve(self, progress: Progress) -> SubsequenceResult:
        return self.solver(self.sequences.strings, **self.options, progress=progress)

    def detect_outlier(self, result: SubsequenceResult) -> None:
        if not self.seconds:
            return
        work = self.seconds if self.is_reproducible else None
        budget = partial(Budget, self.seconds, self.options["workers"], work=work)
        self.outlier = find_outlier(
            self._solve_trial, self.sequences.strings, result.sequence, budget
        )

    def _solve_trial(self, strings: list[str], trial_budget: Budget) -> SubsequenceResult:
        seconds = max(trial_budget.remaining, math.ulp(1))
        limit = {"work_limit" if self.is_reproducible else "time_limit": seconds}
        options = {name: value for name, value in self.options.items() if name != "evaluations"}
        return self.solver(strings, **options | limit)

    def format_outlier_row(self, result: SubsequenceResult) -> dict[str, str]:
        if self.outlier is None:
            return {}
        name, length = truncate_name(self.sequences.names[self.outlier.string]), self.outlier.length
        return {
            "hint": f"without {name} the length is at least {length:,}, a gain of "
            f"{length - result.length:,}; try --support {len(self.sequences.names) - 1}"
        }

    def print_json(self, result: SubsequenceResult, **extra: Any) -> None:
        kind = "lcs" if isinstance(result, LcsResult) else "square"
        fields = {name: value for name, value in vars(result).items() if name not in _LOCAL_FIELDS}
        fields["left_out"] = [self.sequences.names[index] for index in result.left_out]
        fields["support"] = self.options["support"]
        fields["hint"] = self.outlier and {
            "name": self.sequences.names[self.outlier.string],
            "length": self.outlier.length,
            "gain": self.outlier.length - result.length,
        }
        header = {"format": f"lcsqs-{kind}-result", "version": VERSION}
        print(json.dumps(header | fields | extra), flush=True)
