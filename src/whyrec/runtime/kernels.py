"""The one way to compile a loop with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`njit` that releases the GIL, divides as NumPy does, and is cached on disk wherever that can be written."""
    options = {"nogil": True, "error_model": "numpy", **options}

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # a read-only install with no home folder: each process compiles for itself
            return cast(Function, njit(**options)(function))

    return compiled
