"""Edge lists: two endpoints per row, possibly among other columns and below a header."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple, NoReturn
from unicodedata import normalize

import numpy as np

from lcsqs.graphs.graph import Graph
from lcsqs.io.edge_ambiguity import (
    check_count_row,
    check_headerless_layout,
    check_names,
    check_not_matrix,
    check_total_row,
)
from lcsqs.io.edge_headers import EDGES_HINT, INTEGER, find_edge_header
from lcsqs.io.graph_formats import GraphFile, check_edge_count, check_vertex_count
from lcsqs.io.integer_rows import MIN_BULK_CHARACTERS, parse_integer_rows
from lcsqs.io.tables import MISSING_VALUE, NUMBER, Header, Row, Table
from lcsqs.io.text import BLANKS, ParseError, Text, quote_text
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.resources import require_memory

_COMMENT = re.compile(r"\n[ \t]*([#%].*)")
# NetworkX appends attributes in braces, and writes the vertices of a grid as tuples.
_SUFFIX = re.compile(r"(?m)[ \t,;]\{(['\"].*)?\} *$|[ \t]# [^\"\n]*$")
_TUPLE = re.compile(r"(?<!\S)\([^\"\n]*?\)(?!\S)")
_SNAP_COUNTS = re.compile(r"(?i)nodes: *(?P<vertices>[0-9]{1,12})\s+edges: *(?P<edges>[0-9]{1,12})")
_KONECT_COUNTS = re.compile(r"^% (?P<edges>[0-9]{1,12}) (?P<vertices>[0-9]{1,12}) (?P=vertices)$")


class _Edges(NamedTuple):
    names: list[str] | None  # None if `ends` are the integers as written.
    ends: Ints  # [edge, 2]
    is_zero: Ints  # [edge]: whether its weight is 0.


def _split_comments(text: Text) -> tuple[Table, list[tuple[int, str]]]:
    """Return the table with its comments blanked, and the comments with their line numbers."""
    content, comments, line, offset = "\n" + text.content, [], 0, 0
    if "#" in content or "%" in content:
        for match in _COMMENT.finditer(content):
            line, offset = line + content.count("\n", offset, match.start(1)), match.start(1)
            comments.append((line, match[1].strip(BLANKS)))
        # If an unmarked line has a vertex such as #red, then `#red` starts no comment either.
        has_tags = re.search(r"\n[ \t]*[^\s#%][^\n#]*[\t ,;|]#\w", content[:100_000]) or any(
            re.fullmatch(r"#\w+[\t ,;|]+#\w+(\W.*)?", comment) for _, comment in comments
        )
        comments = [(n, c) for n, c in comments if not (has_tags and re.match(r"[#%]\w", c))]
        content = re.sub(r"\n[ \t]*[#%](?!\w).*" if has_tags else _COMMENT, "\n", content)
    content = normalize("NFC", content)  # Both encodings of an accented letter are the same text.
    if "}" in content or "# " in content:
        content = _SUFFIX.sub("", content)
    if "\n(" in content:
        content = _TUPLE.sub(r'"\g<0>"', content)
    table = Table.from_text(Text(text.name, content[1:]))
    lines = table.text.head
    # Numbers may be separated by any mixture of spaces and tabs, and have a decimal comma.
    if all(re.match(r"[0-9]+[ \t]+[0-9]+(\s|$)", line) for line in lines) or (
        table.separator == "\t"
        and all(len(line.split()) == 2 for line in lines)
        and any(" " in x for x in lines)
    ):
        table = Table(table.text, " ")
    return table, comments


def _find_weight_column(header: Header, width: int) -> int | None:
    if header.names and "weight" in (names := [name.lower() for name in header.names]):
        return names.index("weight")
    return 2 if width == 3 and 2 not in header.columns else None


def _load_regular_rows(table: Table, header: Header, first: Row) -> _Edges | None:
    """Parse a large table in bulk, or return None unless all its rows have equal width."""
    content, width = table.text.content, len(header.names or first.cells)
    if len(content) < MIN_BULK_CHARACTERS or max(header.columns) >= width:
        return None
    require_memory(8 * len(content), f"reading {table.text.name}")
    weight_column = _find_weight_column(header, width)
    if weight_column is not None and not NUMBER.fullmatch(first.get_cell(weight_column)):
        weight_column = None
    body = content.split("\n", first.line - 1)[-1]
    weight_index = -1 if weight_column is None else weight_column
    ends = parse_integer_rows(body, table.separator, width, header.columns, weight_index)
    if ends is not None:
        return _Edges(None, ends, np.zeros(len(ends), bool))
    types = {weight_column: "f8"} | dict.fromkeys(header.columns, "i8")
    indices: dict[str, int] = defaultdict(itertools.count().__next__)
    try:
        records = np.loadtxt(
            io.StringIO(body),
            ",".join(types.get(column, "U1") for column in range(width)),
            comments=None,
            delimiter=None if table.separator == " " else table.separator,
            converters=dict.fromkeys(header.columns, indices.__getitem__),
            ndmin=1,
            quotechar='"',
        )
    except ValueError:
        return None
    names = [name.strip(BLANKS) for name in indices]
    if any('"' in name or "\n" in name or not name for name in names) or {*header.names} & {*names}:
        return None
    ends = np.column_stack([records[f"f{column}"] for column in header.columns])
    is_zero = (
        np.zeros(len(ends), bool) if weight_column is None else records[f"f{weight_column}"] == 0
    )
    return _Edges(names, ends, is_zero)


def _load_rows(table: Table, header: Header, is_explicit: bool) -> _Edges:
    rows = table.read_body(header)
    width = len(header.names or rows[0].cells)
    for row in rows:
        if not all(map(row.get_cell, header.columns)):
            raise ParseError(row.line, "expected two vertices, or a # before a title")
    if not (header.names or is_explicit) and (
        other := next((r for r in rows if len(r.cells) != width), None)
    ):
        extras = [cell for row in rows for cell in row.cells[max(header.columns) + 1 :]]
        if all(INTEGER.fullmatch(cell) or not NUMBER.fullmatch(cell) for cell in extras):
            cause = f"{len(other.cells)} cells, where line {rows[0].line} has {width}"
            causes = "that line may be a title or a count, or the file an adjacency list"
            raise ParseError(other.line, f"{cause}; {causes}; {EDGES_HINT}")
    indices: dict[str, int] = defaultdict(itertools.count().__next__)
    ends = np.array([[indices[row.cells[column]] for column in header.columns] for row in rows])
    column = _find_weight_column(header, width)
    weights = ("" if column is None else row.get_cell(column) for row in rows)
    is_zero = np.array([bool(re.fullmatch(r"-?0*[.,]?0+([eE].*)?", weight)) for weight in weights])
    return _Edges(list(indices), ends, is_zero)


def _parse_integers(names: list[str]) -> Ints | None:
    """Return the names as integers if all are, without leading zeros. Otherwise they are text."""
    if not all(map(INTEGER.fullmatch, names)):
        return None
    values = list(map(Decimal, names))
    return np.array(values, np.int64) if all(value == int(value) for value in values) else None


def _build_graph(names: list[str] | None, ends: Ints, vertex_count: int | None) -> Graph:
    if names is not None:
        labels = sorted(set(names))
        ranks = dict(zip(labels, itertools.count()))
        return Graph.from_edges(labels, np.fromiter(map(ranks.get, names), np.int32)[ends])
    low, high = int(ends.min()), int(ends.max())
    if low >= 0 and high < ends.size:  # A lookup table is faster than sorting.
        is_used = np.zeros(high + 1, bool)
        is_used[ends] = True
        numbers, indices = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[ends]
    else:
        numbers, indices = np.unique(ends, return_inverse=True)
    if vertex_count and len(numbers) < vertex_count:  # The other vertices are isolated.
        first = 1 if high == vertex_count else 0
        if first <= low and high < first + vertex_count:
            return Graph.from_edges(range(first, first + vertex_count), ends - first)
    return Graph.from_edges(numbers.tolist(), indices)


def read_edges(
    text: Text, column_names: Sequence[str] | None = None, is_explicit: bool = False
) -> GraphFile:
    """Read an edge table. Unless the format `is_explicit`, an ambiguous one is an error."""
    table, comments = _split_comments(text)
    if not table.head:
        raise ParseError(None, "contains no edge")
    leading = [(line, comment) for line, comment in comments if line < table.head[0].line]
    header_comment = None
    if leading and '"' not in leading[-1][1]:
        for row in table.iterate_rows(leading[-1][1].lstrip("#% ")):
            header_comment = Row(leading[-1][0], row.cells)
    header = find_edge_header(table, header_comment, column_names, is_explicit)
    if not (rows := table.get_head_below(header)):
        raise ParseError(header.line, "a header, and no edge below it")
    is_settled = is_explicit or bool(column_names)
    for line, comment in comments[len(leading) :] if not is_settled else ():
        cells = comment.split(None if table.separator == " " else table.separator)
        if len(cells) == len(rows[0].cells) and re.fullmatch(r"[#%][^\W\d]\S*", cells[0]):
            cause = f"{quote_text(cells[0])} may be a vertex or start a comment"
            raise ParseError(line, f'{cause}; put "quotes" around it, or a space after the mark')
    names, ends, is_zero = _load_regular_rows(table, header, rows[0]) or _load_rows(
        table, header, is_settled
    )

    def reject(name: str, cause: str) -> NoReturn:
        line = next((row.line for row in table.read_body(header) if name in row.cells), None)
        raise ParseError(line, f"{quote_text(name)} {cause}; {EDGES_HINT}")

    for name in filter(MISSING_VALUE.fullmatch, names or ()) if not is_explicit else ():
        reject(name, "is a missing value, not a vertex")
    if names is not None and (numbers := _parse_integers(names)) is not None:
        names, ends = None, numbers[ends]
    if not is_settled:
        check_not_matrix(rows)
        check_total_row(table.text)
        if not header.names:
            check_headerless_layout(rows, header.columns[0])
            for name in names or ():
                if NUMBER.fullmatch(name) and not INTEGER.fullmatch(name) and not name.isdecimal():
                    reject(name, "is not a vertex name")
        if names is not None:
            check_names(names, ends, reject)
        elif not header.names:
            check_count_row(rows[0], ends)
        for index in np.flatnonzero(is_zero & (ends[:, 0] != ends[:, 1])).tolist():
            line = table.read_body(header)[index].line
            raise ParseError(line, f"a weight of 0 may mean that there is no edge; {EDGES_HINT}")
    return _finish_graph(names, ends, leading, _describe_columns(header, rows[0]))


def _finish_graph(
    names: list[str] | None, ends: Ints, comments: list[tuple[int, str]], details: tuple[str, ...]
) -> GraphFile:
    """Build the graph, with the counts that a comment of SNAP or KONECT declares."""
    for line, comment in comments:
        if counts := _SNAP_COUNTS.search(comment) or _KONECT_COUNTS.match(comment):
            check_vertex_count(line, vertex_count := int(counts["vertices"]))
            graph = _build_graph(names, ends, vertex_count)
            notes = check_edge_count(line, int(counts["edges"]), len(ends), graph)
            if len(graph) != vertex_count:
                raise ParseError(line, f"declared {vertex_count} vertices but found {len(graph)}")
            return GraphFile(graph, "edges", details + notes)
    return GraphFile(_build_graph(names, ends, None), "edges", details)


def _describe_columns(header: Header, first: Row) -> tuple[str, ...]:
    if header.names:
        names = (quote_text(Row(0, header.names).get_cell(column)) for column in header.columns)
        return (f"columns {' and '.join(names)}",)
    numbers = " and ".join(str(column + 1) for column in header.columns)
    return (
        (f"columns {numbers}; the others are ignored",) if sum(map(bool, first.cells)) > 2 else ()
    )


def read_matrix(text: Text) -> GraphFile:
    """Read a square table of numbers, optionally with vertex names above it and to its left."""
    require_memory(40 * len(text.content), f"reading {text.name}")
    rows = _split_comments(text)[0].read_body(Header([], ()))
    if not rows:
        raise ParseError(None, "contains no matrix")
    width, top = len(rows[-1].cells), rows[0].cells
    has_row_names = width == len(rows) > 1 and (len(top) < width or not NUMBER.fullmatch(top[0]))
    body = rows[1:] if has_row_names or width == len(rows) - 1 else rows
    labels = range(1, len(body) + 1) if body is rows else top[-len(body) :]
    if len(set(labels)) != len(body) or {len(r.cells) - has_row_names for r in body} != {len(body)}:
        raise ParseError(rows[0].line, "expected as many columns as rows, with distinct names")
    matrix = np.empty((len(body), len(body)), bool)
    for index, (line, cells) in enumerate(body):
        if not all(map(NUMBER.fullmatch, set(cells[-len(body) :]))):
            raise ParseError(line, f"expected {len(body)} numbers, as in a square matrix")
        if has_row_names and cells[0] != labels[index]:
            raise ParseError(line, "rows and columns need the same names, in the same order")
        matrix[index] = np.array(cells[-len(body) :], float) != 0
    if np.triu(matrix, 1).any() and np.tril(matrix, -1).any() and (matrix != matrix.T).any():
        raise ParseError(None, "the adjacency matrix is neither symmetric nor triangular")
    return GraphFile(Graph.from_edges(labels, np.argwhere(matrix)), "matrix")
