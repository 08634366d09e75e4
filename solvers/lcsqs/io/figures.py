"""Writing of Matplotlib figures. Matplotlib is imported only when one is drawn."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lcsqs.io.model_files import PathLike, open_atomic
from lcsqs.runtime.errors import require

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def check_figure_path(path: PathLike) -> None:
    suffixes = ", ".join(FIGURE_SUFFIXES)
    require(
        Path(path).suffix.lower() in FIGURE_SUFFIXES,
        f"{path}: a figure's name must end in one of {suffixes}",
    )


@contextmanager
def open_figure(path: PathLike, size: tuple[float, float]) -> Iterator[Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    yield figure
    with open_atomic(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=110)
