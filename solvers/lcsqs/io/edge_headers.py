"""The header of an edge table, and the columns that contain the endpoints."""

import re
from collections.abc import Sequence
from itertools import permutations

from lcsqs.io.tables import NUMBER, Header, Row, Table, split_words
from lcsqs.io.text import ParseError, quote_text

# Also as spreadsheets and NumPy write them: 3.0 or 3.000e+00. With a leading zero it is text.
INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.0*)?|-?[0-9](\.[0-9]*)?[eE]\+0[0-9]")
COLUMNS_HINT = "--columns FIRST SECOND selects the endpoints, by name or number"
EDGES_HINT = "--format edges reads every row as an edge"
# Two names are a pair if they differ in exactly one of these pairs of words.
_DIRECTION_PAIRS = (
    "source target, source destination, source sink, src dst, src dest, src tgt, from to, "
    "start end, origin destination, tail head, parent child, sender receiver, sender recipient, "
    "bait prey, left right, row col, row column"
)
_ORDINAL_PAIRS = "1 2, a b, u v, i j, x y, first second"
# An ordinal pair such as score1 and score2 need not be vertices, so its other words are limited.
_VERTEX_WORDS = "node vertex v n id name gene protein interactor symbol user person author city"


def _is_endpoint_pair(first: list[str], second: list[str]) -> bool:
    differing = [f"{a} {b}" for a, b in zip(first, second) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return False
    common = {a for a, b in zip(first, second) if a == b}
    is_known = differing[0] in f"{_DIRECTION_PAIRS}, {_ORDINAL_PAIRS}".split(", ")
    is_directional = differing[0] in _DIRECTION_PAIRS.split(", ") and differing[0] != "start end"
    return is_known and (is_directional or common <= set(_VERTEX_WORDS.split()))


def _select_endpoint_columns(row: Row) -> tuple[int, int] | None:
    if row.cells in (["", "0", "1"], ["", "0", "1", "2"]):  # Unnamed columns of pandas.
        return 1, 2
    words = [[] if NUMBER.fullmatch(cell) else split_words(cell) for cell in row.cells[:50]]
    pairs = [
        p for p in permutations(range(len(words)), 2) if _is_endpoint_pair(*(words[c] for c in p))
    ]
    # `source` and `target` take precedence over `source_name` and `target_name`.
    pairs = [p for p in pairs if not any({*words[q[0]]} < {*words[p[0]]} for q in pairs)]
    if len(pairs) > 1:
        raise ParseError(row.line, f"several pairs of columns may be edges; {COLUMNS_HINT}")
    return (pairs[0][0], pairs[0][1]) if pairs else None


def _get_series(name: str) -> str:
    """Return the pattern of a serial name, such as v# for v23, or else the name itself."""
    if NUMBER.fullmatch(name):
        return "#"
    return re.sub("[0-9]+", "#", re.sub("(?<=[a-z])[A-Z]$|(?<![^_ ])[A-Za-z]$", "?", name))


def _is_data(row: Row, columns: Sequence[int], body: list[Row]) -> bool:
    """Return whether an endpoint in `row`, or a name of its series, occurs in another row."""
    others = [other for other in body if other.cells != row.cells]
    series = {_get_series(other.get_cell(column)) for other in others for column in columns}
    return any(_get_series(row.get_cell(column)) in series | {"#"} for column in columns)


def _is_above_numbers(row: Row, body: list[Row]) -> bool:
    return not any(map(NUMBER.fullmatch, row.cells)) and any(
        cell and body and all(NUMBER.fullmatch(other.get_cell(column)) for other in body)
        for column, cell in enumerate(row.cells)
    )


def find_edge_header(
    table: Table, comment: Row | None, names: Sequence[str] | None, is_explicit: bool
) -> Header:
    """Return the header. `comment` is the last comment above the rows, which may be one."""
    first, *body = table.head
    if names and comment and set(names) <= set(comment.cells):
        return Header(comment.cells, [comment.cells.index(name) for name in names], comment.line)
    if names and (header := table.find_named_columns(names)).names:
        return header
    if names:
        columns = header.columns
        if not _is_data(first, columns, body) and _is_above_numbers(first, body):
            return Header(first.cells, columns, first.line)
    known = table.find_header(lambda row: _select_endpoint_columns(row) if not names else None)
    if known:
        row, below = Row(known.line, known.names), table.get_head_below(known)
        if not row.cells[0] or _is_above_numbers(row, below):
            return known
        if not _is_data(row, known.columns, below):
            return known
    if not names:
        is_header = comment and len(comment.cells) == len(first.cells) > 2
        if comment and is_header and (pair := _select_endpoint_columns(comment)):
            return Header(comment.cells, pair, comment.line)
        margin = min(next(c for c, cell in enumerate(row.cells) if cell) for row in table.head)
        columns = (margin, margin + 1)
    is_header = _is_above_numbers(first, body)
    if not is_header and (is_explicit or _is_data(first, columns, body)):
        return Header([], columns)
    if not is_header and not names and _is_data(first, columns, table.read_body(Header([], ()))):
        return Header([], columns)
    if is_header and is_explicit and len(first.cells) == 2:
        return Header(first.cells, columns, first.line)
    cause = f"{quote_text(' '.join(first.cells), 60)} may be a header or a title"
    raise ParseError(
        first.line, f"{cause}; {COLUMNS_HINT}" + ("" if is_header else f"; {EDGES_HINT}")
    )
