"""RoiAlign: cuts regions out of pictures, divides each into bins, and pools bilinear samples in each bin."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.lowering.conversions import in_float32
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import FLOATS, check_rank, check_shape, check_type

# These bound the time that a region can take.
_MOST_SAMPLES, _LONGEST_BIN = 256, 65536


@dataclass(frozen=True, kw_only=True)
class RoiAlignDescriptor(core.Descriptor):
    """The inputs are the pictures, a row (left, top, right, bottom) for each region, and each one's picture in int64.
    The pictures and the output have their channels last.

    A bin has so many `samples` along each axis, or for 0 one to a pixel. `scale` turns the corners into pixels. Without
    `half_pixel` they are not shifted by half a pixel, and a region is at least one long. As in ONNX, `is_max` takes the
    largest of the samples' weighted neighbours, and not of the samples.
    """

    height: int = 1
    width: int = 1
    samples: int = 0
    scale: float = 1
    half_pixel: bool = True
    is_max: bool = False


def infer(params: RoiAlignDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    pictures, regions, owners = inputs
    if min(params.height, params.width) < 1:
        raise InvalidArgumentError(f"the output is {params.height} by {params.width}; expected sizes of 1 or more")
    if not 0 <= params.samples <= _MOST_SAMPLES:
        raise InvalidArgumentError(f"the sampling ratio is {params.samples}; expected 0 to {_MOST_SAMPLES}")
    check_type("the input", pictures, FLOATS)
    check_rank("the input", pictures, 4, 4)
    check_type("the regions' tensor", regions, [pictures.data_type])
    check_type("the batch indices' tensor", owners, [DataType.INT64])
    check_rank("the batch indices' tensor", owners, 1, 1)
    count, _ = check_shape("the regions' tensor", regions, (owners.size, 4))
    _, height, width, channels = pictures.shape
    require(all_of(height > 0, width > 0), lambda: f"the pictures are {height} by {width}; expected some pixels")
    return [pictures.with_shape([count, params.height, params.width, channels])]


@in_float32
def configure(
    params: RoiAlignDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    batch, height, width, channels = inputs[0].info.shape
    kernel = specs.RoiAlignSpec(
        batch=batch,
        height=height,
        width=width,
        channels=channels,
        regions=outputs[0].info.shape[0],
        output_height=params.height,
        output_width=params.width,
        samples=params.samples,
        scale=params.scale,
        half_pixel=params.half_pixel,
        is_max=params.is_max,
    )
    program.add(kernel, inputs, outputs)


def _places(params: RoiAlignDescriptor, ends: Array, bins: int) -> Array:
    """Of the samples along one axis, by bin. `ends` has the tensor's precision, on which their number depends."""
    start, end = ends * params.scale - params.half_pixel / 2
    length = (end - start if params.half_pixel else np.maximum(end - start, 1)) / bins
    if not (np.isfinite(end - start) and abs(length) <= _LONGEST_BIN):
        raise InvalidArgumentError(f"a region is not finite, or its bins are longer than {_LONGEST_BIN:,} pixels")
    count = params.samples or max(math.ceil(length), 0)
    return np.asarray(start + length * (np.arange(bins)[:, None] + (np.arange(count) + 0.5) / max(count, 1)))


def _neighbours(places: Array, size: int) -> list[tuple[Array, Array]]:
    """The two of each sample that lies inside the picture, with their weights."""
    places = places[(places >= -1) & (places <= size)].clip(0, size - 1)
    low = places.astype(int)
    return [(low, 1 - (places - low)), (np.minimum(low + 1, size - 1), places - low)]


def _pooled(params: RoiAlignDescriptor, picture: Array, ys: Array, xs: Array) -> Array:
    corners = itertools.product(_neighbours(ys, picture.shape[0]), _neighbours(xs, picture.shape[1]))
    terms = np.stack([picture[np.ix_(y, x)] * np.outer(down, across)[..., None] for (y, down), (x, across) in corners])
    count = max(len(ys) * len(xs), 1)
    if params.is_max:
        return np.asarray(terms.max((0, 1, 2), initial=0 if math.prod(terms.shape[1:3]) < count else -np.inf))
    return np.asarray(terms.sum((0, 1, 2)) / count)


def reference(params: RoiAlignDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    pictures, regions, owners = inputs
    if ((owners < 0) | (owners >= len(pictures))).any():
        raise InvalidArgumentError("a region's batch index is out of range")
    regions = regions if info.inputs[1].data_type is DataType.FLOAT64 else regions.astype(np.float32)
    result = np.empty(info.outputs[0].shape)
    for bins, corners, owner in zip(result, regions, owners):
        ys, xs = _places(params, corners[1::2], params.height), _places(params, corners[::2], params.width)
        for row, column in np.ndindex(bins.shape[:2]):
            bins[row, column] = _pooled(params, pictures[owner], ys[row], xs[column])
    return [result]


OPERATOR = core.Operator(
    name="RoiAlign",
    descriptor=RoiAlignDescriptor,
    input_counts=[3],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonRoiAlignWorkload(core.NeonWorkload, operator=OPERATOR):
    """RoiAlign on CpuAcc."""


class RefRoiAlignWorkload(core.RefWorkload, operator=OPERATOR):
    """RoiAlign on CpuRef."""
