"""Changes of type that many operators put around their own steps."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from armnn_py.lowering.strided import broadcast_strides
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import DataType, TensorInfo

Configure = Callable[[Any, Sequence[Slot], Sequence[Slot], ProgramBuilder], None]

_HALVES = (DataType.FLOAT16, DataType.BFLOAT16)


def element_type(data_type: DataType) -> specs.ElementType:
    """To a kernel, the codes of a storage type are bytes."""
    if data_type.is_storage:
        return specs.ElementType.UINT8
    return specs.ElementType["BOOLEAN" if data_type is DataType.BOOL else data_type.name]


def convert(
    program: ProgramBuilder, source: Slot, target: Slot, scales: Slot | None = None, flush_denormals: bool = False
) -> None:
    """Between row-major tensors: rounds to nearest, ties to even, and saturates. `scales` broadcast, at equal rank."""
    strides = broadcast_strides(scales.info.shape) if scales else None
    kernel = specs.ConvertSpec(
        input_type=element_type(source.info.data_type),
        output_type=element_type(target.info.data_type),
        shape=source.info.shape,
        scale_strides=strides,
        flush_denormals=flush_denormals,
    )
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
    def widened(params: Any, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        wide = [program.temporary(TensorInfo(y.info.shape)) if y.info.data_type in _HALVES else y for y in outputs]
        configure(params, [as_float32(program, x) for x in inputs], wide, program)
        for result, output in zip(wide, outputs):
            if result is not output:
                convert(program, result, output)

    return widened
