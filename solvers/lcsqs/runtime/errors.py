"""The exceptions that callers handle, and argument checks that raise them."""

import math
import numbers
from typing import Any


class InputError(ValueError):
    """A file, argument or setting is invalid. The message names the cause."""


class SolverError(RuntimeError):
    """The input is valid, but the job failed."""


class InvalidSolutionError(SolverError):
    """A solution is not valid for its input."""


class PredictionUnavailableError(Exception):
    """A guide could not run. The search continues without it, and warns with this message."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solver. `result` is its verified best result so far."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self.result,)


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> None:
    is_integer = hasattr(value, "__index__") and not isinstance(value, bool)
    number: Any = value
    valid_range = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
    require(
        is_integer and number >= minimum and (maximum is None or number <= maximum),
        f"{name} must be an integer {valid_range}, got {value!r}",
    )


def check_range(
    name: str,
    value: float,
    *,
    minimum: float | None = None,
    above: float = -math.inf,
    maximum: float | None = None,
    below: float = math.inf,
) -> None:
    """Raise InputError unless `value` is in range. `minimum` and `maximum` are inclusive."""
    lower = f"({above:g}" if minimum is None else f"[{minimum:g}"
    upper = f"{below:g})" if maximum is None else f"{maximum:g}]"
    require(
        isinstance(value, numbers.Real)
        and (value > above if minimum is None else value >= minimum)
        and (value < below if maximum is None else value <= maximum),
        f"{name} must be in {lower}, {upper}, got {value!r}",
    )


def require_choice(name: str, value: object, choices: Any) -> None:
    require(value in list(choices), f"{name} must be one of {', '.join(choices)}, got {value!r}")


def format_missing_extra(feature: str, extra: str) -> str:
    return f'{feature} needs the extra [{extra}]; in the repository, run: pip install ".[{extra}]"'
