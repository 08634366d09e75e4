import os
import signal

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcsqs
from lcsqs.random_keys import decoding
from lcsqs.random_keys.population import Population
from lcsqs.runtime.errors import InvalidSolutionError

CENTRE = np.linspace(0, 1, 20)


@numba.njit
def compute_distance(keys, centre):
    distance = 0.0
    for index in range(len(keys)):
        distance += abs(keys[index] - centre[index])
    keys[:] = 0  # A decoder may modify its argument.
    return distance


def run(decoder=compute_distance, **options):
    return lcsqs.run_brkga(decoder, 20, **{"args": (CENTRE,), "evaluations": 3000} | options)


def create_recorder(calls):
    def decode(keys, centre):
        calls.append(keys)
        return abs(keys - centre).sum()

    return decode


@given(st.lists(st.floats(-1, 2) | st.sampled_from([0.0, 0.5, 1.0]), max_size=60))
def test_argsort_keys_equals_a_stable_sort(keys):
    array = np.array(keys, float)
    assert lcsqs.argsort_keys(array).tolist() == np.argsort(array, kind="stable").tolist()


def test_offspring_mix_one_elite_and_one_other_member():
    population = Population(400, 50, 10, 5, np.random.default_rng(0), 0.7, (2.0, 3.0))
    population.tell(np.tile(np.arange(50.0)[:, None], 400), -np.arange(50.0))
    mutants, offspring = np.split(population.ask(), [5])
    assert ((mutants >= 2) & (mutants < 3)).all() and mutants.std() == pytest.approx(12**-0.5, 0.05)
    assert all(len(set(child)) == 2 and child.min() < 10 <= child.max() for child in offspring)
    from_elite = offspring < 10
    assert from_elite.mean() == pytest.approx(0.7, abs=0.02)
    assert (from_elite[:, 1:] & from_elite[:, :-1]).mean() == pytest.approx(0.49, abs=0.02)
    assert (from_elite[1:] & from_elite[:-1]).mean() == pytest.approx(0.49, abs=0.02)


def test_both_directions_beat_random_search():
    random_values = abs(np.random.default_rng(0).random((3000, 20)) - CENTRE).sum(axis=1)
    lowest, highest = run(), run(direction="maximize")
    assert lowest.objective < random_values.min() / 3 and highest.objective > random_values.max()
    assert lowest.objective == compute_distance(lowest.keys.copy(), CENTRE)
    objectives = [entry.objective for entry in lowest.history]
    assert (
        objectives == sorted(set(objectives), reverse=True) and objectives[-1] == lowest.objective
    )


@pytest.mark.parametrize("options", [{}, {"target": 2.0}, {"restart_generations": 1}])
def test_result_depends_only_on_the_seed(monkeypatch, options):
    monkeypatch.setattr(decoding, "_MIN_THREAD_SECONDS", 1e-12)
    results = [run(workers=count, **options) for count in (1, 2, 3)]
    results.append(run(compute_distance.py_func, **options))
    assert len({(*result.keys, result.evaluations, result.restarts) for result in results}) == 1
    assert run(seed=1, **options).objective != results[0].objective


@pytest.mark.parametrize("evaluations", [1, 2, 100, 101, 333])
def test_evaluation_limit_counts_every_call(evaluations):
    calls = []
    result = run(create_recorder(calls), evaluations=evaluations)
    assert (len(calls), result.evaluations) == (evaluations, evaluations)
    assert result.objective == min(abs(keys - CENTRE).sum() for keys in calls)


def test_guide_biases_random_keys_but_not_initial_ones():
    calls, start = [], np.full(20, 0.123)
    run(
        create_recorder(calls),
        guide=1 - CENTRE,
        greedy_rate=0.75,
        initial_keys=[start],
        evaluations=100,
    )
    assert (calls[0] == start).all() and (calls[1] == 1 - CENTRE).all()
    unbiased = (np.array(calls[2:-1]) - 0.75 * (1 - CENTRE)) / 0.25  # The inverse of Eq. 1.
    assert 0 <= unbiased.min() < 0.01 and 0.99 < unbiased.max() <= 1


def test_guide_without_weight_has_no_effect():
    assert run(guide=CENTRE, greedy_rate=0).objective == run().objective > 0


def test_stop_reasons():
    assert run(target=2.0).stop_reason == "target" and run(target=2.0).history[-2].objective > 2
    assert run(evaluations=None, time_limit=0.01).stop_reason == "time_limit"
    stopped = run(callback=lambda result: result.generations == 3)
    assert (stopped.stop_reason, stopped.evaluations) == ("callback", 100 + 2 * 80 + 1)


def test_stagnation_restarts_the_population():
    assert run(lambda *_: 1.0, restart_generations=5).restarts == 5
    assert run(lambda *_: 1.0, restart_generations=None).restarts == 0


def test_ctrl_c_returns_the_best_so_far():
    calls = []

    def decode(keys, centre):
        if len(calls) == 150:
            os.kill(os.getpid(), signal.SIGINT)
        return create_recorder(calls)(keys, centre)

    result = run(decode)
    assert (result.stop_reason, result.evaluations) == ("interrupted", 150)
    assert result.objective == min(abs(keys - CENTRE).sum() for keys in calls)


@pytest.mark.parametrize("compile_function", [numba.njit, lambda function: function])
def test_decoder_failures_are_errors(compile_function):
    def decode(keys, raises):
        if keys[0] > 0.99 and raises:
            raise ZeroDivisionError("my message")
        return np.nan if keys[0] > 0.99 else -keys[0]

    decoder = compile_function(decode)
    with pytest.raises(ZeroDivisionError, match="my message\nThe decoder raised this"):
        run(decoder, args=(True,), workers=2)
    with pytest.raises(lcsqs.InputError, match="decoder returned NaN"):
        run(decoder, args=(False,), workers=2)


def test_random_decoder_fails_verification():
    rng = np.random.default_rng(0)
    with pytest.raises(InvalidSolutionError, match="not deterministic"):
        run(lambda *_: rng.random())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guide": CENTRE[1:]}, "key_count is 20"),
        ({"guide": 2 * CENTRE}, r"values in \[0, 1\]"),
        ({"direction": "max"}, "direction must be"),
        ({"mutant_fraction": 0.9}, "no offspring"),
        ({"population_size": 3, "initial_keys": np.zeros((4, 20))}, "more than population_size"),
        ({"args": CENTRE}, "args must be a tuple"),
    ],
)
def test_invalid_arguments(options, message):
    with pytest.raises(lcsqs.InputError, match=message):
        run(**options)
