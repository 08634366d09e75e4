"""Comparison of training configs. The sample of every statistic is the training runs."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lcsqs.io.model_files import PathLike
from lcsqs.runtime.errors import require
from lcsqs_learn.experiments.comparison_report import RESERVED_NAMES, ComparisonReport
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.settings.base import BaseTrainConfig
from lcsqs_learn.tasks.task import Task
from lcsqs_learn.training.evaluator import Evaluator
from lcsqs_learn.training.initialization import configure_task, load_warm_start
from lcsqs_learn.training.report import UNTRAINED
from lcsqs_learn.training.splits import load_splits
from lcsqs_learn.training.train import TrainResult, train
from lcsqs_learn.training.workload import Workload

DEFAULT_SEEDS = range(6)  # Enough for a verdict on up to 23 configs against the first.
_ENTRY_KEYS = {"config", "network", "strategy", "callbacks", "optimizer", "lr_scheduler"}


def compare(
    configs: Mapping[str, BaseTrainConfig | Mapping[str, Any]],
    seeds: Sequence[int] | None = None,
    out: PathLike = "runs/comparison",
    *,
    task: Task | None = None,
    sets: Sequence[Sequence[Any]] | None = None,
) -> str:
    """Train `out/NAME/seed-N` for each config and seed, and return the table of results.

    The tests against the first config, whose test settings all share, are in `out/summary.md`
    and `out/summary.json`. Instead of a config, a dictionary may specify the `config`, `network`,
    `strategy`, `callbacks`, `optimizer` and `lr_scheduler` of `train`.
    """
    seeds = DEFAULT_SEEDS if seeds is None else seeds
    require(configs and seeds, "a comparison needs at least one config and one seed")
    require(len(set(seeds)) == len(seeds), "seeds contains a duplicate")
    entries = {name: _to_entry(name, entry) for name, entry in configs.items()}
    first = next(iter(entries.values()))["config"]
    workload = _load_shared_workload(entries, task, sets)
    results: dict[str, list[TrainResult]] = {name: [] for name in entries}
    for seed in seeds:
        for name, entry in entries.items():
            logging.getLogger("lcsqs").info(f"{name}, seed {seed}")
            arguments = copy.deepcopy(entry)  # Modules and callbacks have state.
            arguments["config"] = replace(
                entry["config"], seed=seed, tester=first.tester, test_count=first.test_count
            )
            directory = Path(out, name, f"seed-{seed}")
            results[name].append(train(out=directory, task=task, sets=sets, **arguments))

    with first.create_executor(workload) as executor:
        evaluate_baseline = Evaluator(executor).evaluate_baseline
        baselines = {
            name: float(evaluate_baseline(name, "validation", first.validator).mean())
            for name in workload.task.rules()
        }
    first_result = next(iter(results.values()))[0]
    if UNTRAINED in first_result.report.values and first_result.start_validation is not None:
        baselines[UNTRAINED] = first_result.start_validation
    compared = {name: entry["config"] for name, entry in entries.items()}
    report = ComparisonReport(compared, list(seeds), results, baselines, sets is not None)
    report.write(Path(out))
    return report.format_results()


def _to_entry(name: str, entry: BaseTrainConfig | Mapping[str, Any]) -> dict[str, Any]:
    require(
        Path(name).name == name and name not in ("", "..", *RESERVED_NAMES),
        f"{name!r} is not a valid directory name for a config",
    )
    arguments = {"config": entry} if isinstance(entry, BaseTrainConfig) else dict(entry)
    require(
        "config" in arguments and arguments.keys() <= _ENTRY_KEYS,
        f"{name} needs the key config, and may have only {', '.join(sorted(_ENTRY_KEYS))}",
    )
    return arguments


def _load_shared_workload(
    entries: Mapping[str, dict[str, Any]],
    task: Task | None,
    user_sets: Sequence[Sequence[Any]] | None,
) -> Workload:
    """Return the first config's task and validation set, and reject configs that differ in them."""
    workloads, conditions = [], []
    for name, entry in entries.items():
        config = replace(entry["config"], test_count=0)
        config = replace(config, training=replace(config.training, count=1))
        entry_task = configure_task(config, task, entry.get("network"), load_warm_start(config))
        samples = list(load_splits(entry_task, user_sets).samples["validation"])
        workloads.append(Workload(entry_task, {"validation": samples}))
        conditions.append(
            {
                "task": config.task,
                "validation set": fingerprint(samples),
                "validator": config.validator,
                "stopping.max_seconds": config.stopping.max_seconds,
            }
        )
        for key, value in conditions[-1].items():
            require(
                value == conditions[0][key],
                f"{name} cannot be compared: its {key} differs from the first config's",
            )
    return workloads[0]
