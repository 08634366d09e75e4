"""`run_brkga`: the biased random-key genetic algorithm, for any decoder."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lcsqs.random_keys.decoding import Decoder, RangeExecutor, get_decoding_loop, is_compiled
from lcsqs.random_keys.population import Population, get_biased_interval
from lcsqs.random_keys.settings import PopulationSettings
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import DEFAULT_SECONDS, Limits
from lcsqs.runtime.clock import read_clock
from lcsqs.runtime.errors import (
    InputError,
    InvalidSolutionError,
    check_range,
    require,
    require_choice,
    require_integer,
)
from lcsqs.runtime.resources import count_available_cores

DEFAULT_GREEDY_RATE = 0.8
_SIGNS = {"maximize": 1, "minimize": -1}
_BATCH_SECONDS = 0.05  # Limits and Ctrl-C are checked between batches of about this duration.


class Improvement(NamedTuple):
    seconds: float
    evaluations: int
    objective: float


@dataclass(frozen=True, eq=False)
class BrkgaResult:
    objective: float
    keys: Floats = field(repr=False)  # As the decoder got them, with the guide's bias.
    evaluations: int  # Calls of the decoder.
    generations: int
    restarts: int
    seconds: float
    stop_reason: str  # time_limit, evaluations, target, callback or interrupted.
    history: tuple[Improvement, ...] = field(repr=False)


def run_brkga(
    decoder: Decoder,
    key_count: int,
    *,
    args: Sequence[Any] = (),
    direction: str = "minimize",
    guide: Any = None,
    greedy_rate: float = DEFAULT_GREEDY_RATE,
    initial_keys: Any = None,
    time_limit: float | None = None,
    evaluations: int | None = None,
    target: float | None = None,
    callback: Callable[[BrkgaResult], object] | None = None,
    seed: int = 0,
    workers: int | None = None,
    **parameters: Any,
) -> BrkgaResult:
    """Return the best keys that a BRKGA finds. On Ctrl-C, return the best so far.

    Args:
        decoder: `decoder(keys, *args)` returns the objective value of `key_count` keys in [0, 1].
            It must be deterministic. A Numba function runs without Python in the loop.
        key_count: The number of keys.
        args: Further arguments of the decoder.
        direction: minimize or maximize.
        guide: Predicted keys. Each random key becomes key + greedy_rate · (guide − key), and the
            guide itself is in the first generation.
        greedy_rate: The weight of the guide, in [0, 1]. With 0, the guide has no effect.
        initial_keys: Individuals for the first generation, one per row, which are not biased.
        time_limit: Seconds, excluding compilation; 10 unless `evaluations` is given.
        evaluations: The maximum number of decoder calls. The last one verifies the result.
        target: Stop at this objective value or a better one.
        callback: Called with the result so far after each generation. A true value stops the run.
        seed: Without a time limit, the result depends only on it.
        workers: Threads; by default all cores for a Numba decoder, and one for any other.
        parameters: population_size, elite_fraction, mutant_fraction, inheritance and
            restart_generations, as in `PopulationSettings`.
    """
    require(callable(decoder), f"decoder must be a function, got {type(decoder).__name__}")
    require(isinstance(args, tuple | list), f"args must be a tuple, got {type(args).__name__}")
    require_integer("key_count", key_count, 1)
    require_choice("direction", direction, _SIGNS)
    check_range("greedy_rate", greedy_rate, minimum=0, maximum=1)
    Limits(time_limit=time_limit, workers=workers, seed=seed)
    if evaluations is not None:
        require_integer("evaluations", evaluations, 1)
    if target is not None:
        check_range("target", target)
    settings = PopulationSettings(**parameters)
    start_keys = _check_keys("initial_keys", initial_keys, key_count)
    interval: tuple[Floats | float, Floats | float] = 0.0, 1.0
    require(
        len(start_keys) <= settings.population_size,
        f"initial_keys has {len(start_keys)} rows, more than population_size",
    )
    if guide is not None:
        guide_row = _check_keys("guide", guide, key_count)
        require(len(guide_row) == 1, f"guide must be one vector, got {len(guide_row)} rows")
        if greedy_rate:
            start_keys = np.vstack([start_keys, guide_row])[: settings.population_size]
        interval = get_biased_interval(guide_row[0], greedy_rate)
    population = Population(
        key_count,
        settings.population_size,
        *settings.count_elites_and_mutants(),
        np.random.default_rng(seed),
        settings.inheritance,
        interval,
    )
    limits = _StoppingLimits(
        time_limit or (math.inf if evaluations else DEFAULT_SECONDS),
        max(evaluations - 1, 1) if evaluations else math.inf,
        None if target is None else _SIGNS[direction] * target,
    )
    workers = workers or (count_available_cores() if is_compiled(decoder) else 1)
    with closing(RangeExecutor(workers)) as executor:
        search = _Search(decoder, tuple(args), _SIGNS[direction], population, limits, executor)
        try:
            search.evolve(start_keys, settings.restart_generations, callback)
            if search.evaluations != evaluations:
                search.verify_best()
        except KeyboardInterrupt:
            if not search.best:
                raise
            search.stop_reason = "interrupted"
    return search.create_result()


def _check_keys(name: str, keys: Any, key_count: int) -> Floats:
    """Return `keys` as rows of an array."""
    if keys is None or not len(keys):
        return np.empty((0, key_count))
    rows = np.array(keys, float, ndmin=2)
    require(
        rows.shape[1:] == (key_count,),
        f"{name} has shape {np.shape(keys)}, but key_count is {key_count}",
    )
    require(((rows >= 0) & (rows <= 1)).all(), f"{name} must have values in [0, 1]")
    return rows


class _StoppingLimits(NamedTuple):
    seconds: float
    evaluations: float
    fitness: float | None


class _Search:
    """Fitness is `sign` times the objective value, and is maximised."""

    def __init__(
        self,
        decoder: Decoder,
        args: tuple,
        sign: int,
        population: Population,
        limits: _StoppingLimits,
        executor: RangeExecutor,
    ) -> None:
        self.decoder, self.args, self.sign = decoder, args, sign
        self.population, self.limits, self.executor = population, limits, executor
        self.evaluations = self.generations = self.restarts = 0
        self.stop_reason = ""
        self.best: tuple[float, Floats] | None = None  # Its fitness and keys.
        self.history: list[Improvement] = []
        self.decode_rows = get_decoding_loop(
            decoder, population.pool, np.empty(0, np.int64), np.empty(0), args
        )
        self.start_time = read_clock()

    @property
    def elapsed(self) -> float:
        return read_clock() - self.start_time

    def evolve(
        self,
        start_keys: Floats,
        restart_generations: int | None,
        callback: Callable[[BrkgaResult], object] | None,
    ) -> None:
        population, stalled_generations = self.population, 0
        while not self.stop_reason:
            rows = population.plan_generation()
            population.pool[rows[: len(start_keys)]] = start_keys
            fitness = self.sign * self._decode_generation(rows, given_count=len(start_keys))
            start_keys = start_keys[:0]
            self.generations += 1
            if callback and callback(self.create_result()) and not self.stop_reason:
                self.stop_reason = "callback"
            has_improved = not len(population.fitness) or fitness.max() > population.fitness[0]
            stalled_generations = 0 if has_improved else stalled_generations + 1
            population.select(fitness)
            if stalled_generations == restart_generations and not self.stop_reason:
                population.restart()
                self.restarts += 1

    def _decode_generation(self, rows: Ints, given_count: int) -> Floats:
        """Return the candidates' values. The first `given_count` already have their keys."""
        values, done = np.full(len(rows), np.nan), 0

        def create_and_decode(first: int, last: int) -> None:
            self.population.create_candidates(max(first, given_count), last)
            self.decode_rows(self.population.pool, rows[first:last], values[first:last], self.args)

        while done < len(rows) and not self.stop_reason:
            batch = slice(done, min(done + self._choose_batch_size(), len(rows)))
            try:
                self.executor.run(create_and_decode, batch.start, batch.stop)
            except KeyboardInterrupt:
                is_decoded = ~np.isnan(values[batch])
                self._record_batch(rows[batch][is_decoded], values[batch][is_decoded])
                raise
            except Exception as error:
                error.add_note(f"The decoder raised this in generation {self.generations + 1}.")
                raise
            if np.isnan(values[batch]).any():
                number = self.evaluations + np.isnan(values[batch]).argmax() + 1
                raise InputError(f"the decoder returned NaN or None in evaluation {number}")
            self._record_batch(rows[batch], values[batch])
            done = batch.stop
        return values

    def _choose_batch_size(self) -> int:
        """A batch at most multiplies the evaluations by eight, because early timings are noisy."""
        size: float = 1
        if self.evaluations:
            seconds = min(_BATCH_SECONDS, self.limits.seconds - self.elapsed)
            per_thread = max(seconds // self.executor.seconds_per_index, 1)
            size = min(per_thread * self.executor.workers, 8 * self.evaluations)
        return int(min(size, self.limits.evaluations - self.evaluations))

    def _record_batch(self, rows: Ints, values: Floats) -> None:
        """Process the values in order, so that the result does not depend on the batch sizes."""
        fitness, count, elapsed = self.sign * values, len(values), self.elapsed
        for index in np.flatnonzero(fitness > self.best[0]).tolist() if self.best else range(count):
            if self.best and fitness[index] <= self.best[0]:
                continue
            self.best = float(fitness[index]), self.population.pool[rows[index]].copy()
            self.history.append(
                Improvement(elapsed, self.evaluations + index + 1, float(values[index]))
            )
            if self.limits.fitness is not None and fitness[index] >= self.limits.fitness:
                self.stop_reason, count = "target", index + 1
                break
        self.evaluations += count
        if not self.stop_reason and self.evaluations >= self.limits.evaluations:
            self.stop_reason = "evaluations"
        if not self.stop_reason and elapsed >= self.limits.seconds:
            self.stop_reason = "time_limit"

    def verify_best(self) -> None:
        result = self.create_result()
        value = self.decoder(result.keys, *self.args)
        self.evaluations += 1
        if not math.isclose(value, result.objective):
            raise InvalidSolutionError(
                f"the decoder is not deterministic: the best keys gave {result.objective!r}, "
                f"and then {value!r}"
            )

    def create_result(self) -> BrkgaResult:
        assert self.best
        return BrkgaResult(
            self.sign * self.best[0],
            self.best[1].copy(),
            self.evaluations,
            self.generations,
            self.restarts,
            self.elapsed,
            self.stop_reason,
            tuple(self.history),
        )
