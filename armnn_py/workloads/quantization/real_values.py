"""From stored integers to float32 and back: as native steps, and in NumPy for CpuRef and for a few bounds."""

from typing import Any

import numpy as np

from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction, activated
from armnn_py.workloads.quantization.checks import BYTES, clamp_of, limits_of, quantization_of

# With a whole half, the float just below a half would be carried up to 1.
_JUST_BELOW_HALF = np.nextafter(np.float32(0.5), np.float32(0))
_ROUND, _SIGN = (ActivationDescriptor(function=name) for name in (ActivationFunction.ROUND, ActivationFunction.SIGN))


def scales_and_offsets(info: TensorInfo) -> tuple[Array, Array]:
    """As float32 and int32, in a shape that broadcasts against the tensor."""
    quantization = quantization_of(info)
    shape = [-1 if axis == quantization.axis else 1 for axis in range(info.rank) if quantization.axis is not None]
    scales, offsets = np.array(quantization.scales, np.float32), np.array(quantization.offsets, np.int32)
    return scales.reshape(shape), offsets.reshape(shape)


def native_encoding(info: TensorInfo) -> specs.ByteEncoding:
    return specs.ByteEncoding(is_signed=info.data_type is not DataType.UINT8, offset=quantization_of(info).offset)


def native_range(info: TensorInfo, low: int, high: int) -> specs.ByteRange:
    return specs.ByteRange(
        is_signed=info.data_type is not DataType.UINT8, offset=quantization_of(info).offset, low=low, high=high
    )


def _has_kernel(real: TensorInfo, stored: TensorInfo) -> bool:
    """The usual case. Any other is an elementwise expression."""
    return real.data_type is DataType.FLOAT32 and stored.data_type in BYTES and quantization_of(stored).axis is None


def constant(program: core.ProgramBuilder, value: Any, dtype: type = np.float32) -> Value:
    return Value.of(program.constant(np.array(value, dtype)))


def _real_value(program: core.ProgramBuilder, source: core.Slot) -> Value:
    if not source.info.quantization:
        return cast(Value.of(source), DataType.FLOAT32)
    scales, offsets = scales_and_offsets(source.info)
    centred = arithmetic("sub", cast(Value.of(source), DataType.INT32), constant(program, offsets, np.int32))
    return arithmetic("mul", cast(centred, DataType.FLOAT32), constant(program, scales))


def dequantize(program: core.ProgramBuilder, source: core.Slot, target: core.Slot) -> None:
    if _has_kernel(target.info, stored := source.info):
        kernel = specs.DequantizeBytesSpec(
            count=stored.size, scale=quantization_of(stored).scale, stored=native_encoding(stored)
        )
        program.add(kernel, [source], [target])
    else:
        evaluate(program, cast(_real_value(program, source), target.info.data_type), target)


def quantize(
    program: core.ProgramBuilder, source: core.Slot, target: core.Slot, rounding: Rounding, by_inverse: bool = False
) -> None:
    """`by_inverse` multiplies by the scale's reciprocal, as TFLite does in its tables."""
    scales, offsets = scales_and_offsets(target.info)
    if _has_kernel(source.info, stored := target.info) and not by_inverse:
        ties_away, whole = rounding is not Rounding.ONNX, native_range(stored, *limits_of(stored))
        program.add(
            specs.QuantizeBytesSpec(count=stored.size, scale=float(scales), ties_away=ties_away, range=whole),
            [source],
            [target],
        )
        return
    with np.errstate(over="ignore"):
        factors = constant(program, 1 / scales if by_inverse else scales)
    steps = arithmetic("mul" if by_inverse else "div", _real_value(program, source), factors)
    if rounding is Rounding.ONNX:
        steps = activated(_ROUND, steps)
    else:
        steps = arithmetic("multiply_add", activated(_SIGN, steps), constant(program, _JUST_BELOW_HALF), steps)
    # The cast rounds towards zero and saturates, so the bounds come before the offset.
    result = cast(steps, DataType.INT32)
    lowest, highest = limits_of(target.info)
    for operation, operand in (("maximum", lowest - offsets), ("minimum", highest - offsets), ("add", offsets)):
        result = arithmetic(operation, result, constant(program, operand, np.int32))
    evaluate(program, cast(result, target.info.data_type), target)


def dequantized(x: Array, info: TensorInfo) -> Array:
    """The float32 values, as float64."""
    if not info.quantization:
        return x
    scales, offsets = scales_and_offsets(info)
    return np.asarray((x.astype(np.int32) - offsets).astype(np.float32) * scales, np.float64)


def rounded(steps: Array, rounding: Rounding) -> Array:
    whole = np.trunc(steps)
    return np.asarray(np.rint(steps) if rounding is Rounding.ONNX else whole + np.trunc(2 * (steps - whole)))


def quantized(x: Any, info: TensorInfo, rounding: Rounding) -> Array:
    scales, offsets = scales_and_offsets(info)
    with np.errstate(over="ignore"):
        steps = np.nan_to_num(np.asarray(x, np.float32) / scales).astype(np.float64)
    return np.asarray(np.clip(rounded(steps, rounding) + offsets, *limits_of(info))).astype(info.data_type.dtype)


def stored_bounds(activation: ActivationDescriptor | None, output: TensorInfo, rounding: Rounding) -> tuple[int, int]:
    """What a fused activation leaves of the output's range."""
    low, high = quantized(clamp_of(activation), output, rounding).tolist()
    return min(low, high), high
