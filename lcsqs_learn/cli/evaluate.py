"""Run methods on instance files, and compare them. The same command continues an evaluation."""

from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

from lcsqs.cli.arguments import Parser, create_settings
from lcsqs.cli.solving import add_reader_arguments
from lcsqs.io.graphs import GRAPH_FORMATS
from lcsqs.io.sequences import FORMATS
from lcsqs.problems import PROBLEMS
from lcsqs.runtime.errors import require
from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.experiments.evaluation import WRITTEN_FILES, RunsFailed, evaluate
from lcsqs_learn.experiments.methods import Effort
from lcsqs_learn.experiments.report import SUMMARY
from lcsqs_learn.tasks.registry import create_task

_METHODS_HELP = (
    "a built-in solver, such as auto, brkga:balance, beam:model.json or auto:AREA; "
    "python:FILE.py:NAME; 'command:PROGRAM {input}'; or csv:FILE:COLUMN "
    "(default: auto, and for squares brkga; for a task, brkga with each of its rules)"
)
_SEQUENCE_FLAGS, _GRAPH_FLAGS = ("alphabet", "column", "skip_empty"), ("columns",)


def create_experiment_parser(
    command: str, description: str | None, formats: Collection[str]
) -> Parser:
    parser = Parser(command, description)
    parser.add_argument("instances", nargs="+", metavar="FILE_OR_DIR")
    add_reader_arguments(parser, formats)
    parser.add_argument("--task", metavar="FILE.py:CLASS", help="your own RandomKeyTask")
    parser.add_settings(Effort)
    parser.add_argument("--workers", type=int, help="processes (default: one per core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    return parser


def get_reader_options(options: Namespace, is_graph_problem: bool = False) -> dict[str, Any]:
    applicable: tuple[str, ...] = _GRAPH_FLAGS if is_graph_problem else _SEQUENCE_FLAGS
    applicable = () if options.task else ("format", "encoding", *applicable)
    for name in (name for name in _SEQUENCE_FLAGS + _GRAPH_FLAGS if name not in applicable):
        flag = "--" + name.replace("_", "-")
        require(not getattr(options, name, None), f"{flag} does not apply to this problem's files")
    return {name: getattr(options, name) for name in applicable}


def _get_default_methods(options: Namespace) -> list[str]:
    if options.task:
        return [f"{name}=brkga:{name}" for name in create_task(options.task).rules()]
    return ["auto", "brkga"] if options.problem == "square" else ["auto"]


def main(arguments: list[str]) -> None:
    parser = create_experiment_parser("evaluate", __doc__, [*FORMATS, *GRAPH_FORMATS])
    parser.add_argument("--problem", choices=PROBLEMS, default="square", help="default: square")
    parser.add_argument("--methods", nargs="+", metavar="[LABEL=]METHOD", help=_METHODS_HELP)
    parser.add_argument("--baseline", metavar="LABEL", help="test against it (default: the first)")
    parser.add_argument("--seeds", type=int, default=1, help="runs per method and instance")
    parser.add_argument("--beam-width", type=int)
    parser.add_argument("--brkga", help="BRKGA's parameters: a preset, or a file from lcsqs tune")
    parser.add_output_directory("--out", WRITTEN_FILES, required=True)
    options = parser.parse_args(arguments)
    summary = Path(options.out, SUMMARY)
    try:
        evaluate(
            options.instances,
            options.methods or _get_default_methods(options),
            options.out,
            options.seeds,
            create_settings(Effort, options),
            create_settings(ExecutorConfig, options),
            options.beam_width,
            options.brkga,
            problem=options.problem,
            task=options.task,
            baseline=options.baseline,
            reading=get_reader_options(
                options, is_graph_problem="dimacs" in PROBLEMS[options.problem].input_formats
            ),
        )
    except RunsFailed as failure:
        if failure.rows:
            print(summary.read_text("utf-8"), end="")
        raise
    print(summary.read_text("utf-8"), end="")
