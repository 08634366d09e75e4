import csv
import os
import shutil
import sys
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pytest

import lcsqs
from lcsqs.cli.main import run_command
from lcsqs_learn import Command, Effort, Published, RunsFailed, Solver, evaluate
from lcsqs_learn.executors import ExecutorConfig

IN_PROCESS = {"effort": Effort(evaluations=2), "placement": ExecutorConfig(workers=1)}
TIMED = IN_PROCESS | {"effort": Effort(time_limit=0.05)}
COUNT = 7


@pytest.fixture(autouse=True)
def instances(tmp_path, monkeypatch):
    """In file k, the longest square is abc...abc... with 2 * (k + 2) symbols."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for k in range(COUNT):
        half, rest = "abcdefghij"[: k + 2], 10 - (k + 2)
        strings = ("k" * rest + half + half + "k" * rest, "l" * rest + half + half + "l" * rest)
        Path(f"in/set{k}.txt").write_text("\n".join(strings))


@pytest.fixture(autouse=True)
def skip_unused_figures(request, monkeypatch):
    if not request.node.name.startswith(("test_paired_tests", "test_labels_are")):
        monkeypatch.setattr("lcsqs_learn.experiments.report.write_figures", lambda *_: None)


def return_short_square(strings):
    return "aa"


def read_table_row(start):
    lines = Path("out/summary.md").read_text().splitlines()
    return next(
        [c.strip() for c in x.split("|")[1:-1]] for x in lines if x.startswith(f"| {start}")
    )


def test_paired_tests_use_instances_and_holm_correction():
    methods = {"a": return_short_square, "exact": "exact", "same": lambda strings: "bb"}
    evaluate(["in"], methods, "out", seeds=2, **IN_PROCESS)
    gains = [2 * (k + 2) - 2 for k in range(COUNT)]
    p = 2 / 2**COUNT  # Every instance is won, and seeds add none.
    assert read_table_row("exact") == [
        *("exact", f"+{mean(gains):.2f}", "7 / 0 / 0", f"{p:.2g}", f"{2 * p:.2g}", "better")
    ]
    assert read_table_row("same")[2:] == ["0 / 7 / 0", "1", "1", "not significant"]
    assert read_table_row("all")[5].startswith(f"{mean(gains) + 2:.2f} ± {stdev(gains):.2f} (")
    assert Path("out/differences.pdf").read_bytes().startswith(b"%PDF")
    assert ">exact</text>" in Path("out/anytime.svg").read_text()


def test_labels_are_escaped_in_every_output():
    label = r"=$\x & 50%_{a}|<b>"
    evaluate(["in/set0.txt"], {label: return_short_square, "_b": "exact"}, "out", **IN_PROCESS)
    latex = Path("out/means.tex").read_text()
    assert r"=\$\textbackslash{}x \& 50\%\_\{a\}\textbar{}\textless{}b\textgreater{} & " in latex
    assert r"\textbf{4.00" in latex and r"\|\<b>" in Path("out/summary.md").read_text()
    assert (
        next(csv.DictReader(Path("out/results.csv").read_text().splitlines()))["method"]
        == "'" + label
    )
    assert ">_b</text>" in Path("out/anytime.svg").read_text()


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (lambda strings: "ab", "not a square"),
        (lambda strings: "baba", "not a subsequence"),
        (lambda strings: 4, "must be a string"),
        (lambda strings: 1 / 0, "ZeroDivisionError"),
        (
            Command([sys.executable, "-Sc", "raise SystemExit('no licence')"]),
            "status 1: no licence",
        ),
    ],
)
def test_invalid_solution_is_excluded_from_the_tables(method, cause):
    with pytest.raises(
        RunsFailed, match=f"1 of 2 runs.*external on in/set0.txt.*{cause}"
    ) as failure:
        evaluate(["in/set0.txt"], {"external": method, "ours": "exact"}, "out", **IN_PROCESS)
    assert [row.method for row in failure.value.rows] == ["ours"]
    assert read_table_row("20")[4] == "-" and "external" not in Path("out/results.csv").read_text()


def test_command_is_killed_after_its_timeout(monkeypatch):
    monkeypatch.setattr("lcsqs_learn.experiments.command._TIMEOUT_MARGIN", 0)
    with pytest.raises(RunsFailed, match="timed out"):
        evaluate(["in/set0.txt"], ["command:sleep 60"], "out", **TIMED)


def test_changed_script_is_rerun_and_a_new_label_is_not(capsys):
    def evaluate_lengths(solution, label):
        Path("external.py").write_text(
            f"def solve(strings): return '{solution}'\nprint(solve(0))\n"
        )
        methods = [f"{label}=python:external.py:solve", f"command:{sys.executable} -S external.py"]
        return [row.length for row in evaluate(["in/set1.txt"], methods, "out", **IN_PROCESS)]

    assert evaluate_lengths("aa", "x") == evaluate_lengths("aa", "y") == [
        2,
        2,
    ] and evaluate_lengths("abab", "y") == [4, 4]
    assert len(Path("out/results.csv").read_text().splitlines()) == 1 + 4


def test_guide_objects_and_functions_reach_worker_processes():
    class EarlyCutGuide(lcsqs.Guide):
        def fractions(self, instance, seed, budget):
            return np.full(len(instance.lengths), 0.05)

    methods = {
        "early": EarlyCutGuide(),
        "middle": Solver("beam"),
        "f": lambda strings, seed: "aa" * seed,
    }
    rows = evaluate(
        ["in/set1.txt"], methods, "out", 2, IN_PROCESS["effort"], ExecutorConfig(workers=2)
    )
    assert [row.length for row in rows] == [0, 6, 0, 0, 6, 2]


def test_skipped_guide_is_flagged():
    Path("long").write_text("\n".join(lcsqs.generate("uniform", 20_000, 20, 4).strings))
    rows = evaluate(
        ["long"], ["beam:cma"], "out", **IN_PROCESS | {"effort": Effort(work_limit=1e-4)}
    )
    assert "did not run" in rows[0].warnings
    assert "beam:cma (!): in 1 of 1 runs, the guide did" in Path("out/summary.md").read_text()


def test_published_values_match_by_name_or_shape():
    Path("named.csv").write_text("m;file;best\n2;set0;3\n2;set1.txt;99\n2;set2;-\n2;other;1\n")
    Path("kinds.csv").write_text("n,m,symbols,mean\n20,2,5,5.5\n")
    methods = {
        "ours": "exact",
        "named": "csv:named.csv:best",
        "kinds": Published("kinds.csv", "mean"),
    }
    rows = evaluate(["in"], methods, "out", **IN_PROCESS)
    published = [(row.method, Path(row.instance).stem, row.length) for row in rows[COUNT:]]
    assert published == [("named", "set0", 3), ("named", "set1", 99), ("kinds", "set1", 5.5)]
    summary = Path("out/summary.md").read_text()
    assert (
        read_table_row("named")[2] == "1 / 0 / 1" and "| kinds " not in summary.split("Against")[1]
    )
    assert "on 2 of 7" in summary and "1 exceed a proven upper bound" in summary


@pytest.mark.parametrize(
    ("problem", "content", "area", "method", "sizes", "difference"),
    [
        ("lcs", "ACGTAC\nAGTTC\n", "uniform-4", "AC", [4, 4, 2], "-2.00"),
        ("lcs", "ACGTAC\nAGTTC\nCAGTC\n", "none", "AC", [4, 4, 2], "-2.00"),
        ("superstring", "ACGT\nGTTA\n", "repeats", "ACGTGTTA", [6, 6, 8], "+2.00"),
        ("clique", "a b\nb c\na c\nc d\n", "gnp-0.5", "3 4", [3, 3, 2], "-1.00"),
        ("independent", "a b\nb c\na c\nc d\n", "auto", "4", [2, 2, 1], "-1.00"),
    ],
)
def test_other_problems_and_their_areas(problem, content, area, method, sizes, difference):
    Path("file").write_text(content)
    methods = ["auto", f"learned=auto:{area}", f"external=command:echo {method}"]
    rows = evaluate(["file"], methods, "out", problem=problem, **TIMED)
    assert [row.length for row in rows] == sizes
    assert read_table_row("external")[1:3] == [difference, "0 / 0 / 1"]
    with pytest.raises(RunsFailed, match="invalid solution"):
        evaluate(["file"], ["command:echo 1 3 4"], "wrong", problem=problem, **TIMED)


def test_version_1_directory_resumes():
    shutil.copytree(Path(__file__).with_name("version_1"), ".", dirs_exist_ok=True)
    path, methods = Path("results/results.csv"), ["beam", "beam:balance", "beam:guide.json"]
    before = list(csv.DictReader(path.read_text().splitlines()))
    with pytest.raises(lcsqs.InputError, match="different run"):
        evaluate(["files"], methods, "results", effort=Effort(evaluations=2, work_limit=1))
    rows = evaluate(["files"], methods, "results", seeds=2, **IN_PROCESS)
    after = list(csv.DictReader(path.read_text().splitlines()))
    assert len(after) == len(rows) == 2 * len(before) == 12
    assert all(old.items() <= new.items() for old, new in zip(before, after))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--methods a=beam a=auto", "two methods are labelled"),
        ("--methods beam --baseline soft", "baseline must be"),
        ("--methods command:no-such-program", "no such program"),
        ("--methods python:missing.py:f", "no such file"),
        ("--methods csv:table.csv:worst", "no header has a column 'worst'"),
        ("--methods csv:table.csv:best", "line 2: '3,5' is not a number"),
        ("--problem lcs --methods brkga", "the method for lcs is auto"),
        ("--problem superstring --work-limit 1", "has no option work_limit"),
        ("--time-limit -1", "time_limit"),
    ],
)
def test_invalid_method_is_rejected_before_the_directory_is_created(capsys, flags, cause):
    Path("table.csv").write_text("file;best\nset0;3,5\n")
    assert run_command(f"evaluate in --out out {flags}".split()) == 2
    assert cause in capsys.readouterr().err and not Path("out").exists()


def test_readme_and_index_files_are_not_instances():
    for name in ("README", "notes.md", "set0.txt.fai", "set0.txt~"):
        Path("in", name).write_text("these are my instances\n")
    assert len(evaluate(["in"], ["beam"], "out", **IN_PROCESS)) == COUNT


def test_each_worker_warms_up_before_its_first_run():
    class WarmUpCheckingSolver(Solver):
        """Succeeds only in a process in which it has warmed up."""

        def prepare_for(self, problem, effort):
            return self

        def warm_up(self, run_command):
            self.process = os.getpid()

        def execute(self, run_command):
            assert self.process == os.getpid()
            return super().execute(run_command)

    settings = IN_PROCESS | {"placement": ExecutorConfig(workers=2)}
    assert len(evaluate(["in"], {"ours": WarmUpCheckingSolver("beam")}, "out", **settings)) == COUNT


PREFIX_LENGTHS = [1, 2]


def get_prefix(strings):
    prefixes = []
    for length in PREFIX_LENGTHS:
        prefixes.append("ab"[:length])
    return prefixes[-1]


def read_solution_file(strings):
    return Path("solution.txt").read_text()


def test_changed_global_or_named_file_is_rerun(monkeypatch):
    def evaluate_lengths():
        methods = {"prefix": get_prefix, "file": read_solution_file}
        rows = evaluate(["in/set1.txt"], methods, "out", problem="lcs", **TIMED)
        return [row.length for row in rows]

    Path("solution.txt").write_text("abc")
    assert evaluate_lengths() == evaluate_lengths() == [2, 3]
    assert len(Path("out/results.csv").read_text().splitlines()) == 1 + 2
    monkeypatch.setitem(get_prefix.__globals__, "PREFIX_LENGTHS", [1, 1])
    Path("solution.txt").write_text("abcabc")
    assert evaluate_lengths() == [1, 6]


def test_unequal_budgets_get_no_verdict():
    def solve_counted(strings, work_limit):
        assert work_limit == 0.01
        return lcsqs.solve(strings, work_limit=work_limit, workers=1)

    methods = {
        "ours": "auto",
        "counted": solve_counted,
        "timed": lambda strings, time_limit: "aa",
        "program": Command("echo aa"),
        "longer": Solver(work_limit=0.02),
    }
    evaluate(["in"], methods, "out", **IN_PROCESS | {"effort": Effort(work_limit=0.01)})
    verdicts = [read_table_row(label)[-1] for label in list(methods)[1:]]
    assert verdicts == ["not significant", "no verdict", "no verdict", "no verdict"]
    assert "give all methods the same --time-limit" in Path("out/summary.md").read_text()
