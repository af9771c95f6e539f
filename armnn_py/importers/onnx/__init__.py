"""ONNX. `graph.py` walks the file; the modules imported here each hold the functions for a family of nodes."""

from armnn_py.importers.onnx import (  # noqa: F401
    along_axes,
    attention,
    contrib,
    control,
    convolution,
    einsum,
    elementwise,
    indexing,
    integer_products,
    layer_normalization,
    movement,
    normalization,
    packed,
    patches,
    patterns,
    pooling,
    products,
    quantized,
    random,
    recurrent,
    reduction,
    resize,
    rotary,
    sampling,
    scatter,
    selection,
    sequences,
    shapes,
    spectra,
)
from armnn_py.importers.onnx.graph import import_onnx

__all__ = ["import_onnx"]
