"""ONNX Runtime's own operators, of the domain `com.microsoft`.

Each is written out as the layers of the nodes that ONNX Runtime fused, and so meets the same passes as a plain file.
"""

from armnn_py.importers.onnx.contrib import attention, embeddings, fused, norms, qlinear, quantized, rotary  # noqa: F401
