"""Budgets, cost axes and HParams."""

import itertools
import time

import pytest
from tensorboard.plugins.hparams import api_pb2, metadata

from helpers import SMALL, read_events
from lcsqs import InputError
from lcsqs_learn import Task, load_config, train
from lcsqs_learn.training import evolution


class ClockTask(Task):
    """Its searches and labels advance a simulated clock by 1 s and 5 s."""

    def __init__(self, clock):
        self.advance = clock.advance

    def generate(self, shape, rng):
        return rng.random((4, 2))

    def encode(self, instance):
        return instance

    def search(self, instance, prediction, solver_config):
        self.advance(1)
        return -float(abs(prediction - instance[:, :1]).sum())

    def label(self, sample):
        self.advance(5)
        return sample[:, :1]


class Clock:
    def __init__(self):
        self.seconds, self.reads = 0, itertools.count()

    def __reduce_ex__(self, protocol):
        return Clock, ()  # Its reading is not part of the task's identity.

    def advance(self, seconds):
        self.seconds += seconds

    def read(self):
        return self.seconds + 1e-6 * next(self.reads)


@pytest.fixture
def task(monkeypatch, tmp_path):
    clock = Clock()
    for name in ("perf_counter", "process_time", "thread_time"):
        monkeypatch.setattr(time, name, clock.read)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return ClockTask(clock)


def test_budget_counts_training_searches_and_not_validation(tmp_path, task):
    flags = *SMALL, "--cma.population=4", "--stopping.rule=budget"  # 24 s per generation.
    run = train(load_config("cma", *flags, "--stopping.max_seconds=230"), tmp_path / "r", task=task)
    assert run.epochs == 10 and "budget of 230 s" in run.stop_reason
    events = read_events(tmp_path / "r")
    assert run.validation_seconds == pytest.approx(
        6 * len(events.Scalars("validation/length")), 0.01
    )
    for tag, step in {"seconds": 240, "evaluations": 240, "cpu_milliseconds": 240_000}.items():
        assert events.Scalars(f"compare/by_{tag}")[-1].step == pytest.approx(step, 0.001)
    steps = [[p.step for p in events.Scalars(f"validation/{tag}")] for tag in ("length", "best")]
    assert steps[0] == steps[1] == [0, 1, 2, 3, 4, 6, 8, 10]
    longer = load_config("cma", *flags, "--stopping.max_seconds=250")
    assert train(longer, tmp_path / "r", task=task).epochs == 11
    with pytest.raises(InputError, match=r"more than stopping\.max_seconds"):
        train(load_config("cma", *flags, "--stopping.max_seconds=100"), tmp_path / "r", task=task)


def test_labels_cost_the_same_with_and_without_the_cache(tmp_path, task):
    for name in ("computed", "cached"):
        run = train(load_config("adam", *SMALL), tmp_path / name, task=task)
        assert run.curve[0].seconds == pytest.approx(30, 0.01) == run.curve[0].cpu_seconds


def test_labels_take_at_most_half_of_the_budget(tmp_path, task):
    config = load_config("adam", *SMALL, "--stopping.max_seconds=28")
    run = train(config, tmp_path / "run", task=task)
    assert run.epochs == 6 and run.curve[-1].seconds == pytest.approx(15, 0.01)


def read_session(directory):
    content = read_events(directory).PluginTagToContent("hparams")
    settings = metadata.parse_session_start_info_plugin_data(
        content[metadata.SESSION_START_INFO_TAG]
    )
    end = metadata.parse_session_end_info_plugin_data(content[metadata.SESSION_END_INFO_TAG])
    return settings.hparams, end.status


def test_hparams_have_numbers_the_current_settings_and_the_true_status(tmp_path, monkeypatch):
    run = train(load_config("rkga", *SMALL), tmp_path)
    settings, status = read_session(tmp_path)
    assert (settings["stopping.epochs"].number_value, status) == (6, api_pb2.STATUS_SUCCESS)
    assert settings["Strategy"].string_value == "rkga"
    logged = read_events(tmp_path).Scalars("test/objective")[-1].value
    assert logged == pytest.approx(run.report.mean())

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(evolution, "_run_generation", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(load_config("rkga", *SMALL, "--stopping.epochs=9"), tmp_path)
    settings, status = read_session(tmp_path)
    assert (settings["stopping.epochs"].number_value, status) == (9, api_pb2.STATUS_FAILURE)
