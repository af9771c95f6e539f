"""Layer normalization, resampling and whole models as operators of PyTorch, in `torch.ops.armnn_py`.

Needs the extra `torch`. The layers' tensors are on the CPU, in float32, float16 or bfloat16. A contiguous one
is never copied. Their threads are as many as PyTorch's own. Gradients come from the backward workloads.
"""

from armnn_py.torch.module import Module
from armnn_py.torch.normalization import layer_norm
from armnn_py.torch.resampling import resample

__all__ = ["Module", "layer_norm", "resample"]
