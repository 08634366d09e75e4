"""Reverse learning of a search area for the shortest superstring, from reads of known sources."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from lcsqs.io.model_files import PathLike
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.errors import check_range, require, require_choice, require_integer
from lcsqs.runtime.jit import kernel
from lcsqs.superstring.area import SuperstringArea, get_block_index
from lcsqs.superstring.backtracking import list_candidate_merges
from lcsqs.superstring.containment import remove_contained_reads
from lcsqs.superstring.greedy import NO_MERGES, Fragments, build_fragments, can_join, join_reads
from lcsqs.superstring.solver import shortest_superstring
from lcsqs_learn.areas.common import HELD_OUT, TRAINING, AreaConfig, AreaRun, AreaTask, learn_area
from lcsqs_learn.areas.generalise import Points, create_points, fit_stages
from lcsqs_learn.areas.sources import (
    SOURCE_DOMAINS,
    generate_source,
    read_and_split_genome,
    sample_reads,
    sample_window,
)
from lcsqs_learn.directories import list_instance_files

_COVERED_FRACTION = 0.98  # The threshold covers this fraction of the training corrections.
_MIN_SUPPORT_FRACTION, _MIN_SUPPORT = 0.2, 3  # The minimum support of a limit, in corrections.


@dataclass(frozen=True, kw_only=True)
class SuperstringAreaConfig(AreaConfig):
    """An area for reads of generated sources, or of the genomes in a directory or a file.

    Args:
        domain: uniform, weighted, markov, repeats, or genome, which needs `folder`.
        source_length: The length of a source.
        read_length: The length of a read.
        coverage: The mean number of reads that cover a position of the source.
        samples: Sources to train on.
        held_out: The number of test sources.
    """

    domain: str = "uniform"
    source_length: int = 500_000
    read_length: int = 500
    coverage: float = 5.0
    samples: int = 30
    held_out: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("domain", self.domain, [*SOURCE_DOMAINS, "genome"])
        require_integer("read_length", self.read_length, 25)
        require_integer("source_length", self.source_length, 2 * self.read_length, 10_000_000)
        check_range("coverage", self.coverage, above=0, maximum=1000)
        require_integer("samples", self.samples, 1)
        require_integer("held_out", self.held_out, 1)


@dataclass(frozen=True)
class ReadSetGenerator:
    """Generates the same reads for the same stream and index in any process."""

    config: SuperstringAreaConfig
    genomes: tuple[str, str] | None  # The training part and the held-out part.

    @classmethod
    def from_config(cls, config: SuperstringAreaConfig) -> ReadSetGenerator:
        require(config.folder or config.domain != "genome", "this domain needs --folder GENOME")
        return cls(
            config,
            read_and_split_genome(list_instance_files([config.folder])) if config.folder else None,
        )

    def generate_reads(self, stream: int, index: int) -> tuple[str, list[str]]:
        config, rng = self.config, np.random.default_rng([stream, self.config.seed, index])
        if self.genomes:
            source = sample_window(self.genomes[stream != TRAINING], config.source_length, rng)
        else:
            source = generate_source(config.domain, config.source_length, rng)
        return source, sample_reads(source, config.read_length, config.coverage, rng)


def shuffle_reads(reads: list[str], seed: int) -> list[str]:
    """The greedy algorithm breaks ties by input order, which must not reveal the source."""
    return [reads[index] for index in np.random.default_rng(seed).permutation(len(reads))]


def _find_corrections(generator: ReadSetGenerator, index: int) -> Ints:
    """Return the fragment count at each greedy merge that contradicts the source.

    The search forbids one such merge at a time, so each is a solution with a rank sum of 1.
    """
    in_order = generator.generate_reads(TRAINING, index)[1]
    texts, reads, _ = remove_contained_reads(shuffle_reads(in_order, index))
    indices, true_successors = (
        {text: text_index for text_index, text in enumerate(texts)},
        np.full(len(texts), -1),
    )
    for left, right in pairwise(dict.fromkeys(in_order)):
        true_successors[indices[left]] = indices[right]
    ranks = np.zeros(len(texts), np.int64)
    merge_count = _replay_merges(
        build_fragments(reads, NO_MERGES),
        list_candidate_merges(reads, NO_MERGES)[0],
        true_successors,
        ranks,
    )
    return np.repeat(len(texts) - np.arange(merge_count), ranks[:merge_count])


@kernel
def _replay_merges(fragments: Fragments, merges: Ints, true_successors: Ints, ranks: Ints) -> int:
    depth = 0
    for merge in range(len(merges)):
        left, right = merges[merge, 0], merges[merge, 1]
        if can_join(fragments, left, right):
            if true_successors[left] == right:
                join_reads(fragments, left, right)
                depth += 1
            else:
                ranks[depth] += 1
    return depth


def _create_deviation_points(fragments: Ints, weights: Floats) -> Points:
    blocks = get_block_index(fragments)
    return create_points(np.eye(blocks.max() + 1, dtype=np.int32)[blocks], weights)


def fit_area(corrections: Ints) -> SuperstringArea:
    if not len(corrections):  # The greedy algorithm made no wrong merge.
        return SuperstringArea(0, ())
    threshold = int(np.quantile(corrections, _COVERED_FRACTION, method="higher"))
    fragments, left = corrections[corrections <= threshold], np.arange(2, threshold + 1)
    # Each deviation from the greedy order costs a greedy completion of the remaining fragments.
    solutions, nodes = (
        _create_deviation_points(fragments, np.ones(len(fragments))),
        _create_deviation_points(left, 1.0 * left),
    )
    blocks = solutions.values.shape[1] - 1
    stages = fit_stages(
        solutions,
        nodes,
        blocks,
        min_support=max(int(_MIN_SUPPORT_FRACTION * len(fragments)), _MIN_SUPPORT),
    )
    return SuperstringArea(threshold, tuple(stage.boxes for stage in stages))


def _evaluate_source(
    generator: ReadSetGenerator, job: tuple[SuperstringArea, int]
) -> dict[str, float]:
    """Assemble a held-out source, and return lengths relative to it, and the seconds."""
    area, index = job
    source, reads = generator.generate_reads(HELD_OUT, index)
    result, baseline = (
        shortest_superstring(shuffle_reads(reads, index), a, workers=1) for a in (area, None)
    )
    return {
        "length_ratio": result.length / len(source),
        "no_area_ratio": baseline.length / len(source),
        "greedy_ratio": result.greedy_length / len(source),
        "bound_ratio": result.lower_bound / len(source),
        "source_recovered": result.sequence == source,
        "seconds": result.seconds,
    }


class _SuperstringAreaTask(AreaTask[SuperstringArea]):
    area_type = SuperstringArea

    def __init__(self, config: SuperstringAreaConfig) -> None:
        self.config, self.shared = config, ReadSetGenerator.from_config(config)

    def fit(self, run: AreaRun) -> SuperstringArea:
        corrections = run.map_cached("sampling", _find_corrections, range(self.config.samples))
        for count in range(1, len(corrections) + 1):
            area = fit_area(np.concatenate(corrections[:count]))
            run.writer.add_scalar("learning/threshold_by_samples", area.threshold, count)
            run.writer.add_scalar(
                "learning/corrections_in_sample", len(corrections[count - 1]), count
            )
        return area

    def evaluate(self, run: AreaRun, area: SuperstringArea) -> dict[str, Any]:
        samples, jobs = self.config.samples, [(area, i) for i in range(self.config.held_out)]
        rows = run.map_cached("testing", _evaluate_source, jobs)
        means = {name: round(fmean(row[name] for row in rows), 6) for name in rows[0]}
        for name, value in means.items():
            run.writer.add_scalar(f"held_out/{name}", value, samples)
        held_out = [{"sources": len(rows), **means}]
        return {"training_samples": samples, "threshold": area.threshold, "held_out": held_out}


def learn_superstring_area(config: SuperstringAreaConfig, out: PathLike) -> SuperstringArea:
    return learn_area(_SuperstringAreaTask(config), config, out)
