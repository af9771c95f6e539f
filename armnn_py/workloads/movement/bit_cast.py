"""The same bits as another type of their width."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type


@dataclass(frozen=True, kw_only=True)
class BitCastDescriptor(core.Descriptor):
    data_type: DataType


def infer(params: BitCastDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data], wanted = inputs, params.data_type
    check_type("the input", data, list(DataType))
    if data.data_type.bits != wanted.bits:
        raise InvalidArgumentError(f"{data.data_type} has {data.data_type.bits} bits, but {wanted} has {wanted.bits}")
    return [TensorInfo(data.shape, wanted)]


OPERATOR = core.Operator(
    name="BitCast",
    descriptor=BitCastDescriptor,
    input_counts=[1],
    infer=infer,
    configure=lambda params, inputs, outputs, program: program.forward(inputs[0], outputs[0]),
    reference=lambda params, inputs, info: [
        inputs[0].astype(info.inputs[0].data_type.dtype).view(params.data_type.dtype)
    ],
    relayout=lambda params, inputs, order: core.Relayout(params, [order], order),
    operations=lambda params, info: 0,
    takes_float64=True,
    takes_storage_types=True,
)


class NeonBitCastWorkload(core.NeonWorkload, operator=OPERATOR):
    """Costs nothing inside a model."""


class RefBitCastWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
