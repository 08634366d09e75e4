"""The steps of the portfolio, on real beam searches under work limits."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

import lcsqs
from lcsqs.models.loading import load_search_models
from lcsqs.models.search_models import SearchModels
from lcsqs.models.selector import AlgorithmSelector
from lcsqs.portfolio.configs import ALIGNMENT, CUT_PRIOR, PLANTED_MODEL, RANDOM_MODEL
from lcsqs.portfolio.initial import align_if_homologous, find_greedy_solution, measure_similarity
from lcsqs.portfolio.local_search import Improvement, improve_solution
from lcsqs.portfolio.params import DEFAULT_PARAMS
from lcsqs.portfolio.racing import race_configs
from lcsqs.portfolio.restart import run_restart
from lcsqs.portfolio.runner import BeamRunner
from lcsqs.portfolio.selection import select_configs
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.incumbent import Incumbent
from lcsqs.square.problem import SquareProblem
from lcsqs.strings.instance import Instance
from lcsqs_learn.tasks.portfolio import find_sequence


class ConstantSelector(AlgorithmSelector):
    def __init__(self, **probabilities):
        self.probabilities = probabilities

    def predict(self, features):
        return {config.name: 0.0 for config in DEFAULT_PARAMS.configs} | self.probabilities


def create_runner(sample, work, selector=None):
    """Return a runner whose incumbent is the greedy solution."""
    instance, budget = sample.instance(), Budget(work=work).fork()
    problem = SquareProblem(instance, replace(load_search_models("none"), selector=selector))
    runner = BeamRunner(problem, Incumbent(budget, len(instance.codes)), budget)
    find_greedy_solution(runner, DEFAULT_PARAMS.initial)
    return runner


def select_names(runner):
    similarity = measure_similarity(runner, DEFAULT_PARAMS.initial)
    align_if_homologous(runner, similarity, DEFAULT_PARAMS.initial)
    return [config.name for config in select_configs(runner, similarity, DEFAULT_PARAMS)]


@pytest.mark.parametrize(("family", "expected"), [("evolved", True), ("uniform", False)])
def test_alignment_is_a_candidate_only_for_homologous_strings(family, expected):
    runner = create_runner(lcsqs.generate(family, 600, 12, 4), 0.2)
    assert (ALIGNMENT.name in select_names(runner)) == expected


def test_selector_orders_the_candidates_and_drops_costly_improbable_ones():
    sample = lcsqs.generate("uniform", 1000, 80, 12)
    certain = ConstantSelector(planted_model=1.0, random_model=0.5)
    uncertain = ConstantSelector(planted_model=0.7, random_model=0.5)
    assert select_names(create_runner(sample, 0.05, certain)) == ["planted_model"]
    assert select_names(create_runner(sample, 0.05, uncertain)) == ["planted_model", "random_model"]


def test_race_overrules_a_wrong_first_candidate():
    runner = create_runner(lcsqs.generate("uniform", 800, 30, 4), 0.3)
    ranking = race_configs(runner, [PLANTED_MODEL, RANDOM_MODEL], DEFAULT_PARAMS.racing)
    assert ranking[0].name == RANDOM_MODEL.name and len(ranking) == 4


def test_cut_prior_wins_the_race_on_a_planted_square():
    sample = lcsqs.generate("tandem", 1000, 30, 12)
    runner = create_runner(sample, 0.3)
    assert CUT_PRIOR.name in select_names(runner)
    ranking = race_configs(runner, [RANDOM_MODEL, CUT_PRIOR], DEFAULT_PARAMS.racing)
    assert ranking[0].name == CUT_PRIOR.name and len(runner.incumbent) > 0.8 * len(sample.half)


def test_failed_config_is_ranked_last_after_a_restart():
    sample = lcsqs.generate("tandem", 1000, 30, 12)
    runner = create_runner(sample, 0.1)
    alphabet = runner.problem.instance.decode(np.arange(12))
    runner.incumbent.update(np.array([alphabet.index(s) for s in sample.half], np.int32))
    ranking, rng = [RANDOM_MODEL, PLANTED_MODEL], np.random.default_rng(0)
    assert (
        run_restart(runner, ranking, 0, False, False, DEFAULT_PARAMS, rng).ranking == ranking[::-1]
    )


def test_local_search_improves_the_greedy_solution():
    runner = create_runner(lcsqs.generate("evolved", 600, 12, 4), 0.1)
    greedy, rng = runner.incumbent.solution, np.random.default_rng(0)
    result = improve_solution(
        runner, greedy, Improvement(), False, DEFAULT_PARAMS.local_search, rng
    )
    assert result.is_significant and len(runner.incumbent) > len(greedy)
    assert runner.problem.instance.is_feasible(runner.incumbent.solution)


def test_narrow_race_does_not_overrule_the_selector_on_planted_lcs():
    def compute_total_length(params):
        models = load_search_models(None)
        samples = (
            lcsqs.generate("tandem", 1000, (5, 12, 30, 80)[seed % 4], 12, seed=seed)
            for seed in range(24)
        )
        instances = (Instance(sample.strings, copies=1) for sample in samples)
        return sum(
            len(find_sequence(i, models, Budget(work=0.15).fork(), params)) for i in instances
        )

    narrow_race = replace(DEFAULT_PARAMS.racing, selector_min_width=DEFAULT_PARAMS.racing.min_width)
    alternatives = {"racing": narrow_race}, {"configs": (RANDOM_MODEL,)}
    default_length = compute_total_length(DEFAULT_PARAMS)
    for changes in alternatives:
        assert default_length > 1.02 * compute_total_length(replace(DEFAULT_PARAMS, **changes))


@pytest.mark.parametrize("config", DEFAULT_PARAMS.configs, ids=lambda config: config.name)
@pytest.mark.parametrize("copies", [1, 2])
def test_portfolio_of_one_config_works_even_if_it_is_inapplicable(config, copies):
    instance = Instance(lcsqs.generate("uniform", 300, 10, 4).strings, copies)
    params = replace(DEFAULT_PARAMS, configs=(config,))
    assert len(find_sequence(instance, SearchModels(), Budget(work=0.02), params)) > 70


def test_exact_square_in_thousands_of_strings_is_found():
    rng = random.Random(0)

    def sample_text(length):
        return "".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=length))

    square, offsets = 2 * sample_text(50), rng.choices(range(101), k=5000)
    strings = [sample_text(offset) + square + sample_text(100 - offset) for offset in offsets]
    assert lcsqs.solve(strings, work_limit=0.25).sequence == square


def test_interrupted_can_be_pickled_with_its_result():
    result = lcsqs.solve(["abab"])
    assert pickle.loads(pickle.dumps(lcsqs.Interrupted(result))).result == result
