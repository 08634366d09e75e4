"""Random data, written by other libraries, reads back exactly or is rejected, even if truncated."""

import bz2
import gzip
import io
import lzma
import random
from compression import zstd

import networkx as nx
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from scipy.io import mmwrite

from lcsqs import InputError, read_graph, read_sequences

SEEDS = range(12)
NAME_SETS = [
    list(range(40)),
    [f"{number:03}" for number in range(20)] + ["7", "10"],
    ["1.10", "1.1", "1e3", "1000", "+5", "5", "-3", "0x1F", "2E10", "1_000"],
    [
        "NA",
        "null",
        *(f"P{number}" for number in range(20)),
        "Anna",
        "Boris",
        "source",
        "target",
        "weight",
        "Total",
    ],
    ["O'Brien", 'the "Rock"', "Smith, J", "a;b", "x|y", "New York", "é", "株", "C#", "#tag", "50%"],
    [f"gene{number}" for number in range(30)],
]
HEADERS = [("source", "target"), ("FromNodeId", "ToNodeId"), ("u", "v"), ("mentor", "student")]


def try_read(reader, path, content):
    """Return what `reader` gives for `content`, or None if it is rejected."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        return reader(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return None


def get_edge_set(graph):
    return {frozenset(str(graph.labels[end]) for end in edge) for edge in graph.edges()}


def write_to_bytes(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("bulk_characters", [0, 10**6])
@pytest.mark.parametrize("names", NAME_SETS, ids=lambda names: str(names[1]))
def test_edge_tables(tmp_path, monkeypatch, names, bulk_characters):
    monkeypatch.setattr("lcsqs.io.edge_tables.MIN_BULK_CHARACTERS", bulk_characters)
    accepted_count = 0
    for rng in map(random.Random, range(60)):
        edges = [
            rng.sample(rng.sample(names, rng.randint(2, len(names))), 2)
            for _ in range(rng.randint(1, 14))
        ]
        frame = pd.DataFrame(edges, columns=rng.choice(HEADERS))
        if rng.random() < 0.5:
            frame["weight"] = [rng.choice([1, 2, 0.5]) for _ in edges]
        has_header = rng.random() < 0.7
        options = {
            "sep": rng.choice(",;\t|"),
            "quoting": rng.choice([0, 1, 2]),
            "header": has_header,
        }
        contents = [frame.to_csv(index=has_header and rng.random() < 0.5, **options)]
        if not any(" " in str(name) for name in names):  # NetworkX does not quote.
            contents.append(
                "\n".join(nx.generate_edgelist(nx.Graph(edges), data=rng.random() < 0.5))
            )
        for content in contents:
            if (graph := try_read(read_graph, tmp_path / "graph", content)) is not None:
                assert get_edge_set(graph) == {frozenset(map(str, edge)) for edge in edges}, content
                accepted_count += 1
    assert accepted_count >= 10


@pytest.mark.parametrize("seed", SEEDS)
def test_graphs_with_declared_counts(tmp_path, seed):
    graph = nx.gnp_random_graph(9, 0.3 + 0.04 * seed, seed)  # One digit, so no cut alters a vertex.
    edges, matrix = [(u + 1, v + 1) for u, v in graph.edges], nx.to_scipy_sparse_array(graph)
    pairs = "".join(f"{u} {v}\n" for u, v in edges)
    lists = "".join(" ".join(str(u + 1) for u in graph[v]) + "\n" for v in graph)
    contents = [
        f"p edge 9 {len(edges)}\n" + "".join(f"e {u} {v}\n" for u, v in edges),
        f"p td 9 {len(edges)}\n{pairs}",
        f"# Nodes: 9 Edges: {len(edges)}\n{pairs}",
        f"9 {len(edges)}\n{lists}",
        *(
            write_to_bytes(lambda stream, m=m, s=s: mmwrite(stream, m, symmetry=s)).decode()
            for m in (matrix, matrix.toarray())
            for s in ("general", "symmetric")
        ),
    ]
    expected = {frozenset(map(str, edge)) for edge in edges}
    for content in contents:
        assert get_edge_set(try_read(read_graph, tmp_path / "graph", content)) == expected
        for size in random.Random(seed).sample(range(len(content) // 3, len(content)), 8):
            truncated = try_read(read_graph, tmp_path / "graph", content[:size])
            # With half of its edges, a file is valid: it may count each edge twice.
            if truncated is not None and 2 * truncated.edge_count != len(edges):
                assert get_edge_set(truncated) == expected, content[:size]


def generate_records(rng):
    names = rng.sample(
        ["007", "7", "1e3", "s|1", "a-b", "x.1", "N1", "ACGT", "seq"], rng.randint(2, 5)
    )
    alphabet, molecule = rng.choice(
        [("ACGT", "DNA"), ("ACGTN", "DNA"), ("ACDEFGHIKLMNPQRSTVWY", "protein")]
    )
    length = rng.randint(30, 150)
    options = {"description": "", "annotations": {"molecule_type": molecule}}
    qualities = {"phred_quality": [rng.randint(0, 40) for _ in range(length)]}
    return [
        SeqRecord(
            Seq("".join(rng.choices(alphabet, k=length))),
            name,
            name,
            letter_annotations=qualities,
            **options,
        )
        for name in names
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_sequence_formats(tmp_path, seed):
    rng = random.Random(seed)
    records = generate_records(rng)
    names, strings = [r.id for r in records], [str(r.seq) for r in records]
    frame = pd.DataFrame({"id": names, "sequence": strings})
    contents = {"csv": frame.to_csv(sep=rng.choice(",;\t"), index=rng.random() < 0.5)}
    for format in ("fasta", "fastq", "genbank", "embl", "stockholm", "clustal", "phylip", "nexus"):
        SeqIO.write(records, stream := io.StringIO(), format)
        contents[format] = stream.getvalue()
    for format, content in contents.items():
        sequences = try_read(read_sequences, tmp_path / "input", content)
        assert (sequences.strings, sequences.names) == (strings, names), format
        for size in rng.sample(range(len(content) // 3, len(content)), 8):
            if truncated := try_read(read_sequences, tmp_path / "input", content[:size]):
                # Only formats without declared sizes or end markers can lose data unnoticed.
                is_prefix = all(map(str.startswith, strings, truncated.strings, strict=False))
                assert truncated.strings == strings or is_prefix, content[:size]
                assert truncated.strings == strings or format not in (
                    "phylip",
                    "nexus",
                    "stockholm",
                )


@pytest.mark.parametrize("library", [gzip, bz2, lzma, zstd], ids=lambda library: library.__name__)
def test_compressed_streams(tmp_path, monkeypatch, library):
    monkeypatch.setattr("lcsqs.io.compression._INPUT_BYTES", 16)
    monkeypatch.setattr("lcsqs.io.compression._OUTPUT_BYTES", 7)
    first, second = (library.compress(f">{name}\n{name * 9}\n".encode()) for name in ("ACG", "TTA"))
    content = first + bytes(4) + second
    assert try_read(read_sequences, tmp_path / "input", content).strings == ["ACG" * 9, "TTA" * 9]
    for size in range(len(first) + 5, len(content)):
        assert try_read(read_sequences, tmp_path / "input", content[:size]) is None
