from collections.abc import Sequence

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.convolution import window_fields
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.pooling import PoolingAlgorithm, PoolingDescriptor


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
            **window_fields(auto_pad, pads, strides, dilations),
        )
        return node.add(params, x)

    @imports(f"Global{op_type}")
    def whole_planes(node: Node, x: Tensor) -> Tensor:
        return node.add(PoolingDescriptor(algorithm=algorithm), x)


_import_pooling("MaxPool", PoolingAlgorithm.MAX)
_import_pooling("AveragePool", PoolingAlgorithm.AVERAGE)
