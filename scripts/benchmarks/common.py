"""Helpers of the benchmark scripts."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lcsqs_learn.tables import format_markdown_table

SCRIPT_DIRECTORY = Path(__file__).parent
LCSQS = [str(Path(sys.executable).with_name("lcsqs"))]
# Reported figures use instances from this seed on. Tuning and training use smaller seeds.
REPORT_SEED = 900_000


def create_parser(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=formatter)


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    print(format_markdown_table(header, rows), end="\n\n", flush=True)


def time_call[T](function: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """Return the result, and the minimum seconds over the repeats."""
    seconds = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start_time)
    return result, min(seconds)


def measure_process(command: Sequence[object], **environment: str) -> tuple[str, float, float]:
    """Return a process's output, seconds and peak megabytes."""
    start_time = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | environment,
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed with status {status}")
    return output, time.perf_counter() - start_time, usage.ru_maxrss / 1024
