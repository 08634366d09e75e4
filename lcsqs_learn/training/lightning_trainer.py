"""The Lightning `Trainer` of one stage, with the callback and logger that connect it to the run."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, ModelSummary, ProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.warnings import PossibleUserWarning

from lcsqs.runtime.errors import InputError, require
from lcsqs_learn.runs.serialization import SerializationError
from lcsqs_learn.training.checkpoints import pack_arrays, unpack_arrays
from lcsqs_learn.training.gradient import GradientModule, SupervisedModule
from lcsqs_learn.training.run import TrainingRun

# With fewer multiplications per batch, the overhead of a GPU step exceeds the CPU's arithmetic.
_MIN_GPU_MULTIPLICATIONS = 5e7


def fit_module(module: GradientModule) -> None:
    """Train `module` until its run, or one of the user's callbacks, stops the stage."""
    run = module.run
    with _reduce_lightning_output(), _propagate_keyboard_interrupt():
        trainer = _create_trainer(module)
        trainer.fit(module.train())
    if not run.get_stop_reason():
        run.state.final_stop_reason = "a callback stopped the training"
    run.save_if_due(lambda: _get_trainer_state(trainer))


def _create_trainer(module: GradientModule) -> Trainer:
    run, arguments = module.run, asdict(module.run.config.trainer)
    callbacks = run.setup.gradient_options.callbacks
    if arguments["accelerator"] == "auto":
        is_large = module.count_multiplications() >= _MIN_GPU_MULTIPLICATIONS
        arguments["accelerator"] = "cuda" if is_large and torch.cuda.is_available() else "cpu"

    def has_callback(callback_type: type) -> bool:
        return any(isinstance(callback, callback_type) for callback in callbacks)

    try:
        trainer = Trainer(
            **arguments,
            max_epochs=run.max_epochs or -1,
            gradient_clip_val=run.config.adam.clip
            if isinstance(module, SupervisedModule)
            else None,
            callbacks=[_RunCallback(run), *callbacks],
            logger=_RunLogger(run),
            default_root_dir=run.directory.path,
            num_sanity_val_steps=0,
            inference_mode=False,
            # The run has its own of these three, so Lightning's are used only on request.
            enable_checkpointing=has_callback(Checkpoint),
            enable_progress_bar=has_callback(ProgressBar),
            enable_model_summary=has_callback(ModelSummary),
            # Under SLURM, Lightning would otherwise treat this process as one rank of several.
            plugins=[LightningEnvironment()],
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(f"trainer: {error}") from None
    require(
        trainer.num_devices == 1,
        f"trainer.devices selects {trainer.num_devices} devices, but a run uses one; "
        "the searches run in parallel with --workers",
    )
    return trainer


class _RunCallback(Callback):
    """Reports epochs to the run, and stores the trainer's state in the run's checkpoints."""

    def __init__(self, run: TrainingRun) -> None:
        self.run = run

    def on_fit_start(self, trainer: Trainer, _: Any) -> None:
        progress: Any = trainer.fit_loop.epoch_progress.current
        progress.processed = progress.completed = self.run.state.stage_epochs

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        if self.run.strategy_state:
            _load_trainer_state(trainer, self.run.strategy_state)
        _get_trainer_state(trainer)  # Reject a state that cannot be stored before training.
        self.run.start_clock()

    def on_train_epoch_start(self, trainer: Trainer, _: Any) -> None:
        # Only now have all callbacks and schedulers finished the previous epoch.
        if self.run.state.stage_epochs:
            self.run.save_if_due(lambda: _get_trainer_state(trainer))
        self.run.begin_epoch()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.run.charge_training()
        trainer.should_stop |= self.run.state.is_budget_spent(self.run.config.stopping)

    def on_train_epoch_end(self, trainer: Trainer, _: Any) -> None:
        self.run.end_epoch()
        trainer.should_stop |= bool(self.run.get_stop_reason())


def _get_trainer_state(trainer: Trainer) -> dict[str, Any]:
    state = {
        "global_step": trainer.global_step,
        "schedulers": [config.scheduler.state_dict() for config in trainer.lr_scheduler_configs],
        "callbacks": {c.state_key: c.state_dict() for c in trainer.callbacks},  # type: ignore[attr-defined]
    }
    try:
        return {"optimizer": trainer.optimizers[0].state_dict(), "lightning": pack_arrays(state)}
    except SerializationError as error:
        raise InputError(f"the state of a callback or scheduler: {error}") from None


def _load_trainer_state(trainer: Trainer, stored: dict[str, Any]) -> None:
    trainer.optimizers[0].load_state_dict(stored["optimizer"])
    if "lightning" not in stored:  # Checkpoint versions 1 and 2 have only the optimiser.
        return
    state = unpack_arrays(stored["lightning"])
    steps = trainer.fit_loop.epoch_loop.automatic_optimization.optim_progress.optimizer.step
    steps.total.completed = state["global_step"]
    for config, scheduler_state in zip(trainer.lr_scheduler_configs, state["schedulers"]):
        config.scheduler.load_state_dict(scheduler_state)
    for callback in trainer.callbacks:  # type: ignore[attr-defined]
        if callback_state := state["callbacks"].get(callback.state_key):
            callback.load_state_dict(callback_state)


class _RunLogger(Logger):
    """Writes what callbacks log to the run's event file, with the epoch as the step."""

    def __init__(self, run: TrainingRun) -> None:
        super().__init__()
        self.run = run

    @property
    def name(self) -> str:
        return "lightning"

    @property
    def version(self) -> int:
        return 0

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.run.writer.add_scalars(metrics, self.run.state.epochs)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run logs its own settings."""


@contextmanager
def _reduce_lightning_output() -> Iterator[None]:
    """Hide Lightning's hardware summary and performance tips, but not its warnings."""
    logger = logging.getLogger("lightning.pytorch")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=PossibleUserWarning):
            warnings.filterwarnings("ignore", ".*LeafSpec")  # From Lightning's use of torch.
            yield
    finally:
        logger.setLevel(level)


@contextmanager
def _propagate_keyboard_interrupt() -> Iterator[None]:
    """On Ctrl-C, Lightning ignores further SIGINTs and calls `sys.exit(1)`."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
        raise KeyboardInterrupt from None
