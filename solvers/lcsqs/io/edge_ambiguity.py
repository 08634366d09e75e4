"""Checks for files that parse as edge lists but commonly mean something else."""

import itertools
import re
from collections.abc import Callable
from typing import NoReturn
from unicodedata import normalize

import numpy as np

from lcsqs.io.edge_headers import COLUMNS_HINT, EDGES_HINT, INTEGER
from lcsqs.io.tables import NUMBER, Row
from lcsqs.io.text import ParseError, Text, quote_text
from lcsqs.runtime.arrays import Ints

_NOT_A_NAME = re.compile(r"\W*|.*[:,;]|\w+(,\w+)+|.*[\0-\x1f].*", re.DOTALL)
_MIN_WORD_LENGTH = 3  # Shorter names, such as A and a, often differ in case on purpose.


def check_not_matrix(rows: list[Row]) -> None:
    """Reject rows that end in a square of numbers that is symmetric, binary or zero-diagonal."""
    for size in {len(rows), len(rows) - 1} & {len(rows[-1].cells), len(rows[-1].cells) - 1}:
        square = [row.cells[-size:] for row in rows[-size:]]
        if size > 2 and all(len(c) == size and all(map(NUMBER.fullmatch, c)) for c in square):
            matrix = np.array(square, float)
            is_binary = np.isin(matrix, (0, 1)).all()
            if is_binary or (matrix == matrix.T).all() or not matrix.diagonal().any():
                cause = "this may be an adjacency matrix, which --format matrix reads"
                raise ParseError(rows[0].line, f"{cause}; {EDGES_HINT}")


def check_total_row(text: Text) -> None:
    start = text.content.rstrip().rfind("\n") + 1
    total = re.match(r"(?i)\W*((grand )?totals?|sum)\b", text.content[start : start + 50])
    if total and text.content.count(total[1]) == 1:
        raise ParseError(text.get_line_number(start), f"this row may be a total; {EDGES_HINT}")


def check_headerless_layout(rows: list[Row], margin: int) -> None:
    """Require two endpoints and then only numbers, in a shape that nothing else commonly has."""
    line, table = rows[0].line, [row.cells[margin:] for row in rows]
    table = [cells for cells in table if len(cells) > 2]
    if not table:
        return
    is_integer = [all(INTEGER.fullmatch(cells[c]) for cells in table) for c in range(3)]
    has_numbers = all(NUMBER.fullmatch(cells[2].replace(",", ".")) for cells in table)
    if is_integer[0] != is_integer[1] or not (is_integer[0] or has_numbers):
        cause = "three names in a row may be SIF, an adjacency list or names with spaces"
        raise ParseError(line, f"{cause}; {COLUMNS_HINT}")
    if len(table[-1]) > max(len(rows) - 2, 3):
        cause = "this may have one edge per column, or be an adjacency matrix for --format matrix"
        raise ParseError(line, f"{cause}; {EDGES_HINT}")
    if all(is_integer):
        first, second, third = np.array([cells[:3] for cells in table], float).T
        is_path = np.count_nonzero(np.abs(second - first) != 1) <= 1
        is_index = len(table) > 3 and (np.diff(first) == 1).all() and np.ptp(third) and not is_path
        if is_index or table[0] == ["0", "1", "2"]:
            cause = "the first column may be an index, or the first row a header of pandas"
            raise ParseError(line, f"{cause}; {COLUMNS_HINT}")


def check_count_row(first: Row, ends: Ints) -> None:
    """Reject a first row such as `5 4` above four edges between vertices up to 5."""
    if len(ends) > 2 and all(cell.isdecimal() and len(cell) < 18 for cell in first.cells):
        *sizes, last = map(int, first.cells)
        edge_count, max_vertex = len(ends) - 1, ends[1:].max()
        is_count = min(sizes) == max(sizes) >= max_vertex and last >= edge_count
        is_count &= last == edge_count or (len(sizes) == 1 and sizes[0] == last == max_vertex)
        if is_count or (sizes == [edge_count] and edge_count > 3 and last >= max_vertex):
            cause = "this may be a count of vertices and edges; if so, remove it"
            raise ParseError(first.line, f"{cause}; {EDGES_HINT}")


def check_names(names: list[str], ends: Ints, reject: Callable[[str, str], NoReturn]) -> None:
    """Reject names that are probably punctuation, a total, or a misspelling of another name."""
    is_text = np.array([not NUMBER.fullmatch(name) for name in names])
    is_mostly_numeric = 3 * is_text[ends].any(axis=1).sum() <= len(ends)
    spellings: dict[str, str] = {}
    for name in itertools.compress(names, is_text):
        if is_mostly_numeric:
            reject(name, "is text among numbered vertices")
        if _NOT_A_NAME.fullmatch(name):
            reject(name, "is not a vertex name")
        if len(name) >= _MIN_WORD_LENGTH:
            other = spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
            if other != name:
                reject(name, f"and {quote_text(other)} may be one vertex, spelled in two ways")
