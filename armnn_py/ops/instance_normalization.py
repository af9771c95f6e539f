from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, tensor
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.normalization.instance_normalization import InstanceNormalizationDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["instance_norm"]


def instance_norm(
    x: ArrayLike,
    gamma: Any = 1.0,
    beta: Any = 0.0,
    *,
    eps: float = 1e-12,
    data_layout: Any = "NCHW",
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """Normalizes each channel of each sample. `gamma` and `beta` are each one number, or one per channel."""
    fields = {"eps": eps, "data_layout": data_layout, "activation": activation}
    if isinstance(gamma, numbers.Real) and isinstance(beta, numbers.Real):
        params = InstanceNormalizationDescriptor(gamma=float(gamma), beta=float(beta), **fields)
        return call(params, [floats("x", x)], **options)
    affine = [tensor("gamma", gamma, DataType.FLOAT32), tensor("beta", beta, DataType.FLOAT32)]
    shape = affine[0].shape or affine[1].shape
    if not shape:
        return instance_norm(x, *map(float, affine), **fields, **options)
    affine = [values if values.ndim else np.full(shape, values) for values in affine]
    return call(InstanceNormalizationDescriptor(**fields), [floats("x", x), *affine], **options)
