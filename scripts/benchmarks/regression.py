"""The default search beside another installation of it, at equal time and on one core each.

Both solve each instance at the same moment, so that they see the same machine load. Cells are the
change in total length against the other installation.
"""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from common import REPORT_SEED, create_parser, print_table
from kinds import KINDS

import lcsqs

MAX_STRING_COUNT = 400
# It uses only the public API, so that any version can run it.
SERVER = """
import json, sys, lcsqs
for line in sys.stdin:
    strings, copies, options = json.loads(line)
    solve = lcsqs.solve if copies == 2 else lcsqs.longest_common_subsequence
    result = solve(strings, workers=1, **options)
    print(json.dumps([result.length, result.seconds]), flush=True)
"""


def solve_on_all(servers: list[subprocess.Popen[str]], *request: object) -> list[list[float]]:
    """Return the length and the seconds from each server."""
    for server in servers:
        print(json.dumps(request), file=server.stdin, flush=True)
    return [json.loads(server.stdout.readline()) for server in servers if server.stdout]


def main() -> None:
    arguments = create_parser(__doc__)
    arguments.add_argument("python", help="the interpreter of the other installation")
    arguments.add_argument("--limits", type=float, nargs="+", default=[0.02, 0.2, 2])
    arguments.add_argument("--seconds", type=float, default=8, help="for each cell")
    arguments.add_argument("--min-instances", type=int, default=8)
    arguments.add_argument("--seed", type=int, default=REPORT_SEED)
    arguments.add_argument("--kinds", nargs="*", default=list(KINDS), choices=KINDS)
    arguments.add_argument("--directories", type=Path, nargs="*", default=[], help="of real files")
    arguments.add_argument("--guide")
    options = arguments.parse_args()
    counts = [
        max(round(options.seconds / limit), options.min_instances) for limit in options.limits
    ]
    cases = {
        name: (KINDS[name].copies, KINDS[name].generate_instances(max(counts), options.seed))
        for name in options.kinds
    }
    for directory in options.directories:
        sets = [lcsqs.read_sequences(path).strings for path in sorted(directory.iterdir())]
        sets = [strings for strings in sets if len(strings) <= MAX_STRING_COUNT]
        cases |= {directory.name: (2, sets), f"{directory.name} LCS": (1, sets)}
    rows = []
    with ExitStack() as stack:
        pipe = subprocess.PIPE
        servers = [
            stack.enter_context(
                subprocess.Popen([python, "-Pc", SERVER], stdin=pipe, stdout=pipe, text=True)
            )
            for python in (sys.executable, options.python)
        ]
        for name, (copies, instances) in cases.items():
            for strings in instances[:4]:
                solve_on_all(servers, strings, copies, {"work_limit": 0.3, "guide": options.guide})
            cells = []
            for limit, count in zip(options.limits, counts):
                # Real files are all solved equally often, each time with another seed.
                if name not in KINDS:
                    count = max(count // len(instances), 1) * len(instances)
                totals = [0.0] * 4
                for index in range(count):
                    settings = {"time_limit": limit, "seed": index, "guide": options.guide}
                    ours, other = solve_on_all(
                        servers, instances[index % len(instances)], copies, settings
                    )
                    totals = [total + value for total, value in zip(totals, ours + other)]
                length, seconds, other_length, other_seconds = totals
                cells.append(f"{length / other_length - 1:+.2%} ({seconds / other_seconds:.2f})")
            rows.append([name, *cells])
    print_table(["Change (time ratio)", *(f"{limit:g} s" for limit in options.limits)], rows)


if __name__ == "__main__":
    main()
