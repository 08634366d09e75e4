"""Compilation jobs: small calls that make Numba compile one group of kernels each.

`runtime/precompilation.py` runs them in worker processes. Jobs that start together should share
few kernels. A test checks that the solvers compile nothing after their jobs have run.
"""

import json
import sys
from collections.abc import Callable

import numpy as np

import lcsqs
from lcsqs.beam.profile import fit_profile
from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio.configs import GREEDY, LOCAL_SEARCH, RANDOM_MODEL, BeamConfig
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.runtime.precompilation import InputClass, is_worker
from lcsqs.runtime.text import from_code_points
from lcsqs.square.exact import ExactSquareSearch
from lcsqs.square.problem import SquareProblem
from lcsqs.square.single_string import find_single_string_square
from lcsqs.strings.instance import Instance
from lcsqs.strings.multiple_alignment import align_strings
from lcsqs.strings.similarity import estimate_similarity
from lcsqs.support.rankings import compute_slacks, count_shared_kmers
from lcsqs.verification import verify_subsequence

_STRING_COUNT, _COPIES_PER_SYMBOL = 4, 6
_WORK_LIMIT = 0.03
_FIRST_ASCII_SYMBOL, _FIRST_WIDE_SYMBOL = 0x30, 0x400


def _generate_strings(input_class: InputClass, mutation_rate: float = 1.0) -> list[str]:
    """Return strings of the class. With a low `mutation_rate` they are homologous."""
    rng, size = np.random.default_rng(0), input_class.alphabet_size
    first_symbol = _FIRST_ASCII_SYMBOL if input_class.is_ascii else _FIRST_WIDE_SYMBOL
    ancestor = rng.permutation(np.arange(max(_COPIES_PER_SYMBOL * size, 300)) % size)
    strings = []
    for _ in range(_STRING_COUNT):
        codes, mutated = ancestor.copy(), rng.random(len(ancestor)) < mutation_rate
        codes[mutated] = rng.permutation(codes[mutated])
        strings.append(from_code_points(codes + first_symbol))
    strings[-1] += from_code_points(rng.integers(size, size=input_class.max_length) + first_symbol)
    return strings


def _run_beams(input_class: InputClass, *configs: BeamConfig) -> None:
    instance, budget = Instance(_generate_strings(input_class)), Budget()
    incumbent = Incumbent(budget, len(instance.codes))
    runner = BeamRunner(SquareProblem(instance, SearchModels()), incumbent, budget, fixed_width=2)
    for config in configs:
        runner.run_beams([BeamTask(config, incumbent.solution)], budget)


def _fit_profile(input_class: InputClass) -> None:
    problem, budget = (
        SquareProblem(Instance(_generate_strings(input_class)), SearchModels()),
        Budget(),
    )
    beam_input = problem.prepare_beam(RANDOM_MODEL, EMPTY_SOLUTION, False, budget)
    fit_profile(beam_input.to_profile_problem(), 1, budget)


def _run_alignment(input_class: InputClass) -> None:
    align_strings(Instance(_generate_strings(input_class, mutation_rate=0.05)))


def _run_pairwise(input_class: InputClass) -> None:
    instance = Instance(_generate_strings(input_class))
    instance.trim(find_single_string_square(instance, instance.get_string_codes(0), Budget()).half)
    estimate_similarity(instance, Budget())


def _run_rankings(input_class: InputClass) -> None:
    strings = _generate_strings(input_class)
    count_shared_kmers(strings, 2)
    compute_slacks(strings[0], strings)
    verify_subsequence("", strings)


def _run_exact_search(input_class: InputClass) -> None:
    instance = Instance(_generate_strings(input_class))
    ExactSquareSearch(instance.reversed, 1).find_next(1)
    lcsqs.load_guide("positions").prior(instance, EMPTY_SOLUTION, 0, Budget())


def _run_square_solver(input_class: InputClass) -> None:
    for mutation_rate in (1.0, 0.05):
        strings = _generate_strings(input_class, mutation_rate)
        lcsqs.solve(strings, guide="positions", workers=1, work_limit=_WORK_LIMIT)


def _run_lcs_solver(input_class: InputClass) -> None:
    for mutation_rate in (1.0, 0.05):
        strings = _generate_strings(input_class, mutation_rate)
        lcsqs.longest_common_subsequence(strings, workers=1, work_limit=_WORK_LIMIT)


def _run_two_strings(input_class: InputClass) -> None:
    first, second = _generate_strings(input_class)[:2]
    lcsqs.longest_common_subsequence([first * 150, second * 150], workers=1)
    lcsqs.longest_common_subsequence([first[0] * 9 + first[1], first[1] + first[0] * 9])


def _run_support(input_class: InputClass) -> None:
    strings = _generate_strings(input_class)
    lcsqs.solve(strings, workers=1, work_limit=_WORK_LIMIT, support=_STRING_COUNT - 1)


def _run_local(input_class: InputClass) -> None:
    first, second = _generate_strings(input_class)[:2]
    lcsqs.solve([first * 40 + second], local=True, workers=1, work_limit=_WORK_LIMIT)


def _generate_graph(vertex_count: int, density: float) -> np.ndarray:
    upper = np.triu(np.random.default_rng(0).random((vertex_count, vertex_count)) < density, 1)
    return upper | upper.T


def _run_sparse_independent(_: InputClass) -> None:
    lcsqs.max_independent_set(_generate_graph(300, 0.04), time_limit=_WORK_LIMIT, workers=1)
    lcsqs.max_independent_set(np.kron([[0, 1], [1, 0]], _generate_graph(300, 0.04)), workers=1)


def _run_cliques(_: InputClass) -> None:
    for density in (0.5, 0.04):
        lcsqs.max_clique(_generate_graph(200, density), workers=1)


def _run_superstring(input_class: InputClass) -> None:
    text = _generate_strings(input_class)[0]
    reads = [text[start : start + 3 + start % 4] for start in range(100)]
    lcsqs.shortest_superstring(reads, time_limit=_WORK_LIMIT)


def _run_fixed_cuts(input_class: InputClass, heuristic: str) -> None:
    strings = _generate_strings(input_class)
    lcsqs.solve(strings, "brkga", "balance", heuristic, beam_width=2, workers=1, evaluations=1)


_JOBS: dict[str, Callable[[InputClass], object]] = {
    "soft_beam": lambda input_class: _run_beams(input_class, RANDOM_MODEL),
    "local_search": lambda input_class: _run_beams(input_class, GREEDY, LOCAL_SEARCH),
    "profile": _fit_profile,
    "alignment": _run_alignment,
    "pairwise": _run_pairwise,
    "rankings": _run_rankings,
    "exact": _run_exact_search,
    "square": _run_square_solver,
    "lcs": _run_lcs_solver,
    "two_strings": _run_two_strings,
    "support": _run_support,
    "local": _run_local,
    "ub1": lambda input_class: _run_fixed_cuts(input_class, "ub1"),
    "ex": lambda input_class: _run_fixed_cuts(input_class, "ex"),
    "sparse_independent": _run_sparse_independent,
    "clique": _run_cliques,
    "superstring": _run_superstring,
}


def serve_jobs() -> None:
    """Run each job that standard input names, and print a line when it is done."""
    is_worker.set()
    for line in sys.stdin:
        job, *input_class = json.loads(line)
        _JOBS[job](InputClass(*input_class))
        print(job, flush=True)
