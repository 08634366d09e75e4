"""Tables for a terminal, Markdown and LaTeX. Cells are escaped in all three."""

import re
from collections.abc import Sequence

from lcsqs.results import escape_control_characters

type Cells = Sequence[object]

# An underscore inside a word is no emphasis, and a bracket alone is no link.
_MARKDOWN_SYNTAX = re.compile(r"[|*`]|<(?=[A-Za-z/!?])|\](?=\()|(?<!\w)_|_(?!\w)|\\(?!\w)")
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # At the start of a row, these two would be read as options of \\.
        "*": "{*}",
        "±": r"$\pm$",
        "σ": r"$\sigma$",
    }
)


class BoldCell(str):
    """A cell that LaTeX sets in bold."""


def escape_markdown(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escape_control_characters(str(text)))


def format_markdown_table(header: Cells, rows: Sequence[Cells]) -> str:
    cells = [[escape_markdown(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths, strict=False)) + " |" for row in cells
    )


def _format_latex_row(cells: Cells) -> str:
    texts = (escape_control_characters(str(cell)).translate(_LATEX_ESCAPES) for cell in cells)
    marked = (rf"\textbf{{{t}}}" if isinstance(c, BoldCell) else t for c, t in zip(cells, texts))
    return " & ".join(marked) + r" \\"


def format_latex_table(header: Cells, rows: Sequence[Cells]) -> str:
    """Return a `tabular`, which needs the package booktabs."""
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
            r"\toprule",
            _format_latex_row(header),
            r"\midrule",
            *map(_format_latex_row, rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )
