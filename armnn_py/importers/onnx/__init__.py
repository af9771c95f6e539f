"""ONNX. `graph.py` walks the file; the modules imported here each hold the functions for a family of nodes."""

from armnn_py.importers.onnx import convolution, elementwise, movement, normalization, pooling, reduction, resize  # noqa: F401
from armnn_py.importers.onnx.graph import import_onnx

__all__ = ["import_onnx"]
