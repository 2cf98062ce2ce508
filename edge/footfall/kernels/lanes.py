"""Sixteen floats that a kernel holds in vector registers.

The compiler vectorises loops, but will not keep a block of sums in registers from one turn of a loop to the next,
which is what makes a convolution fast. LLVM splits these into whatever vectors the processor has: four on a Pi.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, VECTOR)


Lanes = LanesType()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """`array[index : index + LANES]`, of a contiguous array of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        return builder.load(builder.bitcast(address, VECTOR.as_pointer()), align=4)

    return Lanes(array, index), generate


@intrinsic
def store(_typing: Any, array: Any, index: Any, lanes: Any, least: Any) -> Any:
    """`array[index : index + LANES] = maximum(lanes, least)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, floor = arguments[2], _repeated(builder, arguments[3])
        address = builder.bitcast(_address(context, builder, array, *arguments[:2]), VECTOR.as_pointer())
        builder.store(builder.select(builder.fcmp_ordered(">", values, floor), values, floor), address, align=4)

    return types.void(array, index, lanes, types.float32), generate


@intrinsic
def multiply_add(_typing: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """`total + lanes * factor`, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(function, [arguments[1], _repeated(builder, arguments[2]), arguments[0]])

    return Lanes(total, lanes, types.float32), generate


@intrinsic
def keep_rolled(_typing: Any) -> Any:
    """Emits no instruction, but keeps the loop around it from being unrolled.

    For a Cortex-A53, LLVM would unroll the convolution four times, and then run out of registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), generate


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
