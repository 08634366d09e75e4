"""A run's row in TensorBoard's HParams: its current settings and its status."""

import dataclasses
import typing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2

from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.runs.event_writer import EventWriter
from lcsqs_learn.training import charts
from lcsqs_learn.training.setup import RunSetup

# TensorBoard keeps the first settings that it reads. So they have a file that sorts before the
# other event files, and that each call of `train` replaces.
_FILE_SUFFIX = "0.hparams"
_NUMBER, _TEXT = api_pb2.DATA_TYPE_FLOAT64, api_pb2.DATA_TYPE_STRING


def _iterate_settings(settings: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield each setting's name, type and value. Its type must be the same in every run."""
    for field in dataclasses.fields(settings):
        name, value = prefix + field.name, getattr(settings, field.name)
        is_union = typing.get_origin(field.type) is typing.Union
        types = set(typing.get_args(field.type)) if is_union else {field.type}
        if dataclasses.is_dataclass(value):
            yield from _iterate_settings(value, f"{name}.")
        elif types & {int, float} and str not in types:
            yield name, _NUMBER, fmean(value) if isinstance(value, list) else value
        elif name not in vars(ExecutorConfig()):
            yield name, _TEXT, value if value is None else str(value)


def _add_plugin_data(writer: EventWriter, tag: str, **content: Any) -> None:
    data = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(**content))
    writer.add(Summary(value=[Summary.Value(tag=tag, metadata=data)]))


def _log_status(writer: EventWriter, status: int) -> None:
    _add_plugin_data(writer, metadata.SESSION_END_INFO_TAG, session_end_info={"status": status})
    writer.flush()


@contextmanager
def log_session(setup: RunSetup, directory: Path) -> Iterator[None]:
    """Log the settings, and then success or failure. A killed run keeps the status unknown."""
    writer = EventWriter(directory, _FILE_SUFFIX)
    # HParams shows the first five columns in ASCII order, so these are capitalised.
    settings = [
        ("Strategy", _TEXT, setup.provenance["strategy"]),
        ("Seed", _NUMBER, setup.config.seed),
        ("Weights", _NUMBER, len(setup.network.get_flat_weights())),
        ("Instances", _NUMBER, len(setup.sets.samples["training"])),
        ("Task", _TEXT, setup.provenance["task"]),
        *_iterate_settings(setup.config),
    ]
    experiment = {
        "hparam_infos": [{"name": name, "type": kind} for name, kind, _ in settings],
        "metric_infos": [{"name": {"tag": tag}} for tag in (charts.TEST, charts.BEST)],
    }
    values = {
        name: {"number_value" if kind == _NUMBER else "string_value": value}
        for name, kind, value in settings
        if value is not None
    }
    _add_plugin_data(writer, metadata.EXPERIMENT_TAG, experiment=experiment)
    _add_plugin_data(
        writer, metadata.SESSION_START_INFO_TAG, session_start_info={"hparams": values}
    )
    writer.path.unlink(missing_ok=True)
    writer.flush()
    try:
        yield
    except BaseException:
        with suppress(OSError):  # The disk may be full, which the first exception reports.
            _log_status(writer, api_pb2.STATUS_FAILURE)
        raise
    _log_status(writer, api_pb2.STATUS_SUCCESS)
