"""What the functions of `ops` share: forgiving inputs, and the cache of configured workloads."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any, TypedDict

from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.program.arenas import ArenaPool
from armnn_py.system.target import make_target
from armnn_py.system.tracing import untraced
from armnn_py.tensor import Array, DataType, TensorHandle, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.handle import empty
from armnn_py.workloads.core import Descriptor, NeonWorkload, QueueDescriptor, Workload


class Options(TypedDict, total=False):
    out: Array | None
    threads: int | None
    isa: str | None


# One pool for all cached workloads, so that the cache holds no more scratch than its largest entry needs.
_arenas = ArenaPool()


def publish(package: dict[str, Any]) -> None:
    """Makes each function of the package `untraced`. It pickles by its name there."""
    for name, function in package.items():
        if inspect.isfunction(function) and not name.startswith("_"):
            package[name] = untraced(function)
            package[name].__module__ = package["__name__"]


def tensor(name: str, value: object, data_type: DataType | None = None, *, keeps_float64: bool = False) -> Array:
    try:
        if isinstance(value, TensorHandle) and value.info.quantization:
            raise InvalidArgumentError("the handle's quantisation would be lost; use a workload, or pass to_numpy()")
        return conform(value, data_type, keeps_float64=keeps_float64)
    except ArmnnError as error:
        raise with_context(name, error) from None


def floats(name: str, value: object, like: Array | None = None) -> Array:
    """An argument of float arithmetic: it has the type of `like`, or else its own, or float32 if it is a list."""
    if like is not None and (data_type := DataType.of(like.dtype)).is_float:
        return tensor(name, value, data_type)
    return tensor(name, value, DataType.FLOAT32 if isinstance(value, (list, tuple, int, float)) else None)


def layer_inputs(x: object, weights: object, bias: object) -> list[Array]:
    data = floats("x", x)
    return [data, floats("weights", weights, like=data), *([] if bias is None else [floats("bias", bias)])]


def call(params: Descriptor, inputs: Sequence[Array | TensorHandle], **options: Any) -> Array:
    out = options.pop("out", None)
    return call_all(params, inputs, None if out is None else [out], **options)[0]


def call_all(
    params: Descriptor,
    inputs: Sequence[Array | TensorHandle],
    outputs: Sequence[Array] | None = None,
    *,
    like: TensorInfo | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Sequence[Array]:
    target = make_target(isa, threads)
    kinds = tuple(x.info if isinstance(x, TensorHandle) else (x.shape, x.dtype) for x in inputs)
    workload = _configured(params, kinds, like, target.threads, target.isa.name)
    outputs = outputs or [empty(info) for info in workload.info.outputs]
    execute(workload, inputs, outputs)
    return outputs


def execute(workload: Workload, inputs: Sequence[object], outputs: Sequence[object]) -> None:
    arena = _arenas.borrow(workload.scratch_size)
    workload.execute(inputs, outputs, arena)
    _arenas.give_back(arena)


@functools.lru_cache(maxsize=256)
def _configured(
    params: Descriptor, kinds: tuple[Any, ...], like: TensorInfo | None, threads: int, isa: str
) -> Workload:
    workload = NeonWorkload.by_descriptor[type(params)]
    inputs = [kind if isinstance(kind, TensorInfo) else TensorInfo(*kind) for kind in kinds]
    try:
        outputs = [like] if like else workload.operator.outputs_for(params, inputs)
    except ArmnnError as error:
        raise with_context(workload.__name__, error) from None
    handles = ([TensorHandle(info=info) for info in side] for side in (inputs, outputs))
    return workload(QueueDescriptor(params, *handles), threads=threads, isa=isa)
