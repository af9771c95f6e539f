"""Looks embeddings up in the packed weights of a dense layer, so that a model which ties the two holds them once."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.lowering.conversions import convert
from armnn_py.lowering.expression import Value, cast, evaluate
from armnn_py.lowering.indexed import INDEX_TYPES, checked_indices
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import NARROW_FLOATS, check_count, check_type
from armnn_py.workloads.products.epilogue import Dense


@dataclass(frozen=True, kw_only=True)
class GatherWeightsDescriptor(core.Descriptor):
    """The inputs are the indices, and then the weights as `product` takes them. An index picks one output's weights."""

    product: Dense
    data_type: DataType


def infer(params: GatherWeightsDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    indices, *weights = inputs
    check_count("tensors of weights", len(weights), [params.product.weight_count])
    check_type("the index tensor", indices, INDEX_TYPES)
    result = TensorInfo((*indices.shape, params.product.columns_and_depth(weights)[1]), params.data_type)
    check_type("the result", result, NARROW_FLOATS)
    return [result]


def configure(
    params: GatherWeightsDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    indices, weights, [output] = inputs[0], params.product.packed(program, inputs[1:]), outputs
    if indices.info.data_type is not DataType.INT64:
        wide = cast(Value.of(indices), DataType.INT64)
        evaluate(program, wide, indices := program.temporary(TensorInfo(indices.info.shape, DataType.INT64)))
    rows = output if params.data_type is DataType.FLOAT32 else program.temporary(TensorInfo(output.info.shape))
    program.add(
        specs.GatherWeightsSpec(weights=weights.spec, count=indices.info.size), [indices, *weights.slots], [rows]
    )
    if rows is not output:
        convert(program, rows, output)


def reference(params: GatherWeightsDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    matrix = params.product.matrix(inputs[1:])
    return [matrix[checked_indices(inputs[0], len(matrix))]]


OPERATOR = core.Operator(
    name="GatherWeights",
    descriptor=GatherWeightsDescriptor,
    input_counts=range(2, 5),
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonGatherWeightsWorkload(core.NeonWorkload, operator=OPERATOR):
    """GatherWeights on CpuAcc."""


class RefGatherWeightsWorkload(core.RefWorkload, operator=OPERATOR):
    """GatherWeights on CpuRef."""
