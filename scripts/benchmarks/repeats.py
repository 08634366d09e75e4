"""Local squares on real and planted duplications, beside Tandem Repeats Finder; and `support`.

Parts: real, speed, planted, threads, support. `run_trf` has to be on the path for speed and
planted.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from Bio import SeqIO
from Bio.Seq import Seq
from common import LCSQS, REPORT_SEED, create_parser, measure_process, print_table, time_call

import lcsqs
from lcsqs import Span
from lcsqs.runtime.resources import count_available_cores

TRF_SETTINGS = [
    "2",
    "7",
    "7",
    "80",
    "10",
    "50",
    "2000",
]  # Its authors' recommendation, with the longest period.
# Swiss-Prot entries, and GenBank mRNAs whose coding part is translated, with what they repeat.
PROTEINS = {
    "PAXI_HUMAN": "paxillin, LIM domains",
    "X59796": "cadherin-5, cadherin domains",
    "AB000095": "HGF activator inhibitor, Kunitz domains",
    "X07523": "factor H, sushi domains",
    "HIRA_TAKRU": "HIRA, WD repeats",
    "CO9_TAKRU": "complement C9, TSP1 domains",
    "HD_TAKRU": "huntingtin, HEAT repeats",
}


def generate_bases(rng: np.random.Generator, size: int) -> str:
    return rng.choice(np.frombuffer(b"ACGT", np.uint8), size).tobytes().decode()


def mutate_string(rng: np.random.Generator, unit: str, rate: float) -> str:
    """Mutate the fraction `rate` of the bases. One mutation in ten is an indel."""
    symbols = list(unit)
    for at in np.flatnonzero(rng.random(len(unit)) < rate):
        other = rng.choice([base for base in "ACGT" if base != unit[at]])
        symbols[at] = str(rng.choice([str(other), "", f"{unit[at]}{other}"], p=[0.9, 0.05, 0.05]))
    return "".join(symbols)


def read_emboss_entries(emboss: Path) -> dict[str, str]:
    found = {r.name: str(r.seq) for r in SeqIO.parse(emboss / "swiss" / "seq.dat", "swiss")}
    for record in SeqIO.parse(emboss / "genbank" / "gbpri1.seq", "genbank"):
        found[record.name] = text = str(record.seq)
        if record.name in PROTEINS:
            frames = (Seq(text[start:][: (len(text) - start) // 3 * 3]) for start in range(3))
            found[record.name] = max(
                (part for frame in frames for part in str(frame.translate()).split("*")), key=len
            )
    return found


def measure_real(emboss: Path, files: list[Path]) -> None:
    sequences, rows = read_emboss_entries(emboss), []
    inputs = {file.name: lcsqs.read_sequences(file).strings for file in files}
    inputs |= {f"{title} ({name})": [sequences[name]] for name, title in PROTEINS.items()}
    inputs["thymidylate synthase gene (HUMTS1)"] = [sequences["HUMTS1"]]
    for name, strings in inputs.items():
        result = lcsqs.solve(strings, local=True)
        best, test = result.repeats[0], lcsqs.shuffle_test(strings, result.length, 199, local=True)
        location = f"{best.first} and {best.second}"
        rows.append(
            [name, location, f"{best.identity:.0%}", len(best.copies), f"{test.p_value:.3g}"]
        )
    print_table(["Input", "Best local square", "Identity", "Copies", "p"], rows)


def run_trf(path: Path) -> tuple[list[Span], float]:
    command = ["trf", str(path), *TRF_SETTINGS, "-h", "-ngs"]
    completed, seconds = time_call(
        lambda: subprocess.run(command, capture_output=True, text=True, cwd=path.parent)
    )
    if completed.returncode not in (0, 253):  # Debian's build exits with 253 on success.
        raise RuntimeError(f"trf failed: {completed.stderr}")
    lines = (line.split() for line in completed.stdout.splitlines() if not line.startswith("@"))
    return [Span(int(line[0]) - 1, int(line[1])) for line in lines], seconds


def measure_speed(emboss: Path, file: Path) -> None:
    rng, sequences, rows = np.random.default_rng(REPORT_SEED), read_emboss_entries(emboss), []
    unit, half = generate_bases(rng, 171), generate_bases(rng, 500_000)
    inputs = {
        "random, short": generate_bases(rng, 20_000),
        "human, HUMTS1": sequences["HUMTS1"],
        "one satellite array": "".join(mutate_string(rng, unit, 0.1) for _ in range(117)),
        "human, HUMHBB": sequences["HUMHBB"],
        "random, long": generate_bases(rng, 1_000_000),
        "human, the start of BA000025": sequences["BA000025"][:1_000_000],
        "two halves, 95% identical": half + mutate_string(rng, half, 0.05),
    }
    lcsqs.solve([half[:20_000] + half[:8000]], local=True)
    for name, string in inputs.items():
        file.write_text(f">input\n{string}\n")
        result, seconds = time_call(partial(lcsqs.solve, [string], local=True, ignore="N"), 2)
        output, command_seconds, megabytes = measure_process(
            [*LCSQS, "solve", file, "--local", "--json"]
        )
        assert json.loads(output)["score"] == result.score
        arrays, trf_seconds = run_trf(file)
        times = [
            f"{seconds:.3f}",
            f"{command_seconds:.2f}",
            f"{megabytes:.0f}",
            f"{trf_seconds:.3f}",
        ]
        proven = "yes" if result.optimal else "no"
        rows.append([name, f"{len(string):,}", proven, *times, len(arrays)])
    header = [
        "Input",
        "Bases",
        "Proven",
        "Function, s",
        "Command, s",
        "MB",
        "trf, s",
        "trf's arrays",
    ]
    print_table(header, rows)


def measure_planted(file: Path, sets: int = 20) -> None:
    rng, rows = np.random.default_rng(REPORT_SEED), []
    kinds = {  # Arrays in a string, and of each: unit, copies, divergence from the unit, spacer.
        "3 copies of 28, in tandem, 90% identical": (1, 28, 3, 0.05, 0),
        "2 copies of 150, in tandem, 90% identical": (1, 150, 2, 0.05, 0),
        "2 copies of 150, in tandem, 70% identical": (1, 150, 2, 0.17, 0),
        "10 copies of 40, in tandem, 70% identical": (1, 40, 10, 0.17, 0),
        "2 copies of 3,000, in tandem, 90% identical": (1, 3000, 2, 0.05, 0),
        "2 copies of 150, 3,000 apart, 90% identical": (1, 150, 2, 0.05, 3000),
        "15 copies of 2, exact": (1, 2, 15, 0.0, 0),
        "30 arrays in one string, each 5 copies of 20": (30, 20, 5, 0.03, 0),
    }
    for name, (arrays, size, copies, rate, spacer) in kinds.items():
        ours = theirs = 0
        for _ in range(sets):
            string, locations = "", []
            for _ in range(arrays):
                unit, string = (
                    generate_bases(rng, size),
                    string + generate_bases(rng, 10_000 // arrays),
                )
                locations.append(list[Span]())
                for _ in range(copies):
                    copy = mutate_string(rng, unit, rate)
                    locations[-1].append(Span(len(string), len(string) + len(copy)))
                    string += copy + generate_bases(rng, spacer)
            string += generate_bases(rng, 20_000 - len(string))
            file.write_text(f">input\n{string}\n")
            repeats = lcsqs.solve([string], local=True).repeats
            ours += count_covered(locations, [copy for repeat in repeats for copy in repeat.copies])
            theirs += count_covered(locations, run_trf(file)[0])
        rows.append([name, f"{ours / sets / arrays:.0%}", f"{theirs / sets / arrays:.0%}"])
    print_table(["Planted in 20,000 random bases", "--local", "trf"], rows)


def count_covered(arrays: list[list[Span]], reported: list[Span]) -> int:
    """Count the arrays of which more than half is reported."""
    return sum(
        2 * sum(copy.count_overlap(span) for copy in copies for span in reported)
        > sum(copy.size for copy in copies)
        for copies in arrays
    )


def measure_threads() -> None:
    strings, rows = [generate_bases(np.random.default_rng(REPORT_SEED), 20_000)], []
    length = lcsqs.solve(strings, local=True).length
    for workers in sorted({1, count_available_cores()}):
        test = partial(lcsqs.shuffle_test, strings, length, 99, local=True, workers=workers)
        rows.append([workers, f"{time_call(test)[1]:.2f}"])
    print_table(["Threads", "99 shuffles of 20,000 bases, s"], rows)


def measure_support(sets: int, seed: int) -> None:
    rows = []
    for family in ("scattered", "tandem", "flanked", "spaced"):
        identified_count, lengths = 0, []
        for rng in map(np.random.default_rng, range(seed, seed + sets)):
            strings = lcsqs.generate(family, 500, 20, 12, seed=rng).strings
            outliers = sorted(rng.choice(20, 3, replace=False).tolist())
            for index in outliers:  # Each is of the same kind, with a planted square of its own.
                strings[index] = lcsqs.generate(family, 500, 1, 12, seed=rng).strings[0]
            result = lcsqs.solve(strings, support=17, time_limit=5, workers=1)
            identified_count += list(result.left_out) == outliers
            lengths.append(result.length)
        rows.append([family, f"{identified_count} of {sets}", " ".join(map(str, lengths))])
    print_table(["Family", "The three named", "Lengths (planted: 100)"], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "parts", nargs="+", choices=["real", "speed", "planted", "threads", "support"]
    )
    parser.add_argument(
        "--emboss", type=Path, default="/usr/share/EMBOSS/test", help="Debian's emboss-test"
    )
    parser.add_argument("--files", type=Path, nargs="*", default=[], help="more input for real")
    parser.add_argument("--sets", type=int, default=5, help="of each family, for support")
    parser.add_argument("--seed", type=int, default=REPORT_SEED, help="for support")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "input.fa")
        parts: dict[str, Callable[[], None]] = {
            "real": lambda: measure_real(options.emboss, options.files),
            "speed": lambda: measure_speed(options.emboss, file),
            "planted": lambda: measure_planted(file),
            "threads": measure_threads,
            "support": lambda: measure_support(options.sets, options.seed),
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
