"""The clique graphs in a directory, such as those of the Second DIMACS Challenge, on one core."""

from pathlib import Path

from common import create_parser, print_table

import lcsqs


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--time-limit", type=float, default=10)
    options = parser.parse_args()
    rows = []
    for path in sorted(filter(Path.is_file, options.directory.rglob("*"))):
        result = lcsqs.max_clique(lcsqs.read_graph(path), time_limit=options.time_limit, workers=1)
        found_at, _ = result.history[-1]
        rows.append([path.name, result.size, f"{found_at:.3f}", "yes" if result.optimal else "no"])
    print_table(["File", "Size", "Seconds to it", "Proven"], rows)


if __name__ == "__main__":
    main()
