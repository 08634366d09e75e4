"""The paper's random-key genetic algorithm."""

from typing import Any

import numpy as np

from lcsqs.random_keys.population import Population
from lcsqs.runtime.arrays import Floats
from lcsqs_learn.settings.base import RkgaSettings
from lcsqs_learn.strategies.strategy import Strategy


class Rkga(Strategy):
    """With `includes_start`, `start` is in the initial population.

    With `is_noisy`, fitness differs between generations, so the elites are evaluated again in each.
    """

    def __init__(
        self,
        start: Floats,
        seed: int,
        settings: RkgaSettings,
        includes_start: bool = False,
        is_noisy: bool = False,
    ) -> None:
        self.start, self.is_noisy = start if includes_start else None, is_noisy
        self.population = Population(
            len(start),
            settings.population,
            settings.elites,
            settings.mutants,
            np.random.default_rng(seed),
            interval=(-settings.bound, settings.bound),
        )

    def _get_reevaluated_elites(self) -> Floats:
        return self.population.keys[: self.population.elites if self.is_noisy else 0]

    def ask(self) -> Floats:
        candidates = self.population.ask()
        if self.start is not None and not len(self.population.keys):
            candidates[0] = self.start
        return np.vstack([self._get_reevaluated_elites(), candidates])

    def tell(self, candidates: Floats, fitness: Floats) -> None:
        elites = len(self._get_reevaluated_elites())
        self.population.fitness[:elites] = fitness[:elites]
        self.population.tell(candidates[elites:], fitness[elites:])

    def state_dict(self) -> dict[str, Any]:
        population = self.population
        rng = population.rng.bit_generator.state
        return {"keys": population.keys, "fitness": population.fitness, "rng": rng}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.population.restart()
        self.population.tell(state["keys"], state["fitness"])
        self.population.rng.bit_generator.state = state["rng"]
