import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs.beam import profile_passes
from lcsqs.beam.profile import UNITS_PER_BIT, create_pass_arrays, fit_profile
from lcsqs.beam.soft_cuts import ProbabilityModel, run_soft_cut_beam
from lcsqs.lcs.problem import LcsProblem
from lcsqs.models.cut_guides import EMPTY_SOLUTION
from lcsqs.models.search_models import SearchModels
from lcsqs.portfolio import beam_search
from lcsqs.portfolio.configs import RANDOM_MODEL
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import kernel
from lcsqs.strings.instance import Instance


def prepare_beam(strings):
    problem = LcsProblem(Instance(strings, copies=1), SearchModels())
    return problem, problem.prepare_beam(RANDOM_MODEL, EMPTY_SOLUTION, True, Budget())


def compute_reference_passes(codes, profile, terminal):
    """Return β [step, position] and the symbol weights [symbol, step], by their definitions."""
    (symbol_count, step_count), length = profile.shape, len(codes)

    def find_next(position, symbol):
        return next((p + 1 for p in range(position, length) if codes[p] == symbol), None)

    alpha, beta = np.zeros((step_count + 1, length + 1)), np.ones((step_count + 1, length + 1))
    alpha[0, 0], weights = 1, np.zeros(profile.shape)
    for step in reversed(range(step_count)):
        for position in range(length + 1):
            successors = (find_next(position, symbol) for symbol in range(symbol_count))
            values = [terminal[step] if p is None else beta[step + 1, p] for p in successors]
            beta[step, position] = profile[:, step] @ values
    for step, position, symbol in np.ndindex(step_count, length, symbol_count):
        if following := find_next(position, symbol):
            alpha[step + 1, following] += alpha[step, position] * profile[symbol, step]
            weights[symbol, step] += alpha[step, position] * beta[step + 1, following]
    return beta, weights


@kernel
def run_passes(arrays, start, end):
    profile_passes.run_backward_pass(arrays, start, end)
    profile_passes.run_forward_pass(arrays, start, end)


@given(st.text("abcx", max_size=25), st.integers(1, 14), st.integers(0, 99))
def test_passes_with_a_full_band_equal_their_definitions(text, step_count, seed):
    _, beam_input = prepare_beam([text + "cab", "abc"])
    problem = beam_input.to_profile_problem()._replace(target=step_count)
    arrays, steps = create_pass_arrays(problem, band=16), slice(1, step_count + 1)
    arrays.band_starts[:] = 0
    arrays.profile[:, steps] = np.random.default_rng(seed).dirichlet(np.ones(3), step_count).T
    run_passes(arrays, 0, len(text) + 3)
    beta, weights = compute_reference_passes(
        problem.instance.get_string_codes(0),
        arrays.profile[:, steps],
        arrays.terminal_values[steps],
    )
    assert arrays.betas[:, : step_count + 1] == pytest.approx(beta.T, rel=1e-9, abs=0)
    assert arrays.symbol_weights[:, steps] == pytest.approx(
        weights, rel=1e-6, abs=1e-12 * weights.max()
    )


def test_band_keeps_the_probability_of_a_whole_string():
    _, beam_input = prepare_beam(lcsqs.generate("mosaic", 300, 6, 4).strings)
    problem = beam_input.to_profile_problem()
    table = fit_profile(problem, 0, Budget())
    terminal = create_pass_arrays(problem, 8).terminal_values[1:]
    uniform = np.full((4, problem.target), 1 / 4)
    beta, _ = compute_reference_passes(problem.instance.get_string_codes(0), uniform, terminal)
    assert table.log_betas.shape[1] < problem.target / 2
    assert table.log_betas[0, 0] / UNITS_PER_BIT == pytest.approx(np.log2(beta[0, 0]), abs=0.1)


def test_profile_beats_a_wider_beam_on_drifting_composition():
    totals = np.zeros(2)
    for seed in range(6):
        problem, beam_input = prepare_beam(lcsqs.generate("mosaic", 400, 20, 20, seed=seed).strings)

        def search(width, target, profile=None, problem=problem, beam_input=beam_input):
            model = ProbabilityModel(
                beam_input.table, beam_input.match_probability, target, profile=profile
            )
            layout = problem.get_layout(beam_input, width)
            return run_soft_cut_beam(problem.instance, layout, model, width, Budget())[0]

        length = len(search(100, beam_input.target))
        profile = fit_profile(
            beam_input.to_profile_problem()._replace(target=length + 1), 3, Budget()
        )
        solution = search(50, length + 1, profile)
        assert problem.instance.is_feasible(solution)
        totals += length, len(solution)
    assert totals[1] > totals[0]


def test_fit_observes_the_budget():
    _, beam_input = prepare_beam(lcsqs.generate("uniform", 2000, 40, 4).strings)
    problem, budget = beam_input.to_profile_problem(), Budget(work=0.001)
    with pytest.raises(BudgetExhaustedError):
        fit_profile(problem, 4, budget)
    assert budget.work < problem.estimate_work(4) / 4


@pytest.mark.parametrize(
    ("family", "n", "m", "is_fitted"),
    [("mosaic", 500, 20, True), ("evolved", 500, 20, False), ("uniform", 30_000, 20, False)],
)
def test_default_fits_a_profile_only_to_unrelated_strings_that_fit(
    monkeypatch, family, n, m, is_fitted
):
    fits = []
    monkeypatch.setattr(beam_search, "fit_profile", lambda *a: fits.append(a) or fit_profile(*a))
    strings = lcsqs.generate(family, n, m, 4).strings
    lcsqs.longest_common_subsequence(strings, guide="none", work_limit=0.1)
    assert bool(fits) == is_fitted
