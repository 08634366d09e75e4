"""The ask/tell interface of an optimiser."""

from collections.abc import Callable
from typing import Any

from lcsqs.runtime.arrays import Floats


class Strategy:
    """`ask` returns one candidate per row, and `tell` reports their fitness. Higher is better."""

    def ask(self) -> Floats:
        raise NotImplementedError

    def tell(self, candidates: Floats, fitness: Floats) -> None:
        raise NotImplementedError

    def mean(self) -> Floats | None:
        """Return the mean of the search distribution, if there is one. It is validated."""
        return None

    def state_dict(self) -> dict[str, Any] | None:
        """Return builtins and NumPy arrays that determine all later candidates.

        Without a state, a run resumes by replaying all earlier fitness values to a new strategy.
        """
        return None

    def load_state_dict(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    def exhausted(self) -> str | None:
        """Return a reason to stop, or None to continue."""
        return None


type StrategyFactory = Callable[[Floats, int], Strategy]  # Takes the initial weights and a seed.
