"""Decorators for numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from napari_skin.runtime import first_use

Function = TypeVar("Function", bound=Callable[..., Any])

# Never parallel=True: two threads in such a kernel abort the process under numba's workqueue layer.
# Of the fast-math flags only fused multiply-add is on, so NaN and the order of sums keep their meaning.
_OPTIONS = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it, so that their loops still vectorise."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        for watcher in list(first_use.watchers):
            watcher()

    def on_end(self, ended: Any) -> None:
        """Nobody waits to hear of it."""


event.register("numba:compile", _Announcer())
