"""The name and direction of a task's objective."""

from dataclasses import dataclass

from lcsqs.runtime.errors import require, require_choice


@dataclass(frozen=True)
class Objective:
    """`name` labels reports and TensorBoard tags. `direction` is maximize or minimize."""

    name: str = "length"
    direction: str = "maximize"

    def __post_init__(self) -> None:
        require(isinstance(self.name, str) and self.name, "name must be a non-empty string")
        require_choice("direction", self.direction, ("maximize", "minimize"))

    @property
    def sign(self) -> int:
        """The factor that converts an objective value to a fitness, which is maximised."""
        return 1 if self.direction == "maximize" else -1
