"""Multi-block local binary patterns of several neighbouring windows at once, in vector instructions.

numba does not vectorise these sixteen scattered reads by itself, so they are written as LLVM vectors,
which compile for any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

RUN = 8
"""Windows side by side that are judged together."""

_CLOCKWISE = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))  # from the highest bit


def _codes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    sums, corner, across, down, alternate = arguments
    start = context.make_array(signature.args[0])(context, builder, sums).data
    lanes = ir.VectorType(ir.IntType(16), 2 * RUN)

    def read(row: int, column: int) -> Any:
        offset = builder.add(builder.mul(down, down.type(row)), builder.mul(across, across.type(column)))
        address = builder.gep(start, [builder.add(corner, offset)])
        return builder.load(builder.bitcast(address, lanes.as_pointer()), align=2)

    points = [[read(row, column) for column in range(4)] for row in range(4)]
    strips = [[builder.sub(points[row + 1][at], points[row][at]) for at in range(4)] for row in range(3)]
    blocks = [[builder.sub(strip[at + 1], strip[at]) for at in range(3)] for strip in strips]
    codes = lanes([0] * 2 * RUN)
    for row, column in _CLOCKWISE:
        brighter = builder.icmp_unsigned(">=", blocks[row][column], blocks[1][1])
        codes = builder.add(builder.add(codes, codes), builder.zext(brighter, lanes))

    def packed(step: int) -> Any:
        chosen = ir.VectorType(ir.IntType(32), RUN)(list(range(0, step * RUN, step)))
        narrow = builder.trunc(
            builder.shuffle_vector(codes, codes, chosen), ir.VectorType(ir.IntType(8), RUN)
        )
        return builder.bitcast(narrow, ir.IntType(8 * RUN))

    return builder.select(alternate, packed(2), packed(1))


def _typed(context: Any, sums: Any, corner: Any, across: Any, down: Any, alternate: Any) -> Any:
    return types.uint64(sums, types.int64, types.int64, types.int64, types.boolean), _codes


pattern_codes: Callable[..., Any] = intrinsic(_typed)
"""``pattern_codes(sums, corner, across, down, alternate)``, in a kernel: `RUN` codes, a byte each.

``sums`` is a flat uint16 integral image, which may wrap round since no block sums to more. The first
window's 3 x 3 blocks start at ``corner``, and are ``across`` and ``down`` apart in it. The other windows
follow in each column, or in each ``alternate`` one. It reads 2 x `RUN` values on from every block corner.
"""
