"""Export the model with the best validation value of a training run."""

from lcsqs.cli.arguments import Parser
from lcsqs_learn.runs.directory import RUN_FILES


def main(arguments: list[str]) -> None:
    parser = Parser("export", __doc__)
    parser.add_input_directory("run", RUN_FILES, help="the run's directory")
    parser.add_output(
        "--out",
        "MODEL",
        required=True,
        help="a .json file, or .onnx for a network with other than dense layers",
    )
    options = parser.parse_args(arguments)
    from lcsqs_learn.training.export import export

    export(options.run, options.out)
