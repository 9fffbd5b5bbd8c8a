"""Decorators that compile kernels with numba, as quickly as it allows."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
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


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it. Other kernels see a `_CalledKernel` in its place."""

    @cached_property
    def _step(self) -> "_CalledKernel":
        return _CalledKernel(
            self.py_func, targetoptions=self.targetoptions | {"no_cpython_wrapper": True}
        )

    @property
    def _numba_type_(self) -> object:
        return self._step._numba_type_


class _CalledKernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel without the code that unpacks Python objects, which is slow to compile."""

    def get_call_template(self, arguments: Sequence[object], named: object) -> object:
        # numba would compile it again for each constant that it is called with.
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), named)


def _compile(function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = _Kernel(function, targetoptions=_OPTIONS | options)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)
