"""The random-key population of BRKGA and RKGA, which differ only in how parents are selected."""

import numpy as np

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.errors import check_range, require
from lcsqs.runtime.jit import inlined, kernel
from lcsqs.runtime.resources import require_memory

_NO_PARENT = -1
_HASH_RANGE = 2**32


def count_elites_and_mutants(
    size: int, elite_fraction: float, mutant_fraction: float
) -> tuple[int, int]:
    """Return their numbers in a population of `size`, and check that offspring remain."""
    check_range("the elite fraction", elite_fraction, above=0, below=0.5)
    check_range("the mutant fraction", mutant_fraction, minimum=0, below=1)
    elites, mutants = max(round(elite_fraction * size), 1), int(mutant_fraction * size + 0.5)
    require(
        elites + mutants < size,
        f"the mutant fraction {mutant_fraction} and the elite fraction {elite_fraction} leave no "
        f"offspring in a population of {size}",
    )
    return elites, mutants


def get_biased_interval(guide: Floats, greedy_rate: float) -> tuple[Floats, Floats]:
    """Return the range of each key under Eq. 1: biased key = key + greedy_rate · (guide − key).

    Crossover copies keys unchanged, so it suffices to bias them when they are sampled.
    """
    return greedy_rate * guide, greedy_rate * guide + (1 - greedy_rate)


class Population:
    """A population that maximises fitness, with keys sampled uniformly from `interval`.

    With an `inheritance` probability, one parent is an elite and the other is not (BRKGA).
    Without it, parents come from the whole population and count equally (RKGA).

    A generation is `plan_generation`, `create_candidates` for any partition of the candidates, and
    `select`. `ask` and `tell` do the same with arrays of keys.
    """

    def __init__(
        self,
        key_count: int,
        size: int,
        elites: int,
        mutants: int,
        rng: np.random.Generator,
        inheritance: float | None = None,
        interval: tuple[Floats | float, Floats | float] = (0.0, 1.0),
    ) -> None:
        require_memory(16 * size * key_count, f"a population of {size:,} with {key_count:,} keys")
        self.size, self.elites, self.mutants = size, elites, mutants
        self.rng, self.inheritance = rng, inheritance
        self._lows = np.full(key_count, interval[0], float)
        self._widths = interval[1] - self._lows
        # Members and candidates occupy rows of one pool, so that selection copies no keys.
        self.pool = np.empty((2 * size, key_count))
        self.restart()

    def restart(self) -> None:
        """Discard all members, so that the next generation is random."""
        self._member_rows, self.fitness = np.empty(0, np.int64), np.empty(0)  # Best first.
        self._free_rows = np.arange(len(self.pool))

    @property
    def keys(self) -> Floats:
        """The members' keys, best first."""
        return self.pool[self._member_rows]

    def plan_generation(self) -> Ints:
        """Draw the parents and the seed of each candidate, and return the candidates' pool rows."""
        count = self.size - self.elites if len(self.fitness) else self.size
        self._parents = np.full((2, count), _NO_PARENT)
        if len(self.fitness):
            self._parents[:, self.mutants :] = self._member_rows[self._draw_parent_ranks()]
        self._seeds = (self.rng.random(count) * _HASH_RANGE).astype(np.uint32)
        return self._free_rows[:count]

    def _draw_parent_ranks(self) -> Ints:
        draws = self.rng.random((2, self.size - self.elites - self.mutants))
        if self.inheritance is None:
            first = (draws[0] * self.size).astype(int)
            offsets = 1 + (draws[1] * (self.size - 1)).astype(int)
            return np.array([first, (first + offsets) % self.size])
        non_elites = self.size - self.elites
        return (draws * [[self.elites], [non_elites]] + [[0], [self.elites]]).astype(int)

    def create_candidates(self, first: int, last: int) -> None:
        """Write the keys of the planned candidates from `first` to before `last` to the pool."""
        _create_candidates(
            self.pool,
            self._free_rows,
            self._parents,
            self._seeds,
            self._lows,
            self._widths,
            np.uint32((self.inheritance or 0.5) * (_HASH_RANGE - 1)),
            first,
            last,
        )

    def select(self, fitness: Floats) -> None:
        """Replace the non-elite members with the candidates, which have this `fitness`."""
        elite_rows, count = self._member_rows[: self.elites], len(fitness)
        rows = np.concatenate([elite_rows, self._free_rows[:count]])
        fitness = np.concatenate([self.fitness[: self.elites], fitness])
        order = np.argsort(-fitness, kind="stable")
        self._free_rows = np.concatenate(
            [self._member_rows[self.elites :], self._free_rows[count:]]
        )
        self._member_rows, self.fitness = rows[order], fitness[order]

    def ask(self) -> Floats:
        """Return the first generation, or the mutants and offspring of the next one."""
        rows = self.plan_generation()
        self.create_candidates(0, len(rows))
        return self.pool[rows]

    def tell(self, keys: Floats, fitness: Floats) -> None:
        self.pool[self._free_rows[: len(keys)]] = keys
        self.select(fitness)


@inlined
def _hash_index(seed: np.uint32, index: int) -> np.uint32:
    """Return 32 random bits by MurmurHash3's finaliser. Without state, loops over it vectorise."""
    bits = np.uint32(seed + np.uint32(index) * np.uint32(0x9E3779B9))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def _create_candidates(
    pool: Floats,
    rows: Ints,
    parents: Ints,
    seeds: Ints,
    lows: Floats,
    widths: Floats,
    inheritance_threshold: np.uint32,
    first: int,
    last: int,
) -> None:
    for candidate in range(first, last):
        child, seed = pool[rows[candidate]], seeds[candidate]
        if parents[0, candidate] == _NO_PARENT:
            for index in range(len(child)):
                child[index] = lows[index] + widths[index] * (
                    _hash_index(seed, index) / _HASH_RANGE
                )
        else:
            parent, other_parent = pool[parents[0, candidate]], pool[parents[1, candidate]]
            for index in range(len(child)):
                key, other_key = parent[index], other_parent[index]
                is_inherited = _hash_index(seed, index) <= inheritance_threshold
                child[index] = key if is_inherited else other_key
