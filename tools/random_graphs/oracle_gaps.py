"""The nodes on which an oracle has no say, each with its reason."""

from collections.abc import Sequence

import numpy as np
import onnx

from armnn_py.tensor import Array


def range_gap(node: onnx.NodeProto, operands: Sequence[Array]) -> str:
    return ""


def onnxruntime_gap(node: onnx.NodeProto, operands: Sequence[Array], opset: int) -> str:
    if not all(np.isfinite(array).all() for array in operands):
        return "NaN or infinity, which ONNX mostly leaves open"
    return ""
