"""Lazy import of a package's public names."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def create_lazy_exports(
    package: str, names_by_module: dict[str, list[str]]
) -> tuple[list[str], Callable[[str], Any]]:
    """Return the `__all__` and `__getattr__` of `package`."""
    module_by_name = {name: module for module, names in names_by_module.items() for name in names}

    def import_name(name: str) -> Any:
        if name not in module_by_name:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{module_by_name[name]}"), name)

    return sorted(module_by_name), import_name
