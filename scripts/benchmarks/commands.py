"""Every command and public function, on new inputs of a base size and of ten times that.

Each process is timed completely. "Overhead" is its time beyond the seconds that the solver reports:
start-up, reading and writing.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import LCSQS, SCRIPT_DIRECTORY, create_parser, measure_process, print_table

SCALES = {"base": 1, "tenfold": 10}
NUMBA_BASELINE = "import numba\n@numba.njit(cache=True)\ndef f(x): return x + 1\nf(1)\n"
GENES = SCRIPT_DIRECTORY.resolve().parents[1] / "docs" / "examples" / "16s.fasta"
START_REPEATS = 5

# Each prints JSON, which is stored as COMMAND-FILE.json for `verify`.
SOLVER_COMMANDS = [
    "solve long --time-limit 1",
    "solve many --time-limit 1",
    "solve family --time-limit 1 --bed out.bed --fasta out.fasta",
    "solve long --work-limit 0.5",
    "solve long --method beam --guide cma",
    "solve long --method soft --guide positions",
    "solve many --method brkga --time-limit 1",
    "solve family --support {support} --time-limit 1",
    "solve gene",
    "solve gene --local --shuffles 19 --plot out.png",
    "solve contig --local",
    "solve family --local --support {support}",
    "lcs long --time-limit 1",
    "lcs many --work-limit 0.5",
    "lcs family --support {support} --time-limit 1",
    "lcs pair",
    "lcs pair --area auto",
    "lcs genomes --time-limit 0.3",
    "clique dense --target 14",
    "clique sparse.csv",
    "clique sparse.metis --independent --time-limit 1",
    "superstring reads",
]
TINY_TRAINING = "--training.count {batch} --validation.count 2 --stopping.epochs {scale}"
OTHER_COMMANDS = [
    "verify solve-many.json many",
    "verify solve-contig.json contig",
    "verify lcs-genomes.json genomes",
    "verify clique-sparse.metis.json sparse.metis",
    "verify superstring-reads.json reads",
    "generate --family evolved --count {batch} --out generated",
    "evaluate set --methods beam beam:cma auto --work-limit 0.02 --out squares",
    "evaluate set --problem lcs --work-limit 0.02 --out words",
    "evaluate reads --problem superstring --methods auto auto:auto --out superstrings",
    "evaluate sparse.mtx --problem clique --out cliques",
    "tune set --evaluations 2 --trials 3 --out brkga.yaml",
    f"train --config cma {TINY_TRAINING} --out run",
    "export run --out model.json",
    f"compare --configs cma reinforce --seeds 0 {TINY_TRAINING} --out comparison",
    "learn-area lcs --config uniform-4 --samples {batch} --held_out 4 --out lcs.json",
    "learn-area clique --largest 600 --graphs {scale} --solutions 500 --held_out 1 --out q.json",
    "learn-area superstring --config repeats --samples {scale} --held_out 1 --out reads.json",
]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run_command(command: str, scale: int = 1, **environment: str) -> Measurement:
    arguments = command.format(scale=scale, batch=8 * scale, support=50 * scale).split()
    output, seconds, megabytes = measure_process([*LCSQS, *arguments], **environment)
    return Measurement(seconds, megabytes, output)


def print_startup_times(directory: Path) -> None:
    os.chdir(directory / "base")
    Path("floor.py").write_text(NUMBA_BASELINE)
    Path("tiny").write_text("abcabcacbacb\nbcacbcabcaab\ncabcabbcacab\n")
    Path("16s.fasta").write_bytes(GENES.read_bytes())
    baseline = min(measure_process([sys.executable, "floor.py"])[1] for _ in range(START_REPEATS))
    rows = [["importing Numba and calling one cached function", f"{baseline:.2f}", ""]]
    for command in ("--help", "solve tiny", "lcs tiny"):
        best = min(run_command(command) for _ in range(START_REPEATS))
        rows.append([command, f"{best.seconds:.2f}", f"{best.megabytes:.0f}"])
    for number, arguments in enumerate(
        ("solve long", "solve 16s.fasta", "lcs long", "lcs 16s.fasta")
    ):
        command = f"{arguments} --time-limit 1"
        cold = run_command(command, NUMBA_CACHE_DIR=str(directory / f"cache-{number}"))
        rows.append([f"{command}, uncompiled", f"{cold.seconds:.1f}", f"{cold.megabytes:.0f}"])
    print_table(["Start", "Seconds", "Peak MB"], rows)


def count_cached_kernels() -> int:
    import lcsqs

    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(lcsqs.__file__).parent)
    return sum(1 for _ in cache.rglob("*.nbc"))


def run_compiled(command: str, scale: int) -> Measurement:
    """Repeat the command until a run compiles nothing, and return that run."""
    while True:
        files, kernels = set(Path().iterdir()), count_cached_kernels()
        measurement = run_command(command, scale)
        if count_cached_kernels() == kernels:
            return measurement
        for created in set(Path().iterdir()) - files:  # A second run would continue the first.
            created.rename(tempfile.mkdtemp(dir=".") + "/replaced")


def measure_command(command: str, directory: Path) -> list[str]:
    runs, overheads = [], []
    for name, scale in SCALES.items():
        os.chdir(directory / name)
        measurement = run_compiled(
            f"{command} --json" if command in SOLVER_COMMANDS else command, scale
        )
        runs.append(measurement)
        if command in SOLVER_COMMANDS:
            Path("{}-{}.json".format(*command.split())).write_text(measurement.output)
            solver_seconds = float(json.loads(measurement.output, parse_int=len)["seconds"])
            overheads.append(f"{measurement.seconds - solver_seconds:.2f}")
    label = re.sub(r" --out .*| --training.*", "", command).format(
        scale="S", batch="8S", support="50S"
    )
    return [
        label,
        *(f"{measurement.seconds:.2f}" for measurement in runs),
        " / ".join(overheads),
        " / ".join(f"{measurement.megabytes:.0f}" for measurement in runs),
    ]


def main(directory: Path) -> None:
    parser = create_parser(__doc__)
    parts = ["starts", "commands", "functions"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", default="", help="a pattern that commands or functions match")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    # A child's peak memory starts from its parent's, so this process has to stay small.
    for name, scale in SCALES.items():
        measure_process(
            [sys.executable, SCRIPT_DIRECTORY / "command_inputs.py", directory / name, scale]
        )
    if "starts" in options.parts:
        print_startup_times(directory)
    if "commands" in options.parts:
        chosen = [
            command
            for command in SOLVER_COMMANDS + OTHER_COMMANDS
            if re.search(options.only, command)
        ]
        rows = [measure_command(command, directory) for command in chosen]
        print_table(["Command", "Base, s", "Tenfold, s", "Overhead, s", "Peak MB"], rows)
    if "functions" in options.parts:
        from functions import measure_functions

        directories = {scale: directory / name for name, scale in SCALES.items()}
        print_table(
            ["Function", "Base, s", "Tenfold, s", "Ratio"],
            measure_functions(directories, options.only),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
