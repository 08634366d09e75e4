"""Find a maximum clique, or independent set, in a graph file."""

from lcsqs.cli.arguments import create_settings
from lcsqs.cli.solving import create_solver_parser, print_result, read_graph_input, solve_and_report
from lcsqs.clique.solver import CliqueSettings, max_clique
from lcsqs.io.graphs import GRAPH_FORMATS


def main(arguments: list[str]) -> None:
    parser = create_solver_parser("clique", __doc__, CliqueSettings, GRAPH_FORMATS)
    parser.add_argument("--independent", action="store_true", help="find an independent set")
    options = parser.parse_args(arguments)
    settings = create_settings(CliqueSettings, options)
    graph = read_graph_input(options)
    solve_and_report(
        lambda progress: max_clique(
            graph, **vars(settings), independent=options.independent, progress=progress
        ),
        lambda result, _: print_result(result, options),
    )
