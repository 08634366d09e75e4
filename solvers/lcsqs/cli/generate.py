"""Write random instances as benchmark files."""

from pathlib import Path

import numpy as np

from lcsqs.cli.arguments import Parser
from lcsqs.io.model_files import write_text
from lcsqs.io.sequences import format_benchmark
from lcsqs.runtime.errors import require, require_integer
from lcsqs.square.generators import FAMILIES, generate


def main(arguments: list[str]) -> None:
    parser = Parser("generate", __doc__)
    parser.add_argument("--family", choices=FAMILIES, default="uniform")
    parser.add_argument("-n", "--n", type=int, default=500, help="the length of each string")
    parser.add_argument("-m", "--m", type=int, default=50, help="strings in an instance")
    parser.add_argument("--symbols", type=int, default=12, help="the size of the alphabet")
    parser.add_argument(
        "--planted", type=int, help="the length of the planted half (default: n / 10)"
    )
    parser.add_argument("--count", type=int, default=1, help="instances")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_output_directory("--out", writes=[], help="a directory (default: standard output)")
    options = parser.parse_args(arguments)
    require_integer("seed", options.seed, 0)
    require_integer("count", options.count, 1, 1_000_000)
    require(options.out or options.count == 1, "several instances need --out")
    shape = options.family, options.n, options.m, options.symbols
    rng = np.random.default_rng(options.seed)
    for index in range(options.count):
        text = format_benchmark(generate(*shape, options.planted, rng).strings, options.symbols)
        if not options.out:
            print(text, end="")
            return
        path = Path(options.out, "{}-n{}-m{}-s{}-{}-{}.txt".format(*shape, options.seed, index))
        same = not path.exists() or path.read_bytes() == text.encode()
        require(same, f"{path} exists and contains another instance")
        write_text(path, text)
