"""Steps that many operators put around their own: changes of type and of axis order."""

import functools
from collections.abc import Sequence

from armnn_py import _native
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape, dense_strides
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Configure, Order
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot

_HALVES = (DataType.FLOAT16, DataType.BFLOAT16)


def float_type(info: TensorInfo) -> _native.FloatType:
    return _native.FloatType.__members__[str(info.data_type)]


def broadcast_strides(shape: Shape) -> Shape:
    """Row-major strides, but 0 along the axes of size 1."""
    return tuple(stride * (size > 1) for size, stride in zip(shape, dense_strides(shape)))


def convert(
    program: ProgramBuilder, source: Slot, target: Slot, scales: Slot | None = None, flush_denormals: bool = False
) -> None:
    """Between row-major tensors: rounds to nearest, ties to even, and saturates. `scales` broadcast, at equal rank."""
    if source.info.size == 0:
        return
    input_type, output_type = (_native.ElementType.__members__[str(slot.info.data_type)] for slot in (source, target))
    strides = broadcast_strides(scales.info.shape) if scales else None
    kernel = _native.Convert(program.target, input_type, output_type, source.info.shape, strides, flush_denormals)
    program.add(kernel, [source, scales] if scales else [source], [target])


def as_float32(program: ProgramBuilder, source: Slot) -> Slot:
    """Widens a 16-bit float tensor, and leaves any other as it is."""
    if source.info.data_type not in _HALVES:
        return source
    wide = TensorInfo(source.info.shape)
    return program.derive("float32", [source], wide, lambda p, sources, target: convert(p, sources[0], target))


def in_float32(configure: Configure) -> Configure:
    """Lets a float32 `configure` serve the 16-bit floats too: inputs are widened, and outputs rounded once."""

    @functools.wraps(configure)
    def widened(params: Descriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        wide = [program.temporary(TensorInfo(y.info.shape)) if y.info.data_type in _HALVES else y for y in outputs]
        configure(params, [as_float32(program, x) for x in inputs], wide, program)
        for result, output in zip(wide, outputs):
            if result is not output:
                convert(program, result, output)

    return widened


def transpose(program: ProgramBuilder, source: Slot, order: Order, target: Slot) -> None:
    shape = source.info.shape
    moved = [axis for axis in order if shape[axis] != 1]
    if moved == sorted(moved) or source.info.size == 0:
        program.forward(source, target)
        return
    strides = dense_strides(shape)
    copy = _native.StridedCopy(
        program.target,
        element_bytes=source.info.data_type.itemsize,
        shape=target.info.shape,
        input_strides=[strides[axis] for axis in order],
        output_strides=dense_strides(target.info.shape),
    )
    program.add(copy, [source], [target])


def transposed(program: ProgramBuilder, source: Slot, order: Order) -> Slot:
    if order == tuple(range(len(order))):
        return source
    info = source.info.transposed(order)
    return program.derive(("transposed", order), [source], info, lambda p, xs, y: transpose(p, xs[0], order, y))
