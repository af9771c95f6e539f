from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, layer_inputs
from armnn_py.tensor import Array
from armnn_py.workloads.products.batch_mat_mul import BatchMatMulDescriptor
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["batch_mat_mul", "fully_connected"]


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


def batch_mat_mul(
    x: ArrayLike, y: ArrayLike, *, transpose_x: bool = False, transpose_y: bool = False, **options: Unpack[Options]
) -> Array:
    """`numpy.matmul`."""
    left = floats("x", x)
    params = BatchMatMulDescriptor(transpose_x=transpose_x, transpose_y=transpose_y)
    return call(params, [left, floats("y", y, like=left)], **options)
