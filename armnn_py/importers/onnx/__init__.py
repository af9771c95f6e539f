"""ONNX. `graph.py` walks the file; the modules imported here each hold the functions for a family of nodes."""

from armnn_py.importers.onnx import (  # noqa: F401
    convolution,
    elementwise,
    indexing,
    movement,
    normalization,
    pooling,
    products,
    recurrent,
    reduction,
    resize,
    shapes,
)
from armnn_py.importers.onnx.graph import import_onnx

__all__ = ["import_onnx"]
