"""For kernels whose arrays outgrow the processor's cache."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from whyrec.runtime.arrays import Floats
from whyrec.runtime.kernels import kernel

LINE = 64  # bytes that the processor fetches at a time
CACHED = 8 * 2**20  # bytes; a smaller array stays near enough that fetching ahead only costs


def aligned_rows(rows: int, width: int) -> Floats:
    """An empty float32 matrix that starts on a line, so that a row spans no more lines than it must."""
    space = np.empty(rows * width + LINE // 4, np.float32)
    first = -space.ctypes.data % LINE // 4
    return space[first : first + rows * width].reshape(rows, width)


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(call, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])  # data, to be read

    return types.void(types.int64), code


@kernel(inline="always")
def fetch_ahead(array: Floats, first: int | np.integer, count: int) -> None:
    """Start to fetch so many values of a contiguous array. It is only a hint, so they may lie past the end."""
    start = np.int64(array.ctypes.data) + np.int64(first) * array.itemsize
    for offset in range(0, count * array.itemsize, LINE):
        _prefetch(start + offset)  # type: ignore[call-arg]  # Numba supplies the first argument
