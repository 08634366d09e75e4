"""`read_graph`, which reads a graph from a file of any supported format."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from lcsqs.graphs.graph import Graph
from lcsqs.io.edge_tables import read_edges, read_matrix
from lcsqs.io.graph_formats import (
    METIS_HEADER,
    GraphFile,
    HeaderMismatchError,
    read_dimacs,
    read_matrix_market,
    read_metis,
)
from lcsqs.io.model_files import PathLike
from lcsqs.io.text import DEFAULT_ENCODING, ParseError, Text
from lcsqs.runtime.errors import InputError, require, require_choice

GRAPH_FORMATS: dict[str, Callable[[Text], GraphFile]] = {
    "dimacs": read_dimacs,
    "metis": read_metis,
    "mtx": read_matrix_market,
    "matrix": read_matrix,
    "edges": partial(read_edges, is_explicit=True),
}


def read_graph(
    path: PathLike,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    *,
    columns: Sequence[str | int] | None = None,
) -> Graph:
    """Read a file, which may be compressed; "-" is standard input.

    The content determines the format.

    `columns` are the names, or the numbers from 1, of an edge table's two columns of vertices.
    """
    return read_graph_file(path, format, encoding, columns).graph


def read_graph_file(
    path: PathLike,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    columns: Sequence[str | int] | None = None,
) -> GraphFile:
    """Return the graph, with a description of how it was read."""
    if format is not None:
        require_choice("format", format, GRAPH_FORMATS)
    if columns is not None:
        require(format in (None, "edges"), f"format {format} has no columns")
        is_pair = not isinstance(columns, str) and len(set(columns)) == len(columns) == 2
        require(is_pair, f"columns must be two different names or numbers, got {columns!r}")
    text = Text.read(path, encoding)
    try:
        if columns is not None:
            return read_edges(text, list(map(str, columns)), is_explicit=bool(format))
        return GRAPH_FORMATS[format](text) if format else _read_by_content(text)
    except ParseError as error:
        hint = "" if format or columns or "--" in str(error) else " (--format sets the format)"
        raise InputError(f"{text.name}{error}{hint}") from None


def _read_by_content(text: Text) -> GraphFile:
    if format := text.detect_signed_format(GRAPH_FORMATS, "a graph"):
        return GRAPH_FORMATS[format](text)
    if re.match(r"[>@].*\n[A-Za-z]+(>|$)", "\n".join(text.preview[:2])):
        raise ParseError(1, "this is FASTA or FASTQ, not readable as a graph")
    # The problem line of DIMACS may be missing, or follow many comments.
    has_edge_lines = all(re.fullmatch(r"c(\s.*)?|e\s+[0-9]+\s+[0-9]+", x) for x in text.preview)
    if has_edge_lines and any(len(line.split()) != 2 for line in text.preview):
        return read_dimacs(text)
    first, *others = [line for line in text.head if not line.startswith(("%", "#"))] or [""]
    header = METIS_HEADER.fullmatch(first)
    if not header or int(header[1]) < max(len(others), 1):
        return read_edges(text)
    has_edge_shape = {len(line.split()) for line in others} in (set(), {2}, {3})
    if has_edge_shape and text.content.count("\n") < int(header[1]):
        return read_edges(text)
    try:
        return read_metis(text)
    except HeaderMismatchError:
        raise
    except ParseError as metis_error:
        try:
            return read_edges(text)
        except ParseError as edge_error:
            raise edge_error if has_edge_shape or len(others) < 2 else metis_error from None
