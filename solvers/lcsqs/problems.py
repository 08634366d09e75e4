"""The registry of problems: how to read an instance, solve it, and verify a solution."""

import hashlib
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lcsqs
from lcsqs.graphs.graph import Graph
from lcsqs.io.sequences import format_benchmark, read_sequences
from lcsqs.runtime.errors import InvalidSolutionError
from lcsqs.square.generators import Sample
from lcsqs.verification import verify_subsequence, verify_superstring, verify_vertices


class InstanceShape(NamedTuple):
    n: int  # The median string length, or the vertex count.
    m: int  # The string count, or the edge count.
    symbols: int


class ProblemType:
    """A subclass names a solver of `lcsqs`, and verifies solutions independently of it."""

    name: str
    solver: str  # The function's name in `lcsqs`.
    settings: str  # Its settings class, as MODULE:CLASS.
    load_area = ""  # The name of the function that loads its areas, if it has any.
    objective = "length"
    sign = 1  # -1 if smaller is better.
    # The columns that group instances.
    group_columns: Mapping[str, str] = {"n": "n", "m": "m", "symbols": "σ"}
    solution_key = "sequence"  # The field of a result that contains the solution.
    # The input formats for external commands.
    input_formats: tuple[str, ...] = ("lines", "fasta", "benchmark")

    def get_settings_class(self) -> Any:
        module, name = self.settings.split(":")
        return getattr(import_module(module), name)

    def read_instance(self, path: Path, **reading: Any) -> Any:
        sequences = read_sequences(path, **reading)
        return Sample(sequences.strings, ignore=sequences.ignore)

    def hash_instance(self, instance: Any) -> str:
        content = ascii((instance.strings, instance.ignore))
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def get_shape(self, instance: Any) -> InstanceShape:
        lengths = sorted(map(len, instance.strings))
        symbols = set().union(*instance.strings) - set(instance.ignore)
        return InstanceShape(lengths[len(lengths) // 2], len(lengths), len(symbols))

    def solve(self, instance: Any, **options: Any) -> Any:
        return getattr(lcsqs, self.solver)(instance.strings, ignore=instance.ignore, **options)

    def to_external_input(self, instance: Any) -> Any:
        """Return the input of an external method, without the symbols that match nothing."""
        unknown = dict.fromkeys(map(ord, instance.ignore))
        return [string.translate(unknown) for string in instance.strings]

    def format_instance(self, instance: Any, format: str) -> str:
        strings = self.to_external_input(instance)
        if format == "benchmark":
            return format_benchmark(strings, self.get_shape(instance).symbols)
        header = ">{}\n" if format == "fasta" else ""
        return "".join(f"{header.format(i)}{string}\n" for i, string in enumerate(strings, 1))

    def parse_solution(self, line: str, instance: Any, renumbered: bool) -> Any:
        """Return the solution in a line of a command's output."""
        return line

    def compute_objective(self, solution: Any, instance: Any) -> float:
        """Return the objective value of a valid solution, or raise InvalidSolutionError."""
        if not isinstance(solution, str):
            raise InvalidSolutionError(
                f"the solution must be a string, got {type(solution).__name__}"
            )
        self.verify_sequence(solution, instance)
        return len(solution)

    def verify_sequence(self, sequence: str, instance: Sample) -> None:
        verify_subsequence(sequence, self.to_external_input(instance))


class SquareProblemType(ProblemType):
    name, solver, settings = "square", "solve", "lcsqs.square.settings:SolveSettings"

    def verify_sequence(self, sequence: str, instance: Sample) -> None:
        if sequence != 2 * sequence[: len(sequence) // 2]:
            raise InvalidSolutionError("the sequence is not a square; give both halves")
        super().verify_sequence(sequence, instance)


class LcsProblemType(ProblemType):
    name, solver, settings = "lcs", "longest_common_subsequence", "lcsqs.lcs.solver:LcsSettings"
    load_area = "load_lcs_area"


class SuperstringProblemType(ProblemType):
    name, solver = "superstring", "shortest_superstring"
    settings, load_area = "lcsqs.superstring.solver:SuperstringSettings", "load_superstring_area"
    sign = -1

    def read_instance(self, path: Path, **reading: Any) -> Sample:
        reading["skip_empty"] = True
        return Sample(read_sequences(path, **reading).strings)

    def solve(self, instance: Sample, **options: Any) -> Any:
        return lcsqs.shortest_superstring(instance.strings, **options)

    def verify_sequence(self, sequence: str, instance: Sample) -> None:
        from lcsqs.superstring.containment import find_read_starts

        starts = find_read_starts(sequence, instance.strings)
        verify_superstring(sequence, instance.strings, starts)


class CliqueProblemType(ProblemType):
    name, solver, settings = "clique", "max_clique", "lcsqs.clique.solver:CliqueSettings"
    load_area, objective, solution_key = "load_clique_area", "size", "vertices"
    group_columns: Mapping[str, str] = {"n": "Vertices"}
    input_formats = ("dimacs",)

    def read_instance(self, path: Path, **reading: Any) -> Graph:
        return lcsqs.read_graph(path, **reading)

    def hash_instance(self, instance: Graph) -> str:
        edges = instance.edges().astype("<i8").tobytes()
        return hashlib.sha256(b"%d:" % len(instance) + edges).hexdigest()[:16]

    def get_shape(self, instance: Graph) -> InstanceShape:
        return InstanceShape(len(instance), instance.edge_count, 0)

    def solve(self, instance: Graph, **options: Any) -> Any:
        return getattr(lcsqs, self.solver)(instance, **options)

    def to_external_input(self, instance: Graph) -> Graph:
        return instance

    def format_instance(self, instance: Graph, format: str) -> str:
        edges = "".join(f"e {u} {v}\n" for u, v in (instance.edges() + 1).tolist())
        return f"p edge {len(instance)} {instance.edge_count}\n{edges}"

    def parse_solution(self, line: str, instance: Graph, renumbered: bool) -> list[Any]:
        names = range(1, len(instance) + 1) if renumbered else instance.labels
        labels = dict(zip(map(str, names), instance.labels))
        return [labels.get(token) for token in line.split()]

    def compute_objective(self, solution: Any, instance: Graph) -> int:
        if isinstance(solution, str) or not isinstance(solution, Iterable):
            raise InvalidSolutionError(
                f"the solution must be a list of vertices, got {type(solution).__name__}"
            )
        index_by_label = {label: index for index, label in enumerate(instance.labels)}
        indices = np.array([index_by_label.get(vertex, -1) for vertex in solution], int)
        if (indices < 0).any():
            raise InvalidSolutionError("a vertex is not in the graph")
        verify_vertices(instance, indices, independent=self.name == "independent")
        return len(indices)


class IndependentSetProblemType(CliqueProblemType):
    name, solver = "independent", "max_independent_set"


PROBLEMS: dict[str, ProblemType] = {
    kind.name: kind()
    for kind in (
        SquareProblemType,
        LcsProblemType,
        CliqueProblemType,
        IndependentSetProblemType,
        SuperstringProblemType,
    )
}
