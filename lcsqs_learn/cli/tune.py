"""Tune BRKGA's parameters on instance files.

For squares, --brkga FILE and --validator.brkga FILE use the result. For a task, it is a config.
"""

from pathlib import Path

from lcsqs.cli.arguments import create_settings
from lcsqs.io.sequences import FORMATS
from lcsqs_learn.cli.evaluate import create_experiment_parser, get_reader_options
from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.experiments.methods import Effort
from lcsqs_learn.experiments.tuning import tune


def main(arguments: list[str]) -> None:
    parser = create_experiment_parser("tune", __doc__, FORMATS)
    parser.add_argument("--trials", type=int, default=50, help="settings to try (default: 50)")
    parser.add_argument("--guide", help="default: midpoint, and for a task none")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_output("--out", "FILE.yaml", required=True)
    options = parser.parse_args(arguments)
    _, best_mean, default_mean = tune(
        options.instances,
        options.out,
        options.trials,
        options.guide,
        create_settings(Effort, options),
        create_settings(ExecutorConfig, options),
        options.seed,
        task=options.task,
        reading=get_reader_options(options),
    )
    print(f"Mean {best_mean:.2f} on the tuning instances, and {default_mean:.2f} by default")
    print(Path(options.out).read_text("utf-8"), end="")
