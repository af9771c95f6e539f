from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.arithmetic import binary, converted, unary
from armnn_py.importers.onnx.convolution import window_fields
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationFunction
from armnn_py.workloads.elementwise.binary import BinaryOperation
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor, ShortInput


def _import_pooling(op_type: str, algorithm: PoolingAlgorithm) -> None:
    # ONNX's checker refuses the attributes that an operator lacks in the model's opset.
    @imports(op_type)
    def windowed(
        node: Node,
        x: Tensor,
        *,
        kernel_shape: Sequence[int],
        auto_pad: str = "NOTSET",
        ceil_mode: bool = False,
        count_include_pad: bool = False,
        dilations: Sequence[int] = (),
        pads: Sequence[int] = (),
        storage_order: int = 0,  # concerns only MaxPool's second output
        strides: Sequence[int] = (),
    ) -> Tensor:
        if ceil_mode and count_include_pad and max(dilations, default=1) > 1:
            # ONNX's tests count the taps that hang over the padding, and ONNX Runtime does not.
            raise UnsupportedError("with dilations, ceil_mode and count_include_pad together, the divisor is ambiguous")
        params = PoolingDescriptor(
            algorithm=algorithm,
            kernel=tuple(kernel_shape),
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            short_input=ShortInput.PADDED if node.opset < 19 and not ceil_mode else ShortInput.CLIPPED,
            **window_fields(auto_pad, pads, strides, dilations),
        )
        return node.add(params, x)

    @imports(f"Global{op_type}")
    def whole_planes(node: Node, x: Tensor) -> Tensor:
        return node.add(PoolingDescriptor(algorithm=algorithm), x)


_import_pooling("MaxPool", PoolingAlgorithm.MAX)
_import_pooling("AveragePool", PoolingAlgorithm.AVERAGE)


def _norms(node: Node, x: Tensor, p: float, **window: Any) -> Tensor:
    if not p > 0:
        raise InvalidArgumentError(f"p is {p}; expected a value above 0")
    if p == 2:
        return node.add(PoolingDescriptor(algorithm=PoolingAlgorithm.L2_NORM, **window), x)
    # The powers would overflow a 16-bit float.
    wide = converted(node, x, DataType.FLOAT32) if x.info.data_type.itemsize == 2 else x

    def raised(base: Tensor, exponent: float) -> Tensor:
        return binary(BinaryOperation.POWER, node, base, Tensor.constant(np.array(exponent, base.info.data_type.dtype)))

    powers = raised(unary(ActivationFunction.ABS, node, wide), p)
    sums = node.add(PoolingDescriptor(algorithm=PoolingAlgorithm.SUM, **window), powers)
    return converted(node, raised(sums, 1 / p), x.info.data_type)


@imports("LpPool")
def lp_pool(
    node: Node,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: str = "NOTSET",
    ceil_mode: bool = False,
    dilations: Sequence[int] = (),
    p: int = 2,
    pads: Sequence[int] = (),
    strides: Sequence[int] = (),
) -> Tensor:
    window = window_fields(auto_pad, pads, strides, dilations)
    return _norms(node, x, p, kernel=tuple(kernel_shape), ceil_mode=ceil_mode, short_input=ShortInput.CLIPPED, **window)


@imports("GlobalLpPool")
def global_lp_pool(node: Node, x: Tensor, *, p: int = 2) -> Tensor:
    return _norms(node, x, p)
