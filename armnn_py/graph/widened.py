"""Constant matrices that a file stores in fewer bits than it computes with.

Their floats are made only if something asks for them. `passes/keep_weights_narrow.py` sees to it that products do not.
"""

import dataclasses
import functools
from typing import Any

import numpy as np

from armnn_py.graph.graph import Layer, Tensor
from armnn_py.lowering.narrow_weights import LEAST_NARROW_SIZE
from armnn_py.system.limits import check_room, hold
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.movement.transpose import TransposeDescriptor, order_of
from armnn_py.workloads.quantization.checks import BYTES
from armnn_py.workloads.quantization.quantize import DequantizeDescriptor
from armnn_py.workloads.quantization.real_values import scales_and_offsets


@dataclasses.dataclass(frozen=True, eq=False)
class Coded:
    """`(values - zero_points) * scales`. The last two are matrices, with an entry for each block of `values`."""

    values: Array
    scales: Array
    zero_points: Array
    block: tuple[int, int]
    # By the axis of the outputs, the layer and the constants that keep these codes. The branches of a model share them.
    forms: dict[int, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, values: Array, scales: Array, zero_points: Array) -> "Coded":
        """With one scale, or one for each row or column, in a shape that broadcasts."""
        scales, zero_points = map(np.atleast_2d, np.broadcast_arrays(scales, zero_points))
        rows, columns = (size if count == 1 else 1 for size, count in zip(values.shape, scales.shape))
        return cls(values, scales, zero_points, (rows, columns))

    def floats(self) -> Array:
        def spread(entries: Array) -> Array:
            for axis, (size, block) in enumerate(zip(self.values.shape, self.block)):
                entries = entries.take(np.arange(size) // block, axis) if 1 < block < size else entries
            return entries.astype(np.float32)

        with np.errstate(all="ignore"):
            return (self.values.astype(np.float32) - spread(self.zero_points)) * spread(self.scales)


class Widened(Tensor):
    """It stands for the `narrow` matrix, which has 16-bit floats or codes, or for its transpose."""

    narrow: Tensor | Coded
    is_transposed: bool

    def __init__(
        self, narrow: Tensor | Coded, data_type: DataType, is_transposed: bool = False, stored: Tensor | None = None
    ) -> None:
        shape = narrow.values.shape if isinstance(narrow, Coded) else narrow.info.shape
        info = TensorInfo(shape[:: -1 if is_transposed else 1], data_type, constant=True)
        vars(self).update(info=info, narrow=narrow, is_transposed=is_transposed, stored=stored)

    @property
    def is_constant(self) -> bool:
        return True

    @functools.cached_property
    def value(self) -> Array:
        check_room("a constant", self.info.nbytes)
        floats: Any = self.narrow.floats() if isinstance(self.narrow, Coded) else self.narrow.value
        with np.errstate(all="ignore"):
            value = np.ascontiguousarray(floats.T if self.is_transposed else floats, self.info.data_type.dtype)
        hold(value)
        return value


def is_worth_keeping(info: TensorInfo) -> bool:
    return info.rank == 2 and is_known(*info.shape) and info.size >= LEAST_NARROW_SIZE


def widened(layer: Layer) -> Widened | None:
    """The result of a layer on constants, if it only widens a matrix or transposes such a one."""
    if len(layer.inputs) != 1 or not is_worth_keeping((x := layer.inputs[0]).info):
        return None
    params, result = layer.params, layer.outputs[0].info.data_type
    if isinstance(x, Widened):
        swaps = isinstance(params, TransposeDescriptor) and order_of(params, 2) == (1, 0)
        return Widened(x.narrow, result, not x.is_transposed) if swaps else None
    if result is not DataType.FLOAT32 or x.value is None:
        return None
    if isinstance(params, CastDescriptor) and x.info.data_type in (DataType.FLOAT16, DataType.BFLOAT16):
        return Widened(x, result)
    if isinstance(params, DequantizeDescriptor) and x.info.data_type in BYTES:
        return Widened(Coded.of(x.value, *scales_and_offsets(x.info)), result, stored=x)
    return None
