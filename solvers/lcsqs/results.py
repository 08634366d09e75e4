"""The result types of the solvers. Their fields are the keys of the command line's JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Elapsed seconds and objective value at each improvement.
type History = tuple[tuple[float, int], ...]

_MAX_LISTED_COPIES, _MAX_LISTED_NAMES, _MAX_NAME_LENGTH = 6, 12, 40


class Span(NamedTuple):
    """The half-open interval of 0-based positions from `start` to `end`."""

    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def reverse(self, length: int) -> Span:
        """Return the same interval in the reversed string of this `length`."""
        return Span(length - self.end, length - self.start)

    def widen(self, margin: int) -> Span:
        return Span(self.start - margin, self.end + margin)

    def count_overlap(self, other: Span) -> int:
        return max(min(self.end, other.end) - max(self.start, other.start), 0)

    def __str__(self) -> str:
        """Format as 1-based and inclusive, as sequence databases do."""
        return f"{self.start + 1:,}-{self.end:,}" if self.size else "none"


def escape_control_characters(text: str) -> str:
    """Escape control characters, so that user text cannot control a terminal."""
    return re.sub(r"[^ -~]", lambda c: c[0] if c[0].isprintable() else ascii(c[0])[1:-1], text)


def _format_excerpt(text: str) -> str:
    return escape_control_characters(text if len(text) <= 64 else f"{text[:40]} ... {text[-19:]}")


def _format_summary(title: str, size: int, proof: str, seconds: float, rows: dict[str, str]) -> str:
    lines = [f"{title}: {size:,} ({proof}) in {seconds:.2f} s"]
    for name, value in rows.items():
        for number, line in enumerate(value.splitlines()):
            lines.append(f"  {'' if number else name:<9} {line}")
    return "\n".join(lines)


def _format_optimality(optimal: bool, bound: str = "") -> str:
    return "optimal" if optimal else f"not proven optimal; {bound}".rstrip("; ")


def _format_values(values: tuple[object, ...], max_count: int) -> str:
    shown = escape_control_characters(" ".join(map(str, values[:max_count])))
    return shown if len(values) <= max_count else f"{shown} ... ({len(values):,} in all)"


def format_indices(noun: str, indices: Sequence[int]) -> str:
    """Format 0-based indices as in "strings 2 5", which counts from 1."""
    label = f"{noun}s" if len(indices) > 1 else noun
    return f"{label} {_format_values(tuple(i + 1 for i in indices), 12)}"


def truncate_name(name: str) -> str:
    return escape_control_characters(name)[:_MAX_NAME_LENGTH]


def _format_names(indices: Sequence[int], names: Sequence[str] | None) -> str:
    if not indices or names is None:
        return format_indices("string", indices) if indices else ""
    shown = ", ".join(truncate_name(names[index]) for index in indices[:_MAX_LISTED_NAMES])
    return shown if len(indices) <= _MAX_LISTED_NAMES else f"{shown} ... ({len(indices):,} in all)"


class Positions(NamedTuple):
    """The 0-based positions of the symbols of a square's two copies in one string."""

    first: list[int]
    second: list[int]


class Costs(NamedTuple):
    """The penalties of a local square, relative to a match score of 1."""

    substitution: float  # Per mismatched pair of symbols.
    indel: float  # Per inserted or deleted symbol.


@dataclass(frozen=True)
class Repeat:
    """A local square in one string, with all copies of the repeated unit."""

    first: Span
    second: Span
    score: float  # For several strings, the score in their consensus.
    identity: float  # The fraction of the symbols of both spans that match.
    distance: int  # From the start of the first span to the start of the second.
    copies: tuple[Span, ...]  # In a tandem array, each span contains several copies.

    def format_rows(self, title: str) -> dict[str, str]:
        """Return the summary rows: the square,
        and its copies if there are more than its two spans.
        """
        square = (
            f"{self.first} and {self.second}: {self.identity:.0%} identical, "
            f"{self.distance:,} apart, score {self.score:,.1f}"
        )
        if self.copies == (self.first, self.second) or len(self.copies) < 2:
            return {title: square}
        size = sorted(copy.size for copy in self.copies)[len(self.copies) // 2]
        listed = ", ".join(map(str, self.copies[:_MAX_LISTED_COPIES]))
        if len(self.copies) > _MAX_LISTED_COPIES:
            listed = f"{', '.join(map(str, self.copies[:3]))} ... {self.copies[-1]}"
        return {title: f"{square}\n{len(self.copies):,} copies of about {size:,}: {listed}"}


@dataclass(frozen=True)
class SquareResult:
    sequence: str  # The whole square.
    length: int
    # In each string, one copy lies before the cut and one after it. None if the string is excluded.
    cuts: tuple[int | None, ...]
    upper_bound: int
    optimal: bool
    seconds: float
    evaluations: int = 0
    history: History = field(default=(), repr=False)
    warnings: tuple[str, ...] = ()  # For example, why a requested guide did not run.
    left_out: tuple[int, ...] = ()  # With `support`: the indices of the excluded strings.

    # The rest is set for local squares only.
    costs: Costs | None = None
    reference: int = 0  # The index of the string to which `repeats` refer.
    repeats_by_string: tuple[tuple[Repeat, ...], ...] = field(default=(), repr=False)
    positions: tuple[Positions | None, ...] = field(default=(), repr=False)

    @property
    def half(self) -> str:
        return self.sequence[: self.length // 2]

    @property
    def local(self) -> bool:
        return self.costs is not None

    @property
    def repeats(self) -> tuple[Repeat, ...]:
        """The highest-scoring local square, followed by other repeats that do not overlap."""
        return self.repeats_by_string[self.reference] if self.local else ()

    @property
    def score(self) -> float:
        """The alignment score of a local square."""
        return self.repeats[0].score if self.repeats else 0.0

    def summary(self, names: Sequence[str] | None = None, **extra_rows: str) -> str:
        """Return `str(result)` with `names` instead of string numbers, and with `extra_rows`."""
        rows = {"half": _format_excerpt(self.half)}
        if self.local:
            title, proof = "Best local square, length", _format_optimality(self.optimal)
            if len(self.cuts) > 1:
                rows["reference"] = _format_names([self.reference], names)
            for number, repeat in enumerate(self.repeats, 1):
                rows |= repeat.format_rows(f"repeat {number}")
        else:
            title = "Common square, length"
            proof = _format_optimality(self.optimal, f"at most {self.upper_bound:,}")
            rows["cuts"] = _format_values(
                tuple("-" if cut is None else cut for cut in self.cuts), 12
            )
        rows |= {"excluded": _format_names(self.left_out, names), **extra_rows}
        rows["warning"] = "; ".join(self.warnings)
        return _format_summary(title, self.length, proof, self.seconds, rows)

    def __str__(self) -> str:
        return self.summary()


@dataclass(frozen=True)
class LcsResult:
    sequence: str
    length: int
    upper_bound: int
    optimal: bool
    seconds: float
    warnings: tuple[str, ...] = ()  # For example, that the input is outside the area's domain.
    history: History = field(default=(), repr=False)
    area: str = ""  # The area that was searched, if any.
    left_out: tuple[int, ...] = ()  # With `support`: the indices of the excluded strings.

    def __str__(self) -> str:
        return self.summary()

    def summary(self, names: Sequence[str] | None = None, **extra_rows: str) -> str:
        """Return `str(result)` with `names` instead of string numbers, and with `extra_rows`."""
        proof = _format_optimality(self.optimal, f"at most {self.upper_bound:,}")
        rows = {
            "sequence": _format_excerpt(self.sequence),
            "area": escape_control_characters(self.area),
        }
        rows |= {"excluded": _format_names(self.left_out, names), **extra_rows}
        rows["warning"] = "; ".join(self.warnings)
        return _format_summary("Common subsequence, length", self.length, proof, self.seconds, rows)


@dataclass(frozen=True)
class CliqueResult:
    vertices: tuple[Any, ...]  # The vertex labels.
    size: int
    optimal: bool
    seconds: float
    independent: bool = False
    warnings: tuple[str, ...] = ()
    history: History = field(default=(), repr=False)
    area: str = ""

    def __str__(self) -> str:
        title = "Independent set, size" if self.independent else "Clique, size"
        rows = {
            "vertices": _format_values(self.vertices, 60),
            "area": escape_control_characters(self.area),
        }
        rows["warning"] = "; ".join(self.warnings)
        return _format_summary(
            title, self.size, _format_optimality(self.optimal), self.seconds, rows
        )


@dataclass(frozen=True)
class SuperstringResult:
    sequence: str
    length: int
    lower_bound: int
    optimal: bool
    seconds: float
    greedy_length: int = 0
    area: str = ""

    def __str__(self) -> str:
        proof = _format_optimality(self.optimal, f"at least {self.lower_bound:,}")
        rows = {"sequence": _format_excerpt(self.sequence), "greedy": f"{self.greedy_length:,}"}
        rows["area"] = escape_control_characters(self.area)
        return _format_summary("Superstring, length", self.length, proof, self.seconds, rows)
