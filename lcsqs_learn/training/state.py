"""A run's progress, its costs and its stopping criteria."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from lcsqs_learn.settings.base import Stopping

# The checkpoint format has its own keys for these fields.
_CHECKPOINT_KEYS = {
    "validations_without_improvement": "failed_checks",
    "stalled_generations": "stalled",
    "has_constant_fitness": "flat",
    "final_stop_reason": "dead_end",
}


class CurvePoint(NamedTuple):
    """The training cost so far, without validation, and the best validation fitness."""

    epochs: float
    searches: float
    seconds: float
    cpu_seconds: float
    fitness: float


@dataclass
class TrainerState:
    """Validation values are stored as fitness, so larger is better for every objective."""

    epochs: int = 0
    evaluations: int = 0  # Searches, those of validation included.
    seconds: float = 0.0  # Those of validation included.
    validation_searches: int = 0
    validation_seconds: float = 0.0
    cpu_seconds: float = 0.0  # In all processes, without validation.
    example_count: int | None = None  # The number of training samples that were labelled.
    start_validation: float | None = None
    best_validation: float = -math.inf
    best_epoch: int = 0
    stop_reason: str = ""
    curve: list[tuple[float, ...]] = field(default_factory=list)  # CurvePoints, as plain tuples.
    # The remaining fields belong to the current stage.
    stage: int = 0
    stage_epochs: int = 0
    stage_start_seconds: float = 0.0  # `training_seconds` before its first epoch.
    best_fitness: float = -math.inf
    last_validation: float = -math.inf
    validations_without_improvement: int = 0
    stalled_generations: int = 0
    # Whether all individuals of the last generation had equal fitness.
    has_constant_fitness: bool = False
    final_stop_reason: str = ""  # A reason to stop that higher limits do not remove.

    def to_checkpoint(self) -> dict[str, Any]:
        return {_CHECKPOINT_KEYS.get(name, name): value for name, value in vars(self).items()}

    @classmethod
    def from_checkpoint(cls, stored: dict[str, Any]) -> Self:
        names = {key: name for name, key in _CHECKPOINT_KEYS.items()}
        return cls(**{names.get(key, key): value for key, value in stored.items()})

    @property
    def training_seconds(self) -> float:
        return self.seconds - self.validation_seconds

    def get_curve_point(self) -> CurvePoint:
        searches = self.evaluations - self.validation_searches
        return CurvePoint(
            self.epochs, searches, self.training_seconds, self.cpu_seconds, self.best_validation
        )

    def advance_stage(self) -> None:
        self.stage += 1
        self.stage_epochs = self.validations_without_improvement = self.stalled_generations = 0
        self.best_fitness = self.last_validation = -math.inf
        self.final_stop_reason = ""

    def record_validation(self, fitness: float, stopping: Stopping) -> bool:
        """Record `fitness`, and return whether it is the best so far."""
        improved = fitness > self.best_validation
        self.validations_without_improvement = (
            0 if improved else self.validations_without_improvement + 1
        )
        if improved:
            self.best_validation, self.best_epoch = fitness, self.epochs
        if stopping.rule == "first-drop" and fitness < self.last_validation:
            self.final_stop_reason = "the validation fitness dropped"
        self.last_validation = fitness
        return improved

    def is_budget_spent(self, stopping: Stopping) -> bool:
        return self.training_seconds >= (stopping.max_seconds or math.inf)

    def get_stop_reason(self, stopping: Stopping, max_epochs: int | None) -> str:
        """Return why a stage with the limit `max_epochs` must stop, or an empty string."""
        if self.final_stop_reason:
            return self.final_stop_reason
        if self.is_budget_spent(stopping):
            return f"the budget of {stopping.max_seconds:g} s is spent"
        if (
            stopping.rule == "patience"
            and self.validations_without_improvement >= stopping.patience
        ):
            return f"{self.validations_without_improvement} validations in a row did not improve"
        if stopping.rule != "budget" and self.stalled_generations >= stopping.stall:
            trend = "is constant" if self.has_constant_fitness else "has not improved"
            return f"the fitness {trend} after {self.stalled_generations} generations"
        is_last_epoch = max_epochs is not None and self.stage_epochs >= max_epochs
        return f"all {self.stage_epochs} epochs are done" if is_last_epoch else ""
