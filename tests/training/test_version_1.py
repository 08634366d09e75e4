"""Runs that commit d7189f9 stored, stopped after three of six epochs, and its exports of them."""

import shutil
from pathlib import Path

import pytest

import lcsqs
from helpers import read_model_content
from lcsqs_learn import export, load_config, load_network, train

STORED = Path(__file__).parent / "version_1"


@pytest.fixture(params=["cma", "rkga", "adam", "positions"])
def run(request, tmp_path):
    return Path(shutil.copytree(STORED / request.param, tmp_path / request.param))


def test_version_1_run_exports_the_same_model(run, tmp_path):
    expected = STORED / f"{run.name}.json"
    assert read_model_content(export(run, tmp_path / "a.json")) == read_model_content(expected)
    shutil.copy(run / "last.ckpt", run / "best.ckpt")
    assert read_model_content(export(run, tmp_path / "b.json")) == read_model_content(expected)
    strings = lcsqs.generate("flanked", 100, 6).strings
    guides = expected, load_network(run).as_guide()
    assert len({lcsqs.solve(strings, "beam", guide).cuts for guide in guides}) == 1


def test_version_1_run_resumes_from_its_config_file(run):
    config_path = STORED / run.name / "config.yaml"
    resumed = train(load_config(config_path), run)
    assert resumed.epochs == 6 and lcsqs.load_guide(resumed.model).provenance["epoch"] >= 3
    assert train(load_config(config_path, "--stopping.epochs=7"), run).epochs == 7
    with pytest.raises(lcsqs.InputError, match="different run"):
        train(load_config(config_path, "--seed=1"), run)
