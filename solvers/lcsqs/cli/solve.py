"""Find a longest common square subsequence, or with --local a duplication."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from lcsqs.cli.arguments import create_settings
from lcsqs.cli.solving import (
    create_solver_parser,
    log,
    read_input,
    solve_and_report,
)
from lcsqs.cli.subsequences import OutlierAwareSolver
from lcsqs.io.figures import check_figure_path
from lcsqs.io.model_files import write_text
from lcsqs.io.sequences import Sequences
from lcsqs.results import Repeat, SquareResult, truncate_name
from lcsqs.runtime.errors import require_integer
from lcsqs.runtime.progress import show_progress
from lcsqs.square.brkga import load_brkga_settings
from lcsqs.square.embedding import (
    Embedding,
    format_copies_fasta,
    format_repeats_bed,
    format_square_bed,
    place_square,
)
from lcsqs.square.settings import SolveSettings
from lcsqs.square.solver import solve
from lcsqs.support.rankings import compute_slacks

if TYPE_CHECKING:  # The shuffle test and the figure are imported only when they are used.
    from lcsqs.square.significance import ShuffleTest

_MIN_SLACK_COUNT = 5


def main(arguments: list[str]) -> None:
    parser = create_solver_parser("solve", __doc__, SolveSettings)
    parser.add_output("--bed", help="write both copies' positions as BED12")
    parser.add_output("--fasta", help="write the substrings that contain the copies")
    parser.add_output("--plot", help="draw the copies, the strings and the shuffles")
    parser.add_argument(
        "--shuffles", type=int, metavar="N", help="solve N shuffled inputs, for a p-value"
    )
    options = parser.parse_args(arguments)
    settings = create_settings(SolveSettings, options, brkga=load_brkga_settings(options.brkga))
    if options.plot:
        check_figure_path(options.plot)
    if options.shuffles is not None:
        require_integer("shuffles", options.shuffles, 1)
    sequences = read_input(options)
    search = OutlierAwareSolver(solve, sequences, vars(settings))

    def report(result: SquareResult, is_complete: bool) -> None:
        test = None
        try:
            if is_complete:
                search.detect_outlier(result)
            if is_complete and options.shuffles:
                test = _run_shuffle_test(sequences, result, options.shuffles, search.options)
        finally:  # Ctrl-C during the shuffles must not lose the result.
            _write_outputs(result, test, search, options)

    solve_and_report(search.solve, report)


def _run_shuffle_test(
    sequences: Sequences, result: SquareResult, count: int, solver_options: dict[str, Any]
) -> ShuffleTest:
    from lcsqs.square.significance import shuffle_test

    if result.seconds * count > 60 and not result.local:
        log.info(f"{count} shuffles will take about {result.seconds * count / 60:.0f} min")
    with show_progress("shuffling", count) as update:
        return shuffle_test(sequences.strings, result.length, count, update, **solver_options)


def _write_outputs(
    result: SquareResult, test: ShuffleTest | None, search: OutlierAwareSolver, options: Namespace
) -> None:
    strings, names, embeddings = search.sequences.strings, search.sequences.names, []
    if options.json or options.bed or options.fasta:
        embeddings = place_square(result.half, strings, result.cuts, names, result.positions)
    kept = [index for index, cut in enumerate(result.cuts) if cut is not None]
    slacks = [] if result.local else compute_slacks(result.sequence, strings).tolist()
    limiting = sorted(kept, key=slacks.__getitem__)[:_MIN_SLACK_COUNT] if slacks else []
    if options.json:
        details = _build_json_details(result, test, embeddings, kept, names)
        details["limiting"] = [names[index] for index in limiting]
        search.print_json(result, **details)
    else:
        # An outlier lowers the slack of all strings, so it is reported instead.
        rows = search.format_outlier_row(result)
        if not rows and len(strings) > 1:
            labels = (f"{truncate_name(names[i])} (slack {slacks[i]:,})" for i in limiting)
            rows["min slack"] = ", ".join(labels)
        rows |= _format_shuffle_rows(result, test)
        print(result.summary(names, **rows), flush=True)
    if options.bed:
        repeats = zip(names, result.repeats_by_string, result.cuts)
        further = (format_repeats_bed(name, own) for name, own, cut in repeats if cut is not None)
        write_text(options.bed, format_square_bed(embeddings) + "".join(further))
    if options.fasta:
        write_text(
            options.fasta, format_copies_fasta(embeddings, [strings[index] for index in kept])
        )
    if options.plot:
        from lcsqs.square.plot import plot_square

        plot_square(result, strings, names, options.plot, test)


def _format_shuffle_rows(result: SquareResult, test: ShuffleTest | None) -> dict[str, str]:
    if test is None:
        untested = (
            "not tested; random strings contain squares too, and --shuffles 99 gives a p-value"
        )
        return {"shuffles": untested} if result.local else {}
    further = (
        f"repeat {number}: {test.get_p_value(repeat.score):.3g}"
        for number, repeat in enumerate(result.repeats[1:], 2)
    )
    return {"shuffles": str(test), "further p": ", ".join(further)}


def _build_json_details(
    result: SquareResult,
    test: ShuffleTest | None,
    embeddings: list[Embedding],
    kept: list[int],
    names: list[str],
) -> dict[str, Any]:
    """Return the JSON keys that are not fields of the result, or that differ from them."""

    def serialise(repeats: tuple[Repeat, ...]) -> list[dict[str, Any]]:
        return [vars(r) | {"p_value": test and test.get_p_value(r.score)} for r in repeats]

    details: dict[str, Any] = {
        "local": result.local,
        "shuffles": test and vars(test),
        "strings": [vars(string) for string in embeddings],
    }
    if result.costs:
        details |= {"score": result.score, "costs": result.costs._asdict()}
        details |= {"reference": names[result.reference], "repeats": serialise(result.repeats)}
        details["strings"] = [
            vars(string) | {"repeats": serialise(result.repeats_by_string[index])}
            for string, index in zip(embeddings, kept)
        ]
    return details
