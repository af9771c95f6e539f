import dataclasses
from collections.abc import Sequence
from typing import Any

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.importers.shapes import resized
from armnn_py.tensor import DataType
from armnn_py.workloads.core.checks import per_axis
from armnn_py.workloads.resampling.descriptor import axes_of
from armnn_py.workloads.resampling.resampling import AspectPolicy, CoordinateMode, NearestMode, ResamplingDescriptor


def _values(node: Node, role: str, tensor: Tensor | None) -> Any:
    """Older opsets leave an input out by passing an empty one."""
    return (node.constant(role, tensor).ravel().tolist() or None) if tensor else None


def _with_scales(node: Node, params: ResamplingDescriptor, scales: Tensor) -> ResamplingDescriptor:
    params, info = dataclasses.replace(params, aspect_policy=AspectPolicy.STRETCH), scales.info
    if scales.value is None and info.data_type is DataType.FLOAT32 and info.shape == (len(params.axes or ()),):
        return dataclasses.replace(params, factor_bits=tuple(node.float_bits(scales)))
    return dataclasses.replace(params, factors=_values(node, "scales", scales))


def _upsampling(x: Tensor, mode: Any) -> ResamplingDescriptor:
    return ResamplingDescriptor(
        method=mode,
        axes=tuple(range(x.info.rank)),
        coordinate_mode=CoordinateMode.ASYMMETRIC,
        nearest_mode=NearestMode.SIMPLE,
    )


@imports("Upsample")
def upsample_by_attribute(node: Node, x: Tensor, *, scales: Sequence[float], mode: Any = "nearest") -> Tensor:
    factors = per_axis("scales", tuple(scales), x.info.rank)
    return node.add(dataclasses.replace(_upsampling(x, mode), factors=factors), x)


@imports("Upsample", since=9)
@imports("Resize", since=10)
def upsample(node: Node, x: Tensor, scales: Tensor, *, mode: Any = "nearest") -> Tensor:
    return node.add(_with_scales(node, _upsampling(x, mode), scales), x)


@imports("Resize", since=11)
def resize(
    node: Node,
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    mode: Any = "nearest",
    coordinate_transformation_mode: Any = "half_pixel",
    nearest_mode: Any = "round_prefer_floor",
    keep_aspect_ratio_policy: Any = "stretch",
    axes: Any = None,
    antialias: Any = 0,
    exclude_outside: Any = 0,
    cubic_coeff_a: float = -0.75,
    extrapolation_value: float = 0.0,
) -> Tensor:
    params = ResamplingDescriptor(
        method=mode,
        axes=axes or tuple(range(x.info.rank)),
        coordinate_mode=coordinate_transformation_mode,
        nearest_mode=nearest_mode,
        aspect_policy=keep_aspect_ratio_policy,
        antialias=antialias and mode != "nearest",
        exclude_outside=exclude_outside,
        cubic_coefficient=cubic_coeff_a,
        extrapolation_value=extrapolation_value,
    )
    along = axes_of(params, x.info.rank)
    node.expect(resized(x, along))

    if scales and scales.info.size:
        params = _with_scales(node, params, scales)
    if sizes and sizes.info.size != 0:
        params = dataclasses.replace(params, sizes=tuple(node.numbers("sizes", sizes)))
    if params.coordinate_mode is CoordinateMode.TF_CROP_AND_RESIZE and (edges := _values(node, "roi", roi)):
        if len(edges) != 2 * len(along):
            raise InvalidArgumentError(f"roi is {edges}; expected a start and an end for each of {len(along)} axes")
        params = dataclasses.replace(params, crop=tuple(zip(edges[: len(along)], edges[len(along) :])))
    return node.add(params, x)
