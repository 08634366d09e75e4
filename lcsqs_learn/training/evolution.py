"""Training with an ask/tell strategy on search results. One generation is one epoch."""

import math

import numpy as np

from lcsqs.runtime.arrays import Floats
from lcsqs_learn.strategies.resumable import ResumableStrategy
from lcsqs_learn.strategies.strategy import StrategyFactory
from lcsqs_learn.training.checkpoints import pack_arrays, unpack_arrays
from lcsqs_learn.training.run import TrainingRun

_VALIDATION_GROWTH = 4 / 3


def run_evolution(run: TrainingRun, factory: StrategyFactory) -> None:
    strategy = ResumableStrategy(factory, run.network.get_flat_weights(), run.config.seed)
    if run.strategy_state:
        strategy.load_state_dict(unpack_arrays(run.strategy_state["optimizer"]))
    run.start_clock()
    while not run.get_stop_reason():
        run.begin_epoch()
        _run_generation(run, strategy)
        run.end_epoch()
        run.save_if_due(lambda: {"optimizer": pack_arrays(strategy.state_dict())})


def _run_generation(run: TrainingRun, strategy: ResumableStrategy) -> None:
    state, sign, batch = run.state, run.objective.sign, _sample_batch(run)
    candidates = strategy.ask()
    values = run.evaluator.evaluate_population(
        run.network, candidates, "training", run.config.fitness, batch
    )
    fitness = sign * values.mean(axis=1)
    strategy.tell(candidates, fitness)

    has_improved = bool(fitness.max() > state.best_fitness)
    state.best_fitness = max(state.best_fitness, float(fitness.max()))
    state.has_constant_fitness = bool(np.ptp(fitness) == 0)
    # Fitness is not comparable across batches, so only constant fitness counts as a stall.
    has_progressed = has_improved if batch is None else not state.has_constant_fitness
    state.stalled_generations = 0 if has_progressed else state.stalled_generations + 1
    state.final_stop_reason = strategy.exhausted() or ""
    run.log_scalar("train/best_fitness", sign * state.best_fitness)
    run.log_scalar("train/mean_fitness", values.mean())
    run.log_scalar("train/diversity", candidates.std(axis=0).mean())

    run.charge_training()
    mean, fittest = strategy.mean(), candidates[fitness.argmax()]
    is_due = bool(run.get_stop_reason()) or is_validation_due(
        state.stage_epochs, run.config.evolution.validate_every
    )
    if mean is not None or batch is not None:
        if is_due:
            _validate_weights(run, fittest if mean is None else mean)
    elif has_improved:  # As in the paper, each new best individual is validated.
        _validate_weights(run, fittest)
    elif is_due and math.isfinite(state.last_validation):
        run.log_validation(state.last_validation)  # The best individual is still the same.


def _sample_batch(run: TrainingRun) -> list[int] | None:
    """Return the training instances of this generation, or None for all."""
    settings, instance_count = run.config.evolution, len(run.evaluator.get_indices("training"))
    if not settings.uses_batches(instance_count):
        return None
    rng = np.random.default_rng([run.config.seed, run.state.epochs])
    return rng.permutation(instance_count)[: settings.batch].tolist()


def is_validation_due(generation: int, interval: int | None) -> bool:
    """Without an `interval`, the schedule is geometric, which gives a run of any length a curve."""
    if interval:
        return generation % interval == 0
    scheduled = 1
    while scheduled < generation:
        scheduled = math.ceil(scheduled * _VALIDATION_GROWTH)
    return scheduled == generation


def _validate_weights(run: TrainingRun, weights: Floats) -> None:
    run.network.set_flat_weights(weights)
    run.validate()
