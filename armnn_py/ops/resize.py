from typing import Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, tensor
from armnn_py.tensor import Array
from armnn_py.workloads.resampling.resampling import ResamplingDescriptor, ResamplingMethod

__all__ = ["resample", "resample_backward"]


def resample(x: ArrayLike, *, sizes: Any = None, factors: Any = None, method: Any = "nearest", **fields: Any) -> Array:
    """Resizes the spatial axes to `sizes`, or by `factors`. Any other field of `ResamplingDescriptor` may follow."""
    options = _take_options(fields)
    params = ResamplingDescriptor(sizes=sizes, factors=factors, method=method, **fields)
    return call(params, [tensor("x", x) if params.method is ResamplingMethod.NEAREST else floats("x", x)], **options)


def resample_backward(gradient: ArrayLike, source_sizes: Any, **fields: Any) -> Array:
    """The gradient of `resample`'s input, whose resized axes had `source_sizes`. `fields` are those of that call."""
    options = _take_options(fields)
    params = ResamplingDescriptor(**{"propagation": "backward_data", "source_sizes": source_sizes, **fields})
    return call(params, [floats("gradient", gradient)], **options)


def _take_options(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: fields.pop(name) for name in Options.__annotations__ if name in fields}
