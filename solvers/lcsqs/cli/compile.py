"""Compile the solvers ahead of time, for example before an installation becomes read-only."""

import threading

from lcsqs.cli.arguments import Parser
from lcsqs.runtime.errors import SolverError, require
from lcsqs.runtime.kernel_cache import find_writable_directory
from lcsqs.runtime.precompilation import PORTFOLIO_JOBS, CompileRequest, InputClass, run_request
from lcsqs.strings.input_class import ALPHABET_SIZES, MAX_LENGTHS

_ALPHABET_INDEPENDENT_JOBS = ("sparse_independent", "clique", "local", "superstring", "two_strings")
_STRING_JOBS = (*PORTFOLIO_JOBS, "ub1", "ex", "square", "lcs", "support")


def main(arguments: list[str]) -> None:
    parser = Parser("compile", __doc__)
    parser.add_argument(
        "--long",
        action="store_true",
        help=f"also for strings of {MAX_LENGTHS[-1]:,} symbols or more",
    )
    options = parser.parse_args(arguments)
    directory = find_writable_directory()
    require(directory, "no cache directory is writable; set NUMBA_CACHE_DIR to one that is")
    requests = [
        CompileRequest(_STRING_JOBS, InputClass(alphabet_size, max_length))
        for max_length in (MAX_LENGTHS if options.long else MAX_LENGTHS[:1])
        for alphabet_size in ALPHABET_SIZES
    ]
    for request in (*requests, CompileRequest(_ALPHABET_INDEPENDENT_JOBS)):
        if not run_request(request, threading.Event()):
            raise SolverError(f"a compilation process failed for {request.input_class}")
    print(f"compiled into {directory}")
