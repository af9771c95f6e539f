import functools
import math

from numpy.typing import ArrayLike

from armnn_py.errors import InvalidArgumentError
from armnn_py.ops._call import execute, tensor
from armnn_py.system.target import make_target
from armnn_py.tensor import BlockedFormat, DataType, TensorHandle, TensorInfo
from armnn_py.tensor.handle import empty, sized_info
from armnn_py.tensor.info import FormatLike
from armnn_py.workloads.movement.reorder import NeonReorderWorkload, ReorderDescriptor, ReorderQueueDescriptor

__all__ = ["reorder"]


def reorder(
    x: ArrayLike | TensorHandle,
    format: FormatLike | TensorInfo = None,
    data_type: object = None,
    *,
    scales: ArrayLike | None = None,
    mask: int = 0,
    out: TensorHandle | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> TensorHandle:
    """`x` in another format or type, times `scales`, which vary along the axes whose bits `mask` sets.

    `format` is what `TensorInfo` takes, or the result's whole info; `out` brings its own. Quantised tensors
    keep their real values.
    """
    inputs = [x if isinstance(x, TensorHandle) else TensorHandle(tensor("x", x))]
    if scales is not None:
        inputs.append(TensorHandle(tensor("scales", scales, DataType.FLOAT32)))
    params = ReorderDescriptor(mask=mask, data_type=None if data_type is None else DataType.of(data_type))
    infos = tuple(map(sized_info, inputs))
    if out is not None:
        if not isinstance(out, TensorHandle) or format is not None:
            raise InvalidArgumentError("out must be a TensorHandle, and then it alone gives the format")
        info = sized_info(out)
    elif isinstance(format, TensorInfo):
        info = format
    else:
        named = format if isinstance(format, str) else None
        info = _result_info(params, infos, named)
        info = info if named is format else info.with_format(format)
    target = make_target(isa, threads)
    workload = _configured(params, infos, info, target.threads, target.isa.name)
    out = out or (TensorHandle.allocate(info) if _has_gaps(info) else TensorHandle(empty(info), info))
    execute(workload, inputs, [out])
    return out


@functools.lru_cache(maxsize=256)
def _result_info(params: ReorderDescriptor, inputs: tuple[TensorInfo, ...], tag: str | None) -> TensorInfo:
    return NeonReorderWorkload.operator.outputs_for(params, inputs)[0].with_format(tag)


def _has_gaps(info: TensorInfo) -> bool:
    """Or anything else besides padded elements. A reorder leaves gaps as they are."""
    format = info.format
    if not isinstance(format, BlockedFormat):
        return False
    return max(info.nbytes, info.size_in_bytes) > math.prod(format.padded_shape) * info.data_type.itemsize


@functools.lru_cache(maxsize=256)
def _configured(
    params: ReorderDescriptor, inputs: tuple[TensorInfo, ...], output: TensorInfo, threads: int, isa: str
) -> NeonReorderWorkload:
    queue = ReorderQueueDescriptor(params, [TensorHandle(info=x) for x in inputs], [TensorHandle(info=output)])
    return NeonReorderWorkload(queue, threads=threads, isa=isa)
