"""A run exports the model that it reports, and never reuses the directory of a different run."""

import errno
import os
import shutil
import threading
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import lcsqs
from helpers import SMALL, load_pretrained_network, read_model_content
from lcsqs.cli.main import run_command as command
from lcsqs.io.model_files import PRETRAINED
from lcsqs_learn import CutNetwork, Strategy, export, load_config, load_network, train
from lcsqs_learn.runs.event_writer import EventWriter
from lcsqs_learn.runs.fingerprints import fingerprint
from lcsqs_learn.training import train as training
from lcsqs_learn.training.checkpoints import read_checkpoint

raises_different_run = partial(pytest.raises, lcsqs.InputError, match="different run")


def load_small_config(preset="cma", *flags):
    return load_config(preset, *SMALL, "--test_count=2", *flags)


@pytest.fixture
def disable_tracing(monkeypatch):
    """Tracing a module takes seconds, and these tests need no ONNX file."""
    monkeypatch.setattr(training, "trace_module", lambda *_: "not traced")


class RandomWalk(Strategy):
    """Without a state of its own, and with NumPy's global generator."""

    def __init__(self, start, seed, step=0.3):
        self.best, self.step = start, step

    def ask(self):
        return np.random.normal(self.best, self.step, (6, len(self.best)))

    def tell(self, candidates, fitness):
        self.best = candidates[fitness.argmax()]


@pytest.mark.parametrize("strategy", [None, RandomWalk])
def test_moved_run_resumes_to_the_uninterrupted_model(tmp_path, strategy):
    whole = train(
        load_small_config("cma", "--stopping.epochs=12"), tmp_path / "whole", strategy=strategy
    )
    train(load_small_config(), tmp_path / "first", strategy=strategy)
    (tmp_path / "first").rename(tmp_path / "moved")
    moved = train(
        load_small_config("cma", "--stopping.epochs=12"), tmp_path / "moved", strategy=strategy
    )
    assert (moved.epochs, moved.validation) == (12, whole.validation)
    assert read_model_content(moved.model) == read_model_content(whole.model)
    assert lcsqs.load_guide(moved.model).provenance["strategy"] == (
        "RandomWalk" if strategy else "cma"
    )
    with pytest.raises(lcsqs.InputError, match="has run 12 epochs"):
        train(load_small_config(), tmp_path / "moved", strategy=strategy)


def test_higher_patience_continues_a_run(tmp_path):
    flags = "--stopping.epochs=80", "--evolution.validate_every=1"
    first = train(load_small_config("cma", *flags, "--stopping.patience=1"), tmp_path)
    assert "did not improve" in first.stop_reason
    assert (
        train(load_small_config("cma", *flags, "--stopping.patience=3"), tmp_path).epochs
        > first.epochs
    )


@pytest.mark.parametrize("preset", ["cma", "rkga", "reinforce", "adam-planted"])
def test_exported_model_is_never_worse_than_the_initial_weights(tmp_path, preset):
    divergent_flags = "--cma.step=50", "--adam.learning_rate=100", "--reinforce.learning_rate=100"
    sizes = "--validation.n=500", "--validation.m=20", "--stopping.epochs=1"
    network = load_pretrained_network(CutNetwork, "adam-planted")
    run = train(load_small_config(preset, *divergent_flags, *sizes), tmp_path, network=network)
    assert read_model_content(run.model) == read_model_content(
        PRETRAINED / "guides" / "adam-planted.json"
    )
    assert "gained nothing" in str(run) and "start" in run.report.values


def test_changed_warm_start_file_is_a_different_run(tmp_path):
    config = load_small_config("cma", f"--network.warm_start={tmp_path / 'start.json'}")
    shutil.copy(PRETRAINED / "guides" / "cma.json", tmp_path / "start.json")
    train(config, tmp_path / "run")
    shutil.copy(PRETRAINED / "guides" / "adam.json", tmp_path / "start.json")
    with raises_different_run():
        train(config, tmp_path / "run")
    with pytest.raises(lcsqs.InputError, match="is the input"):
        train(
            load_small_config("cma", f"--network.warm_start={tmp_path}/run/model.json"),
            tmp_path / "run",
        )


def test_strategy_arguments_identify_the_run(tmp_path):
    def create_factory(step):
        return lambda start, seed: RandomWalk(start, seed, step)

    for name, make in (("a", create_factory), ("b", lambda step: partial(RandomWalk, step=step))):
        first = train(load_small_config(), tmp_path / name, strategy=make(0.1))
        assert (
            train(load_small_config(), tmp_path / name, strategy=make(0.1)).seconds == first.seconds
        )
        with raises_different_run():
            train(load_small_config(), tmp_path / name, strategy=make(0.2))


def create_module(activation, scale=1.0):
    class Module(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer, self.scale = nn.Linear(6, 1), scale

        def forward(self, features):
            return activation(self.scale * self.layer(features))

    return Module()


def test_module_code_and_initial_weights_identify_the_run(tmp_path, disable_tracing):
    network = create_module(torch.sigmoid)
    first = train(load_small_config(), tmp_path, network=network)
    initial = load_network(tmp_path, create_module(torch.sigmoid), initial=True).body
    for same in (network, initial):
        again = train(load_small_config(), tmp_path, network=same)
        assert (again.network.get_flat_weights() == first.network.get_flat_weights()).all()
    reloaded = load_network(tmp_path, create_module(torch.sigmoid))
    assert (reloaded.get_flat_weights() == first.network.get_flat_weights()).all()
    for other in (create_module(torch.tanh), create_module(torch.sigmoid, scale=2.0)):
        with raises_different_run():
            train(load_small_config(), tmp_path, network=other)
    network.layer.weight.data.zero_()
    with pytest.raises(lcsqs.InputError, match="started from other weights"):
        train(load_small_config(), tmp_path, network=network)


def test_unfinished_run_resumes_with_a_newly_built_module(tmp_path, disable_tracing, caplog):
    torch.manual_seed(0)
    longer = load_small_config("cma", "--stopping.epochs=8")
    whole = train(longer, tmp_path / "whole", network=create_module(torch.sigmoid))
    torch.manual_seed(0)
    train(load_small_config(), tmp_path / "run", network=create_module(torch.sigmoid))
    resumed = train(longer, tmp_path / "run", network=create_module(torch.sigmoid))
    assert (resumed.network.get_flat_weights() == whole.network.get_flat_weights()).all()
    assert "replace those of the module" in caplog.text


def test_unreadable_values_have_unequal_fingerprints():
    lock = threading.Lock()
    assert fingerprint(lambda: lock) != fingerprint(lambda: lock)
    assert fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: -x)


class UnserializableStrategy(RandomWalk):
    def state_dict(self):
        return {"generator": np.random.default_rng(0)}

    def load_state_dict(self, state):
        pass


class UnseededStrategy(RandomWalk):
    def ask(self):
        return np.random.default_rng().normal(self.best, 1, (6, len(self.best)))


@pytest.mark.parametrize(
    ("flags", "options", "message"),
    [
        (["--strategy=adam", "--training.n=200"], {}, "at most 100 symbols"),
        (["--network.features=[nothing]"], {}, "unknown feature"),
        ([], {"strategy": UnserializableStrategy}, "type Generator cannot be stored"),
        ([], {"strategy": UnseededStrategy}, "cannot resume"),
        ([], {"network": nn.Linear(5, 1)}, "fails on inputs"),
        ([], {"network": nn.Linear(6, 2)}, "output has shape"),
    ],
)
def test_rejected_run_leaves_its_directory_usable(tmp_path, flags, options, message):
    with pytest.raises((lcsqs.InputError), match=message):
        train(load_small_config("cma", *flags), tmp_path, **options)
    assert not list(tmp_path.glob("*.ckpt"))
    assert train(load_small_config("cma", "--stopping.epochs=1"), tmp_path).epochs == 1


def test_bit_flips_never_change_the_exported_model(tmp_path):
    expected = read_model_content(train(load_small_config("rkga"), tmp_path / "run").model)
    best, last = tmp_path / "run" / "best.ckpt", tmp_path / "run" / "last.ckpt"
    valid, rejected_count = best.read_bytes(), 0
    for target in np.random.default_rng(0).integers(len(valid), size=40):
        best.write_bytes(valid[:target] + bytes([valid[target] ^ 16]) + valid[target + 1 :])
        try:
            assert read_model_content(export(tmp_path / "run", tmp_path / "out.json")) == expected
        except lcsqs.InputError as error:
            rejected_count += "corrupt" in str(error)
    assert rejected_count > 20
    best.write_bytes(valid)
    last.write_bytes(last.read_bytes()[:-30])
    assert read_model_content(export(tmp_path / "run", tmp_path / "out.json")) == expected
    assert read_model_content(train(load_small_config("rkga"), tmp_path / "run").model) == expected
    assert read_checkpoint(last)["standing"]["epochs"] == 6


def test_export_does_not_overwrite_the_run(tmp_path, capsys):
    train(load_small_config(), tmp_path)
    for name in ("best.ckpt", "last.ckpt", "config.yaml", "run.json"):
        assert command(["export", str(tmp_path), "--out", str(tmp_path / name)]) == 2
        assert "is the input" in capsys.readouterr().err
        with pytest.raises(lcsqs.InputError, match="is the input"):
            export(tmp_path, tmp_path / name)
    assert command(["export", str(tmp_path), "--out", str(tmp_path / "model.json")]) == 0


@pytest.mark.parametrize("target", [(os, "fsync"), (EventWriter, "flush")])
def test_full_disk_gives_one_line_and_loses_nothing(tmp_path, monkeypatch, capsys, target):
    original = getattr(*target)

    def fail_after_checkpoint(argument):
        if (tmp_path / "run" / "last.ckpt").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        original(argument)

    arguments = ["train", "--config=cma", *SMALL, f"--out={tmp_path / 'run'}"]
    with monkeypatch.context() as patch:
        patch.setattr(*target, fail_after_checkpoint)
        assert command(arguments) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert message.startswith(f"error: {tmp_path}") and "No space left" in message
    assert command(arguments) == 0
    whole = train(load_small_config(), tmp_path / "whole")
    assert read_model_content(tmp_path / "run" / "model.json") == read_model_content(whole.model)
