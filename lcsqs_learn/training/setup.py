"""The definition of a run, validated before its directory is changed."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import nn

from lcsqs.io.overwriting import check_outputs
from lcsqs.runtime.arrays import Floats
from lcsqs_learn.directories import normalize_manifest, read_manifest
from lcsqs_learn.networks.fingerprints import (
    describe_torch_value,
    fingerprint_module,
)
from lcsqs_learn.networks.network import Network
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.strategies.cma import Cma
from lcsqs_learn.strategies.resumable import ResumableStrategy
from lcsqs_learn.strategies.rkga import Rkga
from lcsqs_learn.strategies.strategy import StrategyFactory
from lcsqs_learn.tasks.registry import create_task
from lcsqs_learn.tasks.task import Task
from lcsqs_learn.training import migrations
from lcsqs_learn.training.checkpoints import load_latest_checkpoint
from lcsqs_learn.training.gradient_options import GradientOptions
from lcsqs_learn.training.initialization import (
    check_network,
    configure_task,
    create_initial_network,
    encode_sample,
    load_warm_start,
)
from lcsqs_learn.training.splits import DataSplits, load_splits

# A run may resume with other values of these.
MUTABLE_KEYS = (
    *("stopping.epochs", "stopping.patience", "stopping.stall", "stopping.max_seconds"),
    *(
        "evolution.validate_every",
        "test_count",
        "tester.",
        "trainer.accelerator",
        "trainer.devices",
    ),
)
# These are compared by content, not by path.
_PATH_KEYS = ("folder", "network.warm_start")


@dataclass(frozen=True)
class RunSetup:
    config: BaseTrainConfig
    task: Task
    sets: DataSplits
    network: Network
    stages: list[str]  # adam, reinforce, or the name of what `factory` makes.
    factory: StrategyFactory | None
    gradient_options: GradientOptions
    has_given_weights: bool  # Whether the caller supplied the initial weights.
    task_identity: str
    manifest: dict[str, Any]
    provenance: dict[str, Any]

    @property
    def searches_training_set(self) -> bool:
        return self.stages != ["adam"] or self.factory is not None

    @property
    def needs_standardisation(self) -> bool:
        settings = self.config.network
        has_statistics = settings.warm_start or self.network.has_statistics
        return self.task.standardises_features and settings.standardise and not has_statistics

    def encode_examples(self) -> list[Floats]:
        """Return two inputs, on which an exported graph is compared with its module."""
        samples = self.sets.samples["training"][0], self.sets.samples["validation"][-1]
        return [encode_sample(self.task, sample) for sample in samples]


def set_up_run(
    config: BaseTrainConfig,
    directory: Path,
    user_task: Task | None,
    module: nn.Module | None,
    user_strategy: StrategyFactory | None,
    user_sets: Sequence[Sequence[Any]] | None,
    gradient_options: GradientOptions,
) -> RunSetup:
    stored = read_manifest(directory)
    version_1_manifest = stored if migrations.is_version_1(stored) else None
    if version_1_manifest:
        stored_model = (load_latest_checkpoint(directory) or {}).get("model")
        features = stored_model["features"] if isinstance(stored_model, dict) else None
        config = migrations.migrate_config(config, version_1_manifest, features)
    default_warm_start = (user_task or create_task(config.task)).default_warm_start
    if (
        config.folder
        and not (config.network.warm_start or module is not None)
        and default_warm_start
    ):
        config = replace(config, network=replace(config.network, warm_start=default_warm_start))
    inputs = [path for path in (config.folder, config.network.warm_start) if path]
    check_outputs([file for file in directory.glob("model.*") if file.is_file()], inputs)

    model = load_warm_start(config)
    task = configure_task(config, user_task, module, model)
    sets = load_splits(task, user_sets)
    first_inputs = encode_sample(task, sets.samples["training"][0])
    has_given_weights = bool(model) or module is not None
    network = create_initial_network(task, first_inputs.shape[-1], module, model)
    module_identity = fingerprint_module(network.body), fingerprint(type(network))
    if str(config.trainer.precision).startswith("64"):
        network.double()  # Before a checkpoint is loaded, which would otherwise be rounded.
    check_network(network, task, sets.samples["training"][0], first_inputs)

    stages = config.list_strategies()
    includes_start = has_given_weights or len(stages) > 1
    is_noisy = config.evolution.uses_batches(len(sets.samples["training"]))
    built_in: dict[str, StrategyFactory] = {
        "cma": partial(Cma, settings=config.cma),
        "rkga": partial(
            Rkga, settings=config.rkga, includes_start=includes_start, is_noisy=is_noisy
        ),
    }
    factory = user_strategy or built_in.get(stages[-1])
    strategy_identity = user_strategy and fingerprint(user_strategy, describe_torch_value)
    if user_strategy:
        trial = ResumableStrategy(user_strategy, network.get_flat_weights(), config.seed)
        trial.check()
        stages[-1] = trial.name
    has_gradient_stage = factory is None or len(stages) > 1
    user_functions = gradient_options.optimizer, gradient_options.lr_scheduler
    gradient_options = gradient_options.with_module_hooks(network.body, has_gradient_stage)
    if config.strategy == "adam" and (config.then or not user_strategy):
        task.check_labels(sets.samples["training"])

    split_description, task_identity = sets.describe(), _fingerprint_task(task)
    settings = normalize_manifest(config.to_dict_without_executor())
    manifest = {
        key: v for key, v in settings.items() if not key.startswith(MUTABLE_KEYS + _PATH_KEYS)
    } | {
        "training set": split_description["training"]["digest"],
        "validation set": split_description["validation"]["digest"],
        "warm start's content": model and fingerprint(model["predictor"].to_json()),
        "task": config.task and config.task.rpartition(":")[2],  # Its file may move.
        "task's source": task_identity,
        "module's source": fingerprint([module_identity, task.describe_model()]),
        "strategy's source": strategy_identity,
        "optimiser's source": fingerprint(user_functions, describe_torch_value),
    }
    if version_1_manifest:
        samples = [*sets.samples["training"], *sets.samples["validation"]]
        manifest = migrations.create_manifest(
            config, version_1_manifest, samples, user_strategy, MUTABLE_KEYS
        )
    provenance = {
        "config": config.to_dict_without_executor(),
        "task": type(user_task).__name__ if user_task else config.task,
        "strategy": " then ".join(stages),
        "objective": asdict(task.objective),
        "instances": split_description,
    }
    return RunSetup(
        config,
        task,
        sets,
        network,
        stages,
        factory,
        gradient_options,
        has_given_weights,
        task_identity,
        manifest,
        provenance,
    )


def _fingerprint_task(task: Task) -> str:
    bare = copy.copy(task)
    del bare.config
    return fingerprint(bare, describe_torch_value)


def has_run_weights(setup: RunSetup, checkpoint: dict[str, Any]) -> bool:
    """Return whether the caller's weights, if any, are the run's initial or best ones."""
    if not (setup.has_given_weights and checkpoint["start_state"]):
        return True
    weights = dict(setup.network.named_parameters())
    return any(
        all(name in state and state[name].equal(value) for name, value in weights.items())
        for state in (checkpoint["start_state"], checkpoint["best_state"])
    )
