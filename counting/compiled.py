"""Decorators that compile kernels with numba, as quickly as it allows."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher

from pigsim.counting.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array.

    It runs without reference counting, so passing arrays and named tuples of them is free.
    """
    return _compile(function)


def inline_kernel(function: Function) -> Function:
    """A `kernel` that is always merged into its callers: for small steps in hot loops."""
    return _compile(function, forceinline=True)


@contextmanager
def _no_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Part(JITCodeLibrary):  # type: ignore[misc]
    """A called kernel's code. numba would optimise and assemble it again in each caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel that Python calls, with all its parts."""

    def _optimize_final_module(self) -> None:
        # A private function is passed only what it reads of a large state.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> CompileResult:
        state = self.state
        state.flags.no_compile = is_part = state.flags.no_cpython_wrapper
        kind = _Part if is_part else _Whole
        state.library = kind(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it. Other kernels see a `_CalledKernel` in its place."""

    def compile(self, signature: object) -> object:
        # Compiling makes millions of objects that last, and searching them takes a tenth of it.
        with _no_collection():
            return super().compile(signature)

    @cached_property
    def _step(self) -> "_CalledKernel":
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _CalledKernel(self.py_func, targetoptions=options, pipeline_class=_Compiler)

    @property
    def _numba_type_(self) -> object:
        return self._step._numba_type_


class _CalledKernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel without the code that unpacks Python objects, which is slow to compile."""

    def get_call_template(self, arguments: Sequence[object], named: object) -> object:
        # numba would compile it again for each constant that it is called with.
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), named)

    def add_overload(self, compiled: CompileResult) -> None:
        # Callers look it up by its entry point, and it has no machine code of its own.
        compiled = compiled._replace(entry_point=compiled.fndesc)
        self.targetctx.insert_user_function(compiled.fndesc, compiled.fndesc, [compiled.library])
        self.overloads[compiled.signature.args] = compiled


def _compile(function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = _Kernel(function, targetoptions=_OPTIONS | options, pipeline_class=_Compiler)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)
