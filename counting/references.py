"""Passes a kernel's state from function to function as one pointer.

numba passes a named tuple as all the words of all its arrays, which for `ledger` is some two
hundred arguments to every function. Writing those out takes much of the time that it compiles for.
A kernel may read the fields of a referenced tuple, but not unpack it.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.types.containers import BaseNamedTuple
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox


class _Reference(types.Type):
    def __init__(self, whole: Any) -> None:
        self.whole = whole
        super().__init__(f"&{whole}")

    @property
    def key(self) -> Any:
        return self.whole

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return "Reference", (self.whole._code,)


def referenced(kind: Any) -> Any:
    """A reference for the type of a named tuple that holds arrays, and any other type as it is."""
    is_large = isinstance(kind, BaseNamedTuple) and any(
        isinstance(referenced(field), types.Array | _Reference) for field in kind
    )
    return _Reference(kind) if is_large else kind


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        whole = reference.whole
        return referenced(whole[whole.fields.index(name)]) if name in whole.fields else None


def _read(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    whole, at = reference.whole, reference.whole.fields.index(name)
    pointer = builder.bitcast(pointer, context.get_value_type(whole).as_pointer())
    field = cgutils.gep_inbounds(builder, pointer, 0, at)
    if isinstance(referenced(whole[at]), _Reference):
        return builder.bitcast(field, cgutils.voidptr_t)
    return builder.load(field)


def _from_python(reference: _Reference, value: Any, call: Any) -> NativeValue:
    """The tuple lies on the stack for as long as the call from Python lasts."""
    whole = call.unbox(reference.whole, value)
    place = cgutils.alloca_once_value(call.builder, whole.value)
    pointer = call.builder.bitcast(place, cgutils.voidptr_t)
    return NativeValue(pointer, whole.is_error, whole.cleanup)


infer_getattr(_Fields)
register_model(_Reference)(models.OpaqueModel)
lower_getattr_generic(_Reference)(_read)
unbox(_Reference)(_from_python)
