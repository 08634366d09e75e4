"""A directory of LCSonNuD's benchmark files, on one core, beside the published LCS records.

A row of lcs_records.csv stands for the files whose names start with its name, and BB rows are means
of ten. Each solution is stored as OUT/FILE.PROBLEM.SEED.json, which `lcsqs verify` checks.
"""

import csv
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

from common import SCRIPT_DIRECTORY, create_parser, print_table

import lcsqs
from lcsqs.io.model_files import VERSION, write_text

SOLVERS = {"lcs": lcsqs.longest_common_subsequence, "square": lcsqs.solve}


def list_files(name: str, directory: Path) -> list[Path]:
    files = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return [path for path in files if f"{path.name}.".startswith(f"{name}.")]


def solve_and_store(
    path: Path, problem: str, seed: int, seconds: float, output_directory: Path
) -> int:
    sequences = lcsqs.read_sequences(path)
    result = SOLVERS[problem](  # type: ignore[operator]
        sequences.strings, time_limit=seconds, workers=1, seed=seed, ignore=sequences.ignore
    )
    document = {"format": f"lcsqs-{problem}-result", "version": VERSION} | vars(result)
    write_text(output_directory / f"{path.name}.{problem}.{seed}.json", json.dumps(document) + "\n")
    return result.length


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--problem", choices=list(SOLVERS), default="lcs")
    parser.add_argument("--time-limit", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs/records"))
    options = parser.parse_args()
    with (SCRIPT_DIRECTORY / "lcs_records.csv").open() as file:
        records = [
            row for row in csv.DictReader(file) if list_files(row["name"], options.directory)
        ]
    if not records:
        parser.error(f"{options.directory} contains none of the files in lcs_records.csv")
    rows, sums = [], defaultdict[str, float](float)
    for record in records:
        files = list_files(record["name"], options.directory)
        by_seed = [
            mean(
                solve_and_store(f, options.problem, seed, options.time_limit, options.out)
                for f in files
            )
            for seed in range(options.seeds)
        ]
        published = float(record["published"]) if options.problem == "lcs" else 0
        sums[f"{record['set']}, ours"] += mean(by_seed)
        sums[f"{record['set']}, published"] += published
        span = f"{min(by_seed):g} to {max(by_seed):g}"
        rows.append([record["name"], len(files), f"{published:g}", f"{mean(by_seed):g}", span])
    print_table(["Row", "Files", "Published LCS", "Ours", "Over the seeds"], rows)
    print_table(["Set", "Sum"], [[name, f"{total:,.1f}"] for name, total in sums.items() if total])


if __name__ == "__main__":
    main()
