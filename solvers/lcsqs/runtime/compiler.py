"""A Numba pipeline that optimises and assembles each kernel once.

By default Numba optimises every subroutine and generates its machine code, and then does both again
for each caller that links it. Here a subroutine stays LLVM IR until a kernel links it.
"""

from typing import Any

from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

_PYTHON_WRAPPER_PREFIX = "_ZN7cpython"
# Kernels have no closures, array expressions or context managers, so they need no pass for those.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _KernelLibrary(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        """Leave the wrapper that unboxes arguments unoptimised, so no kernel is inlined into it."""
        for function in module.functions:
            if function.name.startswith(_PYTHON_WRAPPER_PREFIX):
                function.attributes.update(("noinline", "optnone"))
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        """Run the full pipeline only. Numba's preliminary one prunes reference counts."""
        pass_manager, pass_builder = self._codegen._module_pass_manager()
        pass_manager.run(self._final_module, pass_builder)

    def _optimize_functions(self, module: Any) -> None:
        """Skip the per-function passes, which the module passes repeat."""
        module.data_layout = self._codegen._data_layout


class _SubroutineLibrary(_KernelLibrary):
    """Holds IR only. It has no machine code, and therefore no address and no environment."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class Compiler(compiler.Compiler):
    """The `pipeline_class` of all kernels and subroutines."""

    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("lcsqs")
        for compiler_pass in _PASSES:
            manager.add_pass(compiler_pass, compiler_pass.__name__)
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        is_subroutine = self.state.flags.no_cpython_wrapper
        library_class = _SubroutineLibrary if is_subroutine else _KernelLibrary
        self.state.library = library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
