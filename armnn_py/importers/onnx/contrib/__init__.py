"""ONNX Runtime's own operators, of the domain `com.microsoft`.

Each is written out as the layers of the nodes that ONNX Runtime fused, and so meets the same passes as a plain file.
"""

from armnn_py.importers.onnx.contrib import (  # noqa: F401
    attention,
    blocks,
    embeddings,
    fused,
    grouped_attention,
    norms,
    qlinear,
    quantized,
    rotary,
)
