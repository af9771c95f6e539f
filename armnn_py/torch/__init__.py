"""Layer normalization and resampling as operators of PyTorch, in `torch.ops.armnn_py`. Needs the extra `torch`.

Tensors are on the CPU, in float32, float16 or bfloat16. A contiguous one is never copied. The threads are as many as
PyTorch's own. Gradients come from the backward workloads.
"""

from armnn_py.torch.normalization import layer_norm
from armnn_py.torch.resampling import resample

__all__ = ["layer_norm", "resample"]
