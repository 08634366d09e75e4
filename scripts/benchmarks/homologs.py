"""Large homologous families on one core, and the cost of the homology test on other strings."""

import json
import tempfile
from functools import partial
from pathlib import Path

from common import LCSQS, REPORT_SEED, create_parser, measure_process, print_table, time_call

from lcsqs import Evolution, generate
from lcsqs.portfolio.params import DEFAULT_PARAMS
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings, find_conserved_offsets
from lcsqs.strings.similarity import SimilarityEstimate, estimate_similarity

FAMILIES = (
    (2371, 1500, Evolution(0.1, 0.006, variation=2)),
    (200, 30_000, Evolution(0.01, 0.001)),
    (10, 1_000_000, Evolution(0.01, 0.001)),
)


def measure_large_families(directory: Path) -> None:
    rows = []
    for m, n, mutation_model in FAMILIES:
        strings = generate("evolved", n, m, 4, seed=REPORT_SEED, evolution=mutation_model).strings
        file, instance = directory / "family.txt", Instance(strings, copies=1)
        file.write_text("\n".join(strings) + "\n")
        columns, seconds = time_call(lambda: align_strings(instance), 2)  # noqa: B023
        assert columns
        row = [
            f"{m:,} × {n:,}",
            f"{seconds:.2f}",
            f"{len(find_conserved_offsets(instance, columns)):,}",
        ]
        for command in ("lcs", "solve"):
            output, _, megabytes = measure_process(
                [*LCSQS, command, file, "--workers", 1, "--json"]
            )
            result = json.loads(output)
            row.append(f"{result['length']:,} in {result['seconds']:.1f} s, {megabytes:,.0f} MB")
        rows.append(row)
    print_table(["Strings", "Aligning, s", "Conserved columns", "LCS", "Square"], rows)


def run_homology_test(instance: Instance, limit: float) -> SimilarityEstimate:
    budget = Budget(limit).split(DEFAULT_PARAMS.initial.similarity_fraction)
    return estimate_similarity(instance, budget)


def measure_unrelated_strings() -> None:
    rows = []
    for n, m, limit in ((500, 10, 0.02), (1000, 200, 0.02), (1000, 200, 1), (100_000, 20, 1)):
        instance = Instance(generate("uniform", n, m, 4, seed=REPORT_SEED).strings)
        similarity, seconds = time_call(partial(run_homology_test, instance, limit), 5)
        rows.append([f"{m} × {n:,}", limit, similarity.is_homologous, f"{seconds / limit:.2%}"])
    print_table(["Uniform strings", "Time limit, s", "Homologous", "Fraction of the limit"], rows)


if __name__ == "__main__":
    create_parser(__doc__).parse_args()
    measure_unrelated_strings()
    with tempfile.TemporaryDirectory() as temporary:
        measure_large_families(Path(temporary))
