"""The initial task and network of a run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from torch import nn

from lcsqs.io.model_files import load_document, resolve_model_path
from lcsqs.models.loading import BASELINE_NAMES
from lcsqs.models.predictors import (
    Mlp,
    OnnxGraph,
    PooledMlp,
    read_model,
    read_predictor,
)
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.networks.network import Network
from lcsqs_learn.networks.onnx_files import load_weights
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.tasks.registry import create_task
from lcsqs_learn.tasks.task import Task, validate_inputs


def load_warm_start(config: BaseTrainConfig) -> dict[str, Any] | None:
    """Return the warm start's model document, with its network under the key `predictor`."""
    source = config.network.warm_start
    if source is None:
        return None
    require(
        source not in BASELINE_NAMES, f"warm_start: {source} is a baseline, not a trained model"
    )
    model_format = str(read_model(resolve_model_path(source, "guides")).get("format"))
    return load_document(source, "guides", {model_format: _add_predictor}, read_model)


def _add_predictor(document: dict[str, Any]) -> dict[str, Any]:
    return document | {"predictor": read_predictor(document)}


def configure_task(
    config: BaseTrainConfig,
    task: Task | None,
    module: nn.Module | None,
    model: Mapping[str, Any] | None,
) -> Task:
    task = task or create_task(config.task)
    require(isinstance(task, Task), f"task must be an instance of a Task, not {task!r}")
    require(
        isinstance(config, task.Config),
        f"this task needs a {task.Config.__name__}; pass the task to load_config too",
    )
    # Its architecture is rebuilt from the config.
    if model and isinstance(model["predictor"], OnnxGraph):
        hidden = model["provenance"]["config"]["network"]["hidden"]
        config = replace(config, network=replace(config.network, hidden=hidden))
    description = module.description if isinstance(module, Network) else None
    return task.with_config(config, description or model)


def create_initial_network(
    task: Task, features: int, module: nn.Module | None, model: Mapping[str, Any] | None
) -> Network:
    require(module is None or isinstance(module, nn.Module), "network must be a torch module")
    body = task.network(features) if module is None else module.cpu()
    network = body if isinstance(body, Network) else Network(body, features)
    network.description = {"format": task.FORMAT, **task.describe_model()}
    network.make_guide = task.create_guide
    predictor = model["predictor"] if model else None
    if isinstance(predictor, Mlp | PooledMlp):
        require(
            module is None, "warm_start would replace the layers of network; pass only one of them"
        )
        require(
            len(predictor.mean) == features,
            f"warm_start: the model reads {len(predictor.mean)} features, not {features}",
        )
        network.load_numpy_model(predictor)
    elif isinstance(predictor, OnnxGraph):
        load_weights(network, predictor)
    require(network.get_trainable_parameters(), "the module has no weights to train")
    return network


def encode_sample(task: Task, sample: Any) -> Floats:
    return validate_inputs(task.encode(task.prepare(sample)))


def check_network(network: Network, task: Task, sample: Any, inputs: Floats) -> None:
    """Check that the network accepts the sample's `inputs`, and the task its outputs."""
    require(
        len(network.mean) == inputs.shape[-1],
        f"the network reads {len(network.mean)} features, but the task gives {inputs.shape[-1]}",
    )
    try:
        outputs = network.to_predictor()(inputs)
    except (RuntimeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"the module fails on inputs of shape {inputs.shape}: {cause}") from error
    task.advice(task.prepare(sample), outputs)
