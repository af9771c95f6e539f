"""The quantised form of Concat, whose inputs may each have a scale."""

from collections.abc import Sequence

import numpy as np

from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.operator import same_as_inferred
from armnn_py.workloads.elementwise.quantized import reference_by_formula
from armnn_py.workloads.elementwise.tables import look_up
from armnn_py.workloads.movement import concat
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.quantization import form
from armnn_py.workloads.quantization.checks import QUANTIZED_TYPES, check_stored_output, is_stored_alike


def infer_concat(params: ConcatDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    return (form.infer if inputs[0].data_type in QUANTIZED_TYPES else concat.infer)(params, inputs)


def check_concat_output(params: ConcatDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    (check_stored_output if inferred[0].data_type in QUANTIZED_TYPES else same_as_inferred)(params, info, inferred)


def configure_concat(
    params: ConcatDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    parts = []
    for source in inputs:
        is_ready = is_stored_alike(source.info, outputs[0].info) or source.info.size == 0
        parts.append(source if is_ready else program.temporary(outputs[0].info.with_shape(source.info.shape)))
        if not is_ready:
            look_up(params, [source], parts[-1:], program)
    concat.configure(params, parts, outputs, program)


def reference_concat(params: ConcatDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    parts = [
        x
        if is_stored_alike(own, info.outputs[0])
        else reference_by_formula(params, [x], core.WorkloadInfo([own], info.outputs))[0]
        for x, own in zip(inputs, info.inputs)
    ]
    return [np.concatenate(parts, params.axis)]


form.add_quantized_form(
    ConcatDescriptor,
    infer=infer_concat,
    check_outputs=check_concat_output,
    configure=configure_concat,
    reference=reference_concat,
)
