"""Training of the guides and search areas that `lcsqs` solves with."""

from typing import TYPE_CHECKING

from lcsqs.runtime.lazy import create_lazy_exports

if TYPE_CHECKING:
    from lcsqs_learn.areas.clique import CliqueAreaConfig as CliqueAreaConfig
    from lcsqs_learn.areas.clique import learn_clique_area as learn_clique_area
    from lcsqs_learn.areas.lcs import LcsAreaConfig as LcsAreaConfig
    from lcsqs_learn.areas.lcs import learn_lcs_area as learn_lcs_area
    from lcsqs_learn.areas.superstring import SuperstringAreaConfig as SuperstringAreaConfig
    from lcsqs_learn.areas.superstring import learn_superstring_area as learn_superstring_area
    from lcsqs_learn.experiments.command import Command as Command
    from lcsqs_learn.experiments.comparison import compare as compare
    from lcsqs_learn.experiments.evaluation import RunsFailed as RunsFailed
    from lcsqs_learn.experiments.evaluation import evaluate as evaluate
    from lcsqs_learn.experiments.methods import Effort as Effort
    from lcsqs_learn.experiments.methods import Solver as Solver
    from lcsqs_learn.experiments.published import Published as Published
    from lcsqs_learn.experiments.tuning import tune as tune
    from lcsqs_learn.models import load_model as load_model
    from lcsqs_learn.objective import Objective as Objective
    from lcsqs_learn.settings.strings import InstanceSet as InstanceSet
    from lcsqs_learn.settings.strings import Search as Search
    from lcsqs_learn.settings.strings import TrainConfig as TrainConfig
    from lcsqs_learn.strategies.strategy import Strategy as Strategy
    from lcsqs_learn.tasks.cut_networks import CutNetwork as CutNetwork
    from lcsqs_learn.tasks.cut_networks import PositionNetwork as PositionNetwork
    from lcsqs_learn.tasks.random_keys import RandomKeyTask as RandomKeyTask
    from lcsqs_learn.tasks.registry import load_config as load_config
    from lcsqs_learn.tasks.task import Outcome as Outcome
    from lcsqs_learn.tasks.task import Task as Task
    from lcsqs_learn.training.export import export as export
    from lcsqs_learn.training.export import export_network as export_network
    from lcsqs_learn.training.export import load_network as load_network
    from lcsqs_learn.training.train import train as train

# Workers and the solving commands import this package, and must not load torch.
__all__, __getattr__ = create_lazy_exports(
    __name__,
    {
        "areas.clique": ["CliqueAreaConfig", "learn_clique_area"],
        "areas.lcs": ["LcsAreaConfig", "learn_lcs_area"],
        "areas.superstring": ["SuperstringAreaConfig", "learn_superstring_area"],
        "experiments.comparison": ["compare"],
        "experiments.command": ["Command"],
        "experiments.evaluation": ["RunsFailed", "evaluate"],
        "experiments.methods": ["Effort", "Solver"],
        "experiments.published": ["Published"],
        "experiments.tuning": ["tune"],
        "objective": ["Objective"],
        "models": ["load_model"],
        "settings.strings": ["InstanceSet", "Search", "TrainConfig"],
        "strategies.strategy": ["Strategy"],
        "tasks.cut_networks": ["CutNetwork", "PositionNetwork"],
        "tasks.random_keys": ["RandomKeyTask"],
        "tasks.registry": ["load_config"],
        "tasks.task": ["Outcome", "Task"],
        "training.export": ["export", "export_network", "load_network"],
        "training.train": ["train"],
    },
)
