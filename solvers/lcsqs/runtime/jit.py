"""The decorators of compiled functions: kernels, which Python calls, and their subroutines."""

import functools
import logging
import threading
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral
from numba.extending import overload

from lcsqs.runtime.clock import pause_clock
from lcsqs.runtime.compiler import Compiler
from lcsqs.runtime.errors import require
from lcsqs.runtime.kernel_cache import KernelCache
from lcsqs.runtime.precompilation import compile_active_requests, lock_kernel

require(
    not numba.config.DISABLE_JIT,
    "NUMBA_DISABLE_JIT is set, but the solvers use vector instructions and run only compiled; "
    "unset it",
)

# Kernels take their workspace as arguments. Without Numba's runtime they count no references,
# which makes calls between them cheaper and compilation shorter.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

cancel_compilation = threading.Event()  # Set on Ctrl-C.


class _PrecompilingCache(KernelCache):
    """On a miss, compiles everything that the running solver can need, and looks again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        load = functools.partial(super().load_overload, signature, context)
        if (result := load()) is None:
            compile_active_requests(lambda: load() is not None, cancel_compilation)
            if (result := load()) is None:
                _log_compilation_once()
        return result


@functools.cache
def _log_compilation_once() -> None:
    logging.getLogger("lcsqs").warning("compiling kernels; this is outside the time limit")


class _Dispatcher(CPUDispatcher):
    def _compile_for_args(self, *arguments: Any) -> Any:
        with pause_clock(), lock_kernel(f"{self.__module__}.{self.__name__}"):
            return super()._compile_for_args(*arguments)

    def get_call_template(self, argument_types: Any, keyword_types: Any) -> Any:
        """Numba would compile a callee again for each constant that it is called with."""
        return super().get_call_template(tuple(map(unliteral, argument_types)), keyword_types)


def _create_dispatcher(function: Callable[..., Any], **options: bool) -> _Dispatcher:
    return _Dispatcher(function, targetoptions=_OPTIONS | options, pipeline_class=Compiler)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and may not allocate."""
    dispatcher = _create_dispatcher(function, nogil=True)
    dispatcher._cache = _PrecompilingCache(function)
    return cast(F, dispatcher)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, _create_dispatcher(function, no_cpython_wrapper=True))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a subroutine that is always inlined into its caller."""
    return cast(F, _create_dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def dispatch_by_class(variants: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """Return a subroutine that is selected, at compile time, by the class of its first argument.

    A kernel that took the subroutine as an argument could not be cached.
    """

    def dispatch(*arguments: Any) -> Any:
        raise TypeError("only kernels can call this function")

    options = _OPTIONS | {"pipeline_class": Compiler}

    @overload(dispatch, jit_options=options, strict=False)
    def select_variant(*arguments: Any) -> Callable[..., Any]:
        return variants[arguments[0].instance_class]

    return dispatch


class _CancellationListener(event.Listener):
    """Cancels a compilation between two passes. Inside one, LLVM's callbacks swallow exceptions."""

    def on_start(self, pass_event: Any) -> None:
        if cancel_compilation.is_set() and pass_event.data["module"].startswith("lcsqs."):
            raise KeyboardInterrupt

    def on_end(self, pass_event: Any) -> None:
        pass


event.register("numba:run_pass", _CancellationListener())
