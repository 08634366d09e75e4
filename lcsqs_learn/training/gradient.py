"""Gradient training with Lightning: on labels, or on search results by policy gradient."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR, ReduceLROnPlateau
from torch.utils.data import DataLoader, Sampler

from lcsqs.runtime.arrays import Floats
from lcsqs.runtime.errors import require
from lcsqs_learn.networks.batches import PaddedInputs, pad_inputs
from lcsqs_learn.settings.base import AdamSettings, ReinforceSettings
from lcsqs_learn.training import charts
from lcsqs_learn.training.run import TrainingRun
from lcsqs_learn.training.workload import estimate_gradients


class Batch(NamedTuple):
    inputs: PaddedInputs
    targets: list[Any]  # Per instance: its target, or for policy gradient its index.


def _collate_examples(examples: Sequence[tuple[Tensor, Any]]) -> Batch:
    inputs, targets = zip(*examples)
    return Batch(pad_inputs(inputs), list(targets))


class _EpochSampler(Sampler[int]):
    """Its order depends only on the seed and the epoch, so a resumed run gets the same batches."""

    def __init__(self, run: TrainingRun, example_count: int) -> None:
        self.run, self.example_count = run, example_count

    def __len__(self) -> int:
        return self.example_count

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.run.config.seed, self.run.state.epochs])
        order = rng.permutation(self.example_count).tolist()
        torch.manual_seed(int(rng.integers(2**63)))  # For dropout.
        yield from order


class GradientModule(LightningModule, ABC):
    """By default, Adam with cosine decay. The validation step runs the searches."""

    METRIC_TAG: str

    def __init__(
        self,
        run: TrainingRun,
        examples: Sequence[tuple[Tensor, Any]],
        settings: AdamSettings | ReinforceSettings,
    ) -> None:
        super().__init__()
        self.run, self.network, self.examples, self.settings = run, run.network, examples, settings
        self.forward_batch = run.network.select_batch_forward(examples[0][0])
        self.epoch_metrics: list[float] = []
        self.batches_done = 0  # In the current epoch.

    @abstractmethod
    def compute_loss(self, outputs: list[Tensor], targets: list[Any]) -> Tensor:
        """Return the loss, and add the values of the metric `METRIC_TAG` to `epoch_metrics`."""

    def count_multiplications(self) -> float:
        """Estimate those of one batch, if every weight is applied to every input row."""
        row_count = fmean(inputs[..., 0].numel() for inputs, _ in self.examples)
        return self.settings.batch_size * row_count * sum(w.numel() for w in self.parameters())

    def train_dataloader(self) -> DataLoader:
        return DataLoader(
            self.examples,  # type: ignore[arg-type]
            self.settings.batch_size,
            sampler=_EpochSampler(self.run, len(self.examples)),
            collate_fn=_collate_examples,
        )

    def val_dataloader(self) -> DataLoader:
        """All instances are one batch, which the evaluator distributes over the workers."""
        indices = self.run.evaluator.get_indices("validation")
        return DataLoader(indices, len(indices))  # type: ignore[arg-type]

    def configure_optimizers(self) -> Any:
        options = self.run.setup.gradient_options
        if options.configure_optimizers:
            return options.configure_optimizers()
        parameters = list(self.network.parameters())
        optimizer = (
            options.optimizer(parameters)
            if options.optimizer
            else torch.optim.Adam(parameters, self.settings.learning_rate)
        )
        require(
            isinstance(optimizer, torch.optim.Optimizer),
            f"optimizer(parameters) must return a torch optimiser, got {type(optimizer).__name__}",
        )
        if options.lr_scheduler:
            scheduler = options.lr_scheduler(optimizer)
        elif options.optimizer:
            return optimizer
        else:
            scheduler = {"scheduler": LambdaLR(optimizer, self._get_decay), "interval": "step"}
        if isinstance(scheduler, ReduceLROnPlateau):
            monitor = charts.get_validation_tag(self.run.objective)
            scheduler = {"scheduler": scheduler, "monitor": monitor}
        return {"optimizer": optimizer, "lr_scheduler": scheduler}

    def _get_decay(self, _step: int) -> float:
        """Return (1 + cos(π · progress)) / 2. A time budget has no known number of steps."""
        batch_count = math.ceil(len(self.examples) / self.settings.batch_size)
        epoch_fraction = self.batches_done / batch_count - 1 if self.batches_done else 0
        return (1 + math.cos(math.pi * self.run.get_stage_progress(epoch_fraction))) / 2

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        loss = self.compute_loss(self.forward_batch(batch.inputs), batch.targets)
        require(math.isfinite(loss.item()), "the loss diverged; lower the learning_rate")
        self.batches_done = batch_index + 1
        return loss

    def validation_step(self, indices: Tensor) -> None:
        # In full precision, as the exported model computes.
        with torch.autocast(self.device.type, enabled=False):
            value = self.run.validate()
        metric = fmean(self.epoch_metrics)
        self.epoch_metrics.clear()
        self.run.log_scalar(self.METRIC_TAG, metric)
        # For callbacks and schedulers. The run has already written both to TensorBoard.
        metrics = {charts.get_validation_tag(self.run.objective): value, self.METRIC_TAG: metric}
        self.log_dict(metrics, logger=False, batch_size=1)


class SupervisedModule(GradientModule):
    METRIC_TAG = "train/loss"

    def __init__(self, run: TrainingRun, examples: Sequence[tuple[Floats, Floats]]) -> None:
        tensors = [(torch.from_numpy(inputs), torch.tensor(target)) for inputs, target in examples]
        super().__init__(run, tensors, run.config.adam)

    def compute_loss(self, outputs: list[Tensor], targets: list[Tensor]) -> Tensor:
        dtype = self.network.mean.dtype  # Mixed precision would round the targets.
        if targets[0].is_floating_point():
            targets = [target.to(dtype) for target in targets]
        loss = self.run.setup.task.compute_batch_loss([part.to(dtype) for part in outputs], targets)
        self.epoch_metrics.append(loss.item())
        return loss


class PolicyGradientModule(GradientModule):
    """REINFORCE. Workers sample predictions around the network's outputs, search with them, and
    return the gradient by the outputs. The number of searches does not depend on that of weights.
    """

    METRIC_TAG = "train/mean_fitness"

    def __init__(self, run: TrainingRun) -> None:
        inputs = run.evaluator.get_inputs("training")
        examples = [(torch.from_numpy(part), index) for index, part in enumerate(inputs)]
        super().__init__(run, examples, run.config.reinforce)

    def compute_loss(self, outputs: list[Tensor], indices: list[int]) -> Tensor:
        evaluator, seed = self.run.evaluator, [self.run.config.seed, self.run.state.epochs]
        outputs = [part.to(self.network.mean.dtype) for part in outputs]
        jobs = [(i, part.numpy(force=True), [*seed, i]) for i, part in zip(indices, outputs)]
        size = math.ceil(len(jobs) / evaluator.executor.workers)  # One message per worker.
        messages = [jobs[first : first + size] for first in range(0, len(jobs), size)]
        results = chain.from_iterable(evaluator.executor.map(estimate_gradients, messages))
        surrogates = []
        for output, (gradient, outcome) in zip(outputs, results):
            surrogates.append((output * torch.from_numpy(gradient).to(output)).sum())
            self.epoch_metrics.append(outcome.value)
            evaluator.searches += outcome.searches
        return -torch.stack(surrogates).mean()
