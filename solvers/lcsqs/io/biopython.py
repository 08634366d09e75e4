"""Database entries and alignments, parsed by Biopython, with additional consistency checks."""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from lcsqs.io.records import Records, strip_layout
from lcsqs.io.residues import NOT_RESIDUE
from lcsqs.io.text import BLANKS, ParseError, Text

_DECLARED_LENGTH = re.compile(r"([^0-9])([0-9]{1,40}) (bp|aa)\b", re.IGNORECASE)
_NEUTRAL_LOCUS = "LOCUS       XXX                        1 bp    DNA     linear   UNK 01-JAN-1980"
_PHYLIP_DIALECTS = ("phylip", "phylip-relaxed", "phylip-sequential")
_ALPHABET_OF_MOLECULE = {"DNA": "dna", "RNA": "dna", "protein": "protein"}


class _BoundedStream(io.StringIO):
    """Raises at its end, because Biopython loops forever on some truncated files."""

    reads_left_at_end = 100

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if not (line := super().readline(size)):
            self.reads_left_at_end -= 1
            if not self.reads_left_at_end:
                raise EOFError("it ends too early")
        return line


def _parse_lines(
    title: str, lines: Iterable[str], parse: Callable[[io.StringIO], Any]
) -> list[Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Most are about annotations. Lengths are checked here.
            return list(parse(_BoundedStream("\n".join(lines) + "\n")))
    except MemoryError:
        raise
    except Exception as error:  # Its parsers fail with assertions, IndexError and more.
        cause = " ".join(str(error).split())[:200] or "unexpected line"
        raise ParseError(None, f"not valid {title}, or truncated: {cause}") from None


def _get_indented_lines(text: Text) -> list[str]:
    """Return the non-blank lines with their indentation, on which these formats depend."""
    return list(filter(None, (line.rstrip(BLANKS) for line in text.content.split("\n"))))


def _check_end(text: Text) -> None:
    number, last = text.lines[-1]
    if last != "//":
        raise ParseError(number, "expected // at the end; the file may be truncated")


def read_entries(format: str, title: str, text: Text) -> Records:
    """Read GenBank, EMBL or Swiss-Prot entries."""
    from Bio import SeqIO
    from Bio.GenBank.Scanner import EmblScanner, GenBankScanner

    def parse(stream: io.StringIO) -> Any:
        if format == "swiss":
            return SeqIO.parse(stream, format)
        scanner = GenBankScanner() if format == "genbank" else EmblScanner()
        return scanner.parse_records(stream, do_features=False)

    _check_end(text)
    lines = _get_indented_lines(text)
    if format == "swiss":  # Biopython rejects the dates and references of older entries.
        lines = [line for line in lines if line.startswith(("ID", "AC", "DE", "SQ", "  ", "//"))]
    if format == "genbank":  # Biopython rejects the LOCUS lines of Prokka, so they are read below.
        lines = [_NEUTRAL_LOCUS if line.startswith("LOCUS ") else line for line in lines]
    entries = _parse_lines(title, lines, parse)
    opening = "LOCUS " if format == "genbank" else "ID   "
    starts = [(number, line) for number, line in text.lines if line.startswith(opening)]
    ends = sum(line == "//" for _, line in text.lines)
    if not len(entries) == len(starts) == ends:
        counts = f"{len(starts)} start, {ends} end, and {len(entries)} can be read"
        raise ParseError(None, f"not valid {title}: of its entries, {counts}")
    records, units = Records(), set()
    for entry, (number, line) in zip(entries, starts):
        string = str(entry.seq) if entry.seq is not None and entry.seq.defined else ""
        name = entry.name if format != "genbank" else [*line.split(), ""][1]
        if declared := _DECLARED_LENGTH.search(line):
            units.add(declared[3].lower())
            # A long name is written without a space before the length.
            is_fused, length = not declared[1].isspace(), str(len(string))
            if string and not (declared[2].endswith(length) if is_fused else declared[2] == length):
                raise ParseError(number, f"declared {declared[2]} symbols but found {length}")
            name = name.removesuffix(length) if is_fused else name
        has_id = entry.id and not entry.id.startswith(("<unknown", ".", "XXX"))
        records.add(f"{entry.id if has_id else name} {entry.description}", string, number)
    if len(units) > 1:
        raise ParseError(None, "some entries are DNA and others are protein")
    records.alphabet = "protein" if units == {"aa"} else "dna" if units else None
    return records


def _parse_alignment(format: str, title: str, lines: list[str]) -> Records:
    from Bio import AlignIO

    alignments = _parse_lines(title, lines, lambda stream: AlignIO.parse(stream, format))
    if len(alignments) != 1:
        raise ParseError(None, f"contains {len(alignments)} alignments; expected one")
    rows = list(alignments[0])
    molecule = rows[0].annotations.get("molecule_type") if rows else None
    return Records(
        [row.id for row in rows],
        [str(row.seq).replace("?", "X") for row in rows],  # Missing data is an unknown residue.
        alphabet=_ALPHABET_OF_MOLECULE.get(molecule or ""),
        is_aligned=True,
    )


def read_stockholm(text: Text) -> Records:
    _check_end(text)
    return _parse_alignment("stockholm", "Stockholm", [line for _, line in text.lines])


def read_clustal(text: Text) -> Records:
    # Biopython needs an empty line before each block, none inside it, and symbols in one column.
    rows = [(number, line.split()) for number, line in text.lines[1:] if line.strip(" \t*:.")]
    width, blocks = max((len(words[0]) for _, words in rows), default=0), ["CLUSTAL", ""]
    for number, (name, *symbols) in rows:
        if not symbols:
            raise ParseError(number, "expected a name and its symbols; the file may be truncated")
        if name == rows[0][1][0]:
            blocks.append("")
        blocks.append(f"{name:{width}} {strip_layout(' '.join(symbols))}")
    return _parse_alignment("clustal", "Clustal", blocks)


def read_nexus(text: Text) -> Records:
    return _parse_alignment("nexus", "NEXUS", _get_indented_lines(text))


def read_phylip(text: Text) -> Records:
    """The file does not name its dialect, but only the right one gives the declared length."""
    header, *lines = _get_indented_lines(text)
    sizes = re.match(r"\s*([0-9]{1,9})\s+([0-9]{1,9})\b", header)
    if not sizes:
        raise ParseError(text.lines[0][0], "expected the number of sequences and their length")
    count, length = map(int, sizes.groups())
    if any(line.split() == header.split() for line in lines):
        raise ParseError(None, "contains several alignments; expected one")
    if len(lines) == 2 * count and all(len(name.split()) == 1 for name in lines[::2]):
        rows = ["".join(line.split()) for line in lines[1::2]]
        if set(map(len, rows)) == {length}:  # As PAML writes it: each name is on its own line.
            lines = [f"{name.strip():10} {row}" for name, row in zip(lines[::2], rows)]
    readings = []
    for dialect in _PHYLIP_DIALECTS if count <= len(lines) else ():
        with suppress(ParseError):
            spaced = [line.replace("\t", " ") for line in (sizes[0], *lines)]
            records = _parse_alignment(dialect, "PHYLIP", spaced)
            if all(len(string) == length for string in records.strings):
                readings.append(records)
    readings = [r for r in readings if not NOT_RESIDUE.search("".join(r.strings))] or readings
    if not readings:
        cause = f"expected {count} named sequences of {length} symbols, as in a PHYLIP file"
        raise ParseError(text.lines[0][0], f"{cause}; it may be truncated, or use dots for matches")
    if any(records.strings != readings[0].strings for records in readings):
        raise ParseError(None, "reads differently as interleaved and as sequential PHYLIP")
    return readings[0]
