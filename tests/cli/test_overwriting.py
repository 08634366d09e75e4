import os
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import LCSQS
from lcsqs.cli.arguments import Parser
from lcsqs.cli.main import COMMANDS, run_command
from lcsqs.io.model_files import PRETRAINED
from lcsqs.io.overwriting import check_outputs, iterate_named_paths
from lcsqs_learn import LcsAreaConfig

FASTA = ">one\nACGTACGA\n>two\nACGACGT\n"


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/in.fa").write_text(FASTA)
    Path("hard.fa").hardlink_to("data/in.fa")
    Path("soft.fa").symlink_to("data/in.fa")
    Path("linked").symlink_to("data")
    shutil.copy(PRETRAINED / "guides" / "rkga.json", "guide.json")
    shutil.copy(PRETRAINED / "lcs" / "uniform-4.json", "area.json")
    Path("lcs.yaml").write_text("folder: data\n")
    Path("run").mkdir()
    for name in ("best.ckpt", "model.json", "summary.md", "results.csv"):
        shutil.copy("guide.json", Path("run", name))


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lcs data/in.fa --fasta hard.fa", "is the input data/in.fa"),
        ("lcs hard.fa --fasta soft.fa", "is the input hard.fa"),
        ("lcs data/in.fa --fasta new/../linked/in.fa", "is the input"),
        ("lcs data/in.fa --area area.json --fasta area.json", "is the input"),
        ("superstring data/in.fa --fasta ./data/in.fa", "is the input"),
        ("lcs data/in.fa --fasta data", "is a directory"),
        ("lcs data/in.fa --fasta area.json/x.fa", "is not a directory"),
        ("solve data/in.fa --guide guide.json --fasta guide.json", "is the input"),
        ("solve data/in.fa --bed out --fasta ./out", "two outputs"),
        ("learn-area lcs --config lcs.yaml --out lcs.yaml", "is the input"),
        ("learn-area lcs --config lcs.yaml --out hard.fa", "is the input"),
        ("learn-area superstring --folder linked --out data/in.fa", "is the input"),
        ("export run --out run/best.ckpt", "is the input"),
        ("train --config cma --network.warm_start run/model.json --out run", "is the input"),
        ("compare --configs run/summary.md --out run", "is the input"),
        ("evaluate data --methods csv:run/results.csv:length --out run", "is the input"),
        ("tune data --out data/in.fa", "is the input"),
        ("tune linked --out hard.fa", "is the input"),
        ("tune data --guide guide.json --out guide.json", "is the input"),
    ],
)
def test_no_command_overwrites_its_input(capsys, command, cause):
    before = read_all_files()
    assert run_command(command.split()) == 2 and cause in capsys.readouterr().err
    assert read_all_files() == before


@pytest.mark.parametrize("command", [name.replace("-area", "-area lcs") for name in COMMANDS])
def test_every_writing_flag_is_declared_as_an_output(monkeypatch, command):
    def check_declared_outputs(parser, *_):
        declared = {*parser.output_files, *parser.output_directories}
        for action in parser._actions:
            if action.dest == "out" or (action.help or "").startswith(("write", "draw")):
                assert action.dest in declared
        raise StopIteration

    monkeypatch.setattr(Parser, "parse_known_args", check_declared_outputs)
    with pytest.raises(StopIteration):
        run_command(command.split())


def test_redirected_streams_count_as_files():
    with Path("hard.fa").open() as source:
        command = [*LCSQS, "lcs", "-", "--fasta", "data/in.fa"]
        assert subprocess.run(command, stdin=source).returncode == 2
    with Path("hard.fa").open("a") as target:
        assert subprocess.run([*LCSQS, "lcs", "data/in.fa"], stdout=target).returncode == 2
    assert Path("data/in.fa").read_text() == FASTA


def test_area_may_be_written_into_its_run_directory():
    config = LcsAreaConfig(logdir="run", folder="data")
    assert "data" in list(iterate_named_paths(config))
    check_outputs(["run/model.json"], iterate_named_paths(config))


def test_earlier_output_and_devices_may_be_overwritten():
    for output in ("out.fa", "out.fa", "data/new.fa", os.devnull):
        assert run_command(["lcs", "data/in.fa", "--fasta", output]) == 0
    assert Path("out.fa").read_text().startswith(">lcs length=6")
