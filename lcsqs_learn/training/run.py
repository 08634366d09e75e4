"""What all strategies share: validation, the best weights, costs, events and checkpoints."""

import time
from collections.abc import Callable
from typing import Any

from lcsqs.runtime.errors import InputError
from lcsqs_learn.networks.onnx_files import describe_model
from lcsqs_learn.runs.directory import RunDirectory
from lcsqs_learn.training import charts
from lcsqs_learn.training.checkpoints import BEST, LAST, write_checkpoint
from lcsqs_learn.training.evaluator import Evaluator
from lcsqs_learn.training.setup import RunSetup
from lcsqs_learn.training.state import TrainerState

# Checkpoints are skipped so that saving takes at most this fraction of the time.
_SAVING_FRACTION = 0.01
_HISTOGRAM_INTERVAL = 10  # In checkpoints.


class TrainingRun:
    """In each epoch, a strategy calls `begin_epoch`, updates `network`, may call `validate`, and
    calls `end_epoch` and `save_if_due`.
    """

    def __init__(self, setup: RunSetup, directory: RunDirectory, evaluator: Evaluator) -> None:
        self.setup, self.directory, self.evaluator = setup, directory, evaluator
        self.config, self.network, self.writer = setup.config, setup.network, directory.writer
        self.objective, self.provenance = setup.task.objective, dict(setup.provenance)
        self.state = TrainerState()
        self.start_state: dict[str, Any] | None = None
        self.best_state = self.network.copy_state()
        # The checkpoint's entries that belong to the current stage's strategy.
        self.strategy_state: dict[str, Any] = {}
        # For a module that is not dense: its ONNX graph, or an error message.
        self.graph: bytes | str = ""
        self.update_progress: Callable[..., None] = lambda *_: None
        self._save_count, self._saved_best_epoch, self._next_save = 0, -1, 0.0
        self._epoch_start = self.state.get_curve_point()
        self.start_clock()

    # Stages and stopping

    @property
    def is_last_stage(self) -> bool:
        return self.state.stage == len(self.setup.stages) - 1

    @property
    def max_epochs(self) -> int | None:
        """The epoch limit of the current stage."""
        if not self.is_last_stage:
            return self.config.adam.epochs
        return None if self.config.stopping.rule == "budget" else self.config.stopping.epochs

    def get_stop_reason(self) -> str:
        return self.state.get_stop_reason(self.config.stopping, self.max_epochs)

    def advance_stage(self) -> None:
        self.state.advance_stage()
        self.network.load_state_dict(self.best_state)
        self.strategy_state = {}

    def get_stage_progress(self, epoch_fraction: float = 0.0) -> float:
        """Return the larger of the fractions used of the stage's epochs and of its seconds."""
        state, max_seconds = self.state, self.config.stopping.max_seconds
        progress = (state.stage_epochs + epoch_fraction) / self.max_epochs if self.max_epochs else 0
        if max_seconds and max_seconds > (start := state.stage_start_seconds):
            progress = max(progress, (state.training_seconds - start) / (max_seconds - start))
        return min(progress, 1.0)

    # Costs

    def start_clock(self) -> None:
        """Discard the costs since the last `charge_training`, such as those of imports."""
        self._last_reading = self._read_meters()

    def _read_meters(self) -> tuple[float, float, int]:
        cpu_seconds = time.process_time() + self.evaluator.executor.worker_seconds
        return time.perf_counter(), cpu_seconds, self.evaluator.searches

    def _take_costs(self) -> tuple[float, float, int]:
        """Add the costs since the last reading to the totals, and return them."""
        previous, now = self._last_reading, self._read_meters()
        seconds, cpu_seconds, searches = (
            now[0] - previous[0],
            now[1] - previous[1],
            now[2] - previous[2],
        )
        self._last_reading = now
        self.state.seconds += seconds
        self.state.evaluations += searches
        return seconds, cpu_seconds, searches

    def charge_training(self) -> None:
        self.state.cpu_seconds += self._take_costs()[1]

    # Epochs and validation

    def begin_epoch(self) -> None:
        self._epoch_start = self.state.get_curve_point()
        self.state.epochs += 1
        self.state.stage_epochs += 1

    def end_epoch(self) -> None:
        self.charge_training()
        start, end = self._epoch_start, self.state.get_curve_point()
        self.log_scalar(
            charts.SPEED, (end.searches - start.searches) / (end.seconds - start.seconds)
        )
        best = self.objective.sign * end.fitness
        self.update_progress(
            self.get_stage_progress(), f"epoch {end.epochs}, validation {best:.2f}"
        )

    def log_scalar(self, tag: str, value: float) -> None:
        self.writer.add_scalar(tag, value, self.state.epochs)

    def _measure_validation_fitness(self) -> float:
        self.charge_training()
        values = self.evaluator.evaluate_network(self.network, "validation", self.config.validator)
        seconds, _, searches = self._take_costs()
        self.state.validation_seconds += seconds
        self.state.validation_searches += searches
        return self.objective.sign * float(values.mean())

    def validate(self) -> float:
        """Validate the current weights, keep them if they are the best, and return the value."""
        fitness = self._measure_validation_fitness()
        if self.state.record_validation(fitness, self.config.stopping):
            self.best_state = self.network.copy_state()
        self.log_validation(fitness)
        return self.objective.sign * fitness

    def validate_initial_weights(self) -> None:
        """They are the first best weights, so training cannot end below them."""
        fitness = self._measure_validation_fitness()
        self.state.start_validation = self.state.best_validation = fitness
        self.start_state = self.best_state = self.network.copy_state()
        self.log_validation(fitness)

    def revalidate_best_weights(self) -> None:
        """Replace a validation value that an earlier release measured with another solver."""
        current = self.network.copy_state()
        self.network.load_state_dict(self.best_state)
        self.state.best_validation = self._measure_validation_fitness()
        self.state.last_validation = float("-inf")
        self.network.load_state_dict(current)

    def log_validation(self, fitness: float) -> None:
        point = self.state.get_curve_point()
        self.state.curve.append(tuple(point))
        self.log_scalar(charts.get_validation_tag(self.objective), self.objective.sign * fitness)
        self.log_scalar(charts.VALIDATION_SECONDS, self.state.validation_seconds)
        charts.log_curve_point(self.writer, point, self.objective)

    # Checkpoints

    def restore(self, checkpoint: dict[str, Any]) -> None:
        try:
            self.network.load_state_dict(checkpoint["state_dict"])
        except RuntimeError:
            raise InputError(
                f"{self.directory.path} contains a run of a different module"
            ) from None
        self.state = TrainerState.from_checkpoint(checkpoint["standing"])
        self.start_state = checkpoint["start_state"]
        self.strategy_state = {
            key: checkpoint[key] for key in ("optimizer", "lightning") if checkpoint.get(key)
        }
        if "best_weights" in checkpoint:
            for _ in self.network.iterate_weights(checkpoint["best_weights"].numpy()[None]):
                self.best_state = self.network.copy_state()
        else:
            self.best_state = checkpoint["best_state"]
        model = checkpoint["model"]
        if isinstance(model, dict) and "graph" in model:
            self.graph = model["graph"].numpy().tobytes()

    def save_if_due(self, get_strategy_state: Callable[[], dict[str, Any]]) -> None:
        """Call it only between epochs, so that a resumed run repeats no part of one."""
        start_time, has_stopped = time.perf_counter(), self.get_stop_reason()
        if start_time < self._next_save and not has_stopped:
            return
        self.strategy_state = get_strategy_state()
        if self._save_count % _HISTOGRAM_INTERVAL == 0 or has_stopped:
            charts.log_weights(self.writer, self.network, self.state.epochs)
        self.save()
        self._next_save = start_time + (time.perf_counter() - start_time) / _SAVING_FRACTION

    def save(self) -> None:
        checkpoint = self.create_checkpoint()
        is_new_best = self._saved_best_epoch != self.state.best_epoch or self.state.stop_reason
        names = (BEST, LAST) if is_new_best else (LAST,)
        write_checkpoint(checkpoint, *(self.directory.path / name for name in names))
        self._save_count, self._saved_best_epoch = self._save_count + 1, self.state.best_epoch
        self.writer.flush()

    def create_checkpoint(self) -> dict[str, Any]:
        """It contains the model's stored form, so that it exports without the user's classes."""
        self.state.stop_reason = self.get_stop_reason() if self.is_last_stage else ""
        current = self.network.copy_state()
        self.network.load_state_dict(self.best_state)
        model = describe_model(self.network, self.graph)
        self.network.load_state_dict(current)
        return {
            "standing": self.state.to_checkpoint(),
            "state_dict": current,
            "best_state": self.best_state,
            "start_state": self.start_state,
            "model": model,
            "provenance": self.provenance,
            **self.strategy_state,
        }
