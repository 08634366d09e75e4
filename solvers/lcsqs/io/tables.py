"""Delimited tables, as spreadsheets, pandas and R write them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

from lcsqs.io.text import BLANKS, MAX_BYTES, ParseError, Text, quote_text
from lcsqs.runtime.resources import require_memory

SEPARATORS = "\t;,|"  # In order of preference.
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
MISSING_VALUE = re.compile(r"|NA|N/A|n/a|<NA>|NaN|nan|None|NULL|null|\\N|#N/A|#[A-Z/0]+[!?]")
_HEAD_ROWS, _MAX_TITLE_ROWS = 1000, 20


class Row(NamedTuple):
    line: int
    cells: list[str]  # Stripped, and without empty cells at the end.

    def get_cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Header(NamedTuple):
    names: list[str]  # Empty if the table has no header.
    columns: Sequence[int]  # The selected ones.
    line: int = 0  # The data follows this line.


def detect_separator(lines: Sequence[str]) -> str:
    """Return the separator that splits most lines equally, or a space if most have none."""
    lines = [re.sub(r'"[^"]*"', "_", line) for line in lines]

    def count_equal_lines(separator: str) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values())

    common = [s for s in SEPARATORS if 2 * sum(s in line for line in lines) >= len(lines) > 0]
    return max(common, key=count_equal_lines, default=" ")


def split_words(name: str) -> list[str]:
    """Split a column name into lower-case words and numbers: FromNodeId gives from, node, id."""
    return [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)]


@dataclass(frozen=True)
class Table:
    text: Text
    separator: str  # A space stands for any run of spaces and tabs.

    @classmethod
    def from_text(cls, text: Text) -> Self:
        if "sep=" in text.content[:100]:  # Excel's declaration of the separator.
            text = Text(text.name, re.sub(r"\A(\s*)sep=.\n", r"\1\n", text.content))
        return cls(text, detect_separator(text.head))

    def iterate_rows(self, content: str | None = None) -> Iterator[Row]:
        """Yield the non-empty rows of the table, or of `content` in the same dialect."""
        source = self.text.content if content is None else content
        lines: Iterator[str] = (match[0] for match in re.finditer(".*\n|.+", source))
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        else:  # The csv module rejects spaces after a closing quote.
            lines = (line.rstrip(" \n\xa0") + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        csv.field_size_limit(max(csv.field_size_limit(), min(len(source), MAX_BYTES)))
        line = 1
        try:
            for padded in reader:
                cells = [cell.strip(BLANKS) for cell in padded]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise ParseError(line, f"a quoted cell is not closed properly ({error})") from None

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self.iterate_rows(), _HEAD_ROWS))

    def get_head_below(self, header: Header) -> list[Row]:
        return [row for row in self.head if row.line > header.line and row.cells != header.names]

    def read_body(self, header: Header) -> list[Row]:
        """Return the rows below `header`, without repetitions of it from concatenated files."""
        content = self.text.content
        require_memory(2 * len(content) + 400 * content.count("\n"), f"reading {self.text.name}")
        rows = [r for r in self.iterate_rows() if r.line > header.line and r.cells != header.names]
        for row in rows if header.names else ():
            # An unquoted separator inside a cell would shift the later cells to other columns.
            if len(row.cells) > len(header.names):
                cause = f"{len(row.cells)} cells, where the header has {len(header.names)}"
                raise ParseError(row.line, cause)
        return rows

    def find_header(self, select_columns: Callable[[Row], Sequence[int] | None]) -> Header | None:
        """Return the first row in which `select_columns` finds columns. Only titles may precede."""
        for index, row in enumerate(self.head[:_MAX_TITLE_ROWS]):
            if any(
                sum(map(bool, title.cells)) > max(len(row.cells) - 1, 1)
                for title in self.head[:index]
            ):
                continue
            if columns := select_columns(row):
                body = self.head[index + 1 :]
                has_row_names = all(len(other.cells) == len(row.cells) + 1 for other in body)
                if has_row_names and len({other.cells[0] for other in body}) == len(body) > 0:
                    # R writes no header cell for the row names.
                    return Header(["", *row.cells], [column + 1 for column in columns], row.line)
                return Header(row.cells, columns, row.line)
        return None

    def find_named_columns(self, names: Sequence[str]) -> Header:
        """Return the columns with these names, or with these numbers from 1 and no header."""
        if all(name.isdecimal() and int(name) > 0 for name in names):
            return Header([], [int(name) - 1 for name in names])

        def select_columns(row: Row) -> list[int] | None:
            cells = [cell.lstrip("#% ") for cell in row.cells]
            if not set(names) <= set(cells):
                return None
            if any(cells.count(name) > 1 for name in names):
                raise ParseError(row.line, "several columns have that name; pass column numbers")
            return [cells.index(name) for name in names]

        if header := self.find_header(select_columns):
            return header
        columns = " and ".join(f"a column {quote_text(name)}" for name in names)
        raise ParseError(None, f"no header has {columns}")
