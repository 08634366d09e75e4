"""Detection of a sequence file's format from its first lines."""

import re
from collections.abc import Container

from lcsqs.io.records import BENCHMARK_HEADER, COMMENT_MARKS, SIZED_STRING, strip_layout
from lcsqs.io.residues import NOT_RESIDUE, PLAIN_BASES, RESIDUE_WORD, is_dna_text
from lcsqs.io.sequence_tables import is_sequence_name
from lcsqs.io.tables import detect_separator
from lcsqs.io.text import ParseError, Text, quote_text

_PLAIN_FASTA = re.compile(r">(?!..;).*\n[A-Za-z]+$")  # The headers of PIR start like >P1;
_PHYLIP_HEADER = re.compile(r"[0-9]{1,9}\s+([0-9]{1,9})(\s+[A-Za-z]+)*")
_PHYLIP_NAME_WIDTH = 10
_MAX_INVALID_FRACTION = 0.1  # A FASTA file with a few invalid characters gets FASTA's error.
_MIN_RESIDUE_FRACTION = 0.25  # Of the characters, for a file to be biological.
_RESIDUE_RUN = re.compile(f"(?<![A-Za-z])(?:{RESIDUE_WORD.pattern})(?![A-Za-z])|[ACGTU]{{8,}}")
_WRAP_WIDTHS = (50, 60, 70, 80)


def detect_format(text: Text, formats: Container[str]) -> str:
    lines = text.preview
    if _PLAIN_FASTA.match("\n".join(lines[:2])):  # This avoids compiling the signatures.
        return "fasta"
    if any(a.startswith("@") and b in ("+", "+" + a[1:]) for a, b in zip(lines, lines[2:])):
        return "fastq"
    if format := text.detect_signed_format(formats, "sequences"):
        return format
    body = [line for line in text.head if not line.startswith(COMMENT_MARKS)]
    if body and _is_phylip(body):
        return "phylip"
    if body and BENCHMARK_HEADER.fullmatch(body[0]):
        return "benchmark"
    if lines[0].startswith("@") and _are_residues(lines[1:2]):
        return "fastq"
    if _is_fasta(lines):
        return "fasta"
    sized = [match for line in body if (match := SIZED_STRING.fullmatch(line)) and match[2]]
    if 2 * sum(int(match[1]) == len(match[2]) for match in sized) >= max(len(body) - 1, 1):
        return "benchmark"
    residue_count = sum(len(run) for line in lines for run in _RESIDUE_RUN.findall(line))
    is_biological = residue_count >= _MIN_RESIDUE_FRACTION * sum(map(len, lines))
    if _is_table(text, is_biological):
        return "table"
    if is_biological:
        _check_sequence_lines(text)
    else:
        _check_text_lines(text)
    return "lines"


def _are_residues(lines: list[str]) -> bool:
    text = "".join(strip_layout(line.partition(">")[0]) for line in lines)
    return bool(text) and len(NOT_RESIDUE.findall(text)) <= _MAX_INVALID_FRACTION * len(text)


def _is_phylip(body: list[str]) -> bool:
    """A benchmark file also starts with two numbers, but its rows start with lengths."""
    header = _PHYLIP_HEADER.fullmatch(body[0])
    if not header or len(body) < 2:
        return False
    if sized := SIZED_STRING.fullmatch(body[1]):  # A taxon's name may be a number.
        string = sized[2] or ""
        has_blocks = " " in string and _are_residues([string])
        return int(sized[1]) != len(string) and (has_blocks or len(string) == int(header[1]))
    is_one_word = body[1].isalpha() and (body[1].isupper() or body[1].islower())
    return not (is_one_word and len(body[1]) > _PHYLIP_NAME_WIDTH)


def _is_fasta(all_lines: list[str]) -> bool:
    """Strings over a large alphabet may also start with ">", so residues must follow."""
    lines = [line for line in all_lines if not line.startswith(COMMENT_MARKS)]
    headers = [index for index, line in enumerate(lines) if line.startswith(">")]
    if not headers:
        return False
    others = [line for line in lines[headers[0] :] if not line.startswith(">")]
    if _are_residues(others) or len(headers) == len(lines):
        return True
    has_records = len(headers) > 1 and len(set(map(len, lines))) > 1
    return all_lines[0].startswith(">") and (has_records or len(set("".join(others))) < 12)


def _is_table(text: Text, is_biological: bool) -> bool:
    lines, separator = text.preview, detect_separator(text.head)
    rows = [[cell.strip('" ') for cell in line.split(separator)] for line in lines]
    if separator != " ":
        is_regular = len(lines) > 1 and len({line.count(separator) for line in text.head}) == 1
        is_regular &= len(lines) > 2 or not re.search(r"""[^\w ,;|."'-]""", "".join(lines))
        has_name = any(is_sequence_name(cell) for cells in rows for cell in cells)
        return separator == "\t" or is_regular or has_name or is_biological
    has_pairs = all(len(line.split()) == 2 for line in lines)
    has_name = len(lines) > 1 and (len(rows[0]) == 1 or has_pairs) and is_sequence_name(rows[0][-1])
    is_quoted = all(line[0] == '"' and line.count('"') % 2 == 0 for line in text.head)
    return has_name or is_quoted or (has_pairs and is_biological)


def _check_sequence_lines(text: Text) -> None:
    """Require every line to be a whole sequence of the same kind as the longest one."""
    lines = list(filter(None, text.stripped_lines))
    joined, longest = "".join(lines), max(text.preview, key=len)
    if not (joined in (joined.upper(), joined.lower()) and is_dna_text(lines)):
        is_dna, pattern = (
            is_dna_text([longest]),
            "[A-Z*.~-]+" if longest.isupper() else "[a-z*.~-]+",
        )
        for number, line in text.lines:
            if is_dna:
                is_similar = is_dna_text([line]) or (
                    PLAIN_BASES.fullmatch(line) and not line.istitle()
                )
            else:
                is_similar = bool(re.fullmatch(pattern, line))
            if not (is_similar or RESIDUE_WORD.fullmatch(line)):
                raise ParseError(number, f"{quote_text(line)} is not a sequence like the others")
    width = max(map(len, lines))
    if width in _WRAP_WIDTHS:
        # F is a line of full width, S a shorter one, and a space a blank line.
        layout = "".join("F" if len(x) == width else "S" if x else " " for x in text.stripped_lines)
        paragraphs = layout.split()
        is_wrapped = all(re.fullmatch("F*S?", paragraph) for paragraph in paragraphs)
        has_several = len(paragraphs) > 1 and re.search("F[FS]", layout)
        if is_wrapped and (has_several or "FFS" in layout):
            raise ParseError(None, "these may be wrapped sequences; put a line `>name` above each")


def _check_text_lines(text: Text) -> None:
    """Require words without spaces, or sentences. Anything else belongs to an unknown format."""
    first_number, first = text.lines[0]
    is_count = first == str(len(text.lines) - 1) and not "".join(text.preview).isdecimal()
    if is_count or re.fullmatch(r"(?i)id|name|(seq|sequence|string|s)_?[0-9]*:?", first[:50]):
        raise ParseError(first_number, f"{quote_text(first)} may be a header, a name or a count")
    spaced = [(number, line) for number, line in text.lines if " " in line or "\t" in line]
    for number, line in spaced:
        is_sentence = not re.search(r"\t|  |[][{}<>=\\|$@#]|^[\w-]+: |^[^A-Za-z]*$", line[:1000])
        if 2 * len(spaced) < len(text.lines):
            raise ParseError(number, f"{quote_text(line)} has spaces, unlike most; is it a title?")
        if not is_sentence or re.search(r"\b([ACGTU]{4,}|[acgtu]{5,})\b", line[:1000]):
            raise ParseError(number, f"{quote_text(line)} belongs to no known format")
