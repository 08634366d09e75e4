"""Learning of a search area for the LCS of two strings (section 3 of the search-area paper)."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lcsqs.io.model_files import PathLike
from lcsqs.io.sequences import read_sequences
from lcsqs.lcs.area import LcsArea
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.errors import check_range, require, require_choice, require_integer
from lcsqs.runtime.progress import show_progress
from lcsqs.runtime.resources import require_memory
from lcsqs_learn.areas.common import (
    HELD_OUT,
    HELD_OUT_DIVISOR,
    TRAINING,
    AreaConfig,
    AreaRun,
    AreaTask,
    learn_area,
)
from lcsqs_learn.areas.fitting import CorridorFitter, plot_area, trace_pair
from lcsqs_learn.areas.pairs import PAIR_DOMAINS, TextPair, generate_pair
from lcsqs_learn.directories import list_instance_files

_MIN_PAIRS = 8
_MIN_GROUP_SIZE, _GROUP_RATIO = 24, 1.5  # Pairs from files are grouped by length.
_CURVE_DIVISORS = (16, 4, 1)  # The learning curve uses 1 / this of the training pairs.
_MIN_FITTED_PAIRS = 4  # Per group.


@dataclass(frozen=True, kw_only=True)
class LcsAreaConfig(AreaConfig):
    """An area for two strings. In a directory, each two consecutive strings of a file are a pair.

    Args:
        domain: uniform, drift or clusters.
        symbols: The size of the alphabet.
        ratio: The second string's length over the first one's.
        lengths: The lengths to train on.
        samples: Training pairs of each length.
        held_out: Test pairs of each length.
        accuracy: The target mean length, as a fraction of the optimum.
        cluster_gap: Traces further apart than this fraction of the rows form separate clusters.
        scaling: How widths grow with length: power, or levelling (saturating), for unrelated
            strings.
    """

    domain: str = "uniform"
    symbols: int = 4
    ratio: float = 1.0
    lengths: list[int] = field(default_factory=lambda: [1000, 2000, 4000, 7000, 10000])
    samples: int = 300
    held_out: int = 100
    accuracy: float = 0.999
    cluster_gap: float = 0.04
    scaling: str = "power"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("domain", self.domain, PAIR_DOMAINS)
        require_choice("scaling", self.scaling, ("power", "levelling"))
        require_integer("symbols", self.symbols, 2, 20_000)
        require_integer("samples", self.samples, _MIN_PAIRS)
        require_integer("held_out", self.held_out, 1)
        require(self.lengths, "lengths is an empty list")
        for length in self.lengths:
            require_integer("lengths", length, 10, 1_000_000)
        check_range("ratio", self.ratio, minimum=0.01, maximum=100)
        check_range("accuracy", self.accuracy, above=0, maximum=1)
        check_range("cluster_gap", self.cluster_gap, above=0)


class _LengthGroup(NamedTuple):
    """The indices of pairs of similar length."""

    training: Ints
    held_out: Ints


def _generate_pairs(config: LcsAreaConfig) -> tuple[list[TextPair], list[_LengthGroup]]:
    pairs_per_length = config.samples + config.held_out
    require_memory(
        pairs_per_length * sum(config.lengths) * (1 + config.ratio) * 3, "the training pairs"
    )
    pairs, groups = list[TextPair](), []
    for n in sorted(set(config.lengths)):
        groups.append(
            _LengthGroup(*np.split(len(pairs) + np.arange(pairs_per_length), [config.samples]))
        )
        for stream, count in ((TRAINING, config.samples), (HELD_OUT, config.held_out)):
            rng = np.random.default_rng([stream, config.seed, n])
            shape = config.domain, n, config.symbols, config.ratio
            pairs += [generate_pair(*shape, rng) for _ in range(count)]
    return pairs, groups


def _read_pairs(directory: str, seed: int) -> tuple[list[TextPair], list[_LengthGroup]]:
    pairs = []
    for file in list_instance_files([directory]):
        sequences = read_sequences(file)
        require(len(sequences.strings) % 2 == 0, f"{file}: pairs need an even number of strings")
        require(all(sequences.strings), f"{file}: a string is empty")
        pairs += [
            TextPair(a, b, sequences.ignore)
            for a, b in zip(sequences.strings[::2], sequences.strings[1::2])
        ]
    require(len(pairs) >= _MIN_PAIRS, f"{directory}: learning needs at least {_MIN_PAIRS} pairs")
    pairs.sort(key=lambda pair: len(pair.first))
    starts = [0]
    for index, pair in enumerate(pairs):
        is_large_enough = min(index - starts[-1], len(pairs) - index) >= _MIN_GROUP_SIZE
        if is_large_enough and len(pair.first) > _GROUP_RATIO * len(pairs[starts[-1]].first):
            starts.append(index)
    rng = np.random.default_rng(seed)
    groups = []
    for members in map(rng.permutation, np.split(np.arange(len(pairs)), starts[1:])):
        count = len(members) // HELD_OUT_DIVISOR
        groups.append(_LengthGroup(members[count:], members[:count]))
    return pairs, groups


class _LcsAreaTask(AreaTask[LcsArea]):
    area_type = LcsArea

    def __init__(self, config: LcsAreaConfig) -> None:
        self.config = config
        self.shared, self.groups = (
            _read_pairs(config.folder, config.seed) if config.folder else _generate_pairs(config)
        )

    def _create_fitter(self, run: AreaRun) -> CorridorFitter:
        trace_pair(self.shared, 0)  # Compiles the kernels before the workers need them.
        solved = run.map_cached("tracing", trace_pair, range(len(self.shared)))
        return CorridorFitter(run.executor, solved, self.config.accuracy)

    def _fit_subset(self, run: AreaRun, fitter: CorridorFitter, divisor: int) -> dict[str, Any]:
        """Fit an area to 1 / `divisor` of the training pairs."""

        def fit() -> dict[str, Any]:
            groups = [
                g.training[: max(len(g.training) // divisor, _MIN_FITTED_PAIRS)]
                for g in self.groups
            ]
            samples, writer = sum(map(len, groups)), run.writer if divisor == 1 else None
            with show_progress(f"refining on {samples} pairs"):
                area, growth = fitter.fit(
                    groups, self.config.cluster_gap, self.config.scaling, writer
                )
                accuracy, cells = fitter.measure_area(area, self.groups[-1].held_out)
            run.writer.add_scalar("held_out/accuracy_by_samples", accuracy.mean(), samples)
            run.writer.add_scalar("held_out/cells_by_samples", cells.mean(), samples)
            return {"shape": area.content_to_json(), "samples": samples, "growth": growth}

        return run.load_or_compute_step(f"refining-{divisor}", fit)

    def fit(self, run: AreaRun) -> LcsArea:
        fitter = self._create_fitter(run)
        curve = [self._fit_subset(run, fitter, divisor) for divisor in _CURVE_DIVISORS]
        return LcsArea.from_content(curve[-1]["shape"])

    def evaluate(self, run: AreaRun, area: LcsArea) -> dict[str, Any]:
        fitter, longest = self._create_fitter(run), self.groups[-1].training
        fitted = self._fit_subset(run, fitter, 1)
        with show_progress("testing"):
            held_out = [fitter.evaluate(area, group.held_out) for group in self.groups]
        n, m = fitter.sizes[longest].mean(axis=0)
        run.writer.add_figure("area", plot_area(area, fitter.traces[longest], n, m))
        return {
            "target_accuracy": self.config.accuracy,
            "training_samples": fitted["samples"],
            "growth_exponent": round(fitted["growth"], 3),
            "held_out": held_out,
        }


def learn_lcs_area(config: LcsAreaConfig, out: PathLike) -> LcsArea:
    return learn_area(_LcsAreaTask(config), config, out)
