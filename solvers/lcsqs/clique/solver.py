"""`max_clique` and `max_independent_set`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcsqs.clique.area import CliqueArea, load_clique_area, select_clique_area
from lcsqs.clique.dense import search_dense_clique
from lcsqs.clique.sparse_clique import search_sparse_clique
from lcsqs.clique.sparse_independent import search_sparse_independent_set
from lcsqs.clique.state import MAX_SPARSE_DENSITY, CliqueSearchState, TimeSlices
from lcsqs.graphs.bitsets import MAX_ROWS, unpack_bits
from lcsqs.graphs.conversion import to_graph
from lcsqs.graphs.graph import Graph
from lcsqs.io.areas import AUTO, NONE_SELECTED
from lcsqs.io.model_files import PathLike
from lcsqs.results import CliqueResult
from lcsqs.runtime.budget import DEFAULT_SECONDS, Budget, Limits
from lcsqs.runtime.errors import require, require_integer
from lcsqs.runtime.incumbent import Incumbent, Progress
from lcsqs.runtime.precompilation import CompileRequest, precompile_on_miss
from lcsqs.verification import verify_vertices

# Up to this size, building the lists of a dense graph pays for its reductions.
_MAX_REDUCIBLE_EDGES = 2_000_000


@dataclass(frozen=True, kw_only=True)
class CliqueSettings(Limits):
    target: int | None = field(default=None, metadata={"help": "stop at a set of this size"})
    area: CliqueArea | PathLike | None = field(
        default=None, metadata={"help": "auto, gnp-0.3, gnp-0.5, gnp-0.7 or an AREA.json"}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is not None:
            require_integer("target", self.target, 1)


@precompile_on_miss(lambda: CompileRequest(("sparse_independent", "clique")))
def max_clique(
    graph: Any,
    target: int | None = None,
    area: CliqueArea | PathLike | None = None,
    time_limit: float | None = DEFAULT_SECONDS,
    workers: int | None = None,
    seed: int = 0,
    *,
    independent: bool = False,
    progress: Progress | None = None,
) -> CliqueResult:
    """Find a large set of vertices that are pairwise adjacent. The solution is verified.

    Args:
        graph: A boolean adjacency matrix, a SciPy sparse matrix or a NetworkX graph.
        target: Stop as soon as a set of this size is found.
        area: A learned search area: a pretrained one's name, a file or a loaded object.
            "auto" picks the pretrained one that suits the graph, if there is one.
        time_limit: Seconds. With None, the search runs to the target or to a proof.
        workers: Threads; by default one a core.
        seed: The seed of the local searches.
        independent: Find vertices that are pairwise non-adjacent instead.
        progress: Called with the seconds and the size at each improvement.
    """
    CliqueSettings(target=target, time_limit=time_limit, workers=workers, seed=seed)
    budget, input_graph = Budget(time_limit, workers), to_graph(graph)
    goal, selected_area = "independent" if independent else "clique", ""
    if area == AUTO:
        area = select_clique_area(input_graph, goal)
        selected_area = area or NONE_SELECTED
    best, warnings = Incumbent(budget, len(input_graph), progress), []
    state = CliqueSearchState(best, budget, target, seed, stages={})
    if area is not None:
        loaded = load_clique_area(area)
        require(goal in loaded.stages, f"the area was not learned for the goal {goal}")
        warnings = loaded.get_domain_warnings(input_graph)
        state = CliqueSearchState(
            best, budget, target, seed, loaded.stages[goal], is_in_domain=not warnings
        )

    def search() -> None:
        for _ in _select_search(input_graph, independent, state):
            if state.is_done or budget.expired:
                return

    def finish() -> CliqueResult:
        vertices = np.sort(best.solution)
        verify_vertices(input_graph, vertices, independent)
        if target and len(best) < target:
            warnings.append(
                f"no set of the target size {'exists' if best.is_optimal else 'was found'}"
            )
        labels = tuple(map(input_graph.labels.__getitem__, vertices.tolist()))
        details = independent, (*warnings,), (*best.history,)
        return CliqueResult(
            labels, len(best), best.is_optimal, budget.elapsed, *details, area=selected_area
        )

    return budget.run_interruptible(search, finish)


def max_independent_set(graph: Any, *arguments: Any, **options: Any) -> CliqueResult:
    """Find a large set of pairwise non-adjacent vertices. The arguments are
    those of `max_clique`.
    """
    return max_clique(graph, *arguments, **options, independent=True)


def _select_search(graph: Graph, independent: bool, state: CliqueSearchState) -> TimeSlices:
    """Return the search for this density. Each one finds a greedy solution in its first slice."""
    if not len(graph):
        return iter(())
    if len(graph) > MAX_ROWS or graph.density <= MAX_SPARSE_DENSITY:
        return (search_sparse_independent_set if independent else search_sparse_clique)(
            graph.lists, state
        )
    if 1 - graph.density <= MAX_SPARSE_DENSITY:
        lists = graph.complement().lists
        return (search_sparse_clique if independent else search_sparse_independent_set)(
            lists, state
        )
    clique_graph = graph.complement() if independent else graph
    if _is_complement_reducible(clique_graph):
        return search_sparse_independent_set(
            (graph if independent else graph.complement()).lists, state
        )
    return search_dense_clique(clique_graph, state)


def _is_complement_reducible(graph: Graph) -> bool:
    """Return whether the complement is small, and is disconnected or has a vertex of degree ≤ 2."""
    n = len(graph)
    if n * (n - 1) // 2 - graph.edge_count > _MAX_REDUCIBLE_EDGES:
        return False
    if n - 1 - graph.degrees.max() <= 2:
        return True
    unreached, frontier = graph.all_vertices, np.zeros(1, np.int64)
    while len(frontier) and unreached.any():
        still_unreached = unreached & np.bitwise_and.reduce(graph.rows[frontier])
        unreached, frontier = (
            still_unreached,
            np.flatnonzero(unpack_bits(unreached ^ still_unreached, n)),
        )
    return bool(unreached.any())
