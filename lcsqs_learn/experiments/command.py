"""An external program as a method."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lcsqs.io.model_files import PathLike
from lcsqs.io.overwriting import iterate_named_paths
from lcsqs.problems import PROBLEMS, ProblemType
from lcsqs.runtime.errors import InputError, SolverError, require
from lcsqs_learn.experiments.methods import Effort, Method, RawResult, RunSpec, hash_file

_INPUT_FORMATS = {format for problem in PROBLEMS.values() for format in problem.input_formats}
_PLACEHOLDER = re.compile(
    r"\{(" + "|".join(["input", "time_limit", "seed", *_INPUT_FORMATS]) + r")\}"
)
_TIMEOUT_FACTOR, _TIMEOUT_MARGIN = 2, 10  # A command is killed after factor · time limit + margin.


class Command(Method):
    """A command, run without a shell, whose last line of output is its solution.

    In its arguments, `{time_limit}` and `{seed}` are filled in, `{input}` is the instance's file,
    and `{lines}`, `{fasta}`, `{benchmark}` or `{dimacs}` is a copy in that format. If it names no
    file, standard input has the strings, one per line, or the graph in DIMACS.
    """

    def __init__(self, command: str | Sequence[PathLike]) -> None:
        try:
            self.arguments = (
                shlex.split(command) if isinstance(command, str) else [*map(str, command)]
            )
        except ValueError as error:
            raise InputError(f"the command {command!r}: {error}") from None
        require(self.arguments, "the command is empty")
        self.placeholders = set(_PLACEHOLDER.findall(" ".join(self.arguments)))

    def prepare_for(self, problem: ProblemType, limits: Effort) -> Command:
        require(shutil.which(self.arguments[0]), f"{self.arguments[0]}: no such program")
        for format in (self.placeholders & _INPUT_FORMATS) - set(problem.input_formats):
            raise InputError(f"an instance of {problem.name} cannot be written as {{{format}}}")
        require(problem.input_formats or "input" in self.placeholders, "the command needs {input}")
        return self

    def list_input_files(self) -> list[PathLike]:
        named = [shutil.which(self.arguments[0]) or "", *iterate_named_paths(self.arguments[1:])]
        return [path for path in named if os.path.isfile(path)]  # noqa: PTH113 (any text is safe)

    def get_identity(self) -> str:
        return json.dumps([self.arguments, [*map(hash_file, self.list_input_files())]])

    def execute(self, run: RunSpec) -> RawResult:
        problem, named = run.problem, self.placeholders & {"input", *_INPUT_FORMATS}
        values = {"input": run.file.resolve(), "time_limit": run.effort.seconds, "seed": run.seed}
        with tempfile.TemporaryDirectory() as directory:
            for format in named - {"input"}:
                values[format] = copy = Path(directory, f"instance.{format}")
                copy.write_text(
                    problem.format_instance(run.instance, format), "utf-8", "surrogateescape"
                )
            arguments = [
                _PLACEHOLDER.sub(lambda m: str(values[m[1]]), argument)
                for argument in self.arguments
            ]
            stdin = "" if named else problem.format_instance(run.instance, problem.input_formats[0])
            start = time.perf_counter()
            stdout = _run_command(arguments, stdin, run.effort.seconds)
            seconds = time.perf_counter() - start
        line = stdout.strip().rpartition("\n")[2].strip()
        with suppress(ValueError, TypeError, KeyError):  # As `lcsqs ... --json` prints it.
            reported = json.loads(line)[problem.solution_key]
            line = reported if isinstance(reported, str) else " ".join(map(str, reported))
        solution = problem.parse_solution(line, run.instance, renumbered="input" not in named)
        return RawResult(solution, seconds, warnings=run.effort.get_overrun_warnings(seconds))


def _run_command(arguments: list[str], stdin: str, time_limit: float | None) -> str:
    timeout = time_limit and _TIMEOUT_FACTOR * time_limit + _TIMEOUT_MARGIN
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,  # So that its child processes can be killed with it.
    ) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise SolverError(f"the command timed out after {timeout:g} s") from None
        finally:
            with suppress(AttributeError, ProcessLookupError):  # Windows has no process groups.
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    if process.returncode:
        last_line = stderr.strip().rpartition("\n")[2][:200]
        detail = f": {last_line}" if last_line else ""
        raise SolverError(f"the command exited with status {process.returncode}{detail}")
    if not stdout:
        raise SolverError("the command printed nothing; an empty solution is an empty line")
    return stdout
