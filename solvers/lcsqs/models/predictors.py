"""Trained networks as functions of NumPy arrays, and their files. None of them needs PyTorch."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lcsqs.io.model_files import PathLike, read_json
from lcsqs.models.layers import Layer, apply_layers, read_layers, read_statistics
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require

ONNX_SUFFIX = ".onnx"
ONNX_KEY = "lcsqs"  # The metadata entry of an ONNX file that holds the model's JSON document.
_WORK_PER_MULTIPLICATION = 7e-11  # Per weight and input row.
# The key of external tensor data, after the last byte of its length.
_EXTERNAL_DATA = re.compile(rb"[\x00\x08]location")


class Predictor(ABC):
    """A network with its input standardisation. The last axis of the input holds the features."""

    @property
    @abstractmethod
    def parameter_count(self) -> int: ...

    @abstractmethod
    def __call__(self, inputs: Floats) -> Floats: ...

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def estimate_work(self, row_count: int) -> float:
        """Return the nominal seconds for `row_count` input rows."""
        return _WORK_PER_MULTIPLICATION * self.parameter_count * row_count


def _count_parameters(layers: tuple[Layer, ...]) -> int:
    return sum(layer.weight.size + layer.bias.size for layer in layers)


def _standardise(inputs: Floats, mean: Floats, std: Floats) -> Floats:
    dtype = np.result_type(inputs, np.float32)
    return (inputs - mean.astype(dtype)) / std.astype(dtype)


@dataclass(frozen=True, eq=False)
class Mlp(Predictor):
    """A multilayer perceptron, applied to each input row."""

    mean: Floats
    std: Floats
    layers: tuple[Layer, ...]

    @property
    def parameter_count(self) -> int:
        return _count_parameters(self.layers)

    def __call__(self, inputs: Floats) -> Floats:
        return apply_layers(self.layers, _standardise(inputs, self.mean, self.std))

    def to_json(self) -> dict[str, Any]:
        layers = [layer.to_json() for layer in self.layers]
        return {"mean": self.mean.tolist(), "std": self.std.tolist(), "layers": layers}


@dataclass(frozen=True, eq=False)
class PooledMlp(Predictor):
    """An MLP with pooling, for inputs of shape [string, position, feature].

    `encoder` embeds each position. `head` scores the embedding, concatenated with its maximum over
    the string and with the mean of those maxima over all strings.
    """

    mean: Floats
    std: Floats
    encoder: tuple[Layer, ...]
    head: tuple[Layer, ...]

    @property
    def parameter_count(self) -> int:
        return _count_parameters(self.encoder + self.head)

    def __call__(self, inputs: Floats) -> Floats:
        encoded = apply_layers(self.encoder, _standardise(inputs, self.mean, self.std))
        string_maxima = encoded.max(axis=1, keepdims=True)
        pools = np.broadcast_arrays(
            encoded, string_maxima, string_maxima.mean(axis=0, keepdims=True)
        )
        return apply_layers(self.head, np.concatenate(pools, axis=2))

    def to_json(self) -> dict[str, Any]:
        return {
            "mean": self.mean.tolist(),
            "std": self.std.tolist(),
            "encoder": [layer.to_json() for layer in self.encoder],
            "head": [layer.to_json() for layer in self.head],
        }


@dataclass(frozen=True, eq=False)
class OnnxGraph(Predictor):
    """A network of any architecture, run by ONNX Runtime on one thread."""

    content: bytes

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return OnnxGraph, (self.content,)

    @cached_property
    def session(self) -> Any:
        try:
            import onnxruntime
        except ImportError:
            raise InputError(
                "an ONNX model needs the extra [onnx]: pip install onnxruntime"
            ) from None
        onnxruntime.disable_telemetry_events()  # In case it was imported before this package.
        require(not _EXTERNAL_DATA.search(self.content), "the model points at other files")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Errors arrive as exceptions, so nothing needs to be logged.
        options.log_severity_level = 4
        try:
            return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions share no base class.
            raise InputError(f"not a valid ONNX model: {' '.join(str(error).split())}") from None

    @cached_property
    def document(self) -> dict[str, Any]:
        metadata = self.session.get_modelmeta().custom_metadata_map
        require(ONNX_KEY in metadata, "this ONNX model was not written by lcsqs")
        return dict(json.loads(metadata[ONNX_KEY]))

    @property
    def parameter_count(self) -> int:
        return int(self.document["weights"])

    def __call__(self, inputs: Floats) -> Floats:
        feed = inputs.astype(np.float32, copy=False) if inputs.dtype.kind == "f" else inputs
        name = self.session.get_inputs()[0].name
        try:
            return self.session.run(None, {name: feed})[0]
        except Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"the model fails on inputs of shape {inputs.shape}: {cause}"
            ) from None

    def to_json(self) -> dict[str, Any]:
        return {"onnx": hashlib.sha256(self.content).hexdigest()}


def read_model(path: PathLike) -> dict[str, Any]:
    """Return the document of a JSON or ONNX model file."""
    if Path(path).suffix.lower() != ONNX_SUFFIX:
        return read_json(path)
    graph = OnnxGraph(Path(path).read_bytes())
    try:
        return graph.document | {"graph": graph}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: {error}") from None


def read_predictor(
    document: dict[str, Any], inputs: int | None = None, outputs: int | None = None
) -> Predictor:
    """Return the document's network, and check its input and output widths if they are given."""
    if isinstance(document.get("graph"), OnnxGraph):
        return document["graph"]
    inputs = inputs or len(document["mean"])
    mean, std = read_statistics(document, inputs)
    if "encoder" not in document:
        return Mlp(mean, std, read_layers(document["layers"], inputs, outputs))
    encoder = read_layers(document["encoder"], inputs, None)
    head = read_layers(document["head"], 3 * len(encoder[-1].bias), outputs)
    return PooledMlp(mean, std, encoder, head)
