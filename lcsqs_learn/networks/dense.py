"""Modules of dense layers, which can be stored as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from lcsqs.models.layers import Layer

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}
_ACTIVATION_NAMES: dict[type, str] = {
    module_type: name for name, module_type in _ACTIVATIONS.items()
}


def create_mlp(widths: Sequence[int], output_activation: nn.Module | None = None) -> nn.Sequential:
    """Return linear layers with ReLU between them."""
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1], output_activation or nn.Identity())


class Pooled(nn.Module):
    """The torch form of `PooledMlp`: max pooling over positions, and mean pooling over strings."""

    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, features: Tensor, padding_mask: Tensor) -> Tensor:
        """`features` is [instance, string, position, feature]. Only whole strings are padding."""
        positions = self.encoder(features)
        strings = positions.amax(dim=2, keepdim=True)
        is_padding = padding_mask[:, :, :1, None]
        string_counts = (~is_padding).sum(dim=1, keepdim=True)
        means = strings.masked_fill(is_padding, 0).sum(dim=1, keepdim=True) / string_counts
        return self.head(torch.cat(torch.broadcast_tensors(positions, strings, means), dim=3))


def has_custom_forward(module: nn.Module) -> bool:
    """Return whether hooks or an instance attribute change the module's forward pass."""
    return bool(module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


def _iterate_layers(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential:
        for part in module:
            yield from _iterate_layers(part)
    elif type(module) not in (nn.Identity, nn.Dropout):
        yield module


def export_layers(module: nn.Module) -> tuple[Layer, ...] | None:
    """Return None unless the module is linear layers, each with at most one known activation."""
    layers: list[Layer] = []
    for part in _iterate_layers(module):
        if type(part) is nn.Linear:
            weight = part.weight.numpy(force=True).astype(np.float64)
            bias = np.zeros(len(weight)) if part.bias is None else np.array(part.bias.tolist())
            layers.append(Layer(weight, bias, "identity"))
        elif type(part) in _ACTIVATION_NAMES and layers and layers[-1].activation == "identity":
            layers[-1] = Layer(layers[-1].weight, layers[-1].bias, _ACTIVATION_NAMES[type(part)])
        else:
            return None
    return tuple(layers) or None


def forward_population(module: nn.Module, weights: Mapping[Tensor, Tensor], rows: Tensor) -> Tensor:
    """Return a dense module's outputs for several weight vectors, along a new first axis.

    `weights` maps each trainable parameter to its values in all candidates.
    """
    values = rows.reshape(-1, rows.shape[-1])
    for part in _iterate_layers(module):
        if isinstance(part, nn.Linear):
            values = values @ weights.get(part.weight, part.weight).mT
            if part.bias is not None:
                values = values + weights.get(part.bias, part.bias).unsqueeze(-2)
        else:
            values = part(values)
    return values.reshape(len(values), *rows.shape[:-1], -1)


def import_layers(layers: Sequence[Layer], dtype: torch.dtype) -> nn.Sequential:
    parts: list[nn.Module] = []
    for layer in layers:
        linear = nn.Linear(layer.weight.shape[1], len(layer.weight), dtype=dtype)
        linear.load_state_dict(
            {"weight": torch.tensor(layer.weight), "bias": torch.tensor(layer.bias)}
        )
        parts += [linear, _ACTIVATIONS.get(layer.activation, nn.Identity)()]
    return nn.Sequential(*parts)
