"""A set of strings as integer codes, with the successor table that the beam searches share."""

import copy
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.errors import require
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.resources import require_memory
from lcsqs.runtime.simd import as_pointer, load, store
from lcsqs.runtime.text import from_code_points, to_code_points, to_compact_code_points

MAX_TOTAL_LENGTH = 50_000_000
MAX_LENGTH = 8_000_000  # A cut hypothesis stores an offset within two strings in 24 bits.
MAX_STRINGS = 1_000_000
PADDING = 256  # Extra elements after a table, so that a vector load may start in its last row.
NO_SYMBOL = -1
# Trimming is exact up to this length; above, its relative error is 1 / this.
_TRIMMING_RESOLUTION = 10_000
_CACHE_MISS_STRING_COUNT, _CACHE_MISS_BYTES = 8000, 24_000_000
_BYTES_PER_CALL = 16_000_000


def validate_strings(strings: Iterable[str]) -> list[str]:
    """Return the strings as a list, or raise InputError for a wrong type or an exceeded limit."""
    require(
        isinstance(strings, Iterable) and not isinstance(strings, str | bytes),
        f"expected a sequence of strings, not {type(strings).__name__}",
    )
    require(  # Iterating over a mapping or a DataFrame would yield keys.
        not isinstance(strings, Mapping),
        "expected a sequence of strings, not a mapping; pass its values",
    )
    require(
        not hasattr(strings, "columns"),
        "expected a sequence of strings; pass the table's column of sequences",
    )
    string_list = list(strings)
    require(string_list, "expected at least one string")
    if set(map(type, string_list)) != {str}:
        for number, string in enumerate(string_list, 1):
            require(isinstance(string, str), f"string {number} is {type(string).__name__}, not str")
    require(
        len(string_list) <= MAX_STRINGS,
        f"{len(string_list):,} strings exceed the limit of {MAX_STRINGS:,}",
    )
    total_length = sum(map(len, string_list))
    require(
        total_length <= MAX_TOTAL_LENGTH,
        f"{total_length:,} symbols exceed the limit of {MAX_TOTAL_LENGTH:,}",
    )
    return string_list


def allocate_padded_table(
    row_count: int, column_count: int, dtype: Any, zeroed: bool = True
) -> Ints:
    """Allocate a table that is aligned to a cache line and followed by `PADDING` elements."""
    size = np.dtype(dtype).itemsize
    require_memory(
        row_count * column_count * size,
        f"a table of {row_count:,} positions and {column_count:,} symbols",
    )
    memory = (np.zeros if zeroed else np.empty)(row_count * column_count + 2 * PADDING, dtype)
    start = -memory.ctypes.data % 64 // size
    return memory[start : start + row_count * column_count].reshape(row_count, column_count)


class Instance:
    """A set of strings. `copies` is 2 for the square problem and 1 for LCS.

    The strings are concatenated in `codes`. The *offset* `starts[i] + p` is position p of string i,
    and `ends[i]` is its end. The offset `ends[i] + 1` is a sink state, which is reached by reading
    a symbol that does not occur again.

    Codes below `alphabet_size` are the symbols that occur at least `copies` times in every string;
    only those can be in a solution. Symbols in `ignore` match nothing, not even themselves.
    """

    def __init__(self, strings: Iterable[str], copies: int = 2, ignore: str = "") -> None:
        self.strings = validate_strings(strings)
        self.copies, self.ignore = copies, ignore
        self.lengths = np.fromiter(map(len, self.strings), np.int64, len(self.strings))
        require(
            self.lengths.max() <= MAX_LENGTH,
            f"a string of {self.lengths.max():,} symbols exceeds the limit of {MAX_LENGTH:,}",
        )
        self.ends = np.cumsum(self.lengths + 2) - 2
        self.starts = self.ends - self.lengths
        require_memory(20 * int(self.ends[-1]), f"coding {self.lengths.sum():,} symbols")

        code_points = to_compact_code_points("\0\0".join([*self.strings, ""]))
        totals = np.zeros(int(code_points.max()) + 1, np.int64)
        min_counts, string_counts, scratch = (
            np.full_like(totals, MAX_TOTAL_LENGTH),
            totals.copy(),
            totals.copy(),
        )
        self.max_count = _count_symbols(
            code_points, self.starts, self.ends, totals, min_counts, string_counts, scratch
        )
        symbols = np.flatnonzero(totals)
        ignored = (
            np.isin(symbols, to_code_points(ignore)) if ignore else np.zeros(len(symbols), bool)
        )
        usable = (string_counts[symbols] == len(self)) & (min_counts[symbols] >= copies) & ~ignored
        order = np.argsort(~usable, kind="stable")
        self.alphabet = symbols[order]
        self.alphabet_size = int(usable.sum())
        self.min_counts = min_counts[self.alphabet[: self.alphabet_size]]
        self.frequencies = totals[self.alphabet[: self.alphabet_size]] / max(self.lengths.sum(), 1)
        code_table = np.full(len(totals), NO_SYMBOL, np.int32)
        code_table[self.alphabet] = np.where(ignored[order], NO_SYMBOL, np.arange(len(symbols)))
        self.codes = np.empty(len(code_points), np.int32)
        translate_codes(code_points, code_table, self.codes)
        self.codes[self.ends] = self.codes[self.ends + 1] = NO_SYMBOL
        self._successors: Ints | None = None
        self._tables: dict[Callable[..., Any], Any] = {}

    def get_cached[T](self, compute: Callable[[Instance], T]) -> T:
        """Return `compute(self)`, which is evaluated once."""
        if compute not in self._tables:
            self._tables[compute] = compute(self)
        return self._tables[compute]

    def __len__(self) -> int:
        return len(self.strings)

    def get_string_codes(self, index: int) -> Ints:
        return self.codes[self.starts[index] : self.ends[index]]

    def decode(self, solution: Ints) -> str:
        return from_code_points(self.alphabet[solution])

    @property
    def stride(self) -> int:
        """The row length of `successors`: `alphabet_size` rounded up to a multiple of 4."""
        return max(-(-self.alphabet_size // 4) * 4, 4)

    @property
    def _successor_dtype(self) -> type:
        return np.uint16 if self.lengths.max() < np.iinfo(np.uint16).max else np.uint32

    @cached_property
    def successor_table_bytes(self) -> int:
        return len(self.codes) * self.stride * np.dtype(self._successor_dtype).itemsize

    @cached_property
    def cache_miss_factor(self) -> float:
        """The factor by which cache misses slow a beam search down on this instance."""
        table_penalty = 0.5 if self.successor_table_bytes > _CACHE_MISS_BYTES else 0
        return 1 + min(len(self) / _CACHE_MISS_STRING_COUNT, 1.5) + table_penalty

    @property
    def successors(self) -> Ints:
        """The successor table: reading `symbol` at `offset` leads to `offset + successors[offset,
        symbol]`.
        """
        return self.build_successors(Budget()) if self._successors is None else self._successors

    def build_successors(self, budget: Budget) -> Ints:
        """Build and return `successors`. Raise BudgetExhaustedError if `budget` expires first."""
        if self._successors is None:
            successors = allocate_padded_table(len(self.codes), self.stride, self._successor_dtype)
            step = _BYTES_PER_CALL // successors[0].nbytes + 1
            for high in range(len(successors), 0, -step):
                if high < len(successors) and budget.expired:
                    raise BudgetExhaustedError
                strings = slice(
                    self.ends.searchsorted(high - step), self.ends.searchsorted(high) + 1
                )
                segments = np.maximum(self.starts[strings], high - step), self.ends[strings]
                _fill_successors(
                    self.codes,
                    segments[0],
                    np.minimum(segments[1], high - 1),
                    self.alphabet_size,
                    successors,
                )
            self._successors = successors
        return self._successors

    @cached_property
    def reversed(self) -> Instance:
        """The instance of the reversed strings, with the same symbol codes."""
        reversed_instance = copy.copy(self)
        reversed_instance._successors = None
        reversed_instance.strings = [string[::-1] for string in self.strings]
        reversed_instance._tables, reversed_instance.codes = (
            {},
            self.reverse_offsets(self.codes, are_symbols=True),
        )
        # A reference cycle would delay freeing the tables.
        vars(reversed_instance)["reversed"] = weakref.proxy(self)
        return reversed_instance

    def reverse_offsets(self, values: Ints, are_symbols: bool = False) -> Ints:
        """Reorder per-offset `values` for the reversed instance.

        With `are_symbols`, a value belongs to the symbol after its offset, not to the offset
        itself.
        """
        reversed_values = values.copy()
        _reverse(values, self.starts, self.ends - are_symbols, reversed_values)
        return reversed_values

    def embed(self, solution: Ints, offsets: Ints) -> Ints:
        """Return where the leftmost embedding of `solution` from each offset ends, or the sink."""
        end_offsets = offsets.astype(np.int64)
        _embed(self.successors, _as_int32(solution), end_offsets)
        return end_offsets

    def find_latest_starts(self, solution: Ints, starts: Ints, ends: Ints) -> Ints:
        """Return the last offset of each segment from which the feasible
        `solution` still embeds.
        """
        offsets = ends.astype(np.int64)
        _embed_backward(self.codes, _as_int32(solution), starts, offsets)
        return offsets

    def is_feasible(self, solution: Ints) -> bool:
        """Return whether `solution`, repeated `copies` times, is a subsequence of every string."""
        return self.find_first_infeasible(
            np.tile(solution, self.copies), self.starts, self.ends
        ) == len(self)

    def find_first_infeasible(
        self, solution: Ints, starts: Ints, ends: Ints, first: int = 0
    ) -> int:
        """Return the first segment from `first` on that lacks `solution`, or the segment count."""
        return _find_first_infeasible(self.codes, starts, ends, _as_int32(solution), first)

    def trim(self, solution: Ints, longer_than: int = 0) -> Ints:
        """Return the longest feasible prefix of `solution`, or an empty one unless it is
        `longer_than` that.
        """
        codes_of_solution = _as_int32(solution)
        return solution[
            : _trim(self.codes, self.starts, self.ends, codes_of_solution, self.copies, longer_than)
        ]


def _as_int32(solution: Ints) -> Ints:
    return np.ascontiguousarray(solution, np.int32)


@subroutine
def _find_embedding_end(codes: Ints, solution: Ints, length: int, offset: int, end: int) -> int:
    """Return the offset after the first `length` symbols of `solution`, or `end + 1`, by a scan."""
    matched = 0
    while matched < length and offset < end:
        matched += as_pointer(codes)[offset] == as_pointer(solution)[matched]
        offset += 1
    return offset if matched == length else end + 1


@kernel
def _find_first_infeasible(
    codes: Ints, starts: Ints, ends: Ints, solution: Ints, first: int
) -> int:
    for string in range(first, len(starts)):
        if (
            _find_embedding_end(codes, solution, len(solution), starts[string], ends[string])
            > ends[string]
        ):
            return string
    return len(starts)


@kernel
def _trim(
    codes: Ints, starts: Ints, ends: Ints, solution: Ints, copies: int, min_length: int
) -> int:
    length = len(solution)
    for string in range(len(starts)):
        valid_length, invalid_length, trial_length = min_length, length + 1, length
        while invalid_length - valid_length > 1 + valid_length // _TRIMMING_RESOLUTION:
            offset = starts[string]
            for _ in range(copies):
                offset = _find_embedding_end(codes, solution, trial_length, offset, ends[string])
            valid_length, invalid_length = (
                (trial_length, invalid_length)
                if offset <= ends[string]
                else (valid_length, trial_length)
            )
            # Most invalid solutions already fail at `min_length + 1`, so try that first.
            trial_length = (
                min_length + 1
                if valid_length == min_length
                else (valid_length + invalid_length) // 2
            )
        length = min(valid_length, length)
        if length <= min_length:
            return 0
    return length


@kernel
def _embed_backward(codes: Ints, solution: Ints, starts: Ints, offsets: Ints) -> None:
    for segment in range(len(offsets)):
        offset, remaining = offsets[segment], len(solution)
        while remaining and offset > starts[segment]:
            offset -= 1
            remaining -= as_pointer(codes)[offset] == as_pointer(solution)[remaining - 1]
        offsets[segment] = offset


@kernel
def _count_symbols(
    code_points: Ints,
    starts: Ints,
    ends: Ints,
    totals: Ints,
    min_counts: Ints,
    string_counts: Ints,
    counts: Ints,
) -> int:
    """For each symbol, compute its total count, its minimum nonzero count and how many strings have
    it.

    Return the maximum count of one symbol in one string.
    """
    max_count, count = 0, as_pointer(counts)
    for string in range(len(starts)):
        symbols = code_points[starts[string] : ends[string]]
        for symbol in symbols:
            count[symbol] += 1
        by_alphabet = len(counts) < len(symbols)
        for index in range(min(len(counts), len(symbols))):
            symbol = index if by_alphabet else np.int64(symbols[index])
            if count[symbol]:
                totals[symbol] += count[symbol]
                string_counts[symbol] += 1
                min_counts[symbol] = min(min_counts[symbol], count[symbol])
                max_count, count[symbol] = max(max_count, count[symbol]), 0
    return max_count


@kernel
def translate_codes(code_points: Ints, code_table: Ints, codes: Ints) -> None:
    for offset in range(len(code_points)):
        as_pointer(codes)[offset] = code_table[as_pointer(code_points)[offset]]


@kernel
def _reverse(values: Ints, firsts: Ints, lasts: Ints, reversed_values: Ints) -> None:
    for string in range(len(firsts)):
        offset_sum = firsts[string] + lasts[string]
        for offset in range(firsts[string], lasts[string] + 1):
            as_pointer(reversed_values)[offset] = as_pointer(values)[offset_sum - offset]


@kernel
def _fill_successors(
    codes: Ints, starts: Ints, ends: Ints, alphabet_size: int, successors: Ints
) -> None:
    stride, table = successors.shape[1], as_pointer(successors)
    for string in range(len(starts)):
        for offset in range(ends[string], starts[string] - 1, -1):
            for symbol in range(offset * stride, (offset + 1) * stride, 4):
                store(table, symbol, load(table, symbol + stride, 4) + 1)
            if 0 <= codes[offset] < alphabet_size:
                table[offset * stride + codes[offset]] = 1


@kernel
def _embed(successors: Ints, solution: Ints, offsets: Ints) -> None:
    stride, table, current = successors.shape[1], as_pointer(successors), as_pointer(offsets)
    for symbol in solution:
        for index in range(len(offsets)):
            current[index] += table[current[index] * stride + symbol]
