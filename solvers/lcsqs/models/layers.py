"""Dense layers in NumPy, and their representation in a model file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcsqs.io.model_files import to_checked_array
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import require, require_choice

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
}


@dataclass(frozen=True, eq=False)
class Layer:
    weight: Floats  # [output, input]
    bias: Floats
    activation: str

    def to_json(self) -> dict[str, Any]:
        weight, bias = self.weight.tolist(), self.bias.tolist()
        return {"weight": weight, "bias": bias, "activation": self.activation}


def read_layers(stored: Any, inputs: int, outputs: int | None) -> tuple[Layer, ...]:
    layers = []
    for number, entry in enumerate(stored, 1):
        weight = to_checked_array(f"the weight of layer {number}", entry["weight"], None, inputs)
        inputs = len(weight)
        bias = to_checked_array(f"the bias of layer {number}", entry["bias"], inputs)
        require_choice("activation", entry["activation"], ACTIVATIONS)
        layers.append(Layer(weight, bias, entry["activation"]))
    require(layers and outputs in (None, inputs), f"the last layer must have {outputs} outputs")
    return tuple(layers)


def read_statistics(document: dict[str, Any], inputs: int) -> tuple[Floats, Floats]:
    """Return the means and standard deviations that standardise a model's inputs."""
    mean, std = (to_checked_array(key, document[key], inputs) for key in ("mean", "std"))
    require((std > 0).all(), "std must be positive")
    return mean, std


def apply_layers(layers: Sequence[Layer], values: Floats) -> Floats:
    shape = values.shape[:-1]
    values = values.reshape(-1, values.shape[-1])
    for layer in layers:
        weight, bias = layer.weight.astype(values.dtype), layer.bias.astype(values.dtype)
        values = ACTIVATIONS[layer.activation](values @ weight.T + bias)
    return values.reshape(*shape, -1)
