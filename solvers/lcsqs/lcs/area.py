"""A learned search area for the LCS of two strings,
and tests of whether an input is in its domain.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcsqs.io.areas import Area
from lcsqs.io.model_files import PathLike, to_checked_array
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.errors import require
from lcsqs.runtime.jit import kernel
from lcsqs.strings.bit_parallel import STRIP_WIDTH, Band, Matches, Pair

_TOLERANCE = {"length ratio": 0.05, "alphabet size": 0.25, "similarity": 0.04}
DOMAIN_FEATURES = tuple(_TOLERANCE)
_MAX_BORDER_FRACTION = 0.4  # An unconstrained path is near the border for about 10% of its length.
_BORDER_DEPTH = 0.08  # As a fraction of the band's height.
_MIN_STRIPS_FOR_BORDER_TEST = 30


@dataclass(frozen=True, eq=False)
class Corridor:
    """The area of one cluster of alignment paths, sampled at evenly spaced columns.

    With n columns and m rows it spans from `centre·m − below·s` to `centre·m + above·s`,
    where s is the area's scale at n.
    """

    centre: Floats
    below: Floats
    above: Floats

    def get_band(self, pair: Pair, scale: float) -> Band:
        columns, rows = max(len(pair.columns), 1), len(pair.rows)
        knots, starts = np.linspace(0, columns, len(self.centre)), pair.strip_starts
        low = np.interp(starts, knots, self.centre * rows - self.below * scale)
        high = np.interp(starts + STRIP_WIDTH, knots, self.centre * rows + self.above * scale)
        return Band.from_bounds(low, high, rows)


@dataclass(frozen=True, eq=False)
class LcsArea(Area):
    PROBLEM = "lcs"

    corridors: tuple[Corridor, ...]
    exponent: float
    damping: float = 0.0
    # The range of each domain feature in training.
    domain: dict[str, list[float]] = field(default_factory=dict)

    def get_scale(self, n: Any) -> Any:
        """Return 1 / (n^(−exponent) + damping): a power law that saturates at 1 / damping."""
        return 1 / (np.maximum(n, 1.0) ** -self.exponent + self.damping)

    def get_bands(self, pair: Pair) -> list[Band]:
        return [
            corridor.get_band(pair, self.get_scale(len(pair.columns)))
            for corridor in self.corridors
        ]

    def check_domain(self, features: dict[str, float]) -> list[str]:
        """Return a warning for each of the `features` that lies outside the training range."""
        warnings = []
        for name, value in features.items():
            (low, high), tolerance = self.domain[name], _TOLERANCE[name]
            if not low * (1 - tolerance) <= value <= high * (1 + tolerance):
                warnings.append(
                    f"the input looks unlike the area's domain: its {name} is {value:.2f}, "
                    f"against {low:.2f} to {high:.2f} in training"
                )
        return warnings

    def get_domain_warnings(
        self, pair: Pair, band: Band, matches: Matches, counts: Ints
    ) -> list[str]:
        """Return the reasons to suspect that the optimal path lies outside the area."""
        warnings = self.check_domain(compute_domain_features(pair, counts, len(matches.rows)))
        if (fraction := _compute_border_fraction(pair, band, *matches)) > _MAX_BORDER_FRACTION:
            warnings.append(f"the trace runs along the area's border for {fraction:.0%} of its way")
        return warnings

    def content_to_json(self) -> dict[str, Any]:
        corridors = [{k: v.round(7).tolist() for k, v in vars(c).items()} for c in self.corridors]
        content = {"exponent": self.exponent, "damping": self.damping, "corridors": corridors}
        return {"domain": self.domain, **content}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> LcsArea:
        corridors = []
        for stored in content["corridors"]:
            centre = to_checked_array("centre", stored["centre"], None)
            sides = (to_checked_array(key, stored[key], len(centre)) for key in ("below", "above"))
            corridors.append(Corridor(centre, *sides))
        require(corridors and all(len(c.centre) > 1 for c in corridors), "it has no corridor")
        exponent, damping = (
            float(to_checked_array(k, content[k])) for k in ("exponent", "damping")
        )
        require(0 <= exponent <= 1 and damping >= 0, "its exponent or damping is out of range")
        domain = {
            name: to_checked_array(name, content["domain"][name], 2).tolist()
            for name in DOMAIN_FEATURES
        }
        return cls(tuple(corridors), exponent, damping, domain)


def load_lcs_area(area: LcsArea | PathLike) -> LcsArea:
    return LcsArea.load(area)


def count_symbols(pair: Pair) -> Ints:
    """Return the symbol counts as [string, code]."""
    counts = np.zeros((2, len(pair.masks)), np.int64)
    _count_codes(pair.columns, counts[0])
    _count_codes(pair.rows, counts[1])
    return counts


def compute_domain_features(
    pair: Pair, counts: Ints, length: int | None = None
) -> dict[str, float]:
    """Return the length ratio and effective alphabet size,
    and with an LCS `length` the similarity.
    """
    n, m = max(len(pair.columns), 1), max(len(pair.rows), 1)
    frequencies = counts.sum(axis=0) / (n + m)
    features = {
        "length ratio": m / n,
        "alphabet size": 1 / max(float(frequencies @ frequencies), 1e-9),
    }
    return features if length is None else features | {"similarity": length / min(n, m)}


def select_lcs_area(pair: Pair, counts: Ints) -> str | None:
    """Return the first pretrained area whose domain contains this length ratio
    and alphabet size.
    """
    features = compute_domain_features(pair, counts)
    return next(
        (name for name, a in LcsArea.load_all_pretrained().items() if not a.check_domain(features)),
        None,
    )


def _compute_border_fraction(pair: Pair, band: Band, columns: Ints, rows: Ints) -> float:
    """Return the fraction of strip boundaries that the path crosses near the edge of the band."""
    if len(band.low) < _MIN_STRIPS_FOR_BORDER_TEST or not len(columns):
        return 0.0
    starts = pair.strip_starts[1:].astype(columns.dtype)
    crossing = rows[np.minimum(np.searchsorted(columns, starts), len(rows) - 1)]
    low, high = band.low[1:], band.high[:-1]
    near = np.minimum(crossing - low, high - crossing) <= _BORDER_DEPTH * (high - low)
    return float((near & (low > 0) & (high < len(pair.rows))).mean())


@kernel
def _count_codes(codes: Ints, counts: Ints) -> None:
    for code in codes:
        counts[code] += 1
