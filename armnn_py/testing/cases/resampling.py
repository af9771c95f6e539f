import itertools
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout
from armnn_py import ResamplingDescriptor as Descriptor
from armnn_py.testing.cases.common import HALVES, TAILS, image, make, quantized, whole
from armnn_py.testing.sweep import NAN_SPREADERS, SLOW_REFERENCE, Case, Cases, sweeps

# A neighbour whose weight is 0 may be multiplied all the same.
NAN_SPREADERS.append(lambda params: isinstance(params, Descriptor) and params.method.name != "NEAREST")
SLOW_REFERENCE.add(Descriptor)


def _resamplings(shape: tuple[int, ...], dtype: Any = "float32", **fields: Any) -> Cases:
    """Nearest and linear unless `fields` say, in both layouts. `shape` is channels first."""
    for method, layout in itertools.product(
        [fields.pop("method")] if "method" in fields else ["nearest", "linear"], DataLayout
    ):
        yield Case(make(Descriptor, method=method, data_layout=layout, **fields), image(layout, *shape, dtype=dtype))


@sweeps(Descriptor)
def layouts() -> Cases:
    """`data_layout` says which axes are spatial, at every rank. Sizes go up and down, and the batch may be empty."""
    yield from _resamplings((4, 4, 4, 4), factors=2)
    yield from _resamplings((2, 3, 9), sizes=(4,))
    yield from _resamplings((1, 2, 3, 5, 4), sizes=(5, 3, 7))
    yield from _resamplings((0, 3, 4, 4), sizes=(3, 5))
    yield from _resamplings((1, 8, 31, 33), sizes=(70, 67))


@sweeps(Descriptor)
def tails() -> Cases:
    """Channels and rows around each vector size: the last elements need a shorter step."""
    for length in TAILS:
        yield from _resamplings((1, length, 2, 5), sizes=(3, length))


@sweeps(Descriptor)
def conventions() -> Cases:
    """Each convention has its own map from an output's position to the input's, and its own rounding."""
    variants: list[dict[str, Any]] = [{"convention": "armnn"}, {"align_corners": True}, {"half_pixel_centers": True}]
    variants += [{"coordinate_mode": mode} for mode in ("half_pixel", "align_corners", "asymmetric")]
    variants += [{"method": "nearest", "nearest_mode": mode} for mode in ann.NearestMode]
    variants += [{"method": "cubic", "convention": "onnx"}, {"method": "linear", "antialias": True}]
    variants += [{"coordinate_mode": "tf_crop_and_resize", "crop": ((0.13, 0.87), (-0.21, 1.13))}]
    for fields in variants:
        yield from _resamplings((1, 2, 5, 12), sizes=(9, 8), **fields)
    yield from _resamplings((1, 2, 5, 12), sizes=(3, 7), axes=(3, 1))
    yield from _resamplings((1, 2, 5, 12), factor_bits=np.array([1.5, 0.75], np.float32).view(np.int32).tolist())


@sweeps(Descriptor)
def backward() -> Cases:
    """Each element of the source sums the gradients of all the outputs that read it."""
    for sizes, source in (((9, 8), (4, 5)), ((3, 2), (7, 5))):
        yield from _resamplings((2, 3, *sizes), sizes=sizes, source_sizes=source, propagation="backward_data")


@sweeps(Descriptor)
def types() -> Cases:
    """The 16-bit floats are blended in float32. 8-bit data may come out with another quantisation."""
    for dtype in HALVES:
        yield from _resamplings((1, 3, 5, 9), dtype, sizes=(7, 19))
    # Multiples of 16, so that no blend is near a tie.
    data = quantized(whole(1, 3, 5, 9, dtype="uint8") // 16 * 32, 0.5, 10)
    result = ann.TensorInfo((1, 3, 10, 18), "int8", quantization=ann.Quantization(1.0, -20))
    for method, outputs in itertools.product(("nearest", "linear"), (None, [result])):
        yield Case(make(Descriptor, method=method, factors=2), data, outputs=outputs)
