"""Export of modules as ONNX graphs.

A module is traced once, when its run starts. The graph keeps the parameter names, so later weights
can be inserted without the module's code.
"""

import copy
import json
import logging
import warnings
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lcsqs.models.predictors import ONNX_KEY, OnnxGraph
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, format_missing_extra
from lcsqs_learn.networks.network import Network, TorchPredictor

_TOLERANCE = 1e-3
_WRAPPER_NAME = "network"  # A prefix for parameter names, which could clash with operation names.


class ExportError(InputError):
    """The module cannot be converted to a form that the solver can run."""


def trace_module(network: Network, examples: Sequence[Floats]) -> bytes:
    """Return the module's graph, verified against the module's outputs on `examples`."""
    if not all(map(find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise ExportError(format_missing_extra("exporting this module", "onnx"))
    axes = range(examples[0].ndim - 1)
    # Torch treats an axis of length 1 as constant.
    example = np.tile(examples[0], [1 + (examples[0].shape[axis] == 1) for axis in axes] + [1])
    tensor = torch.from_numpy(example)
    disabled = logging.root.manager.disable
    try:
        wrapper = torch.nn.Sequential(OrderedDict({_WRAPPER_NAME: copy.deepcopy(network)}))
        logging.disable(logging.ERROR)  # The exporter warns about packages that it does not need.
        with warnings.catch_warnings(action="ignore"):
            program: Any = torch.onnx.export(
                wrapper.float().eval(),  # ONNX Runtime lacks many float64 kernels.
                (tensor.float() if tensor.is_floating_point() else tensor,),
                dynamic_shapes=(dict.fromkeys(axes, torch.export.Dim.AUTO),),
                dynamo=True,
                optimize=False,
                verbose=False,
            )
    except Exception as error:  # Tracing runs the user's code, which may raise anything.
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise ExportError(f"ONNX cannot express this module: {cause}") from None
    finally:
        logging.disable(disabled)
    graph = _strip_metadata(program.model_proto).SerializeToString()
    check_graph(graph, network, examples)
    return graph


def _strip_metadata(model: Any) -> Any:
    """The exporter stores local source paths and lines on every node."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model


def check_graph(graph: bytes, network: Network, examples: Sequence[Floats]) -> None:
    """Raise ExportError unless the graph, with the network's weights, reproduces its outputs."""
    exported = OnnxGraph(insert_weights(graph, network.state_dict(), {}))
    for inputs in examples:
        expected = TorchPredictor(network)(inputs)
        try:
            actual = exported(inputs)
        except InputError as error:
            raise ExportError(f"the module's ONNX graph cannot be used: {error}") from None
        tolerance = _TOLERANCE * max(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1)
        if actual.shape != expected.shape or not np.allclose(actual, expected, 0, tolerance):
            raise ExportError("the module's ONNX graph and the module give different outputs")


def _get_parameter_name(initializer: Any) -> str:
    return initializer.name.removeprefix(f"{_WRAPPER_NAME}.")


def insert_weights(graph: bytes, state: Mapping[str, Tensor], document: Mapping[str, Any]) -> bytes:
    """Return the content of a model file: `graph` with the weights in `state`."""
    import onnx

    model = onnx.load_model_from_string(graph)
    for stored in model.graph.initializer:
        if (
            stored.name.startswith(f"{_WRAPPER_NAME}.")
            and (name := _get_parameter_name(stored)) in state
        ):
            values = state[name].numpy().astype(onnx.numpy_helper.to_array(stored).dtype)
            stored.CopyFrom(onnx.numpy_helper.from_array(values, stored.name))
    onnx.helper.set_model_props(model, {ONNX_KEY: json.dumps(document, allow_nan=False)})
    return model.SerializeToString()


def load_weights(network: Network, graph: OnnxGraph) -> None:
    """Load the weights of an exported graph into a module of the same architecture."""
    import onnx

    initializers = onnx.load_model_from_string(graph.content).graph.initializer
    stored = {_get_parameter_name(part): onnx.numpy_helper.to_array(part) for part in initializers}
    for name, weights in network.named_parameters():
        if name not in stored or stored[name].shape != weights.shape:
            raise InputError(
                f"warm_start: the model lacks the weights {name} of shape {tuple(weights.shape)}; "
                "pass the module that it was exported from as `network`"
            )
    state = {name: torch.tensor(stored[name]) for name in network.state_dict() if name in stored}
    network.load_state_dict(state, strict=False)


def describe_model(network: Network, graph: bytes | str) -> dict[str, Any] | str:
    """Return the content of a model file: the dense layers, or else the traced `graph`.

    If the module has neither, `graph` is an error message, which is returned.
    """
    description = dict(network.description or {})
    if numpy_model := network.to_numpy_model():
        return description | numpy_model.to_json()
    if isinstance(graph, str):
        return graph
    return description | {
        "weights": network.to_predictor().parameter_count,
        "graph": torch.from_numpy(np.frombuffer(graph, np.uint8).copy()),
    }
