"""What identifies a function, a class or a module: its name, source and the values that it reads.

Each function returns a list of values for `fingerprint`, which descends into them.
"""

import ast
import dis
import functools
import hashlib
import linecache
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

# Their code is identified by name only, so that runs can be resumed after an upgrade.
_LIBRARY_PACKAGES = {
    *sys.stdlib_module_names,
    *("lcsqs", "lcsqs_learn", "lightning", "numba", "numpy", "torch"),
}
_IGNORED_MEMBERS = {
    *("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "_abc_impl"),
    *("__annotations__", "__annotations_cache__", "__annotate_func__", "__slotnames__"),
    *("__dataclass_fields__", "__dataclass_params__"),
}
_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def _find_module_file(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def _is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in _LIBRARY_PACKAGES


def _is_user_module(name: str) -> bool:
    file = _find_module_file(name) if name != "__main__" else None
    return not (_is_library(name) or (file and "site-packages" in file.parts))


def _hash_module_file(name: str) -> str:
    file = None if _is_library(name) else _find_module_file(name)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file else ""


def describe_module(module: ModuleType) -> list[Any]:
    return [module.__name__, _hash_module_file(module.__name__)]


def describe_code(value: type | FunctionType) -> list[Any]:
    """Describe an installed class or function by name and file, and a user's by its content."""
    module = getattr(value, "__globals__", {}).get("__name__") or value.__module__ or ""
    if not _is_user_module(module):
        return [value.__qualname__, _hash_module_file(module)]
    if isinstance(value, type):
        members = {name: item for name, item in vars(value).items() if name not in _IGNORED_MEMBERS}
        return [value.__qualname__, value.__bases__, members]
    source = _get_source(value.__code__) or _describe_compiled_code(value.__code__)
    defaults = value.__defaults__, value.__kwdefaults__
    return [value.__qualname__, source, defaults, _list_read_values(value)]


def _iterate_nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_nested_code(constant)


@functools.lru_cache(16)
def _index_functions(text: str) -> dict[CodeType, str]:
    """Return the source of each function in a module's `text`, without comments or formatting."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
        module_code = compile(tree, "", "exec", dont_inherit=True)
    nodes_by_line: dict[int, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTION_NODES):
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            nodes_by_line.setdefault(first_line, []).append(node)
    return {
        code: ast.unparse(nodes[0])
        for code in _iterate_nested_code(module_code)
        if len(nodes := nodes_by_line.get(code.co_firstlineno, [])) == 1
    }


def _get_source(code: CodeType) -> str | None:
    """Return None unless the file compiles to `code`; it may have changed since its import."""
    linecache.checkcache(code.co_filename)
    with suppress(SyntaxError):
        return _index_functions("".join(linecache.getlines(code.co_filename))).get(code)
    return None


def _describe_compiled_code(code: CodeType) -> list[Any]:
    """Identify code without a source, such as a script on standard input, in this Python only."""
    return [sys.implementation.cache_tag] + [
        [part.co_code, part.co_exceptiontable, part.co_names, part.co_varnames]
        + [constant for constant in part.co_consts if not isinstance(constant, CodeType)]
        for part in _iterate_nested_code(code)
    ]


def _list_read_values(function: FunctionType) -> list[Any]:
    """Return the constants, globals, closure variables and imports that `function` reads."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or ())
    closure = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    scopes = {"LOAD_GLOBAL": function.__globals__, "LOAD_DEREF": closure}
    nested_code = list(_iterate_nested_code(function.__code__))
    values = {}
    for code in nested_code:
        import_level = 0
        for instruction, following in pairwise(dis.get_instructions(code)):
            name = instruction.argval
            # `log.append(entry)` writes to `log`, and cannot depend on its content.
            is_append = (following.opname, following.argval) == ("LOAD_ATTR", "append")
            if name in (scope := scopes.get(instruction.opname, ())):
                if not (is_append and type(scope[name]) is list):
                    values[name] = scope[name]
            elif instruction.opname == "LOAD_SMALL_INT":
                import_level = name
            elif instruction.opname == "IMPORT_NAME" and (import_level or not _is_library(name)):
                package = function.__globals__.get("__package__")
                with suppress(ImportError):
                    values[name] = import_module(resolve_name("." * import_level + name, package))
            elif instruction.opname == "LOAD_CONST" and isinstance(name, str):
                values[repr(name)] = name
    attributes = sorted({name for code in nested_code for name in code.co_names})
    return [_select_attributes(values[name], attributes) for name in sorted(values)]


def _select_attributes(value: Any, names: list[str]) -> Any:
    """Return a user's module with those of its attributes that are in `names`."""
    if not (isinstance(value, ModuleType) and _is_user_module(value.__name__)):
        return value
    return [value] + [
        _select_attributes(vars(value)[name], [other for other in names if other != name])
        for name in names
        if name in vars(value)
    ]
