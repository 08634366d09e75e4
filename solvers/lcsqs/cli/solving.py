"""What the solving commands share: input, progress, Ctrl-C and output."""

import json
import logging
from argparse import Namespace
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from lcsqs.cli.arguments import Parser
from lcsqs.io.model_files import VERSION, write_text
from lcsqs.io.residues import ALPHABETS
from lcsqs.io.sequences import FORMATS, Sequences, read_sequences
from lcsqs.io.text import DEFAULT_ENCODING, format_count, get_source_name
from lcsqs.results import escape_control_characters
from lcsqs.runtime.errors import Interrupted
from lcsqs.runtime.incumbent import Progress
from lcsqs.runtime.progress import show_progress

if TYPE_CHECKING:
    from lcsqs.graphs.graph import Graph

log = logging.getLogger("lcsqs")

_COMMANDS_THAT_SKIP_EMPTY = ("superstring", "verify")


def add_input(parser: Parser, formats: Collection[str] = FORMATS) -> None:
    parser.add_argument("file", metavar="FILE", help="may be compressed; - is standard input")
    add_reader_arguments(parser, formats)


def add_reader_arguments(parser: Parser, formats: Collection[str]) -> None:
    """Add the flags of the readers of `formats`."""
    parser.add_argument("--format", choices=list(formats), help="default: by the content")
    parser.add_argument("--encoding", default=DEFAULT_ENCODING, help="default: UTF-8")
    if "table" in formats:
        parser.add_argument(
            "--alphabet", choices=ALPHABETS, help="what the symbols mean (default: by the content)"
        )
        parser.add_argument("--column", help="a table's column of sequences, by name or number")
        parser.add_argument(
            "--skip-empty",
            action="store_true",
            default=parser.command in _COMMANDS_THAT_SKIP_EMPTY,
            help="leave out records that have no sequence",
        )
    if "edges" in formats:
        parser.add_argument(
            "--columns", nargs=2, metavar="COLUMN", help="a table's vertices, by name or number"
        )


def create_solver_parser(
    command: str, purpose: str | None, settings_class: type, formats: Collection[str] = FORMATS
) -> Parser:
    parser = Parser(command, purpose)
    add_input(parser, formats)
    parser.add_settings(settings_class)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    return parser


def read_input(options: Namespace, unknown: str = "match nothing") -> Sequences:
    sequences = read_sequences(
        options.file,
        options.format,
        options.encoding,
        alphabet=options.alphabet,
        column=options.column,
        skip_empty=options.skip_empty,
    )
    _log_line(f"read {get_source_name(options.file)}: {sequences}")
    notes = list(sequences.notes)
    if sequences.ignore and unknown:
        notes.append(f"the codes for unknown residues ({' '.join(sequences.ignore)}) {unknown}")
    if getattr(options, "bed", None):
        if sequences.gaps:
            dropped = format_count(sequences.gaps, "gap")
            notes.append(f"{dropped} dropped; BED positions count symbols, not alignment columns")
        if sequences.renamed:
            notes.append("records share their first word; BED names them by their whole header")
    for note in notes:
        _log_line(f"note: {note}")
    return sequences


def read_graph_input(options: Namespace) -> Graph:
    from lcsqs.io.graphs import read_graph_file

    read = read_graph_file(options.file, options.format, options.encoding, options.columns)
    _log_line(f"read {get_source_name(options.file)}: {read}")
    return read.graph


def _log_line(line: str) -> None:
    log.info(escape_control_characters(line))


def solve_and_report(solve: Callable[[Progress], Any], report: Callable[[Any, bool], None]) -> None:
    """Call `report(result, is_complete)`. After Ctrl-C, the result is the best one so far."""
    try:
        with show_progress("solving") as update:
            result = solve(lambda seconds, size: update(None, f"best so far {size:,}"))
    except Interrupted as interruption:
        report(interruption.result, False)
        raise
    report(result, True)


def print_result(result: Any, options: Namespace, text: str = "", **extra: Any) -> None:
    if options.json:
        result_format = f"lcsqs-{type(result).__name__.removesuffix('Result').lower()}-result"
        print(
            json.dumps({"format": result_format, "version": VERSION} | vars(result) | extra),
            flush=True,
        )
    else:
        print(f"{result}{text}", flush=True)


def parse_sequence_command(
    parser: Parser, arguments: list[str]
) -> tuple[Namespace, Callable[..., None]]:
    """Return the options and a reporting function for a command whose result is one sequence."""
    parser.add_output("--fasta", help="write the whole sequence")
    options = parser.parse_args(arguments)

    def report(result: Any, _: bool) -> None:
        print_result(result, options)
        if options.fasta:
            name = parser.prog.split()[-1]
            write_text(options.fasta, f">{name} length={result.length}\n{result.sequence}\n")

    return options, report
