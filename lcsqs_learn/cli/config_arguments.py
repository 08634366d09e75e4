"""Commands whose settings come from config files and dotted overrides."""

from collections.abc import Callable, Sequence
from typing import Any

from lcsqs.cli.arguments import Parser
from lcsqs.runtime.errors import require
from lcsqs_learn.configuration import PRESETS, create_settings_parser, list_presets, to_yaml


def parse_config_arguments(
    parser: Parser,
    arguments: list[str],
    load: Callable[[Sequence[str], Sequence[str]], Any],
    output_help: str,
    preset_directory: str = "",
    writes: Sequence[str] = (),
) -> tuple[Any, str]:
    """Return the settings and the output path. `--help` and `--print_config` exit here.

    `load(sources, overrides)` returns the settings. The output is a file, or a directory in which
    the command writes files that match `writes`.
    """
    parser.add_argument(
        "--config",
        action="append",
        default=[],
        metavar="FILE_OR_PRESET",
        help=f"a YAML file, or one of {', '.join(list_presets(preset_directory))}; "
        "several are merged in order",
    )
    if writes:
        parser.add_output_directory("--out", writes, help=output_help)
    else:
        parser.add_output("--out", help=output_help)
    parser.add_argument(
        "--print_config", "--print-config", action="store_true", help="print all settings and exit"
    )
    help_flags = ("-h", "--help")
    options, overrides = parser.parse_known_args(
        [argument for argument in arguments if argument not in help_flags]
    )
    config = load(options.config, overrides)
    if set(help_flags) & set(arguments):
        settings = create_settings_parser(
            type(config), usage="overrides of the config:", add_help=False
        )
        print(parser.format_help(), settings.format_help().removeprefix("usage: "), sep="\n")
        parser.exit()
    if options.print_config:
        print(to_yaml(config), end="")
        parser.exit()
    require(options.out, f"--out is missing: {output_help}")
    parser.check_files(options, config, list(PRESETS.rglob("*.yaml")))
    return config, options.out
