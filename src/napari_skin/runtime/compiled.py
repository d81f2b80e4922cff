"""Decorators for numba kernels. docs/speed.md lists the kernels, and what each saves."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import overload, register_jitable
from numpy import float32 as f32

from napari_skin.runtime import first_use

Function = TypeVar("Function", bound=Callable[..., Any])

# Never parallel=True: two threads in such a kernel abort the process under numba's workqueue layer.
# Without numba's runtime a kernel cannot allocate, but compiles in half the time.
# Of the fast-math flags only fused multiply-add is on, so NaN and the order of sums keep their meaning.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}


class _DirectCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports its whole compiler, and SciPy, which machine code does not need."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _DirectCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Let kernels call a helper. It is compiled into them, so that their loops still vectorise."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


class ColourStep(Protocol):
    """A `NamedTuple` of constants, with a formula for one colour. A kernel is compiled for each class."""

    def apply(self, x: f32, y: f32, z: f32) -> Any: ...


def apply(step: ColourStep, x: f32, y: f32, z: f32) -> Any:
    """How a kernel calls ``step.apply``, since numba knows no methods of tuples."""
    return step.apply(x, y, z)


overload(apply, {"forceinline": True, **_OPTIONS}, strict=False)(
    lambda step, x, y, z: step.instance_class.apply
)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        for watcher in list(first_use.watchers):
            watcher()

    def on_end(self, ended: Any) -> None:
        """Nobody waits to hear of it."""


event.register("numba:compile", _Announcer())
