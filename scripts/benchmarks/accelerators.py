"""The time per step of supervised training on the CPU and on a GPU, for several Transformers."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

import lcsqs_learn
from lcsqs_learn.tables import format_markdown_table

FEATURE_COUNT, STRING_COUNT, BATCH_SIZE, STEPS = 7, 8, 4, 10
SIZES = [(8, 16), (8, 64), (16, 64), (32, 128), (128, 256)]  # The width and the string length.


class Regression(lcsqs_learn.Task):
    """Random inputs and no search, so that only the network is timed."""

    def generate(self, shape: Any, rng: np.random.Generator) -> np.ndarray:
        return rng.random((STRING_COUNT, shape.n, FEATURE_COUNT), np.float32)

    def encode(self, instance: np.ndarray) -> np.ndarray:
        return instance

    def label(self, sample: np.ndarray) -> np.ndarray:
        return sample.sum(axis=2)

    def search(self, instance: np.ndarray, prediction: np.ndarray, _: Any) -> float:
        return -float(abs(prediction - self.label(instance)).mean())


class Transformer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(width, 2, 4 * width, dropout=0, batch_first=True)
        self.embed, self.head = nn.Linear(FEATURE_COUNT, width), nn.Linear(width, 1)
        self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)

    def forward(self, features: Tensor, padding_mask: Tensor) -> Tensor:
        return self.head(self.encoder(self.embed(features.flatten(0, 1)))).reshape_as(padding_mask)


def measure_step_seconds(width: int, length: int, accelerator: str) -> float:
    """The first epoch is not timed."""
    config = lcsqs_learn.load_config(
        "adam",
        *(f"--training.n={length}", f"--validation.n={length}", "--validation.count=2"),
        *(f"--training.count={BATCH_SIZE * STEPS}", f"--adam.batch_size={BATCH_SIZE}"),
        *("--stopping.epochs=4", "--workers=1", f"--trainer.accelerator={accelerator}"),
    )
    with tempfile.TemporaryDirectory() as directory:
        run = lcsqs_learn.train(
            config, Path(directory), task=Regression(), network=Transformer(width)
        )
    return float(np.median(np.diff([point.seconds for point in run.curve[1:]]))) / STEPS


def main() -> None:
    rows = []
    for width, length in SIZES:
        weights = sum(part.numel() for part in Transformer(width).parameters())
        cpu, gpu = (measure_step_seconds(width, length, name) for name in ("cpu", "cuda"))
        rows.append(
            [weights, BATCH_SIZE * STRING_COUNT * length, f"{1e3 * cpu:.1f}", f"{1e3 * gpu:.1f}"]
        )
    print(format_markdown_table(["Weights", "Rows per batch", "CPU, ms", "GPU, ms"], rows))


if __name__ == "__main__":
    main()
