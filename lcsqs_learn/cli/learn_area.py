"""Learn a search area from an oracle, and store it with its metrics on held-out instances."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from lcsqs.cli.arguments import Parser
from lcsqs.runtime.errors import require_choice
from lcsqs_learn.cli.config_arguments import parse_config_arguments
from lcsqs_learn.configuration import build_settings, read_merged_yaml
from lcsqs_learn.tables import format_markdown_table

PROBLEMS = ("lcs", "clique", "superstring")


def main(arguments: list[str]) -> None:
    problem = arguments[0] if arguments else ""
    if problem in ("-h", "--help"):
        print(f"usage: lcsqs learn-area {'|'.join(PROBLEMS)} [--help] ...\n\n{__doc__}")
        return
    require_choice("the problem", problem, PROBLEMS)
    module = import_module(f"lcsqs_learn.areas.{problem}")
    config_type = getattr(module, f"{problem.title()}AreaConfig")

    def load_config(sources: Sequence[str], flags: Sequence[str]) -> Any:
        values = read_merged_yaml(sources, problem)
        return build_settings(config_type, values, flags, ", ".join(sources))

    parser = Parser(f"learn-area {problem}", __doc__)
    config, output_path = parse_config_arguments(
        parser, arguments[1:], load_config, "the area's JSON file", problem
    )
    metrics = dict(getattr(module, f"learn_{problem}_area")(config, output_path).profile)
    rows = metrics.pop("held_out")
    for name, value in metrics.items():
        print(f"{name.replace('_', ' ')}: {value}")
    header = [key.replace("_", " ") for key in rows[0]]
    print(
        "\nOn held-out instances\n\n"
        + format_markdown_table(header, [[*row.values()] for row in rows])
    )
