"""Quantize and Dequantize: between real values and the integers that stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_shape, check_type
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.quantization import real_values
from armnn_py.workloads.quantization.checks import BYTES, check_quantized

__all__ = [
    "DequantizeDescriptor",
    "DequantizeQueueDescriptor",
    "NeonDequantizeWorkload",
    "NeonQuantizeWorkload",
    "QuantizeDescriptor",
    "QuantizeQueueDescriptor",
    "RefDequantizeWorkload",
    "RefQuantizeWorkload",
    "Rounding",
]

STORED_TYPES = (*BYTES, DataType.INT16, DataType.UINT16)


@dataclass(frozen=True, kw_only=True)
class QuantizeDescriptor(core.Descriptor):
    """The output's info gives the type and the quantisation. Values saturate, and NaN is taken as 0."""

    rounding: Rounding = Rounding.ARMNN


@dataclass(frozen=True, kw_only=True)
class DequantizeDescriptor(core.Descriptor):
    """Nothing to set. The result is float32, or rounded from that to the output's float type."""


def infer_quantize(params: QuantizeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    if data.quantization:
        check_quantized("the input", data, [*STORED_TYPES, DataType.INT32])
    else:
        check_type("the input", data, FLOATS)
    return [TensorInfo(data.shape, DataType.INT8)]


def is_in_fixed_point(params: QuantizeDescriptor, source: TensorInfo, target: TensorInfo) -> bool:
    """TFLite's way between two tensors with one scale each. One of them may be int32."""
    types = [info.data_type for info in (source, target) if info.quantization and info.quantization.axis is None]
    is_known = len(types) == 2 and DataType.UINT16 not in types and types.count(DataType.INT32) < 2
    return params.rounding is Rounding.TFLITE and is_known


def check_quantized_output(params: QuantizeDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    check_shape("the output", info.outputs[0], inferred[0].shape)
    if info.outputs[0].data_type is DataType.INT32 and is_in_fixed_point(params, *info.inputs, *info.outputs):
        check_quantized("the output", info.outputs[0], [DataType.INT32])
        return
    check_quantized("the output", info.outputs[0], STORED_TYPES, axes=range(inferred[0].rank))


def configure_quantize(
    params: QuantizeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    real_values.quantize(program, inputs[0], outputs[0], params.rounding)


def reference_quantize(params: QuantizeDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    return [real_values.quantized(real_values.dequantized(inputs[0], info.inputs[0]), info.outputs[0], params.rounding)]


def infer_dequantize(params: DequantizeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data] = inputs
    check_quantized("the input", data, [*STORED_TYPES, DataType.INT32], axes=range(data.rank))
    return [TensorInfo(data.shape)]


def check_float_output(params: DequantizeDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    check_shape("the output", info.outputs[0], inferred[0].shape)
    check_type("the output", info.outputs[0], FLOATS)


def follow_order(params: core.Descriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout:
    return core.Relayout(params, [order], order)


QUANTIZE = core.Operator(
    name="Quantize",
    descriptor=QuantizeDescriptor,
    manual=core.Manual(
        types="floats, quantised", covers="To 8 or 16 bits; per tensor or per channel; three roundings", ops="quantize"
    ),
    input_counts=[1],
    infer=infer_quantize,
    configure=configure_quantize,
    reference=reference_quantize,
    check_outputs=check_quantized_output,
    relayout=follow_order,
)

DEQUANTIZE = core.Operator(
    name="Dequantize",
    descriptor=DequantizeDescriptor,
    manual=core.Manual(
        types="quantised", covers="From 8, 16 or 32 bits to floats; per tensor or per channel", ops="dequantize"
    ),
    input_counts=[1],
    infer=infer_dequantize,
    configure=lambda params, inputs, outputs, program: real_values.dequantize(program, inputs[0], outputs[0]),
    reference=lambda params, inputs, info: [real_values.dequantized(inputs[0], info.inputs[0])],
    check_outputs=check_float_output,
    relayout=follow_order,
    takes_per_channel=True,
)


class QuantizeQueueDescriptor(core.QueueDescriptor, operator=QUANTIZE):
    """Inputs: floats, or a tensor of another quantisation. Outputs: a quantised tensor of 8 or 16 bits."""


class NeonQuantizeWorkload(core.NeonWorkload, operator=QUANTIZE):
    """Quantize on CpuAcc."""


class RefQuantizeWorkload(core.RefWorkload, operator=QUANTIZE):
    """Quantize on CpuRef."""


class DequantizeQueueDescriptor(core.QueueDescriptor, operator=DEQUANTIZE):
    """Inputs: a quantised tensor of 8 or 16 bits, or int32. Outputs: floats."""


class NeonDequantizeWorkload(core.NeonWorkload, operator=DEQUANTIZE):
    """Dequantize on CpuAcc."""


class RefDequantizeWorkload(core.RefWorkload, operator=DEQUANTIZE):
    """Dequantize on CpuRef."""
