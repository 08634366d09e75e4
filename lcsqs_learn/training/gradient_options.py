"""The caller's optimiser, scheduler and callbacks, also those of a LightningModule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch import nn

from lcsqs.runtime.errors import require

_USED_HOOKS = {"configure_optimizers", "configure_callbacks"}


@dataclass(frozen=True)
class GradientOptions:
    callbacks: Sequence[Any] = ()
    optimizer: Callable[..., Any] | None = None
    lr_scheduler: Callable[..., Any] | None = None
    configure_optimizers: Callable[[], Any] | None = None

    def with_module_hooks(self, network: nn.Module, has_gradient_stage: bool) -> GradientOptions:
        """Add the hooks of a LightningModule in `network`, and reject what would be ignored."""
        require(
            has_gradient_stage or self == GradientOptions(),
            "callbacks, optimizer and lr_scheduler need the strategy adam or reinforce",
        )
        options = self
        for module in network.modules():
            hooks = _list_overridden_hooks(module)
            is_used = has_gradient_stage and module is network
            unused = hooks - _USED_HOOKS if is_used else hooks
            require(
                not unused,
                f"training would not call {', '.join(sorted(unused))} of {type(module).__name__}. "
                "Pass a plain nn.Module, with the loss in Task.loss and other hooks in callbacks; "
                "or train it yourself and call export_network",
            )
            options = options._add_hooks(module, hooks)
        return options

    def _add_hooks(self, module: Any, hooks: set[str]) -> GradientOptions:
        options = self
        if "configure_optimizers" in hooks:
            require(
                not (self.optimizer or self.lr_scheduler),
                "pass optimizer and lr_scheduler, or define configure_optimizers, but not both",
            )
            options = replace(options, configure_optimizers=module.configure_optimizers)
        if "configure_callbacks" in hooks:
            added = module.configure_callbacks()
            added = added if isinstance(added, Sequence) else [added]
            options = replace(options, callbacks=(*self.callbacks, *added))
        return options


def _list_overridden_hooks(module: nn.Module) -> set[str]:
    """The base class is found by name, because evolution does not import Lightning."""
    classes = type(module).__mro__
    base = next((each for each in classes if each.__name__ == "LightningModule"), None)
    if base is None:
        return set()
    hooks = (name for name in set(dir(base)) - set(dir(nn.Module)) if not name.startswith("_"))
    return {
        name
        for name in hooks
        if callable(getattr(base, name))
        and any(name in vars(each) for each in classes if each not in base.__mro__)
    }
