import gzip
import json
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lcsqs
import reference
from helpers import LCSQS, start_command
from lcsqs.cli.main import COMMANDS, run_command

FASTA = ">one\x1b[31m first\nacgt-acgaNNNNNN\n>=two\nACNNNNNNGACGT\n"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.fa").write_text(FASTA)
    Path("graph").write_text("p edge 5 4\ne 2 3\ne 3 5\ne 2 5\ne 1 2\n")

    def cli(command):
        return run_command(command.split()), *capsys.readouterr()

    return cli


def test_square_positions_are_in_every_output_format(cli):
    status, out, _ = cli("solve in.fa --json --bed a.bed --fasta a.fa --plot a.png --shuffles 3")
    result = json.loads(out)
    assert (status, result["sequence"], result["optimal"]) == (0, "ACGACG", True)
    assert result["strings"][1]["first"] == [0, 1, 8] and len(result["shuffles"]["lengths"]) == 3
    assert (
        Path("a.bed").read_text().splitlines()[2] == "=two\t0\t9\tcopy1\t0\t+\t0\t9\t0\t2\t2,1\t0,8"
    )
    assert ">=two:1-9 copy1\nACnnnnnnG\n" in Path("a.fa").read_text()
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_control_characters_in_names_are_escaped(cli):
    out = cli("solve in.fa")[1]
    assert "\x1b" not in out and "one\\x1b[31m (slack 1)" in out


@pytest.mark.parametrize(
    ("command", "file", "key", "value", "tampered"),
    [
        ("solve", "in.fa", "length", 6, {"sequence": "CGTCGT"}),
        ("solve", "in.fa", "length", 6, {"sequence": "NNNNNN"}),
        ("solve", "in.fa", "length", 6, {"cuts": [1, 1]}),
        ("lcs", "in.fa", "sequence", "ACGACG", {"sequence": "GCAGCA"}),
        ("superstring", "in.fa", "length", 23, {"sequence": "A" * 23}),
        ("clique", "graph", "vertices", [2, 3, 5], {"vertices": [1, 2, 3]}),
        ("clique --independent", "graph", "size", 3, {"vertices": [1, 2, 4]}),
    ],
)
def test_verify_accepts_a_result_and_rejects_a_modified_one(
    cli, command, file, key, value, tampered
):
    result = json.loads(cli(f"{command} {file} --json")[1])
    assert result[key] == value
    for changes, status in (({}, 0), (tampered, 1)):
        Path("result.json").write_text(json.dumps(result | changes))
        assert cli(f"verify result.json {file}")[0] == status


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solver", "unknown command"),
        ("solve missing.fa", "missing.fa: No such file"),
        ("solve .", "Is a directory"),
        ("solve in.fa --time-limit 0", "time_limit"),
        ("solve in.fa --workers x", "--workers"),
        ("solve in.fa --guide in.fa", "not valid JSON"),
        ("solve in.fa --fasta in.fa", "is the input"),
        ("solve in.fa --plot a.doc", "must end in"),
        ("solve in.fa --method brkga --brkga best", "random-100"),
        ("lcs in.fa --area gnp-0.5", "uniform-2, uniform-4"),
        ("clique in.fa", "in.fa, line"),
        ("verify graph in.fa", "not valid JSON"),
        ("train --config rkga", "--out is missing"),
        ("train --config wrong.yaml --out run", "epoch"),
        ("train --config twice.yaml --out run", "line 2: not valid YAML, seed is set twice"),
        ("train --config rkga --rkga.mutants 30 --out run", "rkga: population"),
        ("train --config rkga --training.n 1 --out run", "n must be"),
        (
            "train --config adam --training.n 500 --training.count 2 --workers 1 --out run",
            "at most 100",
        ),
        ("export . --out model.json", "not a training run"),
        ("learn-area knapsack", "lcs, clique, superstring"),
        ("learn-area superstring --config chr22 --out a.json", "--folder"),
        ("generate --family tandem -n 10 --planted 6", "do not fit"),
        ("evaluate in.fa --methods fast --out results", "method must be"),
    ],
)
def test_invalid_input_gives_status_2_and_one_line(cli, command, cause):
    Path("wrong.yaml").write_text("stopping: {epoch: 3}\n")
    Path("twice.yaml").write_text("seed: 1\nseed: 2\n")
    status, out, err = cli(command)
    assert (status, out) == (2, "") and err.count("\n") == 1 and cause in err
    assert Path("in.fa").read_text() == FASTA


@pytest.mark.parametrize("command", [name.replace("-area", "-area lcs") for name in COMMANDS])
def test_every_command_has_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli(f"{command} --help")
    assert capsys.readouterr().out.startswith(f"usage: lcsqs {command}")


def test_solve_reads_compressed_stdin_without_importing_torch():
    lcsqs.solve(["abcabc", "acbacb"])
    script = (
        "import sys; from lcsqs.cli.main import run_command as run; run(['solve', '-', '--json']);"
        "assert not {'torch', 'matplotlib', 'rich'} & set(sys.modules)"
    )
    text = gzip.compress(b"abcabc\nacbacb\n")
    completed = subprocess.run(
        [sys.executable, "-c", script], input=text, capture_output=True, check=True
    )
    assert json.loads(completed.stdout)["length"] == 4 and completed.stderr == b""


def test_terminal_shows_progress_and_ctrl_c_prints_the_incumbent(tmp_path):
    strings = lcsqs.generate("uniform", 1000, 50, 4).strings
    (tmp_path / "in").write_text("\n".join(strings))
    terminal, child_terminal = pty.openpty()
    command = [*LCSQS, "solve", tmp_path / "in", "--time-limit", "600", "--json"]
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=child_terminal, env=environment
    )
    os.close(child_terminal)
    output = b""
    while b"best so far" not in output:
        output += os.read(terminal, 4096)
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate(timeout=60)[0])
    os.close(terminal)
    assert process.returncode == 130 and result["length"] > 200
    assert all(reference.is_subsequence(result["sequence"], string) for string in strings)


@pytest.mark.parametrize(
    ("method", "message", "status"),
    [("beam", "MB of memory", 2), ("auto", "do not fit in memory", 0)],
)
def test_tables_above_the_memory_limit_are_not_built(tmp_path, method, message, status):
    (tmp_path / "in").write_text("\n".join(lcsqs.generate("uniform", 200_000, 8, 2000).strings))
    process = start_command(
        *("solve", tmp_path / "in", "--method", method, "--time-limit", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)),
    )
    assert message in "".join(process.communicate()) and process.returncode == status
