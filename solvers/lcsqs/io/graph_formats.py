"""Graph formats that declare their size: DIMACS, PACE, METIS and Matrix Market."""

import io
import re
from dataclasses import dataclass

import numpy as np

from lcsqs.graphs.graph import MAX_VERTICES, Graph
from lcsqs.io.integer_rows import MIN_BULK_CHARACTERS, parse_integer_rows
from lcsqs.io.text import BLANKS, ParseError, Text, format_count, quote_text
from lcsqs.runtime.arrays import Ints
from lcsqs.runtime.resources import require_memory

_WEIGHTS_IGNORED = "weights ignored"
_DIMACS_HEADER = re.compile(r"(?im)^ *p +[a-z]+ +([0-9]{1,12}) +([0-9]{1,12}) *$")
_DIMACS_EDGE = re.compile(r"(?i)(?:e +)?([0-9]{1,18}) +([0-9]{1,18})( .*)?")
# Comments, vertex weights, geometry, coordinates and generator parameters.
_DIMACS_IGNORED = re.compile(r"(?i)[c#%]|[ndvx] |$")
METIS_HEADER = re.compile(r"([0-9]{1,12})\s+([0-9]{1,12})(?:\s+([01]{1,3})(?:\s+([0-9]{1,4}))?)?")
_LINE_END, _COMMENT = -1, -2  # Markers among the numbers of a METIS file.
_MATRIX_MARKET_BANNER = re.compile(r"(?i)%+ ?MatrixMarket +(matrix +(\w+) +(\w+) +([\w-]+))")


@dataclass(frozen=True)
class GraphFile:
    graph: Graph
    format: str
    details: tuple[str, ...] = ()  # For example, which columns were read and what was ignored.

    def __str__(self) -> str:
        vertices = format_count(len(self.graph), "vertex", "vertices")
        edges = format_count(self.graph.edge_count, "edge")
        return ", ".join([self.format, vertices, edges, *self.details])


class HeaderMismatchError(ParseError):
    """The adjacency lists of a METIS file are symmetric, but its header has other counts."""


def check_vertex_count(line: int | None, count: int) -> None:
    if count > MAX_VERTICES:
        raise ParseError(line, f"{count:,} vertices exceed the limit of {MAX_VERTICES:,}")


def check_edge_count(line: int, declared: int, row_count: int, graph: Graph) -> tuple[str, ...]:
    """Return notes for the user. Public files count, or list, each edge once or twice."""
    if declared in (row_count, graph.edge_count):
        return ()
    if declared != 2 * graph.edge_count:
        raise ParseError(line, f"declared {declared} edges but found {row_count}")
    counts = f"declared {declared:,} edges and found {graph.edge_count:,}"
    return (f"{counts}: the file counts each edge twice, or is truncated",)


def _normalize_blanks(text: str) -> str:
    for blank in BLANKS[1:]:  # Faster than `translate`, since most do not occur.
        text = text.replace(blank, " ")
    return text


def _check_characters(body: str, allowed: str, first_line: int) -> None:
    if invalid := body.translate(dict.fromkeys(map(ord, allowed))):
        line = first_line + body.count("\n", 0, body.index(invalid[0]))
        raise ParseError(line, f"expected numbers, got {quote_text(invalid[0])}")


def read_dimacs(text: Text) -> GraphFile:
    """Read DIMACS, or PACE, whose edge lines have no `e`."""
    content = _normalize_blanks(text.content)
    if not (header := _DIMACS_HEADER.search(content)):
        raise ParseError(None, "the line `p edge VERTICES EDGES` is missing")
    header_line, n = text.get_line_number(header.start()), int(header[1])
    check_vertex_count(header_line, n)
    require_memory(12 * len(content), f"reading {text.name}")
    bulk, start = None, content.find("\ne ", header.end())
    if start >= 0 and len(content) >= MIN_BULK_CHARACTERS:
        bulk = parse_integer_rows(content[start:], " ", 3, (1, 2))
    is_uniform = bulk is not None and len(bulk) == content.count("\ne ", start)
    if bulk is not None and is_uniform and bulk.min() >= 1 and bulk.max() <= n:
        content = content[:start]
    else:
        bulk = np.empty((0, 2), np.int64)
    pairs, has_weights = [], False
    for number, line in Text(text.name, content).lines:
        if edge := _DIMACS_EDGE.fullmatch(line):
            pairs.append((int(edge[1]), int(edge[2])))
            if not 1 <= min(pairs[-1]) <= max(pairs[-1]) <= n:
                raise ParseError(number, f"vertices are numbered from 1 to {n}")
        elif not (_DIMACS_IGNORED.match(line) or number == header_line):
            raise ParseError(number, "expected `e U V`; the file may be truncated")
        has_weights |= bool(edge and edge[3]) or line.startswith("n")
    edges = np.vstack([np.array(pairs, np.int64).reshape(-1, 2), bulk]) - 1
    graph = Graph.from_edges(range(1, n + 1), edges)
    notes = check_edge_count(header_line, int(header[2]), len(edges), graph)
    return GraphFile(graph, "dimacs", (_WEIGHTS_IGNORED, *notes) if has_weights else notes)


def _parse_metis_rows(body: str, header_line: int) -> tuple[Ints, Ints, Ints]:
    """Return all numbers, and the number count and line number of each line but the comments."""
    comment, body = re.compile(r"\n *[%#].*"), _normalize_blanks(body)
    _check_characters(comment.sub("\n", body), "0123456789 \n", header_line)
    marked = comment.sub(f"\n{_COMMENT}", body)[1:].replace("\n", f" {_LINE_END} ")
    numbers = np.fromstring(f"{marked} {_LINE_END}", np.int64, sep=" ")
    ends = np.flatnonzero(numbers == _LINE_END)
    rows = np.flatnonzero(numbers[ends - 1] != _COMMENT)
    return numbers[numbers >= 0], (np.diff(ends, prepend=-1) - 1)[rows], header_line + 1 + rows


def read_metis(text: Text) -> GraphFile:
    first = re.search(f"(?m)^[{BLANKS}]*([^%#\n{BLANKS}].*)", text.content)
    header_line = text.get_line_number(first.start()) if first else 1
    if not first or not (header := METIS_HEADER.fullmatch(first[1].strip(BLANKS))):
        raise ParseError(header_line, "expected `VERTICES EDGES`, as in a METIS file")
    n, edge_count = int(header[1]), int(header[2])
    size_count, has_weights, edge_weight_count = map(int, (header[3] or "").zfill(3))
    # Each line has `prefix` numbers for the vertex, then `stride` numbers per neighbour.
    prefix = size_count + (max(int(header[4] or 1), 1) if has_weights else 0)
    stride = 1 + edge_weight_count
    check_vertex_count(header_line, n)
    require_memory(16 * len(text.content), f"reading {text.name}")
    numbers, widths, lines = _parse_metis_rows(text.content[first.end() :], header_line)
    if np.count_nonzero(widths) == n:  # No vertex is isolated, so blank lines have no meaning.
        widths, lines = widths[widths > 0], lines[widths > 0]
    for line in lines[n:][widths[n:] > 0].tolist():
        raise ParseError(line, f"the METIS header has only {n} vertices")
    widths, lines = widths[:n], lines[:n]
    degrees, remainders = np.divmod(widths - prefix, stride)
    for line in lines[(degrees < 0) | (remainders > 0)].tolist():
        raise ParseError(line, "a weight that the METIS header declares is missing")
    if has_weights := prefix + stride > 1:
        positions = np.arange(len(numbers)) - (np.cumsum(widths) - widths).repeat(widths) - prefix
        numbers = numbers[(positions >= 0) & (positions % stride == 0)]
    sources, targets = np.arange(len(degrees)).repeat(degrees), numbers - 1
    for line in lines[sources[(targets < 0) | (targets >= n)]].tolist():
        raise ParseError(line, f"METIS vertices are numbered from 1 to {n}")
    arcs, reverse_arcs = np.sort(sources * n + targets), np.sort(targets * n + sources)
    is_symmetric = np.array_equal(arcs, reverse_arcs)
    if len(targets) != 2 * edge_count or (prefix and len(widths) < n):
        cause = f"the METIS header has {n} vertices and {edge_count} edges, each listed twice"
        error_type = HeaderMismatchError if is_symmetric and len(targets) else ParseError
        detail = f"but {len(targets)} neighbours follow; the file may be truncated"
        raise error_type(header_line, f"{cause}, {detail}")
    if not is_symmetric:
        unmatched = np.append(np.setdiff1d(arcs, reverse_arcs), arcs[arcs != reverse_arcs])
        u, v = divmod(int(unmatched[0]), n)
        cause = f"in a METIS file, {u + 1} lists {v + 1} as often as {v + 1} lists {u + 1}"
        raise ParseError(int(lines[u]), cause)
    edges = np.column_stack([sources[sources < targets], targets[sources < targets]])
    details = (_WEIGHTS_IGNORED,) if has_weights else ()
    return GraphFile(Graph.from_edges(range(1, n + 1), edges), "metis", details)


def read_matrix_market(text: Text) -> GraphFile:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    content = _normalize_blanks(text.content)
    if not (banner := _MATRIX_MARKET_BANNER.search(content)):
        raise ParseError(1, "expected `%%MatrixMarket matrix coordinate|array FIELD SYMMETRY`")
    layout, field, symmetry = map(str.lower, banner.group(2, 3, 4))
    start = text.get_line_number(banner.start())
    body = content[banner.end() :]
    split = body.find("\n", body.rfind("%") + 1) % (len(body) + 1)  # No comment follows it.
    body = re.sub(r"\n *%.*", "\n", body[:split]) + body[split:]
    _check_characters(body, "0123456789+-.eE \n", start)  # SciPy would silently stop there.
    if not (sizes := re.match(r"(?m)\s*([0-9]{1,12}) +([0-9]{1,12})(?: +([0-9]{1,12}))? *$", body)):
        raise ParseError(start, "expected the numbers of rows, columns and entries after this line")
    n, line = int(sizes[1]), start + body.count("\n", 0, sizes.end(1))
    if n != int(sizes[2]):
        raise ParseError(line, f"a matrix of {n:,} rows and {sizes[2]} columns is not a graph")
    check_vertex_count(line, n)
    entry_count, max_count = int(sizes[3] or 0), len(body)
    if layout == "array":  # SciPy would fill a truncated symmetric array with zeros.
        triangle = n * (n - 1) // 2
        entry_count = {"general": n * n, "skew-symmetric": triangle}.get(symmetry, triangle + n)
        max_count = len(body[sizes.end() :].split()) // (2 if field == "complex" else 1)
    if entry_count > max_count:
        raise ParseError(line, "declares more entries than follow; the file may be truncated")
    require_memory(3 * len(body) + 100 * entry_count, f"reading {text.name}")
    padded = "\n" * (start - 1) + body.removeprefix("\n")  # SciPy's messages have line numbers.
    stream = io.BytesIO(f"%%MatrixMarket {banner[1].lower()}\n{padded}\n".encode())
    try:
        matrix = coo_array(mmread(stream, spmatrix=False)) if n else coo_array((0, 0))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise ParseError(None, f"not valid Matrix Market: {error}") from None
    is_edge = matrix.data != 0
    ends = np.column_stack([matrix.row[is_edge], matrix.col[is_edge]])
    graph = Graph.from_edges(range(1, n + 1), ends)
    details = {
        _WEIGHTS_IGNORED: (matrix.data[is_edge] != 1).any(),
        "stored zeros are no edges": not is_edge.all(),
        "direction ignored": (ends[:, 0] != ends[:, 1]).sum() < 2 * graph.edge_count,
    }
    return GraphFile(graph, "mtx", tuple(detail for detail, applies in details.items() if applies))
