"""The best solution so far of a search that maximises a length."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InvalidSolutionError

# Called with the elapsed seconds and the new objective value.
type Progress = Callable[[float, int], object]


class Incumbent:
    """The best solution so far (symbol codes or vertices), with an upper bound on its length.

    `scale` converts the length to the reported objective value, and is 2 for half of a square.
    `witness` holds positions that help to verify the solution, such as the cuts of a square.
    """

    def __init__(
        self, budget: Budget, upper_bound: int, progress: Progress | None = None, scale: int = 1
    ) -> None:
        self.budget, self.upper_bound = budget, upper_bound
        self.progress, self.scale = progress, scale
        self.solution: Ints = np.empty(0, np.int32)
        self.witness: Ints | None = None
        self.history: list[tuple[float, int]] = []
        self.evaluations = 0
        self.warnings: list[str] = []

    def __len__(self) -> int:
        return len(self.solution)

    @property
    def is_optimal(self) -> bool:
        if len(self) > self.upper_bound:
            raise InvalidSolutionError(
                f"solution length {len(self)} exceeds the upper bound {self.upper_bound}"
            )
        return len(self) == self.upper_bound

    def get_result_fields(self) -> dict[str, Any]:
        """Return the fields that SquareResult and LcsResult share."""
        return {
            "length": self.scale * len(self),
            "upper_bound": self.scale * self.upper_bound,
            "optimal": self.is_optimal,
            "history": tuple(self.history),
            "warnings": tuple(self.warnings),
        }

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def update(self, solution: Ints, witness: Ints | None = None) -> None:
        """Replace the solution if the new one is longer."""
        if len(solution) > len(self):
            self.solution, self.witness = solution, witness
            self.history.append((self.budget.elapsed, self.scale * len(solution)))
            if self.progress:
                self.progress(*self.history[-1])
