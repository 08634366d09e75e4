"""The LCS of two strings, beside rapidfuzz, and learned areas beside the best fixed band.

speed    exact search and the pretrained areas on fresh uniform pairs
limits   two strings of a million under time limits, and related pairs that leave the area
domains  areas learned on drifting and clustered pairs, and, given --genomes, on windows of related
         genomes: the first three train, and the last two are held out
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import mean

import numpy as np
from common import REPORT_SEED, create_parser, print_table, time_call
from rapidfuzz.distance import LCSseq

import lcsqs
from lcsqs.runtime.text import from_code_points
from lcsqs_learn.areas.fitting import CorridorFitter, trace_pair
from lcsqs_learn.areas.lcs import LcsAreaConfig, learn_lcs_area
from lcsqs_learn.areas.pairs import TextPair, mutate_sequence
from lcsqs_learn.configuration import build_settings, read_yaml

ANCHOR_LENGTH = 24


def measure_speed() -> None:
    rows = []
    for alphabet_size, n, pairs in [
        (s, *size) for s in (4, 2) for size in ((10**5, 5), (10**6, 1))
    ]:
        accuracy, ours, theirs = [], [], []
        for index in range(pairs):
            strings = lcsqs.generate(
                "uniform", n, 2, alphabet_size, seed=REPORT_SEED + index
            ).strings
            solve = partial(lcsqs.longest_common_subsequence, strings, f"uniform-{alphabet_size}")
            (result, seconds), (exact, peer) = (
                time_call(solve, 3),
                time_call(partial(LCSseq.similarity, *strings)),
            )
            accuracy.append(result.length / exact)
            ours.append(seconds)
            theirs.append(peer)
        times = f"{mean(ours):.4f}", f"{mean(theirs):.2f}", f"{mean(theirs) / mean(ours):.0f}×"
        rows.append([alphabet_size, f"{n:,}", pairs, f"{mean(accuracy):.5f}", *times])
    print_table(["σ", "n", "Pairs", "Accuracy", "Area, s", "rapidfuzz's length, s", "Ratio"], rows)
    rows = []
    for alphabet_size in (4, 20):
        strings = lcsqs.generate("uniform", 10**5, 2, alphabet_size, seed=REPORT_SEED).strings
        seconds = time_call(partial(lcsqs.longest_common_subsequence, strings), 3)[1]
        peer = time_call(partial(LCSseq.editops, *strings), 3)[1]
        rows.append([alphabet_size, f"{seconds:.3f}", f"{peer:.3f}", f"{peer / seconds:.1f}×"])
    print_table(["σ", "Exact, s", "rapidfuzz's editops, s", "Ratio"], rows)


def measure_limits() -> None:
    solve, rows = lcsqs.longest_common_subsequence, []
    strings = lcsqs.generate("uniform", 10**6, 2, 4, seed=REPORT_SEED).strings
    solve(strings, time_limit=0.5)
    exact = solve(strings)
    for limit in (0.01, 0.03, 0.1, 1):
        result = solve(strings, time_limit=limit)
        rows.append([limit, f"{result.seconds:.3f}", f"{result.length / exact.length:.5f}"])
    print_table(["Limit, s", "Seconds", "Accuracy"], [*rows, ["none", f"{exact.seconds:.1f}", 1]])
    rng, rows = np.random.default_rng(REPORT_SEED), []
    source, new = rng.integers(4, size=300_000), rng.integers(4, size=20_000)
    copies = {
        "shifted by 5,000": np.r_[source[5000:], new[:5000]],
        "two indels of 20,000": np.r_[
            source[:50_000], new, source[50_000:200_000], source[220_000:]
        ],
    }
    for name, copy in copies.items():
        for rounds in range(3):
            pair = [from_code_points(codes + ord("a")) for codes in (source, copy)]
            result, exact = solve(pair, "uniform-4"), solve(pair)
            times = f"{result.seconds:.3f}", f"{exact.seconds:.3f}"
            rows.append([name, rounds, f"{result.length / exact.length:.5f}", *times])
            copy = mutate_sequence(rng, copy, 4, 0.0)
    print_table(["Copy", "Rounds of mutation", "Accuracy", "Area, s", "Exact, s"], rows)


def sample_windows(
    first: str, second: str, n: int, count: int, rng: np.random.Generator
) -> Iterator[TextPair]:
    """Yield pairs of segments of about `n` bases that start and end at shared k-mers."""

    def find_anchor(position: int) -> tuple[int, int]:
        locations = range(position, position + 40 * ANCHOR_LENGTH, ANCHOR_LENGTH)
        candidates = ((at, second.find(first[at : at + ANCHOR_LENGTH])) for at in locations)
        return next((pair for pair in candidates if pair[1] >= 0), (position, -len(second)))

    for start in rng.integers(len(first) - 2 * n, size=20 * count).tolist():
        (a, c), (b, d) = find_anchor(start), find_anchor(start + n)
        if count and c >= 0 and 0.8 * n < d - c < 1.25 * n:
            yield TextPair(first[a:b], second[c:d], "N")
            count -= 1
        if not count:
            return


def measure_domains(genomes: list[Path], directory: Path) -> None:
    rows, logs = [], {"logdir": str(directory / "logs"), "workers": 1}
    for name in ("drift", "clusters"):
        config = replace(
            build_settings(LcsAreaConfig, read_yaml(name, "lcs") | logs), seed=REPORT_SEED
        )
        rows.append((name, learn_lcs_area(config, directory / "area.json").profile["held_out"][-1]))
    if genomes:
        texts, rng = (
            [lcsqs.read_sequences(path).strings[0] for path in genomes],
            np.random.default_rng(0),
        )
        (directory / "pairs").mkdir()
        for n in (10_000, 20_000):
            pairs = [
                p for a, b in permutations(texts[:3], 2) for p in sample_windows(a, b, n, 12, rng)
            ]
            text = "".join(f">a\n{pair.first}\n>b\n{pair.second}\n" for pair in pairs)
            (directory / "pairs" / f"{n}.fasta").write_text(text)
        config = build_settings(LcsAreaConfig, {"folder": str(directory / "pairs")} | logs)
        area = learn_lcs_area(config, directory / "area.json")
        held_out = list(sample_windows(texts[-2], texts[-1], 20_000, 40, rng))
        with config.create_executor(held_out) as executor:
            indices = np.arange(len(held_out))
            solved = [trace_pair(held_out, index) for index in indices.tolist()]
            fitter = CorridorFitter(executor, solved, config.accuracy)
            rows.append(("genomes", fitter.evaluate(area, indices)))
    print_table(["Domain", *rows[0][1]], [[name, *profile.values()] for name, profile in rows])


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("part", choices=["speed", "limits", "domains"])
    parser.add_argument("--genomes", type=Path, nargs=5, default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.part == "domains":
            measure_domains(options.genomes, Path(temporary))
        else:
            {"speed": measure_speed, "limits": measure_limits}[options.part]()
