"""The same integers under another quantisation, or none. ONNX keeps that on its nodes rather than its tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.tensor import TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class ReinterpretDescriptor(core.Descriptor):
    """The output's info gives the quantisation."""


def check_outputs(params: ReinterpretDescriptor, info: core.WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    check_shape("the output", info.outputs[0], inferred[0].shape)
    check_type("the output", TensorInfo((), info.outputs[0].data_type), [inferred[0].data_type])


OPERATOR = core.Operator(
    name="Reinterpret",
    descriptor=ReinterpretDescriptor,
    input_counts=[1],
    infer=lambda params, inputs: [TensorInfo(inputs[0].shape, inputs[0].data_type)],
    configure=lambda params, inputs, outputs, program: program.forward(inputs[0], outputs[0]),
    reference=lambda params, inputs, info: inputs,
    check_outputs=check_outputs,
    relayout=lambda params, inputs, order: core.Relayout(params, [order], order),
    takes_per_channel=True,
    operations=lambda params, info: 0,
)


class NeonReinterpretWorkload(core.NeonWorkload, operator=OPERATOR):
    """Costs nothing inside a model."""


class RefReinterpretWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
