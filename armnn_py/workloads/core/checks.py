"""Checks that many operators make. The workload or layer puts its own name before each message."""

from collections.abc import Collection, Sequence
from typing import Any

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor import DataType, TensorInfo
from armnn_py.tensor.conditions import Message, same_shape
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import Shape

# Those that are computed in float32.
NARROW_FLOATS = (DataType.FLOAT32, DataType.FLOAT16, DataType.BFLOAT16)
FLOATS = (*NARROW_FLOATS, DataType.FLOAT64)
INTEGERS = tuple(data_type for data_type in DataType if data_type.is_integer and not data_type.is_storage)


def check_count(role: str, count: int, accepted: Collection[int]) -> None:
    if count not in accepted:
        choices = " or ".join(map(str, accepted)) if len(accepted) < 8 else f"at least {next(iter(accepted))}"
        raise InvalidArgumentError(f"the number of {role} is {count}; expected {choices}")


def check_rank(role: str, info: TensorInfo, lowest: int, highest: int) -> None:
    if not lowest <= info.rank <= highest:
        accepted = lowest if lowest == highest else f"{lowest} to {highest}"
        raise InvalidArgumentError(f"{role} has rank {info.rank} (shape {info.shape}); expected rank {accepted}")


def check_type(role: str, info: TensorInfo, accepted: Sequence[DataType]) -> None:
    """Also refuses a quantised tensor: an operator that takes one checks it on its own."""
    if info.data_type not in accepted or info.quantization:
        found = f"quantised {info.data_type}" if info.quantization else info.data_type
        raise UnsupportedError(
            f"{role} has data type {found}; accepted: {', '.join(map(str, dict.fromkeys(accepted)))}"
        )


def check_holds(field: str, value: float, data_type: DataType) -> None:
    """A finite number must not become infinite in this float type."""
    try:
        conform(float(value), data_type)
    except (InvalidArgumentError, OverflowError):
        raise InvalidArgumentError(f"{field} is {value}, which {data_type} cannot hold") from None


def check_shape(role: str, info: TensorInfo, expected: Shape, reason: Message | None = None) -> Shape:
    """Returns the shape, with what either side knows of its sizes. `reason` says what the shape is expected for."""

    def message() -> str:
        return f"{role}{f', for {reason()},' if reason else ''} has shape {info.shape}; expected {expected}"

    return same_shape(info.shape, expected, message)


def normalized_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """Axes that may count from the end, counted from the start."""
    if not all(-rank <= axis < rank for axis in axes) or len({axis % rank for axis in axes}) < len(axes):
        raise InvalidArgumentError(f"the axes are {tuple(axes)}; expected distinct ones from {-rank} to {rank - 1}")
    return tuple(axis % rank for axis in axes)


def per_axis(field: str, value: object, count: int) -> tuple[Any, ...]:
    """A field that has one value for all `count` axes, or one for each."""
    if not isinstance(value, tuple):
        return (value,) * count
    if len(value) != count:
        raise InvalidArgumentError(f"{field} is {value}; expected {count} items, one for each axis")
    return value
