"""Assembly speed, beside lazy-scs if it is installed, and the paper's Table 4.

Genome domains are tested if their files are given, on the quarter that training held out.
"""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from common import REPORT_SEED, create_parser, print_table, time_call

import lcsqs
from lcsqs_learn.areas.common import HELD_OUT
from lcsqs_learn.areas.superstring import ReadSetGenerator, SuperstringAreaConfig, shuffle_reads

AREAS = ("uniform", "weighted", "markov", "h-pylori", "chr22", "repeats")


def measure_speed() -> None:
    rows = []
    for n in (500_000, 5_000_000):
        config = SuperstringAreaConfig(source_length=n, seed=REPORT_SEED)
        reads = shuffle_reads(
            ReadSetGenerator.from_config(config).generate_reads(HELD_OUT, 0)[1], 0
        )
        result, seconds = time_call(partial(lcsqs.shortest_superstring, reads, workers=1), 5)
        row = [f"{len(reads):,}", f"{result.length:,}", f"{seconds:.3f}", "", ""]
        if n == 500_000 and find_spec("lazy_scs"):
            peer, peer_seconds = time_call(
                partial(import_module("lazy_scs").shortest_superstring, reads)
            )
            row[3:] = f"{len(peer):,}", f"{peer_seconds:.2f} ({peer_seconds / seconds:.0f}×)"
        rows.append(row)
    print_table(["Reads", "Length", "Seconds", "lazy-scs length", "lazy-scs, s"], rows)


def measure_nested_reads() -> None:
    """Measure reads that contain each other, or nearly do, under a limit of one second."""
    families = {
        "aᵏ": ["a" * k for k in range(1, 3000)],
        "aᵏ and a tag": [f"{'a' * k}b{k:012b}b" for k in range(1, 3000)],
        "aᵏ, a tag and aᵏ": [f"{'a' * k}b{k:012b}b{'a' * k}" for k in range(1, 3000)],
    }
    rows = []
    for name, reads in families.items():
        result, seconds = time_call(partial(lcsqs.shortest_superstring, reads, time_limit=1), 2)
        rows.append([name, f"{sum(map(len, reads)):,}", f"{result.length:,}", f"{seconds:.2f}"])
    print_table(["Reads, k < 3,000", "Symbols", "Length", "Seconds"], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--h-pylori", metavar="FASTA")
    parser.add_argument("--chr22", metavar="FASTA")
    parser.add_argument("--sources", type=int, default=5)
    options = parser.parse_args()
    measure_speed()
    measure_nested_reads()
    rows, genomes = [], {"h-pylori": options.h_pylori, "chr22": options.chr22}
    for name in AREAS:
        if name in genomes and not genomes[name]:
            continue
        domain = "genome" if name in genomes else name
        generator = ReadSetGenerator.from_config(
            SuperstringAreaConfig(domain=domain, folder=genomes.get(name), seed=REPORT_SEED)
        )
        excess, recovered = [], 0
        for index in range(options.sources):
            source, reads = generator.generate_reads(HELD_OUT, index)
            without_area, with_area = (
                lcsqs.shortest_superstring(shuffle_reads(reads, index), area, workers=1)
                for area in (None, name)
            )
            bound, lengths = (
                without_area.lower_bound,
                [without_area.greedy_length, without_area.length, with_area.length],
            )
            excess.append([bound / len(source), *(np.array(lengths) - bound)])
            recovered += with_area.sequence == source
        ratio, *gaps = np.mean(excess, axis=0)
        rows.append([name, f"{ratio:.5f}", *(f"{x:.1f}" for x in gaps), recovered])
    print("Mean length above the lower bound\n")
    print_table(
        ["Domain", "Bound / source", "Greedy", "No area", "Its own area", "Recovered"], rows
    )


if __name__ == "__main__":
    main()
