"""A run's TensorBoard curves. All strategies write the same tags, so that their curves overlay."""

from torch.utils.tensorboard.summary import custom_scalars, histogram

from lcsqs_learn.networks.network import Network
from lcsqs_learn.objective import Objective
from lcsqs_learn.runs.event_writer import EventWriter
from lcsqs_learn.training.state import CurvePoint

BEST, TEST = "validation/best", "test/objective"
BY_EVALUATIONS, BY_SECONDS = "compare/by_evaluations", "compare/by_seconds"
BY_WORK = "compare/by_cpu_milliseconds"
SPEED, VALIDATION_SECONDS = "speed/evaluations_per_second", "speed/validation_seconds"
_BINS = 30


def get_validation_tag(objective: Objective) -> str:
    return f"validation/{objective.name}"


def log_layout(writer: EventWriter, objective: Objective) -> None:
    charts = {"against CPU milliseconds": BY_WORK, "against seconds": BY_SECONDS}
    lines = {title: ["Multiline", [tag]] for title, tag in charts.items()}
    writer.add(custom_scalars({f"Best validation {objective.name}": lines}))


def get_steps(point: CurvePoint) -> dict[str, int]:
    """Return the position of `point` on each cost axis, by tag."""
    return {
        BEST: round(point.epochs),
        BY_EVALUATIONS: round(point.searches),
        BY_SECONDS: round(point.seconds),
        BY_WORK: round(1000 * point.cpu_seconds),
    }


def log_curve_point(writer: EventWriter, point: CurvePoint, objective: Objective) -> None:
    for tag, step in get_steps(point).items():
        writer.add_scalar(tag, objective.sign * point.fitness, step)


def log_weights(writer: EventWriter, network: Network, epoch: int) -> None:
    for name, weights in network.named_parameters():
        writer.add(histogram(f"weights/{name}", weights.numpy(force=True), _BINS), epoch)
