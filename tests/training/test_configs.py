from pathlib import Path

import pytest
import yaml

import lcsqs
from lcsqs.cli.main import run_command
from lcsqs_learn import load_config


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_configs_merge_in_order(capsys):
    Path("seed.yaml").write_text("seed: 9\ncma: {step: 0.5}")
    with pytest.raises(SystemExit, match="0"):
        run_command(["train", "--config=cma", "--config=seed.yaml", "--print_config"])
    printed = capsys.readouterr().out
    values = yaml.safe_load(printed)
    assert (values["strategy"], values["seed"]) == ("cma", 9)
    assert values["cma"] == {"population": 128, "step": 0.5}
    Path("printed.yaml").write_text(printed)
    assert load_config("printed.yaml") == load_config(["cma", "seed.yaml"])


def test_ignored_section_is_an_error(capsys):
    Path("no-strategy.yaml").write_text("cma:\n  step: 0.5\n")
    with pytest.raises(lcsqs.InputError, match="section cma has no effect with strategy rkga"):
        load_config("no-strategy.yaml")
    assert load_config("no-strategy.yaml", "--strategy=adam", "--then=cma").cma.step == 0.5
    assert load_config("cma", "--strategy=rkga").strategy == "rkga"
    assert run_command(["train", "--config=cma", "--adam.clip=1", "--out=run"]) == 2
    assert "section adam has no effect" in capsys.readouterr().err


def test_leading_zeros_are_decimal():
    Path("seed.yaml").write_text("strategy: cma\nseed: 010")
    configs = (
        load_config("seed.yaml"),
        load_config("cma", "--seed=010"),
        load_config("cma", "--seed", "010"),
    )
    assert [config.seed for config in configs] == [10, 10, 10]
    assert load_config("cma", "--seed=00").seed == 0


def test_tuned_parameters_configure_a_search():
    Path("tuned.yaml").write_text("population: 5\ngreedy_rate: 0.25\n")
    config = load_config("cma", "--validator.brkga=tuned.yaml")
    Path("tuned.yaml").unlink()
    assert config.validator.to_solve_settings().brkga.greedy_rate == 0.25
