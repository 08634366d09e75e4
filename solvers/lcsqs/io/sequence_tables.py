"""Tables with a column of sequences."""

import re

from lcsqs.io.records import Records
from lcsqs.io.residues import PLAIN_BASES, RESIDUE_WORD, is_dna_text
from lcsqs.io.tables import MISSING_VALUE, Header, Row, Table, split_words
from lcsqs.io.text import ParseError, Text, quote_text

# A qualifier may precede the name, and a remark in parentheses may follow it.
_SEQUENCE_NAME = re.compile(r"(?i)([a-z]+[ _.-]?)??(seq|sequence|string|text)s?( ?\(.*\))?")
_TEXT_NAME = re.compile(r"(?i)(string|text)s?")
# Such a column may also contain the molecules' names, so its content decides.
_MOLECULE_NAME = re.compile(r"(?i)(dna|rna|protein|peptide|read|oligo|primer)s?")
_ID_WORDS = {"id", "name", "accession", "entry", "identifier", "header", "label", "sample"}
_SHORT_SEQUENCE = re.compile(r"[ACGTUN.-]{3,}|[acgtun.-]{3,}|[A-Z*.-]{6,}")
_HINT = "--column NAME or --column NUMBER selects one"


def is_sequence_name(cell: str) -> bool:
    return bool(_SEQUENCE_NAME.fullmatch(cell[:100]) or _MOLECULE_NAME.fullmatch(cell))


def _has_residues(rows: list[Row], column: int, name: str = "") -> bool:
    """Return whether at least half of the column's values look like biological sequences."""
    cells = ["".join(row.get_cell(column).split()) for row in rows]
    cells = [cell for cell in cells if not MISSING_VALUE.fullmatch(cell)]
    count = sum(
        bool(_SHORT_SEQUENCE.fullmatch(cell) or RESIDUE_WORD.fullmatch(cell))
        or (is_sequence_name(name) and cell.isalpha() and cell.isupper())
        for cell in cells
    )
    return 2 * count >= len(cells) > 0


def _get_unique_column(columns: list[int], line: int) -> int:
    if len(columns) != 1:
        numbers = " and ".join(str(column + 1) for column in columns[:5])
        cause = f"columns {numbers} contain" if columns else "no column is named or looks like"
        raise ParseError(line, f"this is a table, and {cause} sequences; {_HINT}")
    return columns[0]


def _select_named_column(row: Row) -> list[int] | None:
    if any(RESIDUE_WORD.fullmatch(cell) for cell in row.cells):
        return None
    named = [
        column for column, cell in enumerate(row.cells) if _SEQUENCE_NAME.fullmatch(cell[:100])
    ]
    exact = [column for column in named if row.cells[column].lower() in ("sequence", "seq")]
    return [_get_unique_column(exact or named, row.line)] if named else None


def _find_header(table: Table, name: str | None) -> Header:
    header = table.find_named_columns([name]) if name else table.find_header(_select_named_column)
    if header and header.names:
        return header
    # Without a known name, the data starts at the first row with a sequence in the column.
    width = max(len(row.cells) for row in table.head)
    first, *others = [row for row in table.head if len(row.cells) > 1 or width == 1]
    if header is None:
        columns = range(len(first.cells) + 1)
        found = [c for c in columns if _has_residues(others or [first], c, first.get_cell(c))]
        header = Header([], [_get_unique_column(found, first.line)])
    column = header.columns[0]
    cell = first.get_cell(column)
    is_residues = RESIDUE_WORD.fullmatch(cell) or (
        PLAIN_BASES.fullmatch(cell) and not cell.istitle()
    )
    if not is_sequence_name(cell):
        if is_residues or MISSING_VALUE.fullmatch(cell) or not _has_residues(others, column):
            return header
        if cell.isalpha() and (cell.isupper() or width == 1):
            if any(re.search("[0-9a-z]", other) for other in first.cells if other != cell):
                return header
            raise ParseError(first.line, f"{quote_text(cell)} may be a header; name it `sequence`")
    names = first.cells if len(first.cells) == width else ["", *first.cells]
    return Header(names, header.columns, first.line)


def read_sequence_table(text: Text, column_name: str | None = None) -> Records:
    table = Table.from_text(Text(text.name, re.sub(r"(?m)^# .*", "", text.content)))
    if not table.head:
        return Records()
    header = _find_header(table, column_name)
    rows, column = table.read_body(header), header.columns[0]
    if not rows:
        raise ParseError(header.line, "a header, and no sequence below it")
    width = len(header.names or rows[0].cells)
    for row in rows:
        if not "".join(row.cells).strip("*:.-"):
            raise ParseError(row.line, "a ruler or a line of consensus marks is among the rows")
        is_shifted = len(row.cells) > width and _has_residues([row], len(row.cells) - 1)
        if is_shifted or (table.separator == " " and len(row.cells) != width):
            raise ParseError(row.line, f"{len(row.cells)} cells, where the first row has {width}")

    def read_column(index: int | None) -> list[str]:
        cells = ("" if index is None else row.get_cell(index) for row in rows)
        return ["" if MISSING_VALUE.fullmatch(cell) else cell for cell in cells]

    id_columns = [c for c, cell in enumerate(header.names) if _ID_WORDS & set(split_words(cell))]
    id_columns += [c for c, cell in enumerate(header.names or rows[0].cells) if cell]
    titles = read_column(next((c for c in id_columns if c != column), None))
    if table.separator == " " and any(titles) and len(set(titles)) < len(rows) and not column_name:
        raise ParseError(None, "names recur, as in the blocks of an alignment without its header")
    strings, name = read_column(column), Row(0, header.names).get_cell(column)
    is_residues = _has_residues(rows[:200], column, name) or is_dna_text(strings)
    if is_residues := is_residues and not _TEXT_NAME.fullmatch(name):
        strings = ["".join(string.split()) for string in strings]
    detail = f"column {quote_text(name) if name else column + 1}"
    lines = [row.line for row in rows]
    return Records(titles, strings, lines, None if is_residues else "text", detail)
