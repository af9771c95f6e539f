from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, layer_inputs, tensor
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.mat_mul_n_bits import MatMulNBitsDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["batch_mat_mul", "fully_connected", "mat_mul_n_bits"]


def fully_connected(
    x: ArrayLike,
    weights: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    transpose_weights: bool = True,
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """`x @ weights.T + bias`. The weights are packed at each call; a workload or a model packs them once."""
    inputs = layer_inputs(x, weights, bias)
    return call(FullyConnectedDescriptor(transpose_weights=transpose_weights, activation=activation), inputs, **options)


def mat_mul_n_bits(
    x: ArrayLike,
    codes: ArrayLike,
    scales: ArrayLike,
    zero_points: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    *,
    bits: int = 4,
    block_size: int = 32,
    quantize_input: bool = False,
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """`fully_connected` with the weights `(code - zero point) * scale`. MatMulNBitsQueueDescriptor has the shapes."""
    inputs = [data := floats("x", x), tensor("codes", codes, DataType.UINT8), floats("scales", scales)]
    inputs += [
        floats(name, value) for name, value in (("zero_points", zero_points), ("bias", bias)) if value is not None
    ]
    params = MatMulNBitsDescriptor(
        bits=bits,
        block_size=block_size,
        depth=data.shape[-1] if data.ndim else None,
        use_zero_points=zero_points is not None,
        quantize_input=quantize_input,
        activation=activation,
    )
    return call(params, inputs, **options)


def batch_mat_mul(
    x: ArrayLike, y: ArrayLike, *, transpose_x: bool = False, transpose_y: bool = False, **options: Unpack[Options]
) -> Array:
    """`numpy.matmul`."""
    left = floats("x", x)
    params = BatchMatMulDescriptor(transpose_x=transpose_x, transpose_y=transpose_y)
    return call(params, [left, floats("y", y, like=left)], **options)
