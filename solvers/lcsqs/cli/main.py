"""The entry point: dispatches to a subcommand, and maps errors to one line and an exit status."""

import errno
import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from lcsqs import __version__
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import InputError, SolverError

_SOLVER_COMMANDS = {
    "solve": "find a longest common square subsequence",
    "lcs": "find a longest common subsequence",
    "clique": "find a maximum clique or independent set",
    "superstring": "find a shortest common superstring",
    "verify": "check a stored result against its input",
    "generate": "write random instances",
    "compile": "compile the solvers ahead of time",
}
# lcsqs-learn registers these as entry points.
_TRAINING_COMMANDS = {
    "train": "train a model that guides a search",
    "compare": "train several configs and seeds, and compare them",
    "export": "write a run's best model",
    "learn-area": "learn a search area for lcs, clique or superstring",
    "evaluate": "run methods on instances, and compare them",
    "tune": "tune BRKGA's parameters",
}
COMMANDS = _SOLVER_COMMANDS | _TRAINING_COMMANDS
_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_USAGE = "usage: lcsqs COMMAND [--help] ...\n\n" + "\n".join(
    f"  {name:<12} {purpose}" for name, purpose in COMMANDS.items()
)


def _load_command(name: str) -> Callable[[list[str]], None]:
    if name in _SOLVER_COMMANDS:
        return import_module(f"lcsqs.cli.{name}").main
    from importlib.metadata import entry_points

    for entry_point in entry_points(group="lcsqs.commands", name=name):
        return entry_point.load()
    raise InputError(f"{name} needs the package lcsqs-learn; in the repository, run: pip install .")


def _dispatch(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help", "--version"):
        print(f"lcsqs {__version__}" if name == "--version" else _USAGE)
        return
    if name not in COMMANDS:
        raise InputError(f"unknown command {name!r}; there are {', '.join(COMMANDS)}")
    gc.disable()  # Importing Numba makes many objects and no garbage.
    try:
        command = _load_command(name)
    finally:
        gc.freeze()
        gc.enable()
    command(arguments[1:])


def run_command(arguments: Sequence[str], command: Callable[[list[str]], None] = _dispatch) -> int:
    """Run one command and return its exit status."""
    try:
        command(list(arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        _discard_output()
        return 141
    except InputError as error:
        return _print_error(str(error), 2)
    except OSError as error:
        return _print_error(_format_os_error(error), 2)
    except MemoryError:
        return _print_error("out of memory; use a smaller input or beam width", 2)
    except SolverError as error:
        return _print_error(str(error), 1)
    except Exception as error:
        # Libraries wrap OSError in their own exceptions.
        cause = error.__cause__ or error.__context__
        if isinstance(cause, OSError) and cause.errno in _DISK_FULL_ERRORS:
            return _print_error(_format_os_error(cause), 2)
        raise
    return 0


def _format_os_error(error: OSError) -> str:
    target = error.filename
    try:
        sys.stdout.flush()
    except OSError:
        target = "standard output"
        _discard_output()
    message = ": ".join(str(part) for part in (target, error.strerror or error) if part)
    return f"{message}; free disk space and retry" if error.errno in _DISK_FULL_ERRORS else message


def _discard_output() -> None:
    """Redirect standard output, or Python would fail to flush it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_error(message: str, status: int) -> int:
    print(f"error: {escape_control_characters(message)}", file=sys.stderr)
    return status


def run_script(command: Callable[[list[str]], None]) -> NoReturn:
    """Run `command` with the process's arguments, and exit with its status."""
    handler = logging.StreamHandler()
    log = logging.getLogger("lcsqs")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run_command(sys.argv[1:], command)
    if status == 130:  # A thread may still be compiling.
        sys.stdout.flush()
        os._exit(status)
    if "triton" not in sys.modules:  # Torch may import it, and it would report leaks at exit.
        gc.freeze()  # Skips the garbage collection at exit.
    sys.exit(status)


def main() -> NoReturn:
    run_script(_dispatch)
