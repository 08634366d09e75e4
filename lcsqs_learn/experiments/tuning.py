"""Tuning of BRKGA parameters with Optuna. The paper used irace."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import mean
from typing import Any

import yaml

from lcsqs.io.model_files import PathLike, write_text
from lcsqs.io.overwriting import check_outputs
from lcsqs.problems import PROBLEMS, ProblemType
from lcsqs.random_keys.settings import PopulationSettings
from lcsqs.random_keys.solver import DEFAULT_GREEDY_RATE
from lcsqs.runtime.errors import InputError, format_missing_extra, require, require_integer
from lcsqs.runtime.progress import show_progress
from lcsqs.square.brkga import BrkgaSettings, get_brkga_settings
from lcsqs_learn.configuration import to_yaml
from lcsqs_learn.directories import list_instance_files
from lcsqs_learn.executors import ExecutorConfig
from lcsqs_learn.experiments.methods import Effort, Method, RunSpec, Solver
from lcsqs_learn.experiments.random_keys import KeySolver, TaskProblemType, format_brkga_options
from lcsqs_learn.tasks.task import Task


class _SquareSearchSpace:
    """The eight parameters of the paper's tables."""

    def __init__(self, guide: Any, problem: ProblemType, effort: Effort) -> None:
        unloaded = Solver("brkga", guide=guide or "midpoint")
        self.input_files, self.solver = (
            unloaded.list_input_files(),
            unloaded.prepare_for(problem, effort),
        )

    def get_defaults(self, instance: Any) -> dict[str, Any]:
        return asdict(get_brkga_settings(None, instance.instance()))

    def suggest_settings(self, trial: Any) -> BrkgaSettings:
        return BrkgaSettings(
            elite_share=trial.suggest_float("elite_share", 0.05, 0.4),
            mutant_share=trial.suggest_float("mutant_share", 0.0, 0.4),
            inheritance=trial.suggest_float("inheritance", 0.3, 0.9),
            population=trial.suggest_int("population", 10, 1000, log=True),
            secondary=trial.suggest_categorical("secondary", [1, 2, 3]),
            greedy_rate=trial.suggest_float("greedy_rate", 0.0, 1.0),
            beam_width=trial.suggest_int("beam_width", 1, 1000, log=True),
            heuristic=trial.suggest_categorical("heuristic", ["ub1", "ex"]),
        )

    def create_method(self, settings: BrkgaSettings) -> Method:
        return Solver("brkga", **self.solver.options, brkga=settings)

    def format_settings(self, settings: BrkgaSettings) -> str:
        return to_yaml(settings)


class _TaskSearchSpace:
    """The options of `run_brkga`. They are written as a training config."""

    def __init__(self, guide: Any, problem: ProblemType, effort: Effort) -> None:
        unloaded = KeySolver(guide)
        self.input_files, self.solver = (
            unloaded.list_input_files(),
            unloaded.prepare_for(problem, effort),
        )

    def get_defaults(self, instance: Any) -> dict[str, Any]:
        defaults = asdict(PopulationSettings()) | {"greedy_rate": DEFAULT_GREEDY_RATE}
        return defaults | getattr(self.solver.guide, "brkga_options", {})

    def suggest_settings(self, trial: Any) -> dict[str, Any]:
        options = {
            "population_size": trial.suggest_int("population_size", 10, 2000, log=True),
            "elite_fraction": trial.suggest_float("elite_fraction", 0.05, 0.4),
            "mutant_fraction": trial.suggest_float("mutant_fraction", 0.0, 0.4),
            "inheritance": trial.suggest_float("inheritance", 0.3, 0.9),
            "restart_generations": trial.suggest_int("restart_generations", 5, 500, log=True),
        }
        if self.solver.guide is not None:
            options["greedy_rate"] = trial.suggest_float("greedy_rate", 0.0, 1.0)
        return options

    def create_method(self, settings: dict[str, Any]) -> Method:
        return KeySolver(self.solver.guide, settings)

    def format_settings(self, settings: dict[str, Any]) -> str:
        return yaml.safe_dump(format_brkga_options(settings), sort_keys=False)


def _measure_objective(runs: Sequence[RunSpec], job: tuple[int, Method]) -> float:
    run = runs[job[0]]
    result = job[1].execute(run)
    require(not result.warnings, f"{run.file}: {'; '.join(result.warnings)}")
    return run.problem.compute_objective(result.solution, run.instance)


def tune(
    instances: Sequence[PathLike],
    out: PathLike,
    trials: int = 50,
    guide: Any = None,
    effort: Effort | None = None,
    placement: ExecutorConfig | None = None,
    seed: int = 0,
    *,
    task: Task | str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> tuple[Any, float, float]:
    """Return the best settings, their mean objective value, and that of the default settings.

    Without a `task`, the settings are `BrkgaSettings` for squares; with one, they are options of
    `run_brkga`. Each new best is written to `out` immediately.
    """
    try:
        import optuna
    except ImportError:
        raise InputError(format_missing_extra("tune", "tune")) from None
    require_integer("trials", trials, 1)
    require_integer("seed", seed, 0, 2**32 - 1)
    problem, effort = TaskProblemType(task) if task else PROBLEMS["square"], effort or Effort()
    space: Any = (_TaskSearchSpace if task else _SquareSearchSpace)(guide, problem, effort)
    files = list_instance_files(instances)
    check_outputs([out], [*files, *space.input_files])
    runs = [
        RunSpec(problem, problem.read_instance(f, **reading or {}), f, effort, seed) for f in files
    ]
    space.solver.warm_up(runs[0])
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    direction = "maximize" if problem.sign > 0 else "minimize"
    study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(space.get_defaults(runs[0].instance))
    with (
        (placement or ExecutorConfig()).create_executor(runs) as executor,
        show_progress("tuning", trials) as update,
    ):
        for done in range(1, trials + 1):
            trial = study.ask()
            settings = space.suggest_settings(trial)
            jobs = [(index, space.create_method(settings)) for index in range(len(runs))]
            study.tell(trial, mean(executor.map(_measure_objective, jobs)))
            if study.best_trial.number == trial.number:
                write_text(out, space.format_settings(settings))
                best_settings = settings
            update(done, f"best mean {problem.objective} {study.best_value:.2f}")
    return best_settings, study.best_value, study.trials[0].value
