"""Find a short string that contains every read."""

from lcsqs.cli.arguments import create_settings
from lcsqs.cli.solving import (
    create_solver_parser,
    parse_sequence_command,
    read_input,
    solve_and_report,
)
from lcsqs.superstring.solver import SuperstringSettings, shortest_superstring


def main(arguments: list[str]) -> None:
    options, report = parse_sequence_command(
        create_solver_parser("superstring", __doc__, SuperstringSettings), arguments
    )
    settings = create_settings(SuperstringSettings, options)
    reads = read_input(options, unknown="are kept, and overlap like other symbols").strings
    solve_and_report(
        lambda _: shortest_superstring(reads, **vars(settings)),
        report,
    )
