"""`read_sequences`, which reads named strings from a file of any supported format."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from string import ascii_letters

from lcsqs.io.biopython import read_clustal, read_entries, read_nexus, read_phylip, read_stockholm
from lcsqs.io.model_files import PathLike
from lcsqs.io.records import Records, read_benchmark, read_fasta, read_fastq, read_lines
from lcsqs.io.residues import (
    ALPHABETS,
    GAPS,
    NOT_RESIDUE,
    UNKNOWN_CODES,
    detect_alphabet,
    normalize_residues,
    remove_symbols,
)
from lcsqs.io.sequence_detection import detect_format
from lcsqs.io.sequence_tables import read_sequence_table
from lcsqs.io.text import DEFAULT_ENCODING, ParseError, Text, format_count, quote_text
from lcsqs.runtime.errors import InputError, require, require_choice

FORMATS: dict[str, Callable[[Text], Records]] = {
    "fasta": read_fasta,
    "fastq": read_fastq,
    "genbank": partial(read_entries, "genbank", "GenBank"),
    "embl": partial(read_entries, "embl", "EMBL"),
    "swiss": partial(read_entries, "swiss", "Swiss-Prot"),
    "stockholm": read_stockholm,
    "clustal": read_clustal,
    "phylip": read_phylip,
    "nexus": read_nexus,
    "table": read_sequence_table,
    "benchmark": read_benchmark,
    "lines": read_lines,
}
_ALPHABET_TITLES = {"dna": "DNA", "protein": "protein", "text": "text"}


@dataclass(frozen=True)
class Sequences:
    strings: list[str]
    names: list[str]  # Distinct, and without spaces.
    format: str
    ignore: str = ""  # Codes for unknown residues that occur; pass them to a solver.
    notes: tuple[str, ...] = ()  # The changes that the reader made.
    alphabet: str = "text"  # Or "dna", which includes RNA, or "protein".
    gaps: int = 0  # Gap characters that were dropped.
    renamed: bool = False  # Whether some names were extended to make them distinct.
    detail: str = ""  # Such as the column that was read.

    def __str__(self) -> str:
        shortest, longest = min(map(len, self.strings)), max(map(len, self.strings))
        lengths = f"{shortest:,} to {longest:,}" if shortest < longest else f"{shortest:,}"
        source = ", ".join(filter(None, [self.format, self.detail]))
        count, alphabet = (
            format_count(len(self.strings), "sequence"),
            _ALPHABET_TITLES[self.alphabet],
        )
        return f"{source}, {count} of length {lengths}, {alphabet}"


def read_sequences(
    path: PathLike,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    *,
    alphabet: str | None = None,
    column: str | int | None = None,
    skip_empty: bool = False,
) -> Sequences:
    """Read a file, which may be compressed; "-" is standard input.

    The content determines the format and the alphabet, unless they are given. `column` is the name,
    or the number from 1, of a table's column. A record without symbols is an error unless
    `skip_empty`.
    """
    if format is not None:
        require_choice("format", format, FORMATS)
    if alphabet is not None:
        require_choice("alphabet", alphabet, ALPHABETS)
    require(column is None or format in (None, "table"), f"format {format} has no columns")
    text, hint = Text.read(path, encoding), ""
    try:
        if column is not None:
            format, records = "table", read_sequence_table(text, str(column))
        elif format == "lines":
            records = replace(read_lines(text), alphabet="text")
        elif format:
            records = FORMATS[format](text)
        else:
            hint = " (--format sets the format; `lines` reads each line as it is)"
            format = detect_format(text, FORMATS)
            records, hint = FORMATS[format](text), ""
        return _interpret_records(records, format, alphabet or records.alphabet, skip_empty)
    except ParseError as error:
        raise InputError(f"{text.name}{error}{hint}") from None


def _interpret_records(
    records: Records, format: str, alphabet: str | None, skip_empty: bool
) -> Sequences:
    names, is_renamed = _create_distinct_names(records.titles)
    strings, notes, gap_count, ignore = records.strings, [], 0, ""

    def create_error(index: int, cause: str) -> ParseError:
        line = records.lines[index] if records.lines else None
        return ParseError(line, f"record {quote_text(names[index])} {cause}")

    if strings and alphabet != "text":
        text = "".join(strings)
        is_checked = format in ("fasta", "fastq")  # Their parsers can name the line.
        if not is_checked and remove_symbols(text, ascii_letters + GAPS + "*"):
            for index, invalid in enumerate(map(NOT_RESIDUE.search, strings)):
                if invalid:
                    raise create_error(index, f"contains {invalid[0]!r}, which is no residue")
        # Outside an alignment, a dot is a stop codon or a no-call, and keeps its position.
        has_equal_lengths = len(strings) > 1 and len(set(map(len, strings))) == 1
        is_aligned = records.is_aligned or has_equal_lengths or "-" in text
        strings = normalize_residues(strings, GAPS if is_aligned else GAPS.replace(".", ""))
        gap_count = len(text) - sum(map(len, strings))
    if not any(strings):
        raise ParseError(None, "contains no sequence")
    if not all(strings):
        empty = strings.index("")
        if not skip_empty:
            hint = "the file may be truncated; --skip-empty skips such records"
            raise create_error(empty, f"has no sequence; {hint}")
        skipped = format_count(strings.count(""), "record")
        notes.append(f"{skipped} without a sequence skipped, from {quote_text(names[empty])} on")
        names, strings = list(compress(names, strings)), list(filter(None, strings))
    alphabet = alphabet or detect_alphabet(strings, names)
    if alphabet != "text":
        if "." in (text := "".join(strings)):
            code = "N" if alphabet == "dna" else "*"
            strings, text = [string.replace(".", code) for string in strings], text + code
            notes.append(f"a dot is read as {code}")
        ignore = "".join(code for code in UNKNOWN_CODES[alphabet] if code in text)
        if alphabet == "dna" and "U" in text and "T" in text:
            strings = [string.replace("U", "T") for string in strings]
            notes.append("the file has both U and T; U is read as T")
    return Sequences(
        strings,
        names,
        format,
        ignore,
        tuple(notes),
        alphabet,
        gap_count,
        is_renamed,
        records.detail,
    )


def _create_distinct_names(titles: list[str]) -> tuple[list[str], bool]:
    """Return first words, then whole titles for duplicates, then numbered titles for duplicates."""
    if not any(titles):
        return [f"string_{number}" for number in range(1, len(titles) + 1)], False
    names = [
        (title.split(maxsplit=1) or [f"string_{number}"])[0]
        for number, title in enumerate(titles, 1)
    ]
    if len(set(names)) == len(names):
        return names, False
    counts = Counter(names)
    names = [
        name if counts[name] == 1 else "_".join(title.split()) or name
        for name, title in zip(names, titles)
    ]
    counts, last = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if counts[name] > 1:
            while (candidate := f"{name}_{last[name] + 1}") in counts:
                last[name] += 1
            names[index], counts[candidate] = candidate, 1
    return names, True


def format_benchmark(strings: list[str], alphabet_size: int) -> str:
    return f"{len(strings)}\t{alphabet_size}\n" + "".join(f"{len(s)}\t{s}\n" for s in strings)
