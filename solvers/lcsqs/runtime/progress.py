"""A progress bar on standard error, shown only in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def show_progress(title: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yield `update(done, text)`. Without a `total`, the bar is indeterminate."""
    if not sys.stderr.isatty():
        yield lambda done=None, text="": None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn(title, markup=False),
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done=None, text="": bar.update(task, completed=done, description=text)
