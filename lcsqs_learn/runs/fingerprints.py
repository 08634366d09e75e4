"""Hashes of users' code and data, which show whether a stored run matches the requested one."""

import functools
import hashlib
import inspect
import pickle
import secrets
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lcsqs_learn.runs.code_identity import describe_code, describe_module


class _OpaqueValueError(Exception):
    """An object's content cannot be read."""


def fingerprint(value: Any, view: Callable[[Any], Any] = lambda value: value) -> str:
    """Return a hash of the content. For code, that is its source and the values that it reads.

    `view` may replace any part with its relevant content. A value that cannot be read completely
    gets a random hash, so that nothing stored matches it.
    """
    state = hashlib.sha256()
    try:
        for part in _Serializer(view).iterate_chunks(value):
            state.update(b"%d:" % len(part) + part)
    except (_OpaqueValueError, RecursionError) as cause:
        return f"not hashable, because of a {cause} ({secrets.token_hex(4)})"
    return state.hexdigest()[:16]


class _Serializer:
    def __init__(self, view: Callable[[Any], Any]) -> None:
        self.view = view
        self.active_ids: set[int] = set()  # The values on the current path, to detect cycles.

    def iterate_chunks(self, value: Any) -> Iterator[bytes]:
        value, identity = self.view(value), id(value)
        if isinstance(value, str):
            yield b"s" + value.encode("utf-8", "surrogatepass")
        elif value is None or value is ... or isinstance(value, int | float | complex | bytes):
            yield repr(value).encode()
        elif isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        elif identity in self.active_ids:
            yield b"cycle"
        else:
            self.active_ids.add(identity)
            yield b"("
            for item in self._get_children(value):
                yield from self.iterate_chunks(item)
            yield b")"
            self.active_ids.remove(identity)

    def _get_children(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if isinstance(value, Mapping):
            return [*value.items()]
        if isinstance(value, set | frozenset):
            return sorted(fingerprint(item, self.view) for item in value)
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, types.ModuleType):
            return describe_module(value)
        # Numba dispatchers and caches.
        if not isinstance(value, type) and "__wrapped__" in dir(value):
            inner = [value.__wrapped__]
            return inner + describe_code(value) if isinstance(value, types.FunctionType) else inner
        if isinstance(value, type | types.FunctionType):
            return describe_code(value)
        if inspect.isroutine(value) or inspect.isdatadescriptor(value):
            return [getattr(value, "__qualname__", type(value).__name__)]
        try:
            reduced = value.__reduce_ex__(4)
        except TypeError, AttributeError, RuntimeError, pickle.PicklingError:
            raise _OpaqueValueError(type(value).__name__) from None
        parts = [reduced] if isinstance(reduced, str) else reduced
        return [list(part) if isinstance(part, Iterator) else part for part in parts]
