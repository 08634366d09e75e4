"""The text of a file, a compressed file or standard input."""

import io
import itertools
import re
import sys
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lcsqs.io.model_files import PathLike
from lcsqs.io.signatures import find_signature
from lcsqs.runtime.errors import InputError, require
from lcsqs.runtime.resources import MEGABYTE, require_memory

DEFAULT_ENCODING = "utf-8-sig"
MAX_BYTES = 400_000_000
BLANKS = " \t\xa0\u200b\ufeff\x1a"  # Invisible characters that editors leave around lines.
_PREVIEW_LINES, _PREVIEW_WIDTH = 200, 500
_MEMORY_CHECK_BYTES = 16 * MEGABYTE


class ParseError(Exception):
    """A parser's error, with the line number if it is known. The caller adds the file's name."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(f", line {line}: {cause}" if line else f": {cause}")


def quote_text(text: str, max_length: int = 30) -> str:
    return repr(text if len(text) <= max_length else text[:max_length] + "...")


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def get_source_name(path: PathLike) -> str:
    return "standard input" if path == "-" else str(path)


def read_text(path: PathLike, encoding: str = DEFAULT_ENCODING) -> str:
    from lcsqs.io.compression import READ_ERRORS, iterate_blocks

    name, content, next_check = get_source_name(path), io.BytesIO(), _MEMORY_CHECK_BYTES
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            for block in iterate_blocks(file):
                content.write(block)
                require(content.tell() <= MAX_BYTES, f"{name}: over {MAX_BYTES:,} bytes")
                if content.tell() > next_check:
                    next_check += _MEMORY_CHECK_BYTES
                    require_memory(3 * next_check, f"reading {name}")
        content.seek(0)
        # Bytes that the encoding rejects remain distinct symbols, as benchmark files need.
        return io.TextIOWrapper(content, encoding, errors="surrogateescape").read()
    except LookupError:
        raise InputError(f"unknown text encoding {encoding!r}") from None
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it may be truncated or corrupt ({error})"
        raise InputError(f"{name}: {cause}") from None


@dataclass(frozen=True)
class Text:
    """A file's content, and its name in messages."""

    name: str
    content: str

    @classmethod
    def read(cls, path: PathLike, encoding: str) -> Text:
        text = cls(get_source_name(path), read_text(path, encoding))
        require(text.head, f"{text.name}: the file is empty")
        if "\0" in text.content:
            signature = find_signature(text.preview)
            raise InputError(f"{text.name}: this is {signature.title if signature else 'binary'}")
        return text

    @cached_property
    def stripped_lines(self) -> list[str]:
        """All lines, including blank ones. For many short lines this is faster than `lines`."""
        require_memory(len(self.content) + 200 * self.content.count("\n"), f"reading {self.name}")
        return [line.strip(BLANKS) for line in self.content.split("\n")]

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """The non-blank lines, stripped, with their numbers."""
        return list(itertools.compress(enumerate(self.stripped_lines, 1), self.stripped_lines))

    @cached_property
    def head(self) -> list[str]:
        """The first non-blank lines, stripped."""
        lines = (match[0].strip(BLANKS) for match in re.finditer(".+", self.content))
        return list(itertools.islice(filter(None, lines), _PREVIEW_LINES))

    @cached_property
    def preview(self) -> list[str]:
        """`head` with truncated lines, so that patterns run in bounded time."""
        return [line[:_PREVIEW_WIDTH] for line in self.head]

    def get_line_number(self, offset: int) -> int:
        return self.content.count("\n", 0, offset) + 1

    def detect_signed_format(self, formats: Container[str], content_type: str) -> str | None:
        """Return the format that the file's signature names. It must be one of `formats`."""
        signature = find_signature(self.preview)
        if signature and signature.format not in formats:
            raise ParseError(None, f"this is {signature.title}, not readable as {content_type}")
        return signature.format if signature else None
