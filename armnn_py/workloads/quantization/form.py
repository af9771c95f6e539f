"""Makes an operator's quantised form. By default that is the float operator between a Dequantize and a Quantize."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.operator import OPERATORS, all_row_major
from armnn_py.workloads.elementwise.activation import fused_activation
from armnn_py.workloads.quantization import real_values
from armnn_py.workloads.quantization.checks import check_quantized, check_stored_output, clamp_of


def as_floats(infos: Sequence[TensorInfo]) -> list[TensorInfo]:
    return [TensorInfo(info.shape) for info in infos]


def infer_like_floats(params: Any, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    """The float operator checks the fields and shapes. The output is like the first input, unless the caller says."""
    clamp_of(fused_activation(params))
    [output] = OPERATORS[type(params)].infer(params, as_floats(inputs))
    return [inputs[0].with_shape(output.shape)]


def infer(params: Any, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    for index, info in enumerate(inputs):
        check_quantized(f"input {index}", info)
    return infer_like_floats(params, inputs)


def configure_in_floats(
    params: Any,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
    by_inverse: bool = False,
) -> None:
    *operands, result = map(program.temporary, as_floats([slot.info for slot in (*inputs, *outputs)]))
    for source, operand in zip(inputs, operands):
        real_values.dequantize(program, source, operand)
    OPERATORS[type(params)].configure(params, operands, [result], program)
    real_values.quantize(program, result, outputs[0], params.rounding, by_inverse)


def float_reference(params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> Array:
    """The float operator's result on these values, in float64."""
    floats = core.WorkloadInfo(as_floats(info.inputs[: len(inputs)]), as_floats(info.outputs))
    return OPERATORS[type(params)].reference(params, [x.astype(float) for x in inputs], floats)[0]


def reference_in_floats(params: Any, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    result = float_reference(params, list(map(real_values.dequantized, inputs, info.inputs)), info)
    return [real_values.quantized(result, info.outputs[0], params.rounding)]


def add_variant(descriptor: type[core.Descriptor], **own: Any) -> None:
    """For an operator that takes quantised tensors as it is. `own` are the fields in which the form differs."""
    dataclasses.replace(OPERATORS[descriptor], is_quantized=True, **own)


def add_quantized_form(descriptor: type[core.Descriptor], **own: Any) -> None:
    """`own` are the fields of `core.Operator` in which the form differs from the default."""
    default: dict[str, Any] = {
        "infer": infer,
        "configure": configure_in_floats,
        "reference": reference_in_floats,
        "check_outputs": check_stored_output,
        "formats": all_row_major,
    }
    add_variant(descriptor, **(default | own))
