"""A wrapper that resumes any strategy, from its own state or by replaying its generations."""

import random
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.runs.serialization import SerializationError, map_arrays
from lcsqs_learn.strategies.strategy import Strategy, StrategyFactory

_RESUME_HINT = "implement state_dict and load_state_dict, or draw its random numbers from the seed"


class ResumableStrategy:
    """Seeds the global generators for each generation, since other libraries draw from them."""

    def __init__(self, factory: StrategyFactory, start: Floats, seed: int) -> None:
        self.factory, self.seed = factory, seed
        self._reset(start)

    def _reset(self, start: Floats) -> None:
        self.start, self.generation = start, 0
        self.history: list[tuple[int, list[float]]] = []  # Checksums of candidates, and fitness.
        self._seed_globals()
        self.strategy = self.factory(start.copy(), self.seed)
        method = getattr(type(self.strategy), "state_dict", Strategy.state_dict)
        self.uses_replay = method is Strategy.state_dict

    def _seed_globals(self) -> None:
        seed = int(np.random.SeedSequence([self.seed, self.generation]).generate_state(1)[0])
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)

    @property
    def name(self) -> str:
        return str(getattr(self.strategy, "name", type(self.strategy).__name__))

    def check(self) -> None:
        """Raise InputError if the strategy cannot resume. The instance is unusable afterwards."""
        if self.uses_replay:
            first = self.ask()
            self._reset(self.start)
            require(np.array_equal(first, self.ask()), f"{self.name} cannot resume: {_RESUME_HINT}")
            return
        loads = getattr(type(self.strategy), "load_state_dict", Strategy.load_state_dict)
        require(loads is not Strategy.load_state_dict, f"{self.name} lacks load_state_dict")
        # Part of the state may not exist before the first generation.
        with suppress(AttributeError):
            self.state_dict()

    def ask(self) -> Floats:
        self.generation += 1
        self._seed_globals()
        candidates = np.array(self.strategy.ask(), float)
        require(
            candidates.shape[1:] == self.start.shape and candidates.size,
            f"{self.name} gave shape {candidates.shape}, not rows of {len(self.start)} weights",
        )
        require(np.isfinite(candidates).all(), f"{self.name} asked for weights that are not finite")
        return candidates

    def tell(self, candidates: Floats, fitness: Floats) -> None:
        if self.uses_replay:
            self.history.append((zlib.crc32(candidates.tobytes()), fitness.tolist()))
        self.strategy.tell(candidates.copy(), fitness.copy())

    def _call_optional(self, method: str) -> Any:
        """A strategy need not subclass Strategy, and may have a plain attribute of that name."""
        value = getattr(self.strategy, method, None)
        return value() if callable(value) else None

    def mean(self) -> Floats | None:
        mean = self._call_optional("mean")
        return None if mean is None else np.array(mean, float)

    def exhausted(self) -> str | None:
        return self._call_optional("exhausted")

    def state_dict(self) -> dict[str, Any]:
        try:
            state = None if self.uses_replay else map_arrays(self.strategy.state_dict(), np.copy)
        except SerializationError as error:
            raise InputError(
                f"the state of {self.name} may hold builtins and NumPy arrays: {error}. "
                "Without a state_dict, it would resume by replay"
            ) from None
        return {
            "strategy": state,
            "start": self.start,
            "generation": self.generation,
            "history": self.history,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._reset(state["start"])
        if not self.uses_replay:
            self.generation = state["generation"]
            self.strategy.load_state_dict(state["strategy"])
        for checksum, fitness in state["history"]:
            self.tell(self.ask(), np.array(fitness))
            require(
                self.history[-1][0] == checksum,
                f"{self.name} did not repeat generation {self.generation}, so it cannot resume",
            )
