"""CMA-ES. It reads private parts of `cmaes`, whose versions pyproject.toml therefore bounds."""

from typing import Any

import cmaes
import numpy as np

from lcsqs.runtime.arrays import Floats
from lcsqs_learn.settings.base import CmaSettings
from lcsqs_learn.strategies.strategy import Strategy

_MAX_FULL_COVARIANCE_SIZE = 300
_SIGMA_GROWTH, _MAX_SIGMA_RATIO = 1.3, 20
_MIN_SIGMA_RATIO = 1e-6


class Cma(Strategy):
    """For a large network the covariance is diagonal."""

    def __init__(self, start: Floats, seed: int, settings: CmaSettings) -> None:
        optimizer_type = cmaes.CMA if len(start) <= _MAX_FULL_COVARIANCE_SIZE else cmaes.SepCMA
        self.seed, self.initial_sigma, self.generation = seed, settings.step, 0
        self.optimizer: Any = optimizer_type(
            start.copy(), settings.step, population_size=settings.population
        )

    def ask(self) -> Floats:
        """Sample the whole population in one vectorised step, so that the workers are not idle."""
        optimizer, rng = self.optimizer, np.random.default_rng([self.seed, self.generation])
        steps = rng.standard_normal((optimizer.population_size, optimizer.dim))
        if isinstance(optimizer, cmaes.SepCMA):
            return optimizer.mean + optimizer._sigma * steps * optimizer._eigen_decomposition()
        axes, scales = optimizer._eigen_decomposition()
        return optimizer.mean + optimizer._sigma * (steps * scales) @ axes.T

    def tell(self, candidates: Floats, fitness: Floats) -> None:
        self.generation += 1
        if np.ptp(fitness) > 0:
            self.optimizer.tell([(weights, -value) for weights, value in zip(candidates, fitness)])
        else:  # Equal fitness gives no ranking, so increase the step size instead.
            self.optimizer._sigma *= _SIGMA_GROWTH

    def mean(self) -> Floats:
        return self.optimizer.mean

    def exhausted(self) -> str | None:
        if self.optimizer._sigma > _MAX_SIGMA_RATIO * self.initial_sigma:
            return "the fitness is constant even at 20 times the initial step size"
        if self.optimizer._sigma < self.initial_sigma * _MIN_SIGMA_RATIO:
            return "the step size has converged to zero"
        return None

    def state_dict(self) -> dict[str, Any]:
        optimizer = {name: value for name, value in vars(self.optimizer).items() if name != "_rng"}
        return {"generation": self.generation, "search": optimizer}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.generation = state["generation"]
        vars(self.optimizer).update(state["search"])
