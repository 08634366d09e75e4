"""Padded batches of instances of different sizes."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from torch import Tensor


class PaddedInputs(NamedTuple):
    features: Tensor  # [instance, *axes, feature], with each axis as long as its longest.
    padding_mask: Tensor  # [instance, *axes], True in the padding.
    shapes: list[list[int]]  # Each instance's own axes.

    def unpad(self, outputs: Tensor) -> list[Tensor]:
        """Return each instance's part of `outputs`, whose leading axes are those of the mask."""
        sizes = zip(outputs.shape[1:], self.padding_mask.shape[1:])
        axis_count = len(list(takewhile(lambda pair: pair[0] == pair[1], sizes)))
        is_real = ~self.padding_mask
        rows = outputs[is_real.reshape(*is_real.shape[: 1 + axis_count], -1).any(dim=-1)]
        return split_rows(rows, [shape[:axis_count] for shape in self.shapes])


def pad_inputs(inputs: Sequence[Tensor]) -> PaddedInputs:
    shapes = [list(tensor.shape[:-1]) for tensor in inputs]
    padded_shape = len(inputs), *map(max, zip(*shapes))
    features = inputs[0].new_zeros(*padded_shape, inputs[0].shape[-1])
    padding_mask = torch.ones(padded_shape, dtype=torch.bool)
    for index, (tensor, shape) in enumerate(zip(inputs, shapes)):
        region: Any = index, *map(slice, shape)
        features[region], padding_mask[region] = tensor, False
    return PaddedInputs(features, padding_mask, shapes)


def split_rows(rows: Tensor, shapes: Sequence[Sequence[int]]) -> list[Tensor]:
    """Split the first axis of `rows` into consecutive parts, and reshape it to `shapes`."""
    parts = rows.split([math.prod(shape) for shape in shapes])
    return [part.reshape((*shape, *rows.shape[1:])) for part, shape in zip(parts, shapes)]
