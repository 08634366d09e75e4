import bz2
import gzip
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lcsqs import InputError, read_graph, read_sequences

STRINGS = ["ACGTAC", "GGTCA"]
CLEAN = {
    "fasta": ">one é\nACGT\nAC\n>two\nGGTCA\n",
    "fastq": "@one é\nACGTAC\n+\n@IIIII\n@two\nGGTCA\n+two\n>>III\n",
    "benchmark": "2\t4\n6\tACGTAC\n5\tGGTCA\n",
    "lines": "ACGTAC\nGGTCA\n",
}
ENCODERS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.strip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sequences(tmp_path / "input", **options)

    return read


@pytest.mark.parametrize("variant", ENCODERS)
@pytest.mark.parametrize("format", CLEAN)
def test_line_endings_encodings_and_compression_make_no_difference(read, format, variant):
    sequences = read(ENCODERS[variant](CLEAN[format]))
    assert (sequences.strings, sequences.format) == (STRINGS, format)


@pytest.mark.parametrize(
    ("content", "strings"),
    [
        ("2 1\n2 ab\n3 abc\n", ["ab", "abc"]),  # The alphabet's size is only a hint.
        ("|S|=1\tSigma=4\t|P|=44\tk=15\n3\tnna", ["nna"]),
        ("2\t2\r\n4\t0110\r\n2\t01\r\n", ["0110", "01"]),
        (b"1\t100\n4\taA\x80\xfe\n", ["aA\udc80\udcfe"]),
        ("3\tabc\n2\tab\n", ["abc", "ab"]),
        ("0110\n1001\n", ["0110", "1001"]),
        (
            "#!(*$%&+,\n>*+!$#%&(\n;!$%&*+(,\n!$%&*+(,)\n",
            ["#!(*$%&+,", ">*+!$#%&(", ";!$%&*+(,", "!$%&*+(,)"],
        ),
        (
            ">!\"#$%&'()*+,-./0\n!\"#$%&'()*+,-./012\n",
            [">!\"#$%&'()*+,-./0", "!\"#$%&'()*+,-./012"],
        ),
        ("a cat\nA-b.\n", ["a cat", "A-b."]),
        ("; notes\n>a\n1 acgtacgtac gt-a.c\n", ["ACGTACGTACGTAC"]),
    ],
)
def test_quirks_of_public_files(read, content, strings):
    assert read(content).strings == strings


def test_unknown_residues_are_ignored_and_mixed_u_is_t(read):
    dna = read(">a\nACGUNNACGTACGTACGTACGTACGTR\n>b\nacgt\n")
    assert (dna.ignore, dna.strings[0][:6], dna.names) == ("NR", "ACGTNN", ["a", "b"])
    assert "U is read as T" in dna.notes[0]
    assert read(">a\nACGU\n").strings == ["ACGU"]
    assert read(">p\nMNKLPEQFNRX*\n").ignore == "X*"
    assert read("ACGTNN\n").ignore == "N"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("2\t4\n6\tACGTAC\n5\tGGT", "line 3: declared 5 symbols but found 3"),
        ("3\t4\n6\tACGTAC\n", "line 1: declared 3 strings but found 1"),
        (">a\nACGT\n>b\n", "line 3: record 'b' has no sequence"),
        (">a\nACGTACGTACGT?A\n", r"line 2: '\?' is not a sequence symbol"),
        ("My data\n>a\nACGT\n", "line 1: there is text before"),
        ("@a\nACGT\n+\nII", "line 4: not valid FASTQ"),
        ("@a\nACGT\n", "not valid FASTQ"),
        (b"\x7fELF\0\0\1", "binary"),
        (CLEAN["fasta"].encode("utf-16"), "--encoding utf-16"),
        (gzip.compress(b"ACGT" * 999)[:-12], "truncated or corrupt"),
        (gzip.compress(b"ACGT" * 999)[:10] + b"\xff" * 40, "truncated or corrupt"),
    ],
)
def test_corrupt_files_raise_an_error_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_format_and_encoding_resolve_ambiguity(read):
    with pytest.raises(InputError, match="--format"):
        read("10 4\n11 3\n")
    assert read("10 4\n11 3\n", format="lines").strings == ["10 4", "11 3"]
    assert read(CLEAN["fasta"].encode("utf-16"), encoding="utf-16").strings == STRINGS
    with pytest.raises(InputError, match="unknown text encoding"):
        read("a", encoding="rot13")


TOKENS = [
    *'>@+#;%,"-AcN \t\n\n\n\r0123',
    "p edge 3 2",
    "e 1 2",
    "|S|=",
    "9" * 30,
    "from,to",
    "sequence",
    "(",
    ")",
    "{}",
    "%%MatrixMarket matrix coordinate pattern general\n",
    "CLUSTAL\n",
    "#NEXUS\n",
    "# STOCKHOLM 1.0\n",
    "LOCUS x\nORIGIN\n",
    "//",
    "GATTACA",
    "٣",
    "\xa0",
]
MAGIC = [b"", b"", b"", b"\x1f\x8b\x08", b"BZh", b"\xfd7zXZ\x00", b"\x28\xb5\x2f\xfd", b"\xff"]


@pytest.mark.parametrize("reader", [read_sequences, read_graph])
@settings(max_examples=500)
@given(st.sampled_from(MAGIC), st.lists(st.sampled_from(TOKENS), max_size=25))
def test_arbitrary_bytes_are_read_or_rejected_in_one_line(tmp_path_factory, reader, magic, tokens):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(magic + "".join(tokens).encode())
    try:
        parsed = reader(path)
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
    else:
        assert len(parsed.labels) == len(parsed) if reader is read_graph else parsed.strings
