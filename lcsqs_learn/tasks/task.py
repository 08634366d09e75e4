"""The interface between a training run and a problem."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from lcsqs.io.sequences import read_sequences
from lcsqs.models.predictors import Predictor
from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import InputError, require
from lcsqs.square.generators import Sample, generate
from lcsqs_learn.objective import Objective
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.settings.strings import TrainConfig

if TYPE_CHECKING:
    from torch import Tensor, nn


class Outcome(NamedTuple):
    """An objective value, and the number of searches that it took."""

    value: float
    searches: int


class Task:
    """A network makes one prediction per instance, and a search uses it.

    The search's objective value is the training signal.

    A task must implement `encode` and `search`. The other methods have defaults for sets of
    strings. Each worker gets a copy of the task.
    """

    Config: ClassVar[type[BaseTrainConfig]] = TrainConfig  # A subclass can add a section.
    PRESET_DIRECTORY: ClassVar[str] = ""  # Of the presets that suit `Config`.
    objective = Objective("length", "maximize")
    FORMAT: ClassVar[str] = "lcsqs-network"  # Written into model files.
    default_warm_start: ClassVar[str | None] = None  # The default warm start when `folder` is set.
    outputs = 1  # The default network's outputs per row.
    standardises_features = True
    config: Any  # Set by `with_config`.

    def with_config(self, config: Any, model: Mapping[str, Any] | None) -> Task:
        """Return a copy for one run. `model` is the metadata of its warm start, if any."""
        task = copy.copy(self)
        task.config = config
        if model:
            for key, value in {"format": task.FORMAT, **task.describe_model()}.items():
                require(
                    model.get(key) == value,
                    f"the warm start's {key} is {model.get(key)!r}, but the task needs {value!r}",
                )
        return task

    # Instances

    def generate(self, shape: Any, rng: np.random.Generator) -> Any:
        """Return a random sample.

        `shape` is the config's `InstanceSet`, with one value per setting.
        """
        planted = max(int(shape.planted * shape.n + 1e-9), 1)
        return generate(shape.family, shape.n, shape.m, shape.symbols, planted, rng)

    def read(self, path: Path) -> Any:
        """Return the sample in one file of the config's `folder`."""
        sequences = read_sequences(path)
        return Sample(sequences.strings, ignore=sequences.ignore)

    def prepare(self, sample: Any) -> Any:
        """Return the instance that the other methods get. Workers cache it between searches."""
        return sample

    # The network

    def encode(self, instance: Any) -> Floats:
        """Return the network's input, with at least two axes and the features on the last."""
        raise NotImplementedError(f"{type(self).__name__} needs a method encode(instance)")

    def network(self, features: int) -> nn.Module:
        """Return the default module, used unless the caller passes one."""
        from lcsqs_learn.networks.dense import create_mlp

        return create_mlp([features, *self.config.network.hidden, self.outputs])

    def describe_model(self) -> dict[str, Any]:
        """Return the metadata of a model file, such as the names of the features."""
        return {}

    def create_guide(self, network: Predictor) -> Any:
        """Return the object that a solver takes for `network`."""
        return network

    # Searching

    def advice(self, instance: Any, outputs: Floats) -> Any:
        """Decode the network's outputs into the prediction that `search` gets."""
        return outputs

    def calls_model_in_solver(self, solver_config: Any) -> bool:
        """Return whether the search gets `create_guide(network)`, and runs it itself."""
        return False

    def search(self, instance: Any, prediction: Any, solver_config: Any) -> float | Outcome:
        """Return the objective value under the config's `fitness`, `validator` or `tester`."""
        raise NotImplementedError(
            f"{type(self).__name__} needs a method search(instance, prediction, solver_config)"
        )

    def search_batch(
        self, instance: Any, outputs: Floats, solver_config: Any
    ) -> Sequence[float | Outcome]:
        """Return the objective value for each output along the first axis."""
        return [self.search(instance, self.advice(instance, one), solver_config) for one in outputs]

    def rules(self) -> dict[str, Callable[[Any], Any]]:
        """Return the baselines by name, each a function from an instance to a prediction."""
        return {}

    def list_tester_variants(self) -> list[dict[str, Any]]:
        """Return changes to `config.tester`. Each method is tested with its best on validation."""
        return [{}]

    # Adam

    def label(self, sample: Any) -> Any:
        """Return a sample's label, in builtins and arrays. It is cached, so this may be slow."""
        raise InputError(
            f"adam needs labels, and {type(self).__name__} has no method label(sample)"
        )

    def get_label_settings(self) -> Any:
        """Return the settings that are part of the label cache's key, or None to disable it."""
        base_fields = {field.name for field in fields(TrainConfig)}
        return {
            key: value
            for key, value in self.config.to_dict_without_executor().items()
            if key not in base_fields
        }

    def check_labels(self, samples: Sequence[Any]) -> None:
        """Raise InputError if the training set cannot be labelled."""

    def create_example(self, sample: Any, label: Any, seed: int) -> tuple[Floats, Floats]:
        """Return the network's inputs, and the target for `loss`."""
        return self.encode(self.prepare(sample)), np.asarray(label)

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Return the loss of one example; by default the mean squared error."""
        return (outputs - target.reshape(outputs.shape)).square().mean()

    def compute_batch_loss(self, outputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        losses = list(map(self.loss, outputs, targets, strict=False))
        return sum(losses[1:], losses[0]) / len(losses)

    # Policy gradient

    def explore(
        self, instance: Any, outputs: Floats, sample_count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Sample outputs, and return them with the gradient of their log probability by `outputs`.

        The default is antithetic Gaussian noise.
        """
        noise = self.config.reinforce.noise
        steps = rng.standard_normal((-(-sample_count // 2), *outputs.shape))
        steps = np.concatenate([steps, -steps])[:sample_count]
        return outputs + noise * steps, steps / noise

    # TensorBoard

    def create_figures(
        self, samples: Sequence[Any], outputs: Callable[[int], Floats]
    ) -> dict[str, Any]:
        """Return Matplotlib figures by TensorBoard tag.

        `outputs(i)` runs the model on validation sample i.
        """
        return {}


def validate_inputs(inputs: Any) -> Floats:
    array = np.ascontiguousarray(inputs)
    require(
        array.ndim >= 2 and array.dtype.kind in "biuf" and np.isfinite(array).all(),
        "a task's encode must return an array of finite numbers with the features on its last "
        f"axis and at least one more, not {array.dtype} of shape {array.shape}",
    )
    return array.astype(np.float32) if array.dtype == bool else array
