"""The inputs of a layer with weights: data, weights, any bias, and last the residual if its descriptor asks for one."""

import abc
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, TypeVar

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import Configure, in_float32
from armnn_py.lowering.expression import Value, arithmetic, cast, evaluate
from armnn_py.lowering.narrow_weights import PackedWeights
from armnn_py.program import ProgramBuilder, Slot
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import broadcast
from armnn_py.tensor.dimensions import all_of, shapes_differ, shapes_equal, surely
from armnn_py.workloads.core.checks import check_count, check_shape, check_type
from armnn_py.workloads.core.operator import operator_of
from armnn_py.workloads.elementwise.activation import WithActivation, activated, reference_activation

T = TypeVar("T")


class Dense(WithActivation, abc.ABC):
    """The base of the layers that multiply rows by a matrix. With `gated`, the residual multiplies their sums."""

    residual: bool
    gated: bool

    @property
    def weight_count(self) -> int:
        """How many inputs make up the matrix."""
        return 1

    def weights_in(self, inputs: Sequence[T]) -> Sequence[T]:
        return inputs[1 : 1 + self.weight_count]

    @abc.abstractmethod
    def columns_and_depth(self, weights: Sequence[TensorInfo]) -> tuple[int, int]:
        """Checks the weights."""

    @abc.abstractmethod
    def packed(self, program: ProgramBuilder, weights: Sequence[Slot]) -> PackedWeights:
        """For a product in float32."""

    @abc.abstractmethod
    def matrix(self, weights: Sequence[Array]) -> Array:
        """For CpuRef, with a row for each output."""


def first_addend(params: object) -> int:
    """Where the inputs go on behind the weights."""
    return 1 + params.weight_count if isinstance(params, Dense) else 2


def _is_gated(params: object) -> bool:
    return isinstance(params, Dense) and params.gated


def split_inputs(params: Any, inputs: Sequence[T]) -> tuple[T, T, list[T], list[T]]:
    """The bias and the residual each come as a list of none or one."""
    start, end = first_addend(params), len(inputs) - params.residual
    check_count("inputs", len(inputs), [start + params.residual, start + 1 + params.residual])
    return inputs[0], inputs[1], list(inputs[start:end]), list(inputs[end:])


def check_bias(biases: Sequence[TensorInfo], channels: int, data_type: DataType) -> None:
    for bias in biases:
        check_type("the bias", bias, [data_type, DataType.FLOAT32] if data_type.is_float else [data_type])
        check_shape("the bias", bias, (channels,))


def check_addends(params: Any, inputs: Sequence[TensorInfo], channels: int, product: TensorInfo) -> TensorInfo:
    """Returns the output. A residual has the product's shape, but where a size is open, the two broadcast."""
    _, _, biases, residuals = split_inputs(params, inputs)
    if _is_gated(params) and not (params.residual and product.data_type.is_float):
        raise InvalidArgumentError("gated is set; that takes floats, and a residual to multiply by")
    check_bias(biases, channels, product.data_type)
    for residual in residuals:
        check_type("the residual", residual, [product.data_type])
        if shapes_differ(residual.shape, product.shape):
            check_shape("the residual", residual, product.shape)
        return product.with_shape(broadcast(product.shape, residual.shape))
    return product


def _bare(params: Any) -> Any:
    return dataclasses.replace(params, residual=False, activation=None, **{"gated": False} if _is_gated(params) else {})


def fuses_residual(params: Any, inputs: Sequence[Slot]) -> tuple[TensorInfo, bool]:
    """The product alone, and the condition that the residual, if there is one, has its shape."""
    *_, residuals = split_inputs(params, infos := [slot.info for slot in inputs])
    [product] = operator_of(params).infer(_bare(params), infos[: first_addend(params)])
    return product, all_of(*(shapes_equal(residual.shape, product.shape) for residual in residuals))


def finish_plainly(program: ProgramBuilder, params: Any, sums: Slot, addends: Sequence[Slot], output: Slot) -> None:
    """For the products that have no fused epilogue. The addends broadcast against the sums."""
    total = Value.of(sums)
    for count, addend in enumerate(addends, 1):
        other = cast(Value.of(addend), sums.info.data_type) if sums.info.data_type.is_float else Value.of(addend)
        total = total * other if _is_gated(params) and count == len(addends) else total + other
    evaluate(program, cast(activated(params.activation, total), output.info.data_type), output)


def broadcasting_residual(configure: Configure) -> Configure:
    """The kernels add a residual of their output's shape. At any other sizes, an elementwise step adds it."""

    @functools.wraps(configure)
    def add_steps(params: Any, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        product, is_fused = fuses_residual(params, inputs) if params.residual else (outputs[0].info, True)
        with program.only_if(is_fused):
            configure(params, inputs, [outputs[0].viewed_as(product)], program)
        if not surely(is_fused):
            with program.only_if(1 - is_fused):
                sums = program.temporary(product)
                configure(_bare(params), inputs[:-1], [sums], program)
                total = arithmetic("mul" if _is_gated(params) else "add", Value.of(sums), Value.of(inputs[-1]))
                evaluate(program, activated(params.activation, total), outputs[0])

    return add_steps


def dense_in_float32(configure: Configure) -> Configure:
    """`in_float32` and `broadcasting_residual`, for a `configure` that takes its weights as narrow as they come."""

    @functools.wraps(configure)
    def add_steps(params: Dense, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        @in_float32
        def with_weights(params: Dense, wide: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
            broadcasting_residual(configure)(params, [wide[0], *params.weights_in(inputs), *wide[1:]], outputs, program)

        with_weights(params, [inputs[0], *inputs[first_addend(params) :]], outputs, program)

    return add_steps


def reference_epilogue(params: Dense, inputs: Sequence[Array], product: Array) -> Array:
    _, _, biases, residuals = split_inputs(params, inputs)
    sums = sum(biases, product)
    return reference_activation(params.activation, sums * residuals[0] if params.gated else sum(residuals, sums))
