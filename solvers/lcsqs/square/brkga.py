"""The BRKGA over cut vectors, as described by Reixach, Blum, Djukanović and Raidl."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from lcsqs.beam.fixed_cuts import MAX_WIDTH
from lcsqs.beam.preselection import HEURISTICS
from lcsqs.random_keys.population import Population, count_elites_and_mutants, get_biased_interval
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import InputError, check_range, require, require_choice, require_integer
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.resources import require_memory
from lcsqs.square.decoder import compute_secondary_objective, decode_cuts, round_cuts
from lcsqs.strings.instance import Instance

_MAX_CACHE_ENTRIES = 500_000
_GENES_PER_BATCH = 1_000_000  # The budget is checked after each batch of this many genes.
# Nominal seconds, in addition to the beam search.
_DECODING_WORK, _INDIVIDUAL_WORK, _GENE_WORK = 6e-5, 2e-6, 2e-8


@dataclass(frozen=True)
class BrkgaSettings:
    """The parameters of BRKGA, in the order of the paper's Tables 1 and 2.

    Args:
        elite_share: The fraction of the population that is copied to the next generation.
        mutant_share: The fraction that is replaced by random individuals.
        inheritance: The probability that a gene comes from the elite parent.
        population: Individuals in a generation.
        secondary: The secondary objective that breaks ties, 1 to 3.
        greedy_rate: The weight of the guide in Eq. 1.
        beam_width: The width of the decoder's beam search.
        heuristic: The decoder's heuristic, ub1 or ex.
    """

    elite_share: float = 0.21
    mutant_share: float = 0.03
    inheritance: float = 0.45
    population: int = 329
    secondary: int = 3
    greedy_rate: float = 0.92
    beam_width: int = 53
    heuristic: str = "ub1"

    def __post_init__(self) -> None:
        require_integer("population", self.population, 3, 1_000_000)
        require_integer("secondary", self.secondary, 1, 3)
        require_integer("beam_width", self.beam_width, 1, MAX_WIDTH)
        require_choice("heuristic", self.heuristic, HEURISTICS)
        count_elites_and_mutants(self.population, self.elite_share, self.mutant_share)
        check_range("inheritance", self.inheritance, above=0, maximum=1)
        check_range("greedy_rate", self.greedy_rate, minimum=0, maximum=1)


BRKGA_PRESETS = {
    "random-100": BrkgaSettings(0.15, 0.13, 0.35, 706, 1, 0.51, 113),
    "random-500": BrkgaSettings(0.21, 0.03, 0.45, 329, 3, 0.92, 53),
    "random-1000": BrkgaSettings(0.31, 0.28, 0.68, 737, 2, 0.98, 587),
    "non-random-100": BrkgaSettings(0.18, 0.04, 0.47, 906, 2, 0.79, 388),
    "non-random-500": BrkgaSettings(0.16, 0.33, 0.58, 372, 2, 0.84, 6),
    "non-random-1000": BrkgaSettings(0.23, 0.02, 0.56, 218, 1, 0.87, 6),
}


def load_brkga_settings(choice: str | Mapping[str, Any] | None) -> BrkgaSettings | str | None:
    """Return the settings in a YAML file or a mapping. A preset's name is returned unchanged."""
    if choice is None or (isinstance(choice, str) and choice in BRKGA_PRESETS):
        return choice
    if isinstance(choice, str):
        from lcsqs.io.yaml_files import read_yaml_mapping

        presets = ", ".join(BRKGA_PRESETS)
        require(Path(choice).exists(), f"{choice}: no such file, nor one of the presets {presets}")
        values, source = read_yaml_mapping(choice), choice
    else:
        values, source = dict(choice), "brkga"
    types = get_type_hints(BrkgaSettings)
    try:
        for name in values:
            require_choice("a BRKGA parameter", name, types)
        return BrkgaSettings(**{name: types[name](str(value)) for name, value in values.items()})
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def get_brkga_settings(choice: BrkgaSettings | str | None, instance: Instance) -> BrkgaSettings:
    """Resolve settings, a preset name, or None for the `random` preset of the nearest length."""
    if choice is None:
        median_length = max(float(np.median(instance.lengths)), 1)
        choice = f"random-{min((100, 500, 1000), key=lambda n: abs(math.log(n / median_length)))}"
    if isinstance(choice, BrkgaSettings):
        return choice
    require_choice("brkga", choice, BRKGA_PRESETS)
    return BRKGA_PRESETS[choice]


def run_cut_brkga(
    instance: Instance,
    guide: Floats,
    settings: BrkgaSettings,
    seed: int,
    budget: Budget,
    best: Incumbent,
) -> None:
    """Evolve until `budget` expires or `best` is optimal. An individual is one evaluation."""
    require_memory(48 * settings.population * len(instance), "the BRKGA population")
    population = Population(
        len(instance),
        settings.population,
        *count_elites_and_mutants(settings.population, settings.elite_share, settings.mutant_share),
        np.random.default_rng(seed),
        settings.inheritance,
        get_biased_interval(guide, settings.greedy_rate),
    )
    fitness_cache: dict[bytes, float] = {}

    def evaluate(cuts: Ints, snapshot: Budget) -> tuple[Ints, float, float]:
        """Return the half, its fitness and the work, which the caller charges in order."""
        if budget.expired and best.evaluations:
            return np.empty(0, np.int32), 0.0, 0.0
        task_budget = snapshot.fork()
        half = decode_cuts(instance, cuts, settings.beam_width, settings.heuristic, task_budget)
        fitness = len(half) + compute_secondary_objective(instance, cuts, half, settings.secondary)
        return half, fitness, _DECODING_WORK + task_budget.work - snapshot.work

    def iterate_fitness(keys: Floats) -> Iterator[float]:
        """Yield the fitness of each individual, and stop early if the search is over."""
        all_cuts = round_cuts(keys, instance.lengths)
        digests = [hashlib.blake2b(cuts, digest_size=16).digest() for cuts in all_cuts]
        if len(fitness_cache) > _MAX_CACHE_ENTRIES:
            fitness_cache.clear()
        uncached = {
            digest: cuts for digest, cuts in zip(digests, all_cuts) if digest not in fitness_cache
        }
        decoded = budget.map(partial(evaluate, snapshot=budget.fork()), uncached.values())
        for digest in digests:
            if best.is_optimal or (budget.expired and best.evaluations):
                return
            if digest not in fitness_cache:
                half, fitness_cache[digest], work = next(decoded)
                budget.charge(work)
                best.update(half, uncached[digest])
            best.evaluations += 1
            budget.charge(_INDIVIDUAL_WORK + _GENE_WORK * len(instance))
            yield fitness_cache[digest]

    batch = max(_GENES_PER_BATCH // len(instance), 1)
    while True:
        keys = population.ask()[: budget.get_remaining_evaluations(best.evaluations)]
        fitness: list[float] = []
        for first in range(0, len(keys), batch):
            fitness += iterate_fitness(keys[first : first + batch])
            if best.is_optimal or budget.expired or best.evaluations == budget.evaluations:
                return
        population.tell(keys, np.array(fitness))
