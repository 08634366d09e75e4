"""Find a longest common subsequence: exactly for two strings, by beam search for more."""

from lcsqs.cli.arguments import create_settings
from lcsqs.cli.solving import create_solver_parser, read_input, solve_and_report
from lcsqs.cli.subsequences import OutlierAwareSolver
from lcsqs.io.model_files import write_text
from lcsqs.lcs.solver import LcsSettings, longest_common_subsequence
from lcsqs.results import LcsResult


def main(arguments: list[str]) -> None:
    parser = create_solver_parser("lcs", __doc__, LcsSettings)
    parser.add_output("--fasta", help="write the whole sequence")
    options = parser.parse_args(arguments)
    settings, sequences = create_settings(LcsSettings, options), read_input(options)
    search = OutlierAwareSolver(longest_common_subsequence, sequences, vars(settings))

    def report(result: LcsResult, is_complete: bool) -> None:
        try:
            if is_complete:
                search.detect_outlier(result)
        finally:  # Ctrl-C must not lose the result.
            if options.json:
                search.print_json(result)
            else:
                print(
                    result.summary(sequences.names, **search.format_outlier_row(result)), flush=True
                )
            if options.fasta:
                write_text(options.fasta, f">lcs length={result.length}\n{result.sequence}\n")

    solve_and_report(search.solve, report)
