"""Files that earlier versions misread, through the command line."""

import json
import logging
import shutil
from compression import zstd
from pathlib import Path

import pytest

import lcsqs
from lcsqs.cli.main import run_command


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, caplog):
    shutil.copytree(Path(__file__).with_name("faults"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    shutil.copy("three.fasta", "x.fa.gz")
    Path("counted").write_text("5 4\n1 2\n2 3\n1 3\n0 1\n")
    caplog.set_level(logging.INFO, "lcsqs")

    def cli(command):
        """Return the size of the solution or the error message, and the log."""
        caplog.clear()
        status, (out, err) = run_command([*command.split(), "--json"]), capsys.readouterr()
        result = {} if status else json.loads(out)
        return result.get("length", result.get("size", err)), caplog.messages

    return cli


@pytest.mark.parametrize(
    ("command", "size"),
    [
        *(
            (f"solve three.{suffix}", 10)
            for suffix in ("fasta", "genbank", "stockholm", "csv", "clustal", "phylip")
        ),
        ("solve x.fa.gz", 10),
        ("lcs three.tab", 12),
        ("solve peptide.fa", 16),
        ("solve peptide.fa --alphabet dna", 10),
        ("superstring empty_last_read.fq", 8),
        ("solve empty_last_read.fq --skip-empty", 8),
        ("clique five.metis", 4),
        ("clique isolated.mtx --independent", 4),
        ("clique id_first.csv", 4),
        ("clique pandas_index.csv", 4),
        ("clique hashtags.csv", 3),
        ("clique header_named.txt --independent", 2),
        ("clique adj_savetxt.txt --format matrix", 4),
        ("clique six.sif --columns 1 3", 4),
        ("clique grid.txt --independent", 3),
        ("clique counted --format edges", 3),
        ("clique temporal-edges.csv --columns node1 node2", 3),
        ("clique leading-zeros.csv", 2),
        ("clique unknown-header.csv --columns mentor student --independent", 5),
        ("clique snap-isolated.txt --independent", 4),
        ("clique pace.gr --independent", 2),
        ("lcs protein-name-column.csv", 7),
        ("lcs size-annotation.fasta", 8),
        ("lcs prokka.gbk", 20),
    ],
)
def test_file_gives_the_expected_size(cli, command, size):
    assert cli(command)[0] == size


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solve joined.fa", "line 2: a header starts inside the line"),
        ("solve empty_last_read.fq", "record 'b' has no sequence"),
        ("clique adj_savetxt.txt", "--format matrix"),
        ("clique six.sif", "SIF"),
        ("clique counted", "count of vertices and edges"),
        ("clique temporal-edges.csv", "several pairs of columns"),
        ("clique na-vertex.csv", "line 4: 'NA' is a missing value"),
        ("clique bipartite.csv", "may be a header"),
        ("clique unknown-header.csv --independent", "may be a header"),
        ("clique edge-index.txt", "one edge per column"),
        ("clique zero-weight.csv", "line 3: a weight of 0"),
        ("clique snap-truncated.txt", "declared 9 edges but found 3"),
        ("clique truncated-symmetric.mtx", "truncated"),
        ("lcs corrupt-second-stream.fa.bz2", "truncated or corrupt"),
        ("lcs truncated-bgzip.fa.gz", "end-of-file block"),
        ("lcs wrapped-paragraphs.txt", "wrapped"),
    ],
)
def test_ambiguous_file_is_rejected(cli, command, cause):
    assert cause in cli(command)[0]


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("solve peptide.fa", "read peptide.fa: fasta, 2 sequences of length 16, protein"),
        ("lcs three.tab", "read three.tab: table, column 2, 3 sequences of length 14, DNA"),
        ("clique five.metis", "read five.metis: metis, 5 vertices, 8 edges"),
        ("superstring three.genbank", "read three.genbank: genbank, 3 sequences of length 14, DNA"),
    ],
)
def test_every_solving_command_logs_what_it_read(cli, command, line):
    assert cli(command)[1][0] == line


def test_bed_output_has_distinct_names_and_reports_dropped_gaps(cli):
    cli("solve same_first_word.fa --bed names.bed")
    names = {line.split("\t")[0] for line in Path("names.bed").read_text().splitlines()}
    assert names == {"Homo_sapiens", "Homo_erectus"}
    Path("gaps.fa").write_text(">a\nAC--AC\n")
    assert any("2 gaps dropped" in line for line in cli("solve gaps.fa --bed gaps.bed")[1])


class Frame:
    """Iterates over the names of its columns, as a DataFrame does."""

    columns = ("id", "sequence")

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize("solver", ["solve", "longest_common_subsequence", "shortest_superstring"])
@pytest.mark.parametrize("strings", [{"s1": "GATGAT", "s2": "GATGAT"}, Frame()])
def test_mapping_and_data_frame_inputs_are_rejected(solver, strings):
    with pytest.raises(lcsqs.InputError):
        getattr(lcsqs, solver)(strings)


def test_identifiers_are_returned_as_written(cli):
    assert lcsqs.max_clique(lcsqs.read_graph("postal-codes.csv")).vertices == (
        "01001",
        "02134",
        "06511",
    )


def test_half_of_the_declared_edges_gives_a_note_with_both_counts(cli):
    assert "declared 10 edges and found 5" in cli("clique half-of-the-edges.clq")[1][0]


def test_all_streams_of_a_padded_file_are_read(cli):
    assert len(lcsqs.read_sequences("padded-streams.fa.xz").strings) == 3


def test_run_of_unknown_bases_is_no_repeat_in_a_raw_sequence(cli):
    Path("n-run.fa").write_text(">x\n" + Path("raw-dna-n-run.txt").read_text())
    assert cli("solve raw-dna-n-run.txt --local")[0] == cli("solve n-run.fa --local")[0] < 40


def test_stops_and_no_calls_keep_their_positions(cli):
    protein = lcsqs.read_sequences("stop-dot.faa")
    (repeat,) = lcsqs.solve(protein.strings, local=True, ignore=protein.ignore).repeats
    assert (str(repeat.first), str(repeat.second)) == ("32-56", "57-81")
    assert lcsqs.read_sequences("no-call.fastq").strings[0] == "ACGTNNACGTAC"


def test_binary_formats_are_named_correctly(cli):
    Path("binary.clq.b").write_bytes(b"19\nc x\np edge 9 2\n\0\x80\0\x40")
    assert "binary DIMACS" in cli("clique binary.clq.b")[0]
    skippable_frame = b"\x50\x2a\x4d\x18\x02\0\0\0ab"
    Path("framed").write_bytes(skippable_frame + zstd.compress(Path("three.fasta").read_bytes()))
    assert cli("solve framed")[0] == 10
