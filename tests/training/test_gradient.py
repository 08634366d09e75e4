"""Gradient training with Lightning: batches, callbacks, optimisers and user modules."""

import numpy as np
import pytest
import torch
from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

import lcsqs
from helpers import SMALL, read_events
from lcsqs.runtime.budget import Budget
from lcsqs_learn import PositionNetwork, export_network, load_config, train
from lcsqs_learn.networks.batches import pad_inputs
from lcsqs_learn.networks.convolutions import LetterConvolutions
from lcsqs_learn.networks.network import Network
from lcsqs_learn.training import train as training
from lcsqs_learn.training.checkpoints import read_checkpoint


def load_small_config(*flags, preset="adam-planted"):
    return load_config(preset, *SMALL, "--test_count=2", "--training.count=8", *flags)


@pytest.fixture(autouse=True)
def disable_tracing(monkeypatch):
    monkeypatch.setattr(training, "trace_module", lambda *_: "not traced")


class CentredModule(nn.Module):
    """Written for one instance: padding would change its mean."""

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(6, 1)

    def forward(self, features):
        return self.layer(features - features.mean(dim=0) / 2).sigmoid()


class BranchingModule(CentredModule):
    def forward(self, features):
        return super().forward(features if features.sum() > 0 else -features)


@pytest.mark.parametrize(
    ("create_body", "shapes", "call_count"),
    [
        (lambda: nn.Sequential(nn.Linear(6, 2)), [(3,), (5,)], 1),
        (lambda: PositionNetwork((4, 4), ["position"] * 6).body, [(2, 7), (4, 7)], 1),
        (lambda: LetterConvolutions(6, [3, 3], inside=0), [(3, 30), (2, 50)], 1),
        (CentredModule, [(4,), (4,)], 1),
        (CentredModule, [(3,), (5,)], 2),
        (BranchingModule, [(4,), (4,)], 2),
    ],
)
def test_batch_gives_each_instance_its_own_outputs(create_body, shapes, call_count):
    torch.manual_seed(0)
    network, calls = Network(create_body(), 6).double(), []
    network.set_flat_weights(
        np.random.default_rng(0).normal(0, 0.3, len(network.get_flat_weights()))
    )
    inputs = [torch.randn(*shape, 6, dtype=torch.float64) for shape in shapes]
    for features in inputs:
        features[..., 0] = 1
    expected = [network(features) for features in inputs]
    forward_batch = network.select_batch_forward(inputs[0])
    network.body.register_forward_hook(lambda *_: calls.append(1))
    torch.testing.assert_close(forward_batch(pad_inputs(inputs)), expected)
    assert len(calls) == call_count


class EpochCounter(Callback):
    def __init__(self, interrupted_epoch=None):
        self.epochs, self.interrupted_epoch = [], interrupted_epoch

    def on_train_batch_end(self, trainer, *_):
        if trainer.current_epoch == self.interrupted_epoch:
            raise KeyboardInterrupt

    def on_validation_end(self, trainer, _):
        self.epochs.append((trainer.current_epoch, trainer.global_step))

    def state_dict(self):
        return {"epochs": self.epochs}

    def load_state_dict(self, state):
        self.epochs = state["epochs"]


@pytest.mark.parametrize(
    "lr_scheduler",
    [
        lambda optimizer: {"scheduler": StepLR(optimizer, 3, 0.5), "interval": "step"},
        lambda optimizer: ReduceLROnPlateau(optimizer, "max", 0.5, patience=0),
    ],
)
def test_optimizer_scheduler_and_callbacks_resume_exactly(tmp_path, monkeypatch, lr_scheduler):
    monkeypatch.setattr("lcsqs_learn.training.run._SAVING_FRACTION", 1e9)

    def run(name, counter):
        torch.manual_seed(0)
        train(
            load_small_config(),
            tmp_path / name,
            network=nn.Sequential(nn.Linear(6, 4), nn.Dropout(), nn.Linear(4, 1), nn.Sigmoid()),
            callbacks=[counter, LearningRateMonitor("epoch")],
            optimizer=lambda parameters: torch.optim.SGD(parameters, 0.5, momentum=0.9),
            lr_scheduler=lr_scheduler,
        )
        return read_checkpoint(tmp_path / name / "last.ckpt")["state_dict"], counter.epochs

    expected = run("whole", EpochCounter())
    with pytest.raises(KeyboardInterrupt):
        run("resumed", EpochCounter(interrupted_epoch=3))
    assert read_checkpoint(tmp_path / "resumed/last.ckpt")["standing"]["epochs"] == 3
    torch.testing.assert_close(run("resumed", EpochCounter()), expected, rtol=0, atol=0)
    assert expected[1] == [(epoch, 2 * epoch + 2) for epoch in range(6)]
    rates = [point.value for point in read_events(tmp_path / "whole").Scalars("lr-SGD")]
    assert rates[0] == 0.5 > rates[-1]


def test_lightning_callbacks_monitor_the_validation_value(tmp_path):
    callbacks = [
        EarlyStopping("validation/length", min_delta=1e3, patience=1, mode="max"),
        ModelCheckpoint(tmp_path / "own", monitor="train/loss"),
    ]
    run = train(load_small_config(), tmp_path / "run", callbacks=callbacks)
    assert run.epochs == 2 and "callback" in run.stop_reason
    assert len(list((tmp_path / "own").glob("*.ckpt"))) == 1


@pytest.mark.parametrize(
    ("precision", "dtype"), [("bf16-mixed", torch.bfloat16), (64, torch.double)]
)
def test_precision_reaches_the_trainer(tmp_path, precision, dtype):
    module, dtypes = CentredModule(), []
    module.layer.register_forward_hook(lambda _, __, output: dtypes.append(output.dtype))
    train(load_small_config(f"--trainer.precision={precision}"), tmp_path, network=module)
    assert dtype in dtypes


class ConfiguredModule(LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(6, 1)

    def forward(self, features):
        return self.layer(features).sigmoid()

    def configure_optimizers(self):
        return torch.optim.SGD([self.layer.bias], 0.1)

    def configure_callbacks(self):
        return EarlyStopping("train/loss", min_delta=1e3, patience=1)


class SteppingModule(ConfiguredModule):
    def training_step(self, batch):
        return self(batch).sum()


def test_hooks_of_a_lightning_module_are_used(tmp_path):
    module = ConfiguredModule()
    weight, bias = (tensor.clone() for tensor in module.parameters())
    assert train(load_small_config(), tmp_path, network=module).epochs == 2
    last = read_checkpoint(tmp_path / "last.ckpt")["state_dict"]
    assert last["body.layer.weight"].equal(weight) and not last["body.layer.bias"].equal(bias)


@pytest.mark.parametrize(
    ("flags", "options", "message"),
    [
        ([], {"network": SteppingModule()}, "would not call training_step"),
        (["--strategy=cma"], {"network": ConfiguredModule()}, "would not call configure_callbacks"),
        ([], {"network": ConfiguredModule(), "optimizer": torch.optim.Adam}, "but not both"),
        (["--strategy=cma"], {"callbacks": [Callback()]}, "need the strategy adam"),
        (["--trainer.accelerator=abacus"], {}, "trainer: .*abacus"),
        (["--trainer.devices=2"], {}, "a run uses one"),
    ],
)
def test_what_would_be_ignored_is_rejected(tmp_path, flags, options, message):
    with pytest.raises(lcsqs.InputError, match=message):
        train(load_small_config(*flags), tmp_path, **options)


@pytest.mark.parametrize(
    ("module", "name"),
    [(nn.Sequential(nn.Linear(6, 1), nn.Sigmoid()), "m.json"), (SteppingModule(), "m.onnx")],
)
def test_module_that_was_trained_elsewhere_is_exported(tmp_path, module, name):
    path = export_network(module, tmp_path / "m", "cma")
    guide, instance = lcsqs.load_guide(path), lcsqs.generate("flanked", 80, 5).instance()
    features = guide.encode(guide.features, instance, np.empty(0, np.int32), 0, Budget())
    expected = module(torch.from_numpy(features).float()).detach().numpy()[:, 0]
    assert path == tmp_path / name
    assert guide.fractions(instance, 0, Budget()) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(lcsqs.InputError, match="output has shape"):
        export_network(nn.Linear(6, 2), tmp_path / "wrong", "cma")
