"""Migration of the checkpoints and manifests that earlier releases stored."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from lcsqs_learn.directories import normalize_manifest
from lcsqs_learn.training.state import TrainerState

# Manifests of version 0.2.0 identify code by its bytecode, which depends on Python's version.
BYTECODE_KEYS = ("task's code", "module's code", "strategy's code")
_RESUMABLE_STOP_REASON = re.compile(
    r"all \d+ epochs|\d+ validations in a row|the fitness .* generations"
)


def is_from_earlier_release(checkpoint: dict[str, Any]) -> bool:
    return checkpoint.get("lcsqs_version", 1) < 3


def is_version_1(manifest: dict[str, Any] | None) -> bool:
    return manifest is not None and "own_strategy" in manifest and "task" not in manifest


def migrate_checkpoint(old: dict[str, Any]) -> dict[str, Any]:
    """The best weights come from the trainer state, because best.ckpt was wrong in moved runs."""
    state = {
        re.sub(r"^(?=encoder\.|head\.)", "body.", name.removeprefix("network.")): value
        for name, value in old["state_dict"].items()
    }
    stored_state = dict(old["standing"])
    best, reason = np.array(stored_state.pop("best_weights")), stored_state["stop_reason"]
    trainer_state = TrainerState.from_checkpoint(stored_state)
    trainer_state.stage_epochs = trainer_state.best_epoch = trainer_state.epochs
    trainer_state.final_stop_reason = "" if _RESUMABLE_STOP_REASON.match(reason) else reason
    optimizer = old["optimizer_states"][0]
    if "strategy" in optimizer:
        start = {"numpy array": torch.from_numpy(best)}
        optimizer |= {"start": start, "generation": trainer_state.epochs, "history": []}
    return {
        "standing": trainer_state.to_checkpoint(),
        "state_dict": state,
        "best_weights": torch.from_numpy(best),  # Instead of a complete best state.
        "start_state": None,
        "optimizer": optimizer,
        "model": _insert_weights(old["model"], best),
        "provenance": {"config": old["config"], "strategy": old["config"]["strategy"]},
    }


def _insert_weights(model: dict[str, Any] | str, weights: np.ndarray) -> dict[str, Any] | str:
    if isinstance(model, str):
        return f"{model}; calling train again with the module exports it through ONNX"
    layers = [layer for part in ("layers", "encoder", "head") for layer in model.get(part, [])]
    slots = [(layer, key) for layer in layers for key in ("weight", "bias")]
    # Some layers have no bias.
    if sum(np.size(layer[key]) for layer, key in slots) != len(weights):
        slots = [(layer, key) for layer, key in slots if key == "weight" or any(layer[key])]
    for layer, key in slots:
        taken, weights = np.split(weights, [np.size(layer[key])])
        layer[key] = taken.reshape(np.shape(layer[key])).tolist()
    return model


def migrate_config(config: Any, stored: dict[str, Any], features: list[str] | None) -> Any:
    """Apply what version 1 implied: its model's `features`, no work limit, and no test files."""
    if features and stored["network.kind"] == "positions":
        config = replace(config, network=replace(config.network, features=features))
    if config.folder:
        config = replace(config, test_count=0)
    return replace(config, validator=replace(config.validator, work_limit=None))


def create_manifest(
    config: Any,
    stored: dict[str, Any],
    samples: Sequence[Any],
    strategy: object,
    mutable_keys: tuple[str, ...],
) -> dict[str, Any]:
    """Return the manifest in the form of version 1, which does not identify the module."""
    state = hashlib.sha256()
    for sample in samples:
        state.update(ascii((sample.strings, sample.ignore)).encode())
    requested = normalize_manifest(config.to_dict_without_executor()) | {
        "instances": state.hexdigest()[:16],
        "own_strategy": getattr(strategy, "__qualname__", type(strategy).__name__),
    }
    requested.pop("network.features")
    return stored | {
        key: value for key, value in requested.items() if not key.startswith(mutable_keys)
    }
