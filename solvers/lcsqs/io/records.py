"""Parsers of FASTA, FASTQ and the LCS benchmark files."""

import io
import re
from dataclasses import dataclass, field
from itertools import compress, count

from lcsqs.io.residues import NOT_RESIDUE, PLAIN_BASES, is_dna_text
from lcsqs.io.text import BLANKS, ParseError, Text, quote_text

BENCHMARK_HEADER = re.compile(r"(?:\|S\|=)?([0-9]{1,9})[ \t]+(?:Sigma=.*|[0-9]+)")
SIZED_STRING = re.compile(r"([0-9]{1,9})(?:[ \t]+(.*))?", re.DOTALL)
COMMENT_MARKS = ("#", ";")
_NUMBERING = re.compile(r"^[0-9]+\s+|\s+[0-9]+$")  # As GenBank and EMBL print it.
_INDENTED_HEADER = re.compile(f"\n[{BLANKS}]+>")


@dataclass
class Records:
    """A parser's output, before its symbols are interpreted."""

    titles: list[str] = field(default_factory=list)  # Whole headers; "" where there is none.
    strings: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # The first line of each, if known.
    alphabet: str | None = None  # If the file or its format declares it.
    detail: str = ""  # For example, which column was read.
    is_aligned: bool = False

    def add(self, title: str, string: str, line: int) -> None:
        self.titles.append(title)
        self.strings.append(string)
        self.lines.append(line)


def read_fasta(text: Text) -> Records:
    preface, *chunks = _INDENTED_HEADER.sub("\n>", "\n" + text.content).split("\n>")
    for number, line in Text(text.name, preface[1:]).lines:
        if not line.startswith(COMMENT_MARKS):
            raise ParseError(number, "there is text before the first FASTA header")
    records, number = Records(), preface.count("\n") + 1
    for chunk in chunks:
        title, _, body = chunk.partition("\n")
        string = body.replace("\n", "")
        if not (string.isascii() and string.isalpha()) and NOT_RESIDUE.search(string):
            lines = enumerate(body.split("\n"), number + 1)
            string = "".join(_parse_residue_line(at, line.strip(BLANKS)) for at, line in lines)
        records.add(title, string, number)
        number += chunk.count("\n") + 1
    return records


def strip_layout(line: str) -> str:
    """Remove spaces and position numbers."""
    return "".join(_NUMBERING.sub("", line).split())


def _parse_residue_line(number: int, line: str) -> str:
    if line.startswith(COMMENT_MARKS):
        return ""
    blocks = _NUMBERING.sub("", line).split()
    residues = "".join(blocks)
    if ">" in residues:
        raise ParseError(number, "a header starts inside the line; two files may have been joined")
    if invalid := NOT_RESIDUE.search(residues):
        raise ParseError(number, f"{invalid[0]!r} is not a sequence symbol")
    if len(blocks) > 1 and not PLAIN_BASES.fullmatch(residues):
        is_regular = len(set(map(len, blocks[:-1]))) == 1 and len(blocks[-1]) <= len(blocks[0])
        if not is_regular or any(block.istitle() and len(block) > 1 for block in blocks):
            raise ParseError(number, f"{quote_text(line)} looks like words, not sequence")
    return residues


def read_fastq(text: Text) -> Records:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    lines = text.lines
    content = "\n".join(line for _, line in lines) + "\n\n"  # The last read may have no qualities.
    stream, records = io.StringIO(content), Records()
    try:
        for title, string, _ in FastqGeneralIterator(stream):
            if not (string.isascii() and string.isalpha()) and NOT_RESIDUE.search(string):
                raise ValueError(f"{quote_text(title)} contains an invalid character")
            records.titles.append(title)
            records.strings.append(string.replace(".", "N"))  # A no-call.
    except ValueError as error:
        line_count = min(content.count("\n", 0, stream.tell()), len(lines))
        raise ParseError(
            lines[line_count - 1][0], f"not valid FASTQ, or truncated: {error}"
        ) from None
    return records


def read_benchmark(text: Text) -> Records:
    lines = [(number, line) for number, line in text.lines if not line.startswith(COMMENT_MARKS)]
    header = BENCHMARK_HEADER.fullmatch(lines[0][1]) if lines else None
    records = Records(alphabet="text")
    for number, line in lines[bool(header) :]:
        match = SIZED_STRING.fullmatch(line)
        if match is None:
            raise ParseError(number, "expected a length and a string, as in a benchmark file")
        declared, string = int(match[1]), match[2] or ""
        if declared != len(string):
            hint = "may be truncated" if declared > len(string) else "may need --encoding"
            raise ParseError(
                number, f"declared {declared} symbols but found {len(string)}; the file {hint}"
            )
        records.add("", string, number)
    if header and int(header[1]) != len(records.strings):
        raise ParseError(
            lines[0][0], f"declared {header[1]} strings but found {len(records.strings)}"
        )
    return records


def read_lines(text: Text) -> Records:
    lines = text.stripped_lines
    strings, numbers = list(filter(None, lines)), list(compress(count(1), lines))
    alphabet = "dna" if is_dna_text(strings) else "text"
    return Records([""] * len(strings), strings, numbers, alphabet)
