"""The parameters of `run_brkga`."""

from dataclasses import dataclass

from lcsqs.random_keys.population import count_elites_and_mutants
from lcsqs.runtime.errors import check_range, require_integer


@dataclass(frozen=True, kw_only=True)
class PopulationSettings:
    """The parameters of a BRKGA.

    Args:
        population_size: Individuals in a generation.
        elite_fraction: The fraction of the population that is copied to the next generation.
        mutant_fraction: The fraction that is replaced by random individuals.
        inheritance: The probability that a key comes from the elite parent.
        restart_generations: Generations without improvement after which the population is
            replaced by a random one; null disables restarts.
    """

    population_size: int = 100
    elite_fraction: float = 0.2
    mutant_fraction: float = 0.15
    inheritance: float = 0.7
    restart_generations: int | None = 20

    def __post_init__(self) -> None:
        require_integer("population_size", self.population_size, 3, 1_000_000)
        self.count_elites_and_mutants()
        check_range("inheritance", self.inheritance, above=0, maximum=1)
        if self.restart_generations is not None:
            require_integer("restart_generations", self.restart_generations, 1)

    def count_elites_and_mutants(self) -> tuple[int, int]:
        return count_elites_and_mutants(
            self.population_size, self.elite_fraction, self.mutant_fraction
        )
