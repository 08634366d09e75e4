"""Conversion of a checkpoint or a module to a model file, and of a checkpoint to a module."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from torch import nn

from lcsqs.io.model_files import PathLike, create_document, open_atomic, save_document
from lcsqs.io.overwriting import check_outputs
from lcsqs.models.predictors import ONNX_SUFFIX, read_predictor
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.configuration import build_settings
from lcsqs_learn.networks.network import Network
from lcsqs_learn.networks.onnx_files import describe_model, insert_weights, trace_module
from lcsqs_learn.objective import Objective
from lcsqs_learn.runs.directory import RUN_FILES
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.tasks.registry import TASKS, create_task, load_config
from lcsqs_learn.tasks.task import Task
from lcsqs_learn.training.checkpoints import BEST, LAST, load_latest_checkpoint, read_checkpoint
from lcsqs_learn.training.initialization import (
    check_network,
    configure_task,
    create_initial_network,
    encode_sample,
)
from lcsqs_learn.training.splits import generate_set


def _load_run_checkpoint(run: PathLike) -> dict[str, Any]:
    directory = Path(run)
    if (directory / BEST).is_file():
        read_checkpoint(directory / BEST)  # Report corruption of the file that users keep.
    checkpoint = load_latest_checkpoint(directory) if directory.is_dir() else None
    if checkpoint is None:
        raise InputError(f"{run}: not a training run, or it has no {LAST} yet")
    return checkpoint


def export(run: PathLike, out: PathLike) -> Path:
    """Write the weights that were best on validation, of a finished or an unfinished run.

    Dense layers go into a JSON file. Any other network goes into a file whose name ends in .onnx.
    """
    check_outputs([out], [file for pattern in RUN_FILES for file in Path(run).glob(pattern)])
    checkpoint = _load_run_checkpoint(run)
    if isinstance(checkpoint["model"], str):
        raise InputError(f"{run}: {checkpoint['model']}")
    return _write_checkpoint_model(checkpoint, Path(out))


def write_run_model(checkpoint: dict[str, Any], directory: Path) -> Path:
    return _write_checkpoint_model(
        checkpoint, directory / f"model{_get_suffix(checkpoint['model'])}"
    )


def _get_suffix(model: dict[str, Any]) -> str:
    return ONNX_SUFFIX if "graph" in model else ".json"


def _write_checkpoint_model(checkpoint: dict[str, Any], path: Path) -> Path:
    state, provenance = checkpoint["standing"], checkpoint["provenance"]
    sign = Objective(**provenance.get("objective", {})).sign
    provenance = provenance | {
        "seed": provenance["config"]["seed"],
        "validation": sign * state["best_validation"],
        "epoch": state["best_epoch"],
        **{key: state[key] for key in ("evaluations", "seconds", "stop_reason")},
    }
    return _write_model(checkpoint["model"], checkpoint.get("best_state", {}), provenance, path)


def _write_model(
    model: dict[str, Any], weights: dict[str, Any], provenance: dict[str, Any], path: Path
) -> Path:
    content = dict(model)
    model_format, graph = content.pop("format"), content.pop("graph", None)
    require(
        (path.suffix.lower() == ONNX_SUFFIX) == (graph is not None),
        f"{path}: this network is stored as {'JSON' if graph is None else 'ONNX'}; "
        f"name the file {path.with_suffix(_get_suffix(model)).name}",
    )
    if graph is None:
        save_document(path, model_format, content, provenance)
        return path
    document = create_document(model_format, content, provenance)
    serialized = insert_weights(graph.numpy().tobytes(), weights, document)
    with open_atomic(path) as file:
        file.write(serialized)
    return path


def export_network(
    module: nn.Module,
    path: PathLike,
    config: BaseTrainConfig | PathLike,
    *,
    task: Task | None = None,
    samples: Sequence[Any] | None = None,
) -> Path:
    """Write a module that was trained elsewhere as a model file, and return the file's path.

    Args:
        module: It gets the task's features unscaled, unless it is a wrapper such as `CutNetwork`.
        path: The model file. Its suffix becomes .json for dense layers, and .onnx otherwise.
        config: Settings, a preset's name or a YAML file, which select the task and its features.
        task: Your own problem, instead of the one that the config names.
        samples: Instances on which the export is checked; by default two generated ones.
    """
    config = config if isinstance(config, BaseTrainConfig) else load_config(config, task=task)
    require(isinstance(module, nn.Module), "module must be a torch module")
    task = configure_task(config, task, module, None)
    samples = samples or generate_set(task, replace(config.validation, count=2))
    examples = [encode_sample(task, sample) for sample in samples]
    network = create_initial_network(task, examples[0].shape[-1], copy.deepcopy(module), None)
    check_network(network, task, samples[0], examples[0])
    model = describe_model(
        network, "" if network.to_numpy_model() else trace_module(network, examples)
    )
    assert isinstance(model, dict)
    requested = Path(path)
    has_model_suffix = requested.suffix.lower() in (".json", ONNX_SUFFIX)
    stem = requested.stem if has_model_suffix else requested.name
    output_path = requested.with_name(stem + _get_suffix(model))
    require(
        output_path == requested or not (has_model_suffix and output_path.exists()),
        f"this network would be stored as {output_path}, which exists; pass it to replace it",
    )
    provenance = {"config": config.to_dict_without_executor(), "objective": asdict(task.objective)}
    return _write_model(model, network.state_dict(), provenance, output_path)


def load_network(
    run: PathLike,
    network: nn.Module | None = None,
    task: Task | None = None,
    *,
    initial: bool = False,
) -> Network:
    """Return a run's best weights and input statistics, in a module that can be trained further.

    Pass the `network` and the `task` that the run was given, unless the network is dense layers.
    With `initial`, the weights are those that the run started from.
    """
    checkpoint = _load_run_checkpoint(run)
    values, model = checkpoint["provenance"]["config"], checkpoint["model"]
    # A checkpoint must not choose a file to execute.
    require(task or values.get("task", "cuts") in TASKS, f"{run}: pass its task as `task`")
    task = task or create_task(values.get("task", "cuts"))
    config = build_settings(task.Config, values, source=str(run))
    start = dict(model, predictor=None) if isinstance(model, dict) else None
    if start and network is None and "graph" not in start and not initial:
        start["predictor"] = read_predictor(start)
    task = configure_task(config, task, network, start)
    loaded = create_initial_network(task, len(checkpoint["state_dict"]["mean"]), network, start)
    require(not initial or checkpoint["start_state"], f"{run}: its initial weights are not stored")
    if initial or not (start and start["predictor"]):
        state = checkpoint["start_state"] if initial else checkpoint.get("best_state")
        try:
            loaded.load_state_dict(state or checkpoint["state_dict"])
        except RuntimeError:
            raise InputError(f"{run}: pass the module that it trained as `network`") from None
        if "best_weights" in checkpoint:
            loaded.set_flat_weights(checkpoint["best_weights"].numpy())
    return loaded.eval()
