"""Database entries, alignments and tables; and files that are none of the known formats."""

import io
import random

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from lcsqs import InputError, read_sequences

RANDOM = random.Random(0)
ALIGNED = ["".join(RANDOM.choices("ACGTACGT-", k=130)) for _ in range(3)]
PLAIN = [string.replace("-", "") for string in ALIGNED]
A, B = "GATTACAGATTACA", "GATTCCAGATTACA"
WRITERS = ["genbank", "embl", "stockholm", "clustal", "nexus"]
WRITERS += ["phylip", "phylip-relaxed", "phylip-sequential"]
SWISS = """\
ID   A_HUMAN     STANDARD;      PRT;   12 AA.
AC   P00001;
DT   21-JUL-1986 (REL. 01, CREATED)
DE   A PEPTIDE.
SQ   SEQUENCE   12 AA;  1188 MW;  0123ABCD CRC32;
     GATTACAGAT NS
//
"""


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "input").write_bytes(content.encode())
        return read_sequences(tmp_path / "input", **options)

    return read


def write_with_biopython(format):
    prefix = "a_name_beyond_ten_" if format == "phylip-relaxed" else "s"
    strings = PLAIN if format in ("genbank", "embl") else ALIGNED
    records = [
        SeqRecord(Seq(string), f"{prefix}{i}", annotations={"molecule_type": "DNA"})
        for i, string in enumerate(strings)
    ]
    SeqIO.write(records, stream := io.StringIO(), format)
    return stream.getvalue(), [record.id for record in records]


@pytest.mark.parametrize("format", WRITERS)
def test_biopython_output_round_trips(read, format):
    text, names = write_with_biopython(format)
    for saved in (text, "\ufeff\n" + text.replace("\n", " \r\n"), text.replace("\n", "\n\n")):
        sequences = read(saved)
        assert (sequences.strings, sequences.names) == (PLAIN, names)
        assert (sequences.format, sequences.alphabet) == (format.partition("-")[0], "dna")


@pytest.mark.parametrize("format", WRITERS)
def test_truncated_file_is_rejected(read, format):
    text = write_with_biopython(format)[0]
    at = text.upper().rindex((PLAIN if format in ("genbank", "embl") else ALIGNED)[-1][-3:-1])
    for corrupt in (text[:at], text[:at] + text[at + 1 :]):
        with pytest.raises(InputError):
            read(corrupt)


@pytest.mark.parametrize("format", ["stockholm", "phylip"])
def test_several_alignments_are_rejected(read, format):
    with pytest.raises(InputError, match="alignments"):
        read(write_with_biopython(format)[0] * 2)


@pytest.mark.parametrize("row", ["{:10}{}\n", "{}_and_more\n{}\n", "{}\t{}\n"])
def test_phylip_names_end_where_the_declared_length_implies(read, row):
    assert read("2 14\n" + row.format("Homosapien", A) + row.format("Mus", B)).strings == [A, B]


def test_declared_alphabets_and_missing_data_are_kept(read):
    protein = read(SWISS)
    assert (protein.strings, protein.names, protein.ignore) == (["GATTACAGATNS"], ["P00001"], "")
    nexus = read(
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=6;\n"
        "format datatype=dna missing=? gap=- matchchar=.;\n"
        "matrix\n'one taxon' ACG[a comment]TAC\ntwo ..-?.G\n;\nend;\n"
    )
    assert (nexus.strings, nexus.ignore) == (["ACGTAC", "ACXAG"], "X")


@pytest.mark.parametrize(
    "content",
    [
        f"Entry\tLength\tSequence\nx\t14\t{A}\ny\t14\t{B}\n",
        f",sequence_id,seq\n0,x,{A}\n1,y,{B}\n",
        f'"id" "sequence"\n"1" "x" "{A}"\n"2" "y" "{B}"\n',
        f"Export of May\n\nname;note;Sequence (5'-3')\nx;\"a; b\nc\";{A}\ny;;{B.lower()}\n",
        f'dna,id\n"{A[:7]}\n{A[7:]}",x\ndna,id\n{B},y\n,\n',
        f"gene,bases,gc\nx,{A},0.3\ny,{B},0.4\n",
        f"x {A}\ny {B}\n",
        f"# made by hand\nx,{A}\ny,{B}\n",
    ],
)
def test_tables_give_their_sequence_column(read, content):
    sequences = read(content)
    assert (sequences.strings, sequences.names, sequences.format) == ([A, B], ["x", "y"], "table")


def test_single_and_selected_columns(read):
    assert read(f"sequence\n{A}\n{B}\n").strings == read(f'"{A}"\n"{B}"\n').strings == [A, B]
    assert read(f"id,sequence\nx,{A * 10_000}\n").strings == [A * 10_000]
    assert read("id,string\n1,abN\n2,aBn\n").strings == ["abN", "aBn"]
    primers = f"id,forward,reverse\nx,{A},{B}\n"
    assert read(primers, column="reverse").strings == read(primers, column=3).strings == [B]
    with pytest.raises(InputError, match="no header has a column 'probe'"):
        read(primers, column="probe")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"id,forward,reverse\nx,{A},{B}\n", "columns 2 and 3 contain sequences"),
        ("id,word\n1,banana\n2,bandana\n", "no column"),
        (f"id,sequence\nx,{A}\ny,#REF!\n", "line 3: record 'y' has no sequence"),
        (f"id,sequence\nx,{A}\nHomo, sapiens,{B}\n", "line 3: 3 cells"),
        ("id,sequence\n", "no sequence"),
        (f'{{"x": "{A}", "y": "{B}"}}', "JSON"),
        (f"['{A}', '{B}']", "printed list"),
        ("<!DOCTYPE html>\n<html>404</html>\n", "web page"),
        (f'<?xml version="1.0"?>\n<seq>{A}</seq>\n', "XML"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "Git LFS"),
        (f">P1;x\nA peptide\n{A}*\n", "PIR"),
        (f"@HD\tVN:1.6\nx\t4\t*\t0\t0\t*\t*\t0\t0\t{A}\t*\n", "SAM"),
        (f"#mega\n!Title t;\n#x\n{A}\n", "MEGA"),
        ("p edge 2 1\ne 1 2\n", "DIMACS"),
        (f"human\n{A}\nmouse\n{B}\n", "line 1: 'human'"),
        (f"x: {A}\ny: {B}\nz:\n  - {A}\n", "line 1"),
        (f"{A},{B}\n", "--column"),
        (f"x {A}\ny {B}\n\nx {A}\ny {B}\n", "names recur"),
        (f"1 {A[:10]} {A[10:]}\n", "line 1"),
        (f"{'ACGTT' * 12}\n{'ACGTT' * 12}\nACG\n", "wrapped sequences"),
        (f"5'-{A}-3'\n5'-{B}-3'\n", "line 1"),
        (f"a\n{A}\nb\n{B}\n", "line 3: 'b'"),
        (f"x {A}\ny {B}\n  **** *********\n", "consensus"),
        ("2\nabcabc\nacbacb\n", "a count"),
        ("My strings\nabcabc\nacbacb\n", "title"),
        (f">x Homo\nsapiens chromosome\n{A}\n", "line 2: 'sapiens chromosome' looks like words"),
        (f">x\n{A * 9}\nEND\n", "'E', which is no base"),
        (f">x\n{A}\n>y\nMKVLEEFIQPLMKVL\n", "'x' is DNA and others are protein"),
        (">x\nGATCKSWRGATC\n", "fit both DNA"),
        (f"2 4\n{A}\n{B}\n", "expected a length and a string"),
    ],
)
def test_unrecognised_files_are_rejected(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("residues", "alphabet"),
    [
        ("GAGAGSGAGAGSGAGAGS", "protein"),
        ("AAAAAAAAAAAAAAAAAAAK", "protein"),
        ("GGGGSGGGGS", "protein"),
        ("GTGYCAGCMGCCGCGGTAA", "dna"),
        ("TAYATHGGNGAYGARTGGCC", "dna"),
        ("NNNNNNNNNNNNACG", "dna"),
    ],
)
def test_peptides_and_degenerate_primers_are_distinguished(read, residues, alphabet):
    assert read(f">x\n{residues}\n").alphabet == alphabet


def test_alphabet_can_be_set_in_any_format(read):
    assert read(">x\nGATNAC\n", alphabet="protein").ignore == ""
    assert read(">x\nGa-N\n", alphabet="text").strings == ["Ga-N"]
    lines = read("acgn\nAC-GT\n", alphabet="dna")
    assert (lines.strings, lines.ignore, lines.gaps) == (["ACGN", "ACGT"], "N", 1)


@pytest.mark.parametrize(
    "content",
    [
        f">e\n>x\n{A}\n",
        f">x\n{A}\n>e\n",
        f"@e\n\n+\n\n@x\n{A}\n+\n{'I' * 14}\n",
        f"id,sequence\ne,NA\nx,{A}\n",
        f"2 4\n0\n14 {A}\n",
        f"# STOCKHOLM 1.0\nx {A}\ne {'-' * 14}\n//\n",
    ],
)
def test_empty_records_are_handled_alike_in_every_format(read, content):
    with pytest.raises(InputError, match=r"has no sequence.*--skip-empty"):
        read(content)
    sequences = read(content, skip_empty=True)
    assert sequences.strings == [A] and "1 record without a sequence" in sequences.notes[0]


def test_names_are_distinct(read):
    headers = ["a", "a", "a_1", "b one", "b two", "c three", ""]
    names = read("".join(f">{header}\nACGT\n" for header in headers)).names
    assert names == ["a_2", "a_3", "a_1", "b_one", "b_two", "c", "string_7"]


@pytest.mark.parametrize("strings", [[A, B.lower()], [f"{A}-", f"-{B}"], [f"{A}NNRY", "acgu"]])
def test_dna_reads_the_same_as_lines_as_in_fasta(read, strings):
    lines, fasta = (read("".join(f"{h}{s}\n" for s in strings)) for h in ("", ">x\n"))
    assert (lines.strings, lines.ignore, lines.alphabet) == (fasta.strings, fasta.ignore, "dna")


@pytest.mark.parametrize(
    "strings", [["cat", "tag"], ["the cat sat", "the dog ran", "one man ate"], ["abcdabcdabcdab"]]
)
def test_words_and_sentences_remain_text(read, strings):
    sequences = read("\n".join(strings))
    assert (sequences.strings, sequences.alphabet) == (strings, "text")


def test_benchmark_format_counts_n_as_a_symbol(read):
    assert read("1 4\n8 ACGTNNAC\n").ignore == ""


def test_embl_protein_entry_is_not_swiss_prot(read):
    record = SeqRecord(Seq("MKVLEEFIQPLMKVL"), "P1", annotations={"molecule_type": "protein"})
    sequences = read(record.format("embl"))
    assert (sequences.format, sequences.strings) == ("embl", [str(record.seq)])
