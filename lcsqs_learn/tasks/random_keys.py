"""The base class of problems that a random-key decoder defines."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lcsqs.random_keys.solver import DEFAULT_GREEDY_RATE, BrkgaResult, run_brkga
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.objective import Objective
from lcsqs_learn.settings.random_keys import KeySearch, RandomKeyConfig
from lcsqs_learn.tasks.task import Outcome, Task, validate_inputs

UNGUIDED = "unguided"
# The candidates for the tester. Each halves the weight of the random keys.
_GREEDY_RATES = (0.2, 0.6, 0.8, 0.9, 0.95, 0.975, 0.9875)


def scale_to_keys(scores: Floats) -> Floats:
    """Return the ranks along the last axis, scaled to [0, 1]. Ties are ranked by index."""
    key_count = scores.shape[-1]
    keys = np.empty(scores.shape)
    order = np.argsort(scores, kind="stable")
    np.put_along_axis(keys, order, np.linspace(0, 1, key_count), axis=-1)
    return keys


class RandomKeyTask(Task):
    """A network scores each key. The scores' ranks are decoded, or guide a BRKGA.

    A subclass implements `generate` or `read`, `encode` and `decode_keys`, and sets `objective`.
    """

    Config = RandomKeyConfig
    PRESET_DIRECTORY = "random-keys"
    FORMAT = "lcsqs-random-keys"
    objective = Objective("objective", "maximize")

    def generate(self, shape: Any, rng: np.random.Generator) -> Any:
        """Return a random instance of any type. `shape` has the sizes `n` and `m`."""
        raise InputError(
            f"{type(self).__name__} has no method generate(shape, rng); set folder instead"
        )

    def read(self, path: Path) -> Any:
        """Return the instance in a file."""
        raise InputError(f"{type(self).__name__} has no method read(path)")

    def decode_keys(self, instance: Any, keys: Floats) -> float:
        """Return the objective value of the solution that `keys` encode."""
        raise InputError(f"{type(self).__name__} has no method decode_keys(instance, keys)")

    def get_decoder(self, instance: Any) -> tuple[Callable[..., float], tuple]:
        """Return `decoder` and `args` for `run_brkga`. A Numba function is the fastest."""
        return partial(self.decode_keys, instance), ()

    def count_keys(self, instance: Any) -> int:
        return len(self.encode(instance))

    def rules(self) -> dict[str, Callable[[Any], Any]]:
        """Return the baselines by name: functions from an instance to a score per key, or None."""
        return {UNGUIDED: lambda _: None}

    # Using a model

    def predict_keys(self, model: Callable[[Floats], Floats], instance: Any) -> Floats:
        """Return the guide that `model`, as `load_model` returns it, predicts. It is in [0, 1]."""
        inputs = validate_inputs(self.encode(instance))
        return scale_to_keys(_flatten_scores(model(inputs)[None], len(inputs))[0])

    def solve(self, instance: Any, guide: Any = None, **options: Any) -> BrkgaResult:
        """Call `run_brkga` with `options`. `guide` is a model, a score per key, or None.

        A model brings the BRKGA parameters and the greedy rate of its training run.
        """
        if callable(guide):
            options = getattr(guide, "brkga_options", {}) | options
            guide = self.predict_keys(guide, instance)
        elif guide is not None:
            guide = scale_to_keys(_flatten_scores(np.asarray(guide)[None], len(guide))[0])
        decoder, args = self.get_decoder(instance)
        key_count = self.count_keys(instance) if guide is None else len(guide)
        return run_brkga(
            decoder,
            key_count,
            args=args,
            direction=self.objective.direction,
            guide=guide,
            **options,
        )

    def solve_or_raise(self, instance: Any, guide: Any, **options: Any) -> BrkgaResult:
        """As `solve`, but propagate Ctrl-C, so that no experiment records a shortened search."""
        result = self.solve(instance, guide, **options)
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        return result

    # Training

    def advice(self, instance: Any, outputs: Floats) -> Floats:
        return _flatten_scores(outputs[None], self.count_keys(instance))[0]

    def search(self, instance: Any, prediction: Any, solver_config: KeySearch) -> Outcome:
        greedy_rate = solver_config.greedy_rate
        result = self._solve_in_training(
            instance,
            prediction,
            evaluations=solver_config.evaluations,
            time_limit=solver_config.time_limit,
            greedy_rate=DEFAULT_GREEDY_RATE if greedy_rate is None else greedy_rate,
        )
        return Outcome(result.objective, result.evaluations)

    def _solve_in_training(self, instance: Any, scores: Any, **options: Any) -> BrkgaResult:
        return self.solve_or_raise(
            instance, scores, workers=1, **asdict(self.config.brkga), **options
        )

    def search_batch(
        self, instance: Any, outputs: Floats, solver_config: KeySearch
    ) -> Sequence[float | Outcome]:
        all_scores = _flatten_scores(outputs, outputs.shape[1])
        if solver_config.evaluations == 1:
            return [self.decode_keys(instance, keys) for keys in scale_to_keys(all_scores)]
        return [self.search(instance, scores, solver_config) for scores in all_scores]

    def list_tester_variants(self) -> list[dict[str, Any]]:
        tester = self.config.tester
        if tester.greedy_rate is None and tester.evaluations != 1:
            return [{"greedy_rate": rate} for rate in _GREEDY_RATES]
        return [{} if tester.greedy_rate is None else {"greedy_rate": tester.greedy_rate}]

    def label(self, sample: Any) -> Floats:
        evaluations = self.config.adam.label_evaluations
        return self._solve_in_training(self.prepare(sample), None, evaluations=evaluations).keys

    def get_label_settings(self) -> Any:
        return super().get_label_settings() | {"evaluations": self.config.adam.label_evaluations}


def _flatten_scores(outputs: Floats, key_count: int) -> Floats:
    """Return [prediction, key] for outputs of that shape, or with a last axis of 1."""
    require(
        outputs.shape[1:] in ((key_count,), (key_count, 1)),
        f"the output has shape {outputs.shape[1:]}, not one score for each of {key_count} keys",
    )
    require(not np.isnan(outputs).any(), "the scores of the keys contain NaN")
    return outputs.reshape(len(outputs), key_count)
