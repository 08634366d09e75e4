import json

import pytest

import lcsqs
from helpers import SMALL, read_events
from lcsqs.cli.main import run_command
from lcsqs_learn import compare, load_config

QUICK = [*SMALL, "--cma.population=8", "--test_count=4"]


def compute_smoothed_end(values, weight=0.6):
    """Return the last point of TensorBoard's default smoothing, a debiased moving average."""
    weights = [weight**age for age in range(len(values))]
    return sum(w * value for w, value in zip(weights, reversed(values))) / sum(weights)


def test_too_few_seeds_give_no_verdict(tmp_path):
    configs = {name: load_config("rkga", *SMALL, f"--training.seed={name}") for name in "01"}
    table = compare(configs, [0, 1], tmp_path)
    assert [line.split()[1] for line in table.splitlines()[2:]] == [
        *("midpoint", "balance", "self-lcs", "similarity", "profiles", "untrained", "0", "1")
    ]
    summary = (tmp_path / "summary.md").read_text()
    assert json.loads((tmp_path / "summary.json").read_text())["p_values"] == {"1": None}
    assert "no verdict" in summary and "needs at least 4 seeds" in summary
    assert "training sets differ" in summary and "no common budget" in summary
    assert sorted(path.name for path in (tmp_path / "means").iterdir()) == ["0", "1", "reference"]
    ends = [read_events(tmp_path / f"1/seed-{s}").Scalars("validation/best")[-1] for s in (0, 1)]
    mean_end = read_events(tmp_path / "means/1").Scalars("compare/by_cpu_milliseconds")[-1]
    assert mean_end.value == pytest.approx((ends[0].value + ends[1].value) / 2)


def test_default_seeds_give_a_verdict_and_curves_end_in_its_order(tmp_path):
    sizes = [f"--{part}.{key}" for part in ("training", "validation") for key in ("n=200", "m=10")]
    flags = *SMALL, *sizes, "--stopping.epochs=20", "--test_count=8", "--cma.population=12"
    configs = {
        "frozen": load_config("cma", *flags, "--cma.step=1e-9"),
        "warm": load_config("cma", *flags, "--network.warm_start=cma"),
    }
    compare(configs, out=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    test = summary["tests"]["warm"]
    assert summary["p_values"]["warm"] < 0.05 and test["verdict"] == "better"
    assert 0 < test["interval"][0] < test["difference"] < test["interval"][1]
    curves = [
        read_events(tmp_path / f"{name}/seed-0").Scalars("validation/best") for name in configs
    ]
    frozen, warm = ([point.value for point in curve] for curve in curves)
    assert len(warm) >= 10 and compute_smoothed_end(frozen) < compute_smoothed_end(warm)


@pytest.mark.parametrize("flag", ["--validation.n=90", "--stopping.max_seconds=9"])
def test_unequal_conditions_are_rejected(tmp_path, flag):
    configs = {"a": load_config("cma", *QUICK), "b": load_config("cma", *QUICK, flag)}
    with pytest.raises(lcsqs.InputError, match="cannot be compared"):
        compare(configs, [0], tmp_path)


def test_flag_must_apply_to_one_of_the_configs(tmp_path, capsys):
    command = ["compare", "--seeds", "0", f"--out={tmp_path}", *QUICK, "--configs", "rkga"]
    assert run_command(command) == 2 and "section cma has no effect" in capsys.readouterr().err
    assert run_command([*command, "cma"]) == 0
    assert capsys.readouterr().out.endswith(f"tensorboard --logdir {tmp_path}\n")
    assert len(list((tmp_path / "reference").iterdir())) == 1
