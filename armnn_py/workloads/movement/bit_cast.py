"""The same bits as another type."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_shape, check_type


@dataclass(frozen=True, kw_only=True)
class BitCastDescriptor(core.Descriptor):
    """The parts of a wider element lie along a last axis, which is added or taken away."""

    data_type: DataType


def infer(params: BitCastDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [data], wanted = inputs, params.data_type
    check_type("the input", data, list(DataType))
    if data.data_type.bits == wanted.bits:
        return [TensorInfo(data.shape, wanted)]
    if data.data_type.is_storage or wanted.is_storage or DataType.BOOL in (data.data_type, wanted):
        raise InvalidArgumentError(f"{data.data_type} has {data.data_type.bits} bits, but {wanted} has {wanted.bits}")
    if wanted.bits < data.data_type.bits:
        return [TensorInfo((*data.shape, data.data_type.bits // wanted.bits), wanted)]
    check_shape("the input", data, (*data.shape[:-1], wanted.bits // data.data_type.bits))
    return [TensorInfo(data.shape[:-1], wanted)]


def reference(params: BitCastDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    stored = inputs[0].astype(info.inputs[0].data_type.dtype).ravel()
    return [stored.view(params.data_type.dtype).reshape(info.outputs[0].shape)]


def relayout(params: BitCastDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    return core.Relayout(params, [order], order) if inputs[0].data_type.bits == params.data_type.bits else None


OPERATOR = core.Operator(
    name="BitCast",
    descriptor=BitCastDescriptor,
    input_counts=[1],
    infer=infer,
    configure=lambda params, inputs, outputs, program: program.forward(inputs[0], outputs[0]),
    reference=reference,
    relayout=relayout,
    operations=lambda params, info: 0,
    takes_float64=True,
    takes_storage_types=True,
)


class NeonBitCastWorkload(core.NeonWorkload, operator=OPERATOR):
    """Costs nothing inside a model."""


class RefBitCastWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
