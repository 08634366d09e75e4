"""One UB1 beam search on the midpoint cuts, beside the C++ baseline. Needs g++.

Neither time includes reading or table building.
"""

import json
import subprocess
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import REPORT_SEED, SCRIPT_DIRECTORY, create_parser, print_table, time_call

from lcsqs import generate
from lcsqs.io.sequences import format_benchmark
from lcsqs.runtime.budget import Budget
from lcsqs.square.decoder import decode_cuts, round_cuts

WIDTHS = (50, 500, 3000)


def main(directory: Path) -> None:
    create_parser(__doc__).parse_args()
    baseline, file = directory / "baseline", directory / "instance.txt"
    subprocess.run(
        ["g++", "-O3", "-march=native", "-o", baseline, SCRIPT_DIRECTORY / "baseline.cpp"],
        check=True,
    )
    rows, ratios, ours, theirs = [], [], 0, 0
    for alphabet_size, m in product((4, 12, 20), (10, 50, 200)):
        sample = generate("uniform", 1000, m, alphabet_size, seed=REPORT_SEED + m)
        file.write_text(format_benchmark(sample.strings, alphabet_size))
        instance = sample.instance()
        search = partial(decode_cuts, instance, round_cuts(np.full(m, 0.5), instance.lengths))
        search(1, "ub1", Budget())
        row: list[object] = [alphabet_size, m]
        for width in WIDTHS:
            repeats = max(20_000 // (width * m), 2)
            solution, seconds = time_call(partial(search, width, "ub1", Budget()), repeats)
            command = [str(baseline), "beam", str(file), str(width), "1"]
            runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
            ratios.append(min(run["seconds"] for run in runs) / seconds)
            ours, theirs = ours + 2 * len(solution), theirs + runs[0]["length"]
            row.append(f"{seconds * 1000:.1f} ms, {ratios[-1]:.1f}×")
        rows.append(row)
    print_table(["σ", "m", *(f"Width {width:,}" for width in WIDTHS)], rows)
    print(f"geometric mean {geometric_mean(ratios):.2f}×, minimum {min(ratios):.2f}×")
    print(f"total length {ours:,}; the baseline's {theirs:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
