"""Write the input files of commands.py into DIRECTORY, at SCALE times the base size."""

import gzip
import math
from pathlib import Path

import numpy as np
from Bio import AlignIO, SeqIO
from Bio.Align import MultipleSeqAlignment
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from common import REPORT_SEED, create_parser
from scipy import io, sparse

import lcsqs
from lcsqs.io.sequences import format_benchmark
from lcsqs.runtime.arrays import Ints
from lcsqs_learn.areas.clique_samples import generate_random_graph
from lcsqs_learn.areas.sources import sample_reads

Rng = np.random.Generator


def generate_bases(length: int, rng: Rng) -> str:
    return np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=length)].tobytes().decode()


def mutate_string(string: str, rate: float, rng: Rng) -> str:
    """Apply substitutions at `rate`, and deletions at a tenth of it."""
    symbols = np.frombuffer(string.encode(), np.uint8).copy()
    changed = rng.random(len(symbols)) < rate
    symbols[changed] = rng.choice(np.frombuffer(b"ACGT", np.uint8), changed.sum())
    return symbols[rng.random(len(symbols)) >= rate / 10].tobytes().decode()


def generate_duplication(length: int, rng: Rng) -> str:
    unit = generate_bases(150, rng)
    return (
        generate_bases(length // 3, rng)
        + unit
        + mutate_string(unit, 0.1, rng)
        + generate_bases(2 * length // 3, rng)
    )


def format_fasta(strings: list[str]) -> str:
    return "".join(f">s{number}\n{string}\n" for number, string in enumerate(strings))


def write_strings(directory: Path, scale: int, rng: Rng) -> None:
    shapes = {"long": (1000 * scale, 100, 20), "many": (200, 2000 * scale, 4)}
    for name, (n, m, alphabet_size) in shapes.items():
        strings = lcsqs.generate("uniform", n, m, alphabet_size, seed=rng).strings
        (directory / name).write_text(format_benchmark(strings, alphabet_size))
    (directory / "set").mkdir()
    for number in range(4 * scale):
        strings = lcsqs.generate("flanked", 200, 10, 12, seed=rng).strings
        (directory / "set" / f"{number}.txt").write_text(format_benchmark(strings, 12))
    ancestor, genome = generate_duplication(1200, rng), generate_bases(1_000_000 * scale, rng)
    families = {
        "family": [
            *(mutate_string(ancestor, 0.1, rng) for _ in range(50 * scale)),
            generate_bases(1500, rng),
        ],
        "gene": [generate_duplication(2000 * scale, rng)],
        "contig": [generate_duplication(100_000 * scale, rng)],
        "pair": [generate_bases(30_000 * scale, rng) for _ in range(2)],
        "genomes": [genome, mutate_string(genome, 0.02, rng)],
        "reads": sample_reads(generate_bases(500_000 * scale, rng), 500, 5, rng),
    }
    for name, strings in families.items():
        (directory / name).write_text(format_fasta(strings))


def write_sequence_formats(directory: Path, scale: int, rng: Rng) -> None:
    strings = [generate_bases(300, rng) for _ in range(1000 * scale)]
    records = [
        SeqRecord(
            Seq(string),
            id=f"s{number}",
            annotations={"molecule_type": "DNA"},
            letter_annotations={"phred_quality": [30] * len(string)},
        )
        for number, string in enumerate(strings)
    ]
    for format in ("fasta", "fastq", "genbank", "embl"):
        SeqIO.write(records, directory / f"sequences.{format}", format)
    for record in records:
        record.letter_annotations = {}
    for format in ("clustal", "phylip"):
        AlignIO.write(MultipleSeqAlignment(records), directory / f"sequences.{format}", format)
    rows = "".join(f"s{number} {string}\n" for number, string in enumerate(strings))
    texts = {
        "stockholm": f"# STOCKHOLM 1.0\n{rows}//\n",
        "nexus": f"#NEXUS\nbegin data;\ndimensions ntax={len(strings)} nchar=300;\n"
        f"format datatype=dna;\nmatrix\n{rows};\nend;\n",
        "csv": "name,sequence\n" + rows.replace(" ", ","),
        "benchmark": format_benchmark(strings, 4),
        "lines": "".join(f"{generate_bases(30, rng)}\n" for _ in range(20_000 * scale)),
    }
    for format, text in texts.items():
        (directory / f"sequences.{format}").write_text(text)
    (directory / "sequences.gz").write_bytes(gzip.compress(format_fasta(strings).encode(), 1))


def format_dimacs(vertices: int, edges: Ints) -> str:
    lines = "".join(f"e {u} {v}\n" for u, v in (edges + 1).tolist())
    return f"p edge {vertices} {len(edges)}\n{lines}"


def write_graphs(directory: Path, scale: int, rng: Rng) -> None:
    dense = generate_random_graph(round(1000 * math.sqrt(scale)), 0.5, rng)
    (directory / "dense").write_text(format_dimacs(len(dense), dense.edges()))
    vertices = 25_000 * scale
    ends = rng.integers(vertices, size=(2, 4 * vertices))
    matrix = sparse.csr_array((np.ones(ends.shape[1], bool), ends), (vertices, vertices))
    upper = sparse.triu(matrix + matrix.T, 1).tocoo()
    edges, both = np.column_stack(upper.coords), (upper + upper.T).tolil()
    neighbours = "".join(" ".join(str(v + 1) for v in row) + "\n" for row in both.rows)
    texts = {
        "dimacs": format_dimacs(vertices, edges),
        "metis": f"{vertices} {len(edges)}\n{neighbours}",
        "edges": "".join(f"{u}\t{v}\n" for u, v in edges.tolist()),
        "csv": "source,target,weight\n" + "".join(f"v{u},v{v},0.5\n" for u, v in edges.tolist()),
    }
    for format, text in texts.items():
        (directory / f"sparse.{format}").write_text(text)
    io.mmwrite(directory / "sparse.mtx", upper.astype(int), field="pattern")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("scale", type=int)
    options = parser.parse_args()
    options.directory.mkdir(parents=True)
    rng = np.random.default_rng([REPORT_SEED, options.scale])
    for write in (write_strings, write_sequence_formats, write_graphs):
        write(options.directory, options.scale, rng)


if __name__ == "__main__":
    main()
