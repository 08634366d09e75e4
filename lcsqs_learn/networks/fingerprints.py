"""Fingerprints of torch modules, which are equal if equal weights give equal outputs."""

from typing import Any

from torch import Tensor, nn

from lcsqs_learn.runs.fingerprints import fingerprint

_IGNORED_ATTRIBUTES = {*vars(nn.Module()), "description", "make_guide", "takes_batches"}


def describe_torch_value(value: Any) -> Any:
    """Return a module's code, attributes and shapes, or a tensor's values, for `fingerprint`."""
    if isinstance(value, Tensor):
        return [value.numpy(force=True)]
    if not isinstance(value, nn.Module):
        return value
    state = value.state_dict(keep_vars=True)
    shapes = {name: (tuple(part.shape), part.requires_grad) for name, part in state.items()}
    state_ids = set(map(id, state.values()))
    attributes = {
        name: part
        for name, part in vars(value).items()
        if name not in _IGNORED_ATTRIBUTES and not name.startswith("_flat_weight")
    }
    constants = [part for part in value.buffers(recurse=False) if id(part) not in state_ids]
    hooks = [*value._forward_pre_hooks.values(), *value._forward_hooks.values()]
    return [type(value), attributes, shapes, constants, hooks, dict(value.named_children())]


def fingerprint_module(module: nn.Module) -> str:
    return fingerprint(module, describe_torch_value)
