"""Train a model that guides a search. The same command resumes an interrupted run."""

import shlex
from collections.abc import Sequence

from lcsqs.cli.arguments import Parser
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import InputError
from lcsqs_learn.cli.config_arguments import parse_config_arguments
from lcsqs_learn.runs.directory import WRITTEN_FILES
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.tasks.registry import build_config, describe_ignored_flags


def _load_config(sources: Sequence[str], flags: Sequence[str]) -> BaseTrainConfig:
    config = build_config(sources, flags)
    if message := describe_ignored_flags([config], flags):
        raise InputError(message)
    return config


def main(arguments: list[str]) -> None:
    config, output_directory = parse_config_arguments(
        Parser("train", __doc__),
        arguments,
        _load_config,
        "the run's directory",
        writes=WRITTEN_FILES,
    )
    from lcsqs_learn.training.train import train

    print(train(config, output_directory))
    quoted_directory = escape_control_characters(shlex.quote(output_directory))
    print(f"  curves    tensorboard --logdir {quoted_directory}")
