"""The file `results.csv`, to which one row is appended after each run."""

import csv
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from lcsqs.io.model_files import write_text
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import InputError


class ResultRow(NamedTuple):
    instance: str
    n: int  # The median string length, or the vertex count.
    m: int  # The string count, or the edge count.
    symbols: int
    method: str
    seed: int
    length: float  # Or the vertex count, or a task's objective value.
    upper_bound: int | None
    seconds: float
    seconds_to_best: float
    history: str  # JSON: seconds and length at each improvement.
    key: str  # A digest of the instance, the method with its model or code, and the seed.
    warnings: str = ""  # For example, that the guide was skipped.
    version: str = "0.1.0"  # Of lcsqs. Version 0.1.0 wrote neither this column nor `warnings`.


_VERSION_1_COLUMNS = [name for name in ResultRow._fields if name not in ResultRow._field_defaults]
_CELL_PARSERS: dict[str, Callable[[str], Any]] = dict.fromkeys(
    ("n", "m", "symbols", "seed"), int
) | {
    "length": lambda cell: int(cell) if cell.isdecimal() else float(cell),
    "upper_bound": lambda cell: int(cell) if cell else None,
    "seconds": float,
    "seconds_to_best": float,
}


def escape_spreadsheet_text(text: str) -> str:
    """Return text that a spreadsheet does not evaluate as a formula."""
    text = escape_control_characters(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _format_csv(*rows: tuple[object, ...]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def append_row(path: Path, row: ResultRow) -> None:
    escaped = tuple(
        escape_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row
    )
    try:
        with path.open("a", encoding="utf-8", newline="") as file:
            file.write(
                _format_csv(escaped) if file.tell() else _format_csv(ResultRow._fields, escaped)
            )
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = str(path)  # The error for a full disk has no file name.
        raise


def load_rows(path: Path) -> dict[str, ResultRow]:
    """Return the finished runs by key. Removes a truncated last line, and migrates version 1."""
    if not path.exists():
        return {}
    content = path.read_bytes()
    complete_lines = content[: content.rfind(b"\n") + 1]
    reader = csv.reader(io.StringIO(complete_lines.decode("utf-8-sig", "replace"), newline=""))
    rows, limit = [], csv.field_size_limit(max(len(content), 1))  # Histories can be long.
    try:
        columns = next(reader, list(ResultRow._fields))
        if columns not in (list(ResultRow._fields), _VERSION_1_COLUMNS):
            raise ValueError("its columns differ")
        for cells in filter(any, reader):
            named = zip(columns, cells, strict=True)
            rows.append(ResultRow(*(_CELL_PARSERS.get(name, str)(cell) for name, cell in named)))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, line {reader.line_num}: the file is corrupt, {error}") from None
    finally:
        csv.field_size_limit(limit)
    if not complete_lines and b"\r" in content[:-1]:
        raise InputError(f"{path}: the file is corrupt, its line endings were changed")
    if columns == _VERSION_1_COLUMNS:
        write_text(path, _format_csv(ResultRow._fields, *rows))
    else:
        os.truncate(path, len(complete_lines))
    return {row.key: row for row in rows}
