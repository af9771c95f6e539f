"""The nodes on which an oracle has no say, each with its reason."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from armnn_py.tensor import Array


def range_gap(node: onnx.NodeProto, operands: Sequence[Array]) -> str:
    """CpuRef multiplies in float64, whose range a long product can leave before it comes back."""
    sizes = np.concatenate([[], *(np.abs(x[np.isfinite(x) & (x != 0)]) for x in operands if x.dtype.kind == "f")])
    if node.op_type == "ReduceProd" and np.abs(np.log2(sizes.astype(float))).sum() > 1022:
        return "partial products beyond float64's range"
    return ""


def onnxruntime_gap(node: onnx.NodeProto, operands: Sequence[Array], result: Array) -> str:
    if not all(np.isfinite(array).all() for array in operands):
        return "NaN or infinity, which ONNX mostly leaves open"
    if node.op_type == "Einsum" and not all(array.size for array in operands):
        return "an empty Einsum, which can crash it"
    if node.op_type in ("Cast", "CastLike") and operands[0].dtype.kind == "f" and result.dtype.kind in "iu":
        limits, values = np.iinfo(result.dtype), operands[0].astype(float)
        if ((values <= limits.min - 1) | (values >= limits.max + 1)).any():
            return "a cast out of range, which ONNX leaves open"
    return ""


def closes_gate_on_infinity(node: onnx.NodeProto, tensors: Mapping[str, Array]) -> bool:
    """Written out, SiLU and its kin multiply -inf by 0. Fused, they give their limit of 0 and not that NaN."""
    if node.op_type != "Mul" or not set(node.input) <= tensors.keys():
        return False
    a, b = (tensors[name] for name in node.input)
    return bool(((np.minimum(a, b) == -np.inf) & (np.maximum(a, b) == 0)).any())
