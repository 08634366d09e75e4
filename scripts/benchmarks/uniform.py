"""Fresh uniform instances, on one core, beside Tables 3 to 5 of the cut-point paper.

`brkga` is compared with the column BRKGA-LEARN, for which the paper tuned the settings that we use.
Other methods are compared with the better of its two columns.
"""

import csv
import statistics

from common import REPORT_SEED, SCRIPT_DIRECTORY, create_parser, print_table

import lcsqs


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--guide")
    parser.add_argument("--heuristic")
    parser.add_argument("--time-limit", type=float, default=1)
    parser.add_argument("--work-limit", type=float, help="instead of the time limit")
    parser.add_argument("--instances", type=int, default=10, help="for each row")
    parser.add_argument("--n", type=int, nargs="+", default=[100, 500, 1000])
    parser.add_argument("--symbols", type=int, nargs="+", default=[4, 12, 20])
    parser.add_argument("--seed", type=int, default=REPORT_SEED)
    options = parser.parse_args()
    settings = {
        key: getattr(options, key) for key in ("method", "guide", "heuristic", "time_limit")
    }
    settings |= {"work_limit": options.work_limit, "workers": 1}
    columns = ["brkga_learn"] if options.method == "brkga" else ["brkga_learn", "brkga"]
    with (SCRIPT_DIRECTORY / "lcsqs_uniform.csv").open() as file:
        published = list(csv.DictReader(file))
    for alphabet_size in (4, 12, 20):  # The first solve of each kind also loads its kernels.
        lcsqs.solve(lcsqs.generate("uniform", 300, 10, alphabet_size).strings, work_limit=1)
    rows, seconds, our_sum, paper_sum, variance = [], list[float](), 0.0, 0.0, 0.0
    for number, row in enumerate(published):
        n, m, alphabet_size = (int(row[key]) for key in ("n", "m", "symbols"))
        if n not in options.n or alphabet_size not in options.symbols:
            continue
        seeds = [options.seed + 1000 * number + index for index in range(options.instances)]
        instances = (lcsqs.generate("uniform", n, m, alphabet_size, seed=seed) for seed in seeds)
        results = [lcsqs.solve(instance.strings, **settings) for instance in instances]
        lengths = [result.length for result in results]
        mean, paper = statistics.mean(lengths), max(float(row[column]) for column in columns)
        error = statistics.stdev(lengths) / len(lengths) ** 0.5 if len(lengths) > 1 else 0
        our_sum, paper_sum, variance = our_sum + mean, paper_sum + paper, variance + error**2
        seconds += [result.seconds for result in results if not result.optimal]
        proven, slowest = sum(r.optimal for r in results), max(r.seconds for r in results)
        rows.append(
            [n, m, alphabet_size, paper, f"{mean:.1f} ± {error:.1f}", proven, f"{slowest:.3f}"]
        )
    print_table(["n", "m", "σ", "Paper", "Ours", "Proven", "Slowest, s"], rows)
    print(f"sum of means {our_sum:.1f} ± {variance**0.5:.1f}; the paper's {paper_sum:.1f}")
    if seconds:
        print(
            f"unproven runs took {statistics.median(seconds):.3f} s, and {max(seconds):.3f} at most"
        )


if __name__ == "__main__":
    main()
