from typing import Any

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.onnx.node import Node, imports
from armnn_py.workloads.resampling import CoordinateMode, ResamplingDescriptor


@imports("Resize", since=11)
def resize(
    node: Node,
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    mode: str = "nearest",
    coordinate_transformation_mode: Any = "half_pixel",
    nearest_mode: Any = "round_prefer_floor",
    axes: Any = None,
    cubic_coeff_a: float = -0.75,
) -> Tensor:
    if mode != "nearest" or coordinate_transformation_mode.upper() not in CoordinateMode.__members__:
        raise UnsupportedError(f"{mode} resizing with {coordinate_transformation_mode} coordinates is not supported")
    params = ResamplingDescriptor(
        sizes=(node.constant("sizes", sizes).tolist() or None) if sizes else None,
        factors=(node.constant("scales", scales).tolist() or None) if scales else None,
        axes=axes or tuple(range(x.info.rank)),
        coordinate_mode=coordinate_transformation_mode,
        nearest_mode=nearest_mode,
    )
    return node.add(params, x)
