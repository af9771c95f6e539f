from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, tensor
from armnn_py.tensor import Array
from armnn_py.workloads.resampling import ResamplingDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["resample"]


def resample(
    x: ArrayLike, *, sizes: Any = None, factors: Any = None, data_layout: Any = "NCHW", **options: Unpack[Options]
) -> Array:
    """Resizes the spatial axes to `sizes`, or by `factors`."""
    params = ResamplingDescriptor(sizes=sizes, factors=factors, data_layout=data_layout)
    return call(params, [tensor("x", x)], **options)
