"""Results from a paper's table as a method."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from lcsqs.io.model_files import PathLike
from lcsqs.io.tables import NUMBER, Header, Row, Table
from lcsqs.io.text import DEFAULT_ENCODING, ParseError, Text, quote_text
from lcsqs.problems import InstanceShape
from lcsqs.runtime.errors import InputError

type Rows = list[Row]

_MISSING_VALUES = {"", "-", "--", "–", "—", "NA", "N/A", "n/a", "nan", "NaN"}


class PublishedValues(NamedTuple):
    values: list[float | None]  # [instance]
    paired: bool  # True if each value is for that instance, not a mean over similar ones.


@dataclass(frozen=True)
class Published:
    """A column of a table. Its rows name instance files, or have columns `n`, `m` and `symbols`."""

    path: PathLike
    column: str

    def read_values(
        self, files: Sequence[Path], shapes: Sequence[InstanceShape]
    ) -> PublishedValues:
        text = Text.read(self.path, DEFAULT_ENCODING)
        try:
            table = Table.from_text(text)
            found = table.find_named_columns([self.column])
            if not found.names:
                found = Header(table.head[0].cells, found.columns, table.head[0].line)
            header, (column,) = found.names, found.columns
            body = [
                Row(r.line, [*map(r.get_cell, range(len(header)))]) for r in table.read_body(found)
            ]
            if column >= len(header):
                raise ParseError(None, f"has no column {column + 1}")
            matches = _match_by_name(body, files, column)
            paired = any(matches)
            if not paired and set(InstanceShape._fields) <= set(header):
                matches = _match_by_shape(
                    body, shapes, [header.index(name) for name in InstanceShape._fields]
                )
            if not any(matches):
                cause = "no row names an instance's file, or has its n, m and symbols"
                raise ParseError(None, f"{cause}, such as {quote_text(files[0].name, 60)}")
            return PublishedValues([_parse_value(rows, column) for rows in matches], paired)
        except ParseError as error:
            raise InputError(f"{text.name}{error}") from None


def _list_file_aliases(file: Path) -> list[str]:
    """Return names for `file`, most specific first: with directories, bare,
    and without suffixes.
    """
    names = [PurePath(*file.parts[start:]).as_posix() for start in range(len(file.parts))]
    while (suffix := PurePath(names[-1]).suffix) and not suffix[1:].isdigit():
        names.append(names[-1].removesuffix(suffix))
    return names


def _match_by_name(body: Rows, files: Sequence[Path], value_column: int) -> list[Rows]:
    """Return each file's rows, using the column that names the most files."""
    best: list[Rows] = [[] for _ in files]
    for column in range(min((len(cells) for _, cells in body), default=0)):
        named: dict[str, Rows] = defaultdict(list)
        for row in body if column != value_column else ():
            named[row[1][column]].append(row)
        # A file named 10.txt must not match a column of sizes.
        if column and all(NUMBER.fullmatch(name) for name in named):
            continue
        keys = [
            next((name for name in _list_file_aliases(file) if name in named), "") for file in files
        ]
        matched_keys = list(filter(None, keys))
        if len(matched_keys) > sum(map(bool, best)):
            best = [named[key] if key else [] for key in keys]
            if len(set(matched_keys)) < len(matched_keys):
                duplicate = max(matched_keys, key=matched_keys.count)
                raise ParseError(
                    named[duplicate][0][0], f"{quote_text(duplicate)} names several instances"
                )
    return best


def _match_by_shape(body: Rows, shapes: Sequence[InstanceShape], columns: list[int]) -> list[Rows]:
    rows_by_shape: dict[tuple[str, ...], Rows] = defaultdict(list)
    for row in body:
        rows_by_shape[tuple(row[1][column].removesuffix(".0") for column in columns)].append(row)
    return [rows_by_shape[tuple(map(str, shape))] for shape in shapes]


def _parse_value(rows: Rows, column: int) -> float | None:
    values = set()
    for line, cells in rows:
        if cells[column] not in _MISSING_VALUES:
            if not NUMBER.fullmatch(cells[column]):
                raise ParseError(
                    line, f"{quote_text(cells[column])} is not a number such as 1234.5"
                )
            values.add(float(cells[column]))
        if len(values) > 1:
            raise ParseError(line, f"line {rows[0][0]} has another value for the same instance")
    return values.pop() if values else None
