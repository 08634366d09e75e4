"""The alphabets of biological sequences, and their detection."""

import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

from lcsqs.io.text import ParseError, quote_text

ALPHABETS = ("dna", "protein", "text")
GAPS = "-.~"
NOT_RESIDUE = re.compile(f"[^A-Za-z*{re.escape(GAPS)}]")
PLAIN_BASES = re.compile(f"[ACGTUNacgtun{re.escape(GAPS)}]+")
# Too long, or over too few letters, to be a word of a natural language.
RESIDUE_WORD = re.compile(
    r"[ACGTUN.-]{6,}|[acgtun.-]{8,}|[A-Z*.-]{10,}|[a-z*.-]{25,}|[ACGTUNacgtun.-]{12,}"
)
UNKNOWN_CODES = {"dna": "NRYSWKMBDHVX*", "protein": "XBZJ*"}
_BASES, _MASKS = "ACGTU", "NX*."
_AMINO_ACID_ONLY = re.compile("[EFIJLOPQZ]")
_CERTAIN, _LIKELY, _POSSIBLE = 0.9, 0.75, 0.5  # Fractions of plain bases that indicate DNA.
_GENE = re.compile("(?=.*A)(?=.*C)(?=.*G)(?=.*[TU])[ACGTUN]{12,}")
_MAX_WORD_LENGTH = 7  # Shorter lower-case lines, such as "cat" and "tag", are words.
_HINT = "pass --alphabet dna or --alphabet protein"


def remove_symbols(text: str, symbols: str) -> str:
    return text.translate(dict.fromkeys(map(ord, symbols)))


def normalize_residues(strings: Sequence[str], gaps: str) -> list[str]:
    """Return `strings` in upper case and without `gaps`."""
    return (
        "\n".join(strings)
        .translate(str.maketrans(ascii_lowercase, ascii_uppercase, gaps))
        .split("\n")
    )


def _classify_residues(text: str) -> str | None:
    """Return "dna", "protein", or None if upper-case `text` could be either.

    Most amino acids share their letter with a base or an IUPAC code, so a peptide may consist of
    those alone. It then rarely has all four bases.
    """
    known = remove_symbols(text, _MASKS)
    others = remove_symbols(known, _BASES)
    if not others:
        return "dna"
    fraction = 1 - len(others) / len(known)
    base_count = sum(base in text for base in "ACG") + ("T" in text or "U" in text)
    if base_count < 3 or _AMINO_ACID_ONLY.search(others):
        return "protein"
    if fraction >= (_LIKELY if base_count == 4 else _CERTAIN):
        return "dna"
    return None if fraction >= (_POSSIBLE if base_count == 4 else _LIKELY) else "protein"


def detect_alphabet(strings: Sequence[str], names: Sequence[str]) -> str:
    """Return whether normalised `strings` are DNA or protein. A mixture is an error."""
    text = "".join(strings)
    alphabet = _classify_residues(text)
    if alphabet is None:
        raise ParseError(None, f"the symbols fit both DNA with IUPAC codes and protein; {_HINT}")
    if alphabet == "protein":
        known = remove_symbols(text, _MASKS)
        is_mostly_dna = len(remove_symbols(known, _BASES)) <= (1 - _CERTAIN) * len(known)
        is_mostly_dna &= all(base in known for base in "ACG")
        for name, string in zip(names, strings):
            if is_mostly_dna and (invalid := _AMINO_ACID_ONLY.search(string)):
                cause = f"{quote_text(name)} contains {invalid[0]!r}, which is no base"
                raise ParseError(None, f"{cause}, in a file of DNA; remove it, or {_HINT}")
            if not is_mostly_dna and _GENE.fullmatch(string):
                raise ParseError(None, f"{quote_text(name)} is DNA and others are protein; {_HINT}")
    return alphabet


def is_dna_text(strings: Sequence[str]) -> bool:
    """Return whether strings whose format declares no alphabet are DNA rather than text."""
    text = "".join(strings)
    if not remove_symbols(text, _BASES + "N"):
        return bool(text)
    codes = _BASES + UNKNOWN_CODES["dna"]
    if remove_symbols(text, codes + codes.lower() + GAPS):
        return False
    if not text.isupper() and max(map(len, strings), default=0) <= _MAX_WORD_LENGTH:
        return False
    upper = remove_symbols(text.upper(), GAPS)
    return any(base in upper for base in _BASES) and _classify_residues(upper) == "dna"
