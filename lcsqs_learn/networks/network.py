"""The wrapper around a user's module: input standardisation, and access to flat weights."""

import hashlib
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcsqs.models.predictors import Mlp, PooledMlp, Predictor
from lcsqs.runtime.arrays import Floats
from lcsqs_learn.networks.batches import PaddedInputs, split_rows
from lcsqs_learn.networks.dense import (
    Pooled,
    export_layers,
    forward_population,
    has_custom_forward,
    import_layers,
)

_MIN_STD = 1e-9  # A feature with a smaller standard deviation is not scaled.
# Over all candidates. Above it, a loop is as fast and uses less memory.
_MAX_BATCHED_ROWS = 200_000


class Network(nn.Module):
    """`body` gets the standardised features of one instance.

    If its `forward` has a parameter `padding_mask`, it gets a padded batch of instances instead.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, body: nn.Module, features: int) -> None:
        super().__init__()
        self._set_body(body)
        # An embedding takes integer codes, which must not be standardised.
        self.has_embedding = any(isinstance(part, nn.Embedding) for part in body.modules())
        dtype = next((weights.dtype for weights in body.parameters()), torch.float32)
        self.register_buffer("mean", torch.zeros(features, dtype=dtype))
        self.register_buffer("std", torch.ones(features, dtype=dtype))
        # Set by the task: the header of a model file, and the factory of the solver's guide.
        self.description: dict[str, Any] | None = None
        self.make_guide: Callable[[Predictor], Any] | None = None

    def _set_body(self, body: nn.Module) -> None:
        self.body = body
        self.takes_batches = "padding_mask" in inspect.signature(body.forward).parameters

    def forward(self, features: Tensor) -> Tensor:
        if not self.takes_batches:
            return self.body(self._standardise(features))
        no_padding = torch.zeros_like(features[None, ..., 0], dtype=torch.bool)
        return self.body(self._standardise(features[None]), padding_mask=no_padding)[0]

    def _standardise(self, features: Tensor) -> Tensor:
        if features.is_floating_point() or not self.has_embedding:
            return (features.to(self.mean.dtype) - self.mean) / self.std
        return features

    @property
    def is_row_wise(self) -> bool:
        """Whether each row's outputs are known to depend only on that row."""
        return isinstance(self.to_numpy_model(), Mlp)

    def select_batch_forward(self, example: Tensor) -> Callable[[PaddedInputs], list[Tensor]]:
        """Return the function with the fewest forward calls that gives each instance's outputs."""
        if self.takes_batches:
            return self._forward_padded
        if self.is_row_wise:
            return self._forward_rows
        return partial(self._forward_instances, can_vmap=self._supports_vmap(example))

    def _forward_padded(self, batch: PaddedInputs) -> list[Tensor]:
        features = self._standardise(batch.features).masked_fill(batch.padding_mask[..., None], 0)
        return batch.unpad(self.body(features, padding_mask=batch.padding_mask))

    def _forward_rows(self, batch: PaddedInputs) -> list[Tensor]:
        return split_rows(self(batch.features[~batch.padding_mask]), batch.shapes)

    def _forward_instances(self, batch: PaddedInputs, can_vmap: bool) -> list[Tensor]:
        """Padding would change the outputs of a module that is written for one instance."""
        # Inside vmap, autocast has no effect.
        is_mixed_precision = torch.is_autocast_enabled(batch.features.device.type)
        if can_vmap and not (is_mixed_precision or batch.padding_mask.any()):
            return list(torch.vmap(self, randomness="different")(batch.features))
        return [
            self(features[*map(slice, shape)])
            for features, shape in zip(batch.features, batch.shapes)
        ]

    def _supports_vmap(self, example: Tensor) -> bool:
        """Branches on values, recurrent layers and batch normalisation are not supported."""
        state = self.copy_state()
        try:
            with warnings.catch_warnings(action="error"):  # A missing batching rule only warns.
                torch.vmap(self.train(), randomness="different")(example[None])
        except RuntimeError, UserWarning:
            return False
        finally:
            self.load_state_dict(state)
        return True

    @contextmanager
    def evaluation_mode(self) -> Iterator[None]:
        training = self.training
        try:
            with torch.no_grad():
                self.eval()
                yield
        finally:
            self.train(training)

    @property
    def has_statistics(self) -> bool:
        return bool(self.mean.any() or (self.std != 1).any())

    def fit_standardisation(self, inputs: Sequence[Floats]) -> None:
        def iterate_rows() -> Iterator[Floats]:
            return (np.asarray(part).reshape(-1, len(self.mean)).astype(float) for part in inputs)

        count = sum(int(np.prod(part.shape[:-1])) for part in inputs)
        mean = sum(part.sum(axis=0) for part in iterate_rows()) / count
        std = np.sqrt(sum(((part - mean) ** 2).sum(axis=0) for part in iterate_rows()) / count)
        self.set_statistics(np.asarray(mean), np.where(std > _MIN_STD, std, 1))

    def set_statistics(self, mean: Floats, std: Floats) -> None:
        self.mean.copy_(torch.tensor(mean))
        self.std.copy_(torch.tensor(std))

    def get_trainable_parameters(self) -> dict[str, nn.Parameter]:
        return {name: weights for name, weights in self.named_parameters() if weights.requires_grad}

    def get_flat_weights(self) -> Floats:
        vector = nn.utils.parameters_to_vector(self.get_trainable_parameters().values())
        return vector.numpy(force=True).astype(np.float64)

    def _unflatten_weights(self, flat: Floats) -> dict[Tensor, Tensor]:
        """Split `flat` into the values of each trainable parameter, keeping its leading axes."""
        trainable = self.get_trainable_parameters()
        parts = torch.tensor(flat).split([weights.numel() for weights in trainable.values()], -1)
        return {
            weights: part.reshape(*flat.shape[:-1], *weights.shape).to(weights)
            for weights, part in zip(trainable.values(), parts)
        }

    @torch.no_grad()
    def set_flat_weights(self, flat: Floats) -> None:
        for weights, part in self._unflatten_weights(flat).items():
            weights.copy_(part)

    def copy_state(self) -> dict[str, Tensor]:
        return {
            name: value.detach().to("cpu", copy=True) for name, value in self.state_dict().items()
        }

    def iterate_weights(self, candidates: Floats) -> Iterator[None]:
        """Load each row of `candidates` in turn, and finally restore the original weights."""
        original = self.get_flat_weights()
        try:
            for flat in candidates:
                self.set_flat_weights(flat)
                yield
        finally:
            self.set_flat_weights(original)

    def predict_population(self, candidates: Floats, inputs: Sequence[Floats]) -> list[Floats]:
        """Return, per input, the outputs under each weight vector in `candidates`."""
        tensors = [torch.from_numpy(part).to(self.mean.device) for part in inputs]
        row_count = len(candidates) * sum(part.size // part.shape[-1] for part in inputs)
        have_equal_shapes = len({part.shape[1:] for part in inputs}) == 1
        with self.evaluation_mode():
            if have_equal_shapes and row_count <= _MAX_BATCHED_ROWS and self.is_row_wise:
                standardised = self._standardise(torch.cat(tensors))
                batched = forward_population(
                    self.body, self._unflatten_weights(candidates), standardised
                )
                return [
                    part.numpy(force=True) for part in batched.split([*map(len, tensors)], dim=1)
                ]
            per_candidate = [
                [self(tensor).numpy(force=True) for tensor in tensors]
                for _ in self.iterate_weights(candidates)
            ]
            return [np.stack(outputs) for outputs in zip(*per_candidate)]

    def to_numpy_model(self) -> Mlp | PooledMlp | None:
        """Return the equivalent NumPy model, or None unless all layers are dense."""
        if type(self).forward is not Network.forward or any(
            map(has_custom_forward, self.modules())
        ):
            return None
        mean, std = (
            values.numpy(force=True).astype(np.float64) for values in (self.mean, self.std)
        )
        if type(self.body) is Pooled:
            encoder, head = export_layers(self.body.encoder), export_layers(self.body.head)
            return PooledMlp(mean, std, encoder, head) if encoder and head else None
        layers = export_layers(self.body)
        return Mlp(mean, std, layers) if layers else None

    def load_numpy_model(self, stored: Mlp | PooledMlp) -> None:
        """Replace the layers, weights and input statistics with those of `stored`."""
        dtype = self.mean.dtype
        self._set_body(
            import_layers(stored.layers, dtype)
            if isinstance(stored, Mlp)
            else Pooled(import_layers(stored.encoder, dtype), import_layers(stored.head, dtype))
        )
        self.set_statistics(stored.mean, stored.std)

    def to_predictor(self) -> Predictor:
        """Return the function that an export of the current weights computes."""
        return self.to_numpy_model() or TorchPredictor(self)

    def as_guide(self) -> Any:
        """Return a guide for the solver that runs this module instead of a model file."""
        predictor = TorchPredictor(self)
        return self.make_guide(predictor) if self.make_guide else predictor


@dataclass(frozen=True, eq=False)
class TorchPredictor(Predictor):
    network: Network

    @property
    def parameter_count(self) -> int:
        stored = self.network.to_numpy_model()
        return (
            stored.parameter_count if stored else sum(w.numel() for w in self.network.parameters())
        )

    def __call__(self, inputs: Floats) -> Floats:
        with self.network.evaluation_mode():
            return self.network(torch.from_numpy(inputs).to(self.network.mean.device)).numpy(
                force=True
            )

    def to_json(self) -> dict[str, Any]:
        from lcsqs_learn.networks.fingerprints import fingerprint_module

        return {"module": fingerprint_module(self.network), "state": hash_state(self.network)}


def hash_state(module: nn.Module) -> str:
    values = (tensor.numpy(force=True).tobytes() for tensor in module.state_dict().values())
    return hashlib.sha256(b"".join(values)).hexdigest()[:16]
