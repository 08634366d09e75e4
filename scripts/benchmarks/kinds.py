"""Generated instances of the kinds that the search and its learned parts are measured on."""

import random
from collections.abc import Callable
from typing import NamedTuple

from common import REPORT_SEED

from lcsqs import Evolution, generate

_STRING_COUNTS = (5, 12, 30, 80)


class Kind(NamedTuple):
    copies: int  # 2 for squares.
    generate_strings: Callable[[int, int], list[str]]  # Takes the string count and a seed.

    def generate_instances(self, count: int, seed: int = REPORT_SEED) -> list[list[str]]:
        return [
            self.generate_strings(_STRING_COUNTS[i % len(_STRING_COUNTS)], seed + i)
            for i in range(count)
        ]


def create_generator(
    name: str, n: int, alphabet_size: int, evolution: Evolution | None = None
) -> Callable[[int, int], list[str]]:
    return lambda m, seed: (
        generate(name, n, m, alphabet_size, seed=seed, evolution=evolution).strings
    )


def generate_runs(m: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return ["".join(rng.choice("abc") * rng.randrange(400) for _ in range(12)) for _ in range(3)]


FRAGMENTS = Evolution(0.2, 0.015, subfamilies=4, ragged=0.2, fragments=0.3)
NEAR_IDENTICAL = Evolution(0.04, 0.002)
KINDS = {
    "uniform": Kind(2, create_generator("uniform", 800, 4)),
    "mosaic": Kind(2, create_generator("mosaic", 600, 4)),
    "mosaic LCS": Kind(1, create_generator("mosaic", 600, 20)),
    "tandem": Kind(2, create_generator("tandem", 1000, 12)),
    "planted LCS": Kind(1, create_generator("tandem", 1000, 12)),
    "DNA family": Kind(2, create_generator("evolved", 1400, 4)),
    "near-identical": Kind(
        2, lambda m, seed: create_generator("evolved", 1400, 4, NEAR_IDENTICAL)(4, seed)
    ),
    "protein family": Kind(2, create_generator("evolved", 400, 20)),
    "protein LCS": Kind(1, create_generator("evolved", 400, 20)),
    "fragments LCS": Kind(1, create_generator("evolved", 1400, 4, FRAGMENTS)),
    "runs": Kind(2, generate_runs),
    "short": Kind(2, create_generator("uniform", 80, 4)),
    "few LCS": Kind(1, lambda m, seed: generate("uniform", 200, 3, 4, seed=seed).strings),
}
