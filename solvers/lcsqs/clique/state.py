"""The state that the clique and independent set searches share, and their time slices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lcsqs.clique.area import StagesByTarget
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.incumbent import Incumbent

# A search yields after each time slice, so that only its caller checks the budget.
type TimeSlices = Iterator[None]

MAX_SPARSE_DENSITY = 0.05  # Up to this density, adjacency lists are faster than bitset rows.
# Word operations per time slice. The maximum takes about 30 ms.
MIN_SLICE_WORK, MAX_SLICE_WORK = 200_000, 30_000_000


def iterate_slice_sizes() -> Iterator[int]:
    """Yield growing amounts of work, so that no search delays another's easy success for long."""
    work = MIN_SLICE_WORK
    while True:
        yield work
        work = min(work + work // 2, MAX_SLICE_WORK)


@dataclass(frozen=True)
class CliqueSearchState:
    best: Incumbent
    budget: Budget
    target: int | None
    seed: int
    stages: StagesByTarget  # The search area's stages, or empty.
    is_in_domain: bool = False  # Whether the graph resembles the area's training graphs.

    @property
    def target_size(self) -> int:
        return min(self.target or self.best.upper_bound, self.best.upper_bound)

    @property
    def is_done(self) -> bool:
        return self.best.is_optimal or len(self.best) >= self.target_size

    def update(self, vertices: Ints) -> None:
        self.best.update(vertices[: self.target])

    def create_substate(self, vertex_count: int, target: int | None) -> CliqueSearchState:
        """Return the state of a search in a subgraph with `vertex_count` vertices."""
        return replace(
            self, best=Incumbent(self.budget, vertex_count), target=target, is_in_domain=False
        )
