"""Train several configs with several seeds, and compare them in a table and in TensorBoard.

Further flags override every config, for example --folder my_instances or --workers 4.
"""

import shlex
from pathlib import Path

from lcsqs.cli.arguments import Parser
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.configuration import list_presets
from lcsqs_learn.runs.directory import WRITTEN_FILES
from lcsqs_learn.tasks.registry import build_config, describe_ignored_flags, resolve_task

_PRESETS = ["adam", "adam-planted", "rkga", "cma", "reinforce", "letters"]


def main(arguments: list[str]) -> None:
    parser = Parser("compare", __doc__)
    parser.add_argument(
        "--configs",
        nargs="+",
        metavar="FILE_OR_PRESET",
        help=f"default: those of {' '.join(_PRESETS)} that the task has",
    )
    parser.add_argument("--seeds", nargs="+", type=int, help="default: 0 to 5")
    parser.add_output_directory(
        "--out",
        writes=["summary.*", *(f"*/seed-*/{pattern}" for pattern in WRITTEN_FILES)],
        default="runs/comparison",
        help="default: %(default)s",
    )
    options, overrides = parser.parse_known_args(arguments)
    presets = list_presets(resolve_task([], overrides).PRESET_DIRECTORY)
    options.configs = options.configs or [name for name in _PRESETS if name in presets]
    configs = {Path(name).stem: build_config([name], overrides) for name in options.configs}
    require(len(configs) == len(options.configs), "two configs have the same file name")
    if message := describe_ignored_flags(list(configs.values()), overrides):
        raise InputError(message)
    parser.check_files(options, configs)
    from lcsqs_learn.experiments.comparison import DEFAULT_SEEDS, compare
    from lcsqs_learn.experiments.comparison_report import get_curves_directory

    seeds = options.seeds or DEFAULT_SEEDS
    compare(configs, seeds, options.out)
    print(Path(options.out, "summary.md").read_text("utf-8"))
    curves_directory = str(get_curves_directory(Path(options.out), len(seeds)))
    print(f"tensorboard --logdir {escape_control_characters(shlex.quote(curves_directory))}")
