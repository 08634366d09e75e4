"""The fraction of a planted square that `auto` finds on one core, per guide at equal time."""

from itertools import product
from statistics import mean

from common import REPORT_SEED, create_parser, print_table

import lcsqs
from lcsqs_learn.significance import run_paired_tests

GUIDES = ("similarity", "profiles", "positions")
# Family, alphabet, planted fraction, lengths, and instances for each length and m.
KINDS = (
    ("tandem", 12, 0.1, (2000,), 6),
    ("tandem", 12, 0.07, (1000,), 2),
    ("tandem", 6, 0.15, (1000,), 2),
    ("tandem", 30, 0.05, (1000,), 2),
    ("scattered", 12, 0.1, (1000,), 1),
    ("flanked", 12, 0.1, (1000,), 1),
    ("spaced", 12, 0.1, (1000,), 2),
)
STRING_COUNTS = (10, 30, 100, 200)


def measure_recovered_fraction(
    kind: tuple[str, int, float], case: tuple[int, ...], guide: str, seconds: float
) -> float:
    (family, alphabet_size, fraction), (n, m, index) = kind, case
    seed = REPORT_SEED + 1000 * index + n + m
    sample = lcsqs.generate(family, n, m, alphabet_size, round(fraction * n), seed)
    result = lcsqs.solve(sample.strings, guide=guide, time_limit=seconds, workers=1)
    return result.length / (2 * len(sample.half))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--time-limit", type=float, default=1)
    parser.add_argument("--rows", type=int, help="the number of rows to measure")
    options = parser.parse_args()
    rows: list[list[object]] = []
    for family, alphabet_size, fraction, lengths, repeats in KINDS[: options.rows]:
        cases = list(product(lengths, STRING_COUNTS, range(repeats)))
        fractions = {
            guide: [
                measure_recovered_fraction(
                    (family, alphabet_size, fraction), case, guide, options.time_limit
                )
                for case in cases
            ]
            for guide in GUIDES
        }
        tests = ", ".join(f"{test.p:.2g}" for test in run_paired_tests(fractions, "positions"))
        shape = family, alphabet_size, fraction, ", ".join(map(str, lengths)), len(cases)
        rows.append([*shape, *(f"{mean(fractions[guide]):.1%}" for guide in GUIDES), tests])
    print_table(["Family", "σ", "k / n", "n", "Instances", *GUIDES, "p"], rows)


if __name__ == "__main__":
    main()
