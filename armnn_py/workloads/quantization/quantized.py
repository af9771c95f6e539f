"""Quantize of a tensor that is quantised already."""

from collections.abc import Sequence

import numpy as np

from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.elementwise.quantized import reference_by_formula
from armnn_py.workloads.elementwise.tables import look_up
from armnn_py.workloads.quantization import form, quantize
from armnn_py.workloads.quantization.checks import BYTES, quantization_of
from armnn_py.workloads.quantization.quantize import QuantizeDescriptor
from armnn_py.workloads.quantization.rescaling import Rescaling


def _is_between_bytes(*infos: TensorInfo) -> bool:
    return all(info.data_type in BYTES and quantization_of(info).axis is None for info in infos)


def _configure_quantize(
    params: QuantizeDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    is_fixed = quantize.is_in_fixed_point(params, data.info, output.info)
    if is_fixed and data.info.data_type is DataType.INT32:
        bias = program.constant(np.array([-quantization_of(data.info).offset], np.int64))
        Rescaling.between(data.info, output.info).add_word_step(program, inputs, output, bias)
    elif is_fixed or _is_between_bytes(data.info, output.info):
        look_up(params, inputs, outputs, program)
    else:
        quantize.configure_quantize(params, inputs, outputs, program)


def _reference_quantize(params: QuantizeDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    is_fixed = quantize.is_in_fixed_point(params, *info.inputs, *info.outputs)
    return (reference_by_formula if is_fixed else quantize.reference_quantize)(params, inputs, info)


form.add_variant(QuantizeDescriptor, configure=_configure_quantize, reference=_reference_quantize)
