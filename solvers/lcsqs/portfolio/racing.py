"""Racing by successive halving: narrow beams try the configs, and the best get another round."""

from lcsqs.portfolio.configs import BeamConfig, CutPlacement
from lcsqs.portfolio.params import RacingParams
from lcsqs.portfolio.runner import BeamRunner, BeamTask
from lcsqs.runtime.budget import Budget

_MAX_TRIAL_WIDTH = 2000
_MIN_MARGIN = 0.5  # In symbols, for short solutions.


def race_configs(
    runner: BeamRunner, candidates: list[BeamConfig], params: RacingParams
) -> list[BeamConfig]:
    """Return both directions of all `candidates`, best first."""
    ranking = [config for candidate in candidates for config in candidate.get_both_directions()]
    prior_configs = [config for config in ranking if config.cuts is CutPlacement.PRIOR]
    if _has_clear_win(runner, prior_configs, params):
        return _move_to_front(prior_configs, ranking)
    survivors, finalists = ranking, candidates[:1]
    min_width = params.selector_min_width if runner.problem.models.selector else params.min_width
    for fraction in params.round_fractions:
        round_budget = runner.budget.split(fraction)
        entries = _select_entries(runner, survivors, round_budget, min_width)
        if len({config.name for config in entries}) < 2:
            continue
        tasks = [BeamTask(config, runner.incumbent.solution) for config in entries]
        results = runner.run_beams(tasks, round_budget, _MAX_TRIAL_WIDTH)
        margin = _MIN_MARGIN + params.margin * len(runner.incumbent)
        scores = {
            config: result.score + (margin if config.name == candidates[0].name else 0)
            for config, result in zip(entries, results)
        }
        ranking = _move_to_front(sorted(scores, key=lambda config: -scores[config]), ranking)
        survivors = _select_survivors(scores, params.elimination_ratio)
        finalists = _select_survivors(scores, params.tie_ratio)
    return _move_to_front([*finalists, *(config.reverse() for config in finalists)], ranking)


def _select_survivors(scores: dict[BeamConfig, float], min_ratio: float) -> list[BeamConfig]:
    """Return the better direction of the two best configs, unless the second is far behind."""
    best_by_name: dict[str, BeamConfig] = {}
    for config in sorted(scores, key=lambda config: -scores[config]):
        if scores[config] >= min_ratio * max(scores.values()):
            best_by_name.setdefault(config.name, config)
    return list(best_by_name.values())[:2]


def _move_to_front(front: list[BeamConfig], ranking: list[BeamConfig]) -> list[BeamConfig]:
    return [*front, *(config for config in ranking if config not in front)]


def _has_clear_win(runner: BeamRunner, configs: list[BeamConfig], params: RacingParams) -> bool:
    """Try the cut prior separately, since a round of the race may be too short for it.

    A planted square is found or lost in its first symbols, so both directions are tried.
    """
    trial_budget, length = runner.budget.split(params.prior_trial_fraction), len(runner.incumbent)
    for config in configs:
        if trial_budget.has_work_for(runner.estimate_work(config, 1)):
            task = BeamTask(config, runner.incumbent.solution)
            runner.run_uncounted([task], trial_budget, params.min_width)
        if len(runner.incumbent) > params.prior_win_ratio * length + 1:
            return True
    return False


def _select_entries(
    runner: BeamRunner, configs: list[BeamConfig], budget: Budget, min_width: int
) -> list[BeamConfig]:
    """Return the configs that `budget` can try at `min_width`, forward directions first."""
    entries: list[BeamConfig] = []
    max_work = 0.0
    for config in sorted(configs, key=lambda config: config.backward):
        work = max(max_work, runner.estimate_work(config, min_width))
        if budget.has_work_for(work, task_count=len(entries) + 1):
            entries, max_work = [*entries, config], work
    return entries
