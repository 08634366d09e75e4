"""Learned search areas for cliques and independent sets."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lcsqs.graphs.graph import Graph
from lcsqs.io.areas import Area
from lcsqs.io.model_files import PathLike, to_checked_array
from lcsqs.restriction_tree import UNLIMITED, Box, read_boxes, to_checked_integers
from lcsqs.runtime.errors import require, require_choice

GOALS = ("clique", "independent")
_DENSITY_TOLERANCE = 0.05
_MIN_AREA_VERTICES = 300  # The pretrained areas start at this size.
# The standard deviation of the degrees may differ from G(n, q)'s by this factor.
_MAX_DEGREE_SPREAD_RATIO = 1.5
_MIN_CANDIDATES_DECAY = 15 / 16  # Per widening of a stage.
_TOTAL_GROWTH = 1 / 8  # From one unlearned stage to the next.


@dataclass(frozen=True)
class Stage:
    """A union of boxes, with a learned pruning bound.

    A node that needs r more vertices is visited only if it has at least `min_candidates[r]`
    candidates. Indexing by r lets the bound transfer to other targets and graph sizes.
    """

    boxes: tuple[Box, ...]
    min_candidates: tuple[int, ...] = ()

    def to_json(self, target: int) -> dict[str, Any]:
        return {
            "target": target,
            "boxes": [b.to_json() for b in self.boxes],
            "floors": self.min_candidates,
        }

    def widen(self) -> Stage:
        return Stage(
            (*(box.widen() for box in self.boxes),),
            (*(int(f * _MIN_CANDIDATES_DECAY) for f in self.min_candidates),),
        )


# For each target size that was learned, stages in the order in which they are searched.
type StagesByTarget = Mapping[int, tuple[Stage, ...]]


def iterate_stages(stages_by_target: StagesByTarget, target: int) -> Iterator[Stage]:
    """Yield the stages of the nearest learned target, and then ever wider ones.

    Without learned stages, only the sum of the coordinates is limited.
    """
    if stages_by_target:
        learned = stages_by_target[min(stages_by_target, key=lambda size: abs(size - target))]
        yield from learned
        stage = learned[-1]
        while True:
            yield (stage := stage.widen())
    total = 0
    while True:
        yield Stage((Box(total, tail=UNLIMITED),))
        total = min(total + 1 + int(total * _TOTAL_GROWTH), UNLIMITED)


@dataclass(frozen=True, eq=False)
class CliqueArea(Area):
    """Learned stages for cliques, for independent sets, or for both."""

    PROBLEM = "clique"

    stages: dict[str, StagesByTarget]
    density: float  # The mean edge density of its training graphs.

    def get_domain_warnings(self, graph: Graph) -> list[str]:
        if abs(graph.density - self.density) <= _DENSITY_TOLERANCE:
            return []
        return [
            f"the graph looks unlike the area's domain: its density is {graph.density:.2f}, "
            f"against {self.density:.2f} in training"
        ]

    def content_to_json(self) -> dict[str, Any]:
        stages = {
            goal: [
                stage.to_json(target)
                for target, target_stages in stages_by_target.items()
                for stage in target_stages
            ]
            for goal, stages_by_target in self.stages.items()
        }
        return {"density": self.density, "stages": stages}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> CliqueArea:
        stages: dict[str, StagesByTarget] = {}
        for goal, stored_stages in content["stages"].items():
            require_choice("a goal", goal, GOALS)
            require(stored_stages, f"it has no stage for {goal}")
            stages[goal] = stages_by_target = dict[int, tuple[Stage, ...]]()
            for stored in stored_stages:
                target = to_checked_integers("target", stored["target"])
                min_candidates = tuple(to_checked_integers("floors", stored["floors"], None))
                stage = Stage(read_boxes(stored["boxes"]), min_candidates)
                stages_by_target[target] = (*stages_by_target.get(target, ()), stage)
        density = float(to_checked_array("density", content["density"]))
        return cls(stages, density)


def load_clique_area(area: CliqueArea | PathLike) -> CliqueArea:
    return CliqueArea.load(area)


def select_clique_area(graph: Graph, goal: str) -> str | None:
    """Return the pretrained area for G(n, q) at this density, if `graph` resembles such a graph."""
    n, density = len(graph), graph.density
    random_spread = math.sqrt(n * density * (1 - density))
    if (
        n < _MIN_AREA_VERTICES
        or not 1 / _MAX_DEGREE_SPREAD_RATIO
        < graph.degrees.std() / (random_spread or 1)
        < _MAX_DEGREE_SPREAD_RATIO
    ):
        return None
    matching = (
        name
        for name, area in CliqueArea.load_all_pretrained().items()
        if goal in area.stages and not area.get_domain_warnings(graph)
    )
    return next(matching, None)
