"""A fast path for the bulk of a large graph file: uniform rows with two integer endpoints."""

from collections.abc import Sequence

import numpy as np

from lcsqs.runtime.arrays import Bits, Ints
from lcsqs.runtime.jit import kernel

MIN_BULK_CHARACTERS = 100_000  # A smaller file is parsed faster than a kernel is loaded.
_NEWLINE, _SPACE, _TAB, _ZERO, _QUOTE = b'\n \t0"'
_MAX_DIGITS = 18


def parse_integer_rows(
    body: str, separator: str, width: int, columns: Sequence[int], weight_column: int = -1
) -> Ints | None:
    """Return the endpoints [row, 2], or None for the general parser to take over.

    Each non-empty line must have `width` unquoted cells with single separators, endpoints that
    are integers without leading zeros, and a weight with a digit other than 0.
    """
    codes = np.frombuffer(bytearray(f"{body}\n", "utf-8", "surrogatepass"), np.uint8)
    ends = np.empty((body.count("\n") + 1, 2), np.int64)
    count = _scan_rows(codes, ord(separator), width, columns[0], columns[1], weight_column, ends)
    return ends[:count] if count > 0 else None


@kernel
def _scan_rows(
    codes: Bits, separator: int, width: int, first: int, second: int, weight: int, ends: Ints
) -> int:
    row = column = value = length = digit_count = 0
    for code in codes:
        if code == _NEWLINE and column == length == 0:
            continue
        if code == _QUOTE:
            return -1
        if code != _NEWLINE and code != separator and not (separator == _SPACE and code == _TAB):
            if _ZERO <= code <= _ZERO + 9 and length < _MAX_DIGITS:
                # After a leading zero, `digit_count` falls behind `length`.
                digit_count += value > 0 or length == 0
                value = 10 * value + code - _ZERO
            length += 1
            continue
        if length == 0 or (code == _NEWLINE) != (column == width - 1):
            return -1
        if column in (first, second):
            if digit_count != length:
                return -1
            ends[row, int(column == second)] = value
        elif column == weight and value == 0:
            return -1
        row, column = (row + 1, 0) if code == _NEWLINE else (row, column + 1)
        value = length = digit_count = 0
    return row
