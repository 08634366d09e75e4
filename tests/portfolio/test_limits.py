"""Limits, on a fake clock that advances with the work charged."""

import pytest

import lcsqs
from lcsqs.portfolio.runner import BeamRunner
from lcsqs.runtime import budget as module
from lcsqs.runtime.budget import Budget

SOLVERS = [lcsqs.solve, lcsqs.longest_common_subsequence]


@pytest.fixture
def set_slowdown(monkeypatch):
    """Returns a function that sets the simulated seconds per nominal second."""
    now, charge = [0.0], Budget.charge
    monkeypatch.setattr(module, "read_clock", lambda: now[0])

    def set_factor(factor):
        def timed_charge(budget, work):
            charge(budget, work)
            now[0] = max(now[0], factor * budget.work)  # A task's work is charged twice.

        monkeypatch.setattr(Budget, "charge", timed_charge)

    return set_factor


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("factor", [0.7, 3])
@pytest.mark.parametrize(
    "shape", [("uniform", 800, 40, 12), ("evolved", 1500, 60, 4), ("uniform", 200_000, 3, 4)]
)
def test_time_limit_holds_on_fast_and_slow_machines(set_slowdown, solver, factor, shape):
    strings = lcsqs.generate(*shape, seed=5).strings
    set_slowdown(factor)
    result = solver(strings, time_limit=0.2, workers=1)
    assert 0.05 < result.seconds <= 0.2 * 1.1 + 0.05


@pytest.mark.parametrize("method", ["beam", "soft", "brkga", "exact"])
def test_time_limit_holds_for_the_other_methods(set_slowdown, method):
    strings = lcsqs.generate("uniform", 5000, 20, 4).strings
    set_slowdown(2)
    width = None if method == "exact" else 20_000
    result = lcsqs.solve(strings, method, beam_width=width, time_limit=0.1, workers=1)
    assert result.seconds <= 0.1 * 1.1 + 0.05 and result.length > 1000


def test_time_and_work_limits_run_the_same_configs(set_slowdown, monkeypatch):
    strings, config_names, run_beams = (
        lcsqs.generate("tandem", 500, 10, 8).strings,
        [],
        BeamRunner.run_uncounted,
    )

    def record_tasks(search, tasks, *arguments):
        config_names[-1].append([run_task.config.name for run_task in tasks])
        return run_beams(search, tasks, *arguments)

    monkeypatch.setattr(BeamRunner, "run_uncounted", record_tasks)
    set_slowdown(1)
    for limit in ("time_limit", "work_limit"):
        config_names.append([])
        lcsqs.solve(strings, guide="none", workers=1, **{limit: 0.1})
    assert config_names[0][:3] == config_names[1][:3] and config_names[0][:2] == [
        ["greedy"],
        ["cut_prior"],
    ]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("family", ["uniform", "evolved", "tandem"])
def test_work_limit_is_independent_of_the_worker_count(solver, family):
    strings = lcsqs.generate(family, 500, 12, 4, seed=2).strings
    assert len({solver(strings, work_limit=0.25, workers=w).sequence for w in (1, 2, 5)}) == 1


def test_brkga_is_reproducible_under_a_work_limit():
    strings = lcsqs.generate("uniform", 200, 6, 4).strings
    results = [lcsqs.solve(strings, "brkga", work_limit=0.1, workers=w) for w in (1, 3)]
    assert len({(r.sequence, r.evaluations) for r in results}) == 1 and results[0].evaluations > 20


def test_parallel_tasks_share_the_budget_equally():
    budget = Budget(work=1, workers=3)

    def run_task(work, part):
        allowed = part.remaining_work
        part.charge(work)
        return allowed, part.expired

    assert budget.run_all(run_task, [0.125, 0.5]) == [(0.5, False), (0.5, True)]
    assert budget.remaining == 0.375


@pytest.mark.parametrize("method", ["auto", "beam", "brkga", "soft"])
@pytest.mark.parametrize("work", [0.002, 0.03])
def test_skipped_guide_gives_a_warning(method, work):
    strings = lcsqs.generate("tandem", 2000, 60, 12).strings
    result = lcsqs.solve(strings, method, "similarity", work_limit=work)
    assert "the guide did not run" in result.warnings[0] and "warning" in str(result)
    assert not lcsqs.solve(
        [s[:100] for s in strings[:3]], method, "similarity", work_limit=0.03
    ).warnings


@pytest.mark.parametrize("factor", [1, 2])
def test_slow_machine_does_not_return_the_greedy_solution(set_slowdown, factor):
    strings = lcsqs.generate("uniform", 1000, 150, 12, seed=1).strings
    best_length = lcsqs.solve(strings, work_limit=0.2).length
    set_slowdown(factor)
    result = lcsqs.solve(strings, time_limit=0.02, workers=1)
    assert result.evaluations > 0 and result.length > 0.9 * best_length


@pytest.mark.parametrize(
    "shape",
    [("uniform", 1_000_000, 4, 4), ("flanked", 300, 5000, 20), ("uniform", 1000, 150, 12)],
)
def test_default_is_no_worse_than_a_beam_of_width_1_that_fits(set_slowdown, shape):
    strings = lcsqs.generate(*shape, seed=2).strings
    set_slowdown(1)
    narrow = lcsqs.solve(strings, "beam", beam_width=1, workers=1)
    limit = 2 * narrow.seconds + 0.002
    assert lcsqs.solve(strings, work_limit=limit, workers=1).length >= narrow.length
