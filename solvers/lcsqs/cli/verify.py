"""Verify a result that --json printed against its input. Exits with 1 if it is invalid."""

from typing import Any

from lcsqs.cli.arguments import Parser
from lcsqs.cli.solving import add_input, read_graph_input, read_input
from lcsqs.graphs.graph import Graph
from lcsqs.io.graphs import GRAPH_FORMATS
from lcsqs.io.model_files import VERSION, read_json
from lcsqs.io.sequences import FORMATS, Sequences
from lcsqs.problems import PROBLEMS
from lcsqs.results import Costs, Positions
from lcsqs.runtime.errors import InputError, InvalidSolutionError, require
from lcsqs.square.generators import Sample
from lcsqs.verification import verify_positions, verify_score, verify_square


def main(arguments: list[str]) -> None:
    parser = Parser("verify", __doc__)
    parser.add_argument("result", metavar="RESULT.json")
    add_input(parser, [*FORMATS, *GRAPH_FORMATS])
    options = parser.parse_args(arguments)
    try:
        result = read_json(options.result)
    except InputError as error:
        raise InputError(f"{error}; the first file must be the output of --json") from None
    require(result.get("version", VERSION) == VERSION, f"{options.result}: unknown version")
    try:
        if "vertices" in result:
            claim = _verify_vertex_set(result, read_graph_input(options))
        elif "lower_bound" in result:
            claim = _verify_superstring(result, read_input(options, unknown=""))
        else:
            claim = _verify_subsequence(result, read_input(options, unknown=""))
    except (KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{options.result}: not a result of lcsqs, {cause}") from None
    caveat = "; its optimality is not checked" if result.get("optimal") else ""
    print(f"valid: {claim}{caveat}")


def _check_claim(condition: object, message: str) -> None:
    if not condition:
        raise InvalidSolutionError(message)


def _verify_vertex_set(result: dict[str, Any], graph: Graph) -> str:
    is_independent = bool(result.get("independent"))
    problem = PROBLEMS["independent" if is_independent else "clique"]
    size = problem.compute_objective(result["vertices"], graph)
    _check_claim(result["size"] == size, "the size is not the number of vertices")
    return f"{'an independent set' if is_independent else 'a clique'} of {size:,} vertices"


def _get_sequence(result: dict[str, Any]) -> str:
    sequence = result["sequence"]
    if not isinstance(sequence, str):
        raise TypeError("its sequence is not a string")
    _check_claim(result["length"] == len(sequence), "the length is not that of the sequence")
    return sequence


def _verify_superstring(result: dict[str, Any], reads: Sequences) -> str:
    length = PROBLEMS["superstring"].compute_objective(_get_sequence(result), Sample(reads.strings))
    _check_claim(length >= result["lower_bound"], "the length is below the lower bound")
    return f"a superstring of {len(reads.strings):,} reads, of length {length:,}"


def _verify_subsequence(result: dict[str, Any], sequences: Sequences) -> str:
    sequence, total_count = _get_sequence(result), len(sequences.strings)
    _check_claim(len(sequence) <= result["upper_bound"], "the length is above the upper bound")
    has_unknown = set(sequence) & set(sequences.ignore)
    _check_claim(not has_unknown, "the sequence contains an unknown residue")
    included = _get_included_indices(result, sequences.names)
    strings = [sequences.strings[index] for index in included]
    count = f"{len(included):,}"
    if len(included) < total_count:
        count += f" of {total_count:,}"
    if "cuts" not in result:
        length = PROBLEMS["lcs"].compute_objective(sequence, Sample(strings))
        return f"a subsequence of {count} strings, of length {length:,}"
    _check_claim(len(result["cuts"]) == total_count, "the input has a different number of strings")
    _verify_square_result(result, strings, [result["cuts"][index] for index in included])
    return f"a square in {count} strings, of length {len(sequence):,}"


def _get_included_indices(result: dict[str, Any], names: list[str]) -> list[int]:
    """Return the strings that the result claims to be common to."""
    excluded = set(result.get("left_out", ()))
    _check_claim(excluded <= set(names), "an excluded string is not in the input")
    included = [index for index, name in enumerate(names) if name not in excluded]
    support = result.get("support") or len(names)
    _check_claim(
        len(included) >= support,
        f"the solution claims {len(included):,} strings, and needs {support:,}",
    )
    return included


def _verify_square_result(result: dict[str, Any], strings: list[str], cuts: list[Any]) -> None:
    half = result["sequence"][: result["length"] // 2]
    _check_claim(result["sequence"] == 2 * half, "the sequence is not a square")
    _check_claim(None not in cuts, "a string that is not excluded has no cut")
    verify_square(half, strings, cuts)
    for embedding, string in zip(result.get("strings", ()), strings):
        copies = Positions(embedding["first"], embedding["second"])
        verify_positions(half, string, copies)
        if result.get("local") and result["optimal"]:
            verify_score(result["score"], copies, Costs(**result["costs"]))
