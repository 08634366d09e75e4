"""A learned search area for the shortest superstring."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lcsqs.io.areas import Area
from lcsqs.io.model_files import PathLike
from lcsqs.restriction_tree import Box, read_boxes, to_checked_integers
from lcsqs.runtime.arrays import Ints


def get_block_index(fragments: Ints) -> Ints:
    """Group merges by the number of remaining fragments, with two blocks per doubling."""
    return (2 * np.log2(fragments)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SuperstringArea(Area):
    """Greedy merging runs until `threshold` fragments remain. Boxes have one limit per block."""

    PROBLEM = "superstring"

    threshold: int
    stages: tuple[tuple[Box, ...], ...]

    def expand_stages(self, fragments: int) -> list[list[Box]]:
        """Return the stages with one limit per merge, for a search that starts with this many
        `fragments`.
        """
        blocks = get_block_index(np.arange(fragments, 1, -1)).tolist()
        return [
            [Box(b.total, (*map(b.get_limit, blocks),)) for b in boxes] for boxes in self.stages
        ]

    def content_to_json(self) -> dict[str, Any]:
        stages = [[box.to_json() for box in boxes] for boxes in self.stages]
        return {"threshold": self.threshold, "stages": stages}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> SuperstringArea:
        threshold = to_checked_integers("threshold", content["threshold"])
        stages = tuple(map(read_boxes, content["stages"]))
        return cls(threshold, stages)


def load_superstring_area(area: SuperstringArea | PathLike) -> SuperstringArea:
    return SuperstringArea.load(area)


def select_superstring_area(reads: int, searched_fragments: int) -> str | None:
    """Return the pretrained area with the largest threshold,
    if that exceeds `searched_fragments`.
    """
    areas = SuperstringArea.load_all_pretrained()
    name = max(areas, key=lambda name: areas[name].threshold)
    return name if min(areas[name].threshold, reads) > searched_fragments else None
