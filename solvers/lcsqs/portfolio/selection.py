"""Algorithm selection: the instance features, and the choice of the configurations to race."""

import math

import numpy as np

from lcsqs.models.selector import InstanceFeatures
from lcsqs.portfolio.beam_search import estimate_beam_work
from lcsqs.portfolio.configs import GREEDY, RANDOM_MODEL, BeamConfig, CutPlacement
from lcsqs.portfolio.params import PortfolioParams
from lcsqs.portfolio.runner import BeamRunner
from lcsqs.portfolio.tables import estimate_random_length
from lcsqs.strings.instance import Instance
from lcsqs.strings.similarity import SimilarityEstimate

_FEATURE_WORK = 2e-4
_REFERENCE_WIDTH = 100
_PROBABILITY_RESOLUTION = 0.05  # Probabilities this close to the highest count as equal to it.
# Features are clipped to the ranges seen in training.
_MAX_WIDTH, _MAX_LENGTH, _MAX_STRING_COUNT = 20_000, 4000, 400
_MAX_RATIO, _MAX_EXCESS, _MAX_CHI_SQUARE = 4.0, 4.0, 100.0


def select_configs(
    runner: BeamRunner, similarity: SimilarityEstimate, params: PortfolioParams
) -> list[BeamConfig]:
    """Return the configs to race, the most promising first. Runs the cut guide if one needs it."""
    problem, budget = runner.problem, runner.budget
    applicable = [config for config in params.configs if problem.is_applicable(config)]
    configs = applicable or [RANDOM_MODEL]
    if problem.models.selector and budget.has_work_for(runner.estimate_work(GREEDY, 1)):
        features = compute_instance_features(runner, similarity)
        probabilities = problem.models.selector.predict(features)
        configs = _filter_configs(runner, configs, probabilities, params)
    if similarity.is_close and not problem.models.is_guide_user_selected:
        configs = [configs[0], *_remove_prior(configs[1:])]  # Alignment columns place the cuts.
    if any(config.cuts is CutPlacement.PRIOR for config in configs):
        guide_budget = budget.split(params.selection.guide_fraction)
        if not problem.update_cut_prior(runner.incumbent, guide_budget):
            return _remove_prior(configs) or _remove_prior(applicable) or [RANDOM_MODEL]
    return configs


def _remove_prior(configs: list[BeamConfig]) -> list[BeamConfig]:
    return [config for config in configs if config.cuts is not CutPlacement.PRIOR]


def _filter_configs(
    runner: BeamRunner,
    configs: list[BeamConfig],
    probabilities: dict[str, float],
    params: PortfolioParams,
) -> list[BeamConfig]:
    """Keep the most probable config, and others that may succeed where it fails, or cost little."""
    models, selection = runner.problem.models, params.selection

    def get_probability(config: BeamConfig) -> float:
        return probabilities.get(config.name, 1)  # The selector cannot judge an unknown config.

    def is_worth_a_trial(config: BeamConfig) -> bool:
        work = runner.estimate_work(config, params.racing.min_width)
        if config.cuts is CutPlacement.PRIOR and models.cut_guide:
            if models.is_guide_user_selected:
                return True
            work += models.cut_guide.estimate_work(runner.problem.instance)
        upset_probability = (1 - get_probability(first)) * get_probability(config)
        fraction = selection.upset_weight * upset_probability
        return runner.budget.split(min(fraction, 1)).has_work_for(work)

    ceiling = max(map(get_probability, configs)) - _PROBABILITY_RESOLUTION
    first, *others = sorted(configs, key=lambda config: -min(get_probability(config), ceiling))
    return [first, *filter(is_worth_a_trial, others)]


def compute_instance_features(
    runner: BeamRunner, similarity: SimilarityEstimate
) -> InstanceFeatures:
    """Derive the selector's input from what the first steps have already computed."""
    problem, incumbent, budget = runner.problem, runner.incumbent, runner.budget
    instance = problem.instance
    table, match = problem.expected_lengths.get_table(instance, False, incumbent.solution, budget)
    random_length = estimate_random_length(instance, table, match) + 1
    totals, min_length = table[instance.starts], int(instance.lengths.min())
    reference_work = estimate_beam_work(problem, RANDOM_MODEL, random_length, _REFERENCE_WIDTH)
    width = _REFERENCE_WIDTH * budget.remaining_work / reference_work
    identity = conserved_count = covered_count = 0.0
    if problem.column_table:
        alignment = problem.column_table.alignment
        identity = alignment.consensus_counts.sum() / instance.lengths.sum()
        conserved_count = float(np.sum(alignment.consensus_counts == len(instance)))
        covered_count = float(np.sum(alignment.coverage == len(instance)))
    budget.charge(_FEATURE_WORK)
    return InstanceFeatures(
        is_square=instance.copies - 1,
        log_string_count=math.log(min(len(instance), _MAX_STRING_COUNT)),
        log_min_length=math.log(min(min_length, _MAX_LENGTH)),
        log_alphabet_size=math.log(instance.alphabet_size),
        log_width=math.log1p(min(width, _MAX_WIDTH)),
        length_spread=_compute_log_ratio(float(instance.lengths.mean()), min_length),
        composition_skew=_compute_log_ratio(instance.alphabet_size * match, 1),
        log_chi_square=_compute_log_chi_square(instance),
        complexity=_compute_log_ratio(float(totals.sum()), match * float(instance.lengths.sum())),
        table_spread=_compute_log_ratio(float(totals.mean()), float(totals.min())),
        incumbent_ratio=_compute_log_ratio(len(incumbent) + 1, random_length),
        bound_ratio=_compute_log_ratio(instance.copies * incumbent.upper_bound, min_length),
        lcs_excess=min(similarity.excess, _MAX_EXCESS),
        lcs_excess_z_score=min(similarity.excess * math.sqrt(similarity.pairs), _MAX_EXCESS),
        chained_fraction=similarity.chained_fraction,
        is_aligned=float(problem.column_table is not None),
        identity=identity,
        conserved_ratio=min(conserved_count / (instance.copies * len(incumbent) + 1), _MAX_RATIO),
        covered_ratio=covered_count / min_length,
    )


def _compute_log_chi_square(instance: Instance) -> float:
    """Return log(1 + χ² / degrees of freedom) of the symbol counts against a uniform model."""
    counts = instance.frequencies * instance.lengths.sum()
    chi_square = len(counts) * counts.var() / counts.mean()
    return math.log1p(min(chi_square / max(len(counts) - 1, 1), _MAX_CHI_SQUARE))


def _compute_log_ratio(value: float, base: float) -> float:
    return math.log(min(max(value / base, 1 / _MAX_RATIO), _MAX_RATIO))
