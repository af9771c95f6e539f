from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats, tensor
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import ElementwiseBinaryDescriptor
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.elementwise.comparison import ComparisonDescriptor
from armnn_py.workloads.elementwise.prelu import PreluDescriptor
from armnn_py.workloads.elementwise.where import WhereDescriptor
from armnn_py.workloads.normalization.batch_normalization import BatchNormalizationDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["activation", "batch_norm", "cast", "compare", "elementwise_binary", "prelu", "where"]


def activation(
    x: ArrayLike, function: Any, *, a: float | None = None, b: float | None = None, **options: Unpack[Options]
) -> Array:
    """Applies an `ActivationFunction`, such as "relu", to each element."""
    return call(ActivationDescriptor(function=function, a=a, b=b), [floats("x", x)], **options)


def _operands(**operands: ArrayLike) -> list[Array]:
    """A number or a list takes the type of the array beside it. Without one, it is float32."""
    arrays = {name: tensor(name, x) for name, x in operands.items() if not isinstance(x, (list, tuple, int, float))}
    data_type = next((DataType.of(array.dtype) for array in arrays.values()), DataType.FLOAT32)
    # An array of floats also takes the first one's float type.
    return [
        arrays[name] if name in arrays and not data_type.is_float else tensor(name, x, data_type)
        for name, x in operands.items()
    ]


def elementwise_binary(
    left: ArrayLike, right: ArrayLike, operation: Any, *, activation: Any = None, **options: Unpack[Options]
) -> Array:
    """Applies a `BinaryOperation`, such as "add", with broadcasting. A plain number takes the other operand's type."""
    params = ElementwiseBinaryDescriptor(operation=operation, activation=activation)
    return call(params, _operands(left=left, right=right), **options)


def compare(left: ArrayLike, right: ArrayLike, operation: Any, **options: Unpack[Options]) -> Array:
    """Applies a `ComparisonOperation`, such as "less", with broadcasting."""
    return call(ComparisonDescriptor(operation=operation), _operands(left=left, right=right), **options)


def where(condition: ArrayLike, if_true: ArrayLike, if_false: ArrayLike, **options: Unpack[Options]) -> Array:
    """Picks each element from one of two tensors, with broadcasting."""
    choices = _operands(if_true=if_true, if_false=if_false)
    return call(WhereDescriptor(), [tensor("condition", condition), *choices], **options)


def cast(x: ArrayLike, data_type: object, **options: Unpack[Options]) -> Array:
    """Converts each element. A float that becomes an integer is truncated and saturates, and NaN gives 0."""
    return call(CastDescriptor(data_type=DataType.of(data_type)), [tensor("x", x, keeps_float64=True)], **options)


def prelu(x: ArrayLike, alpha: ArrayLike, **options: Unpack[Options]) -> Array:
    """Multiplies the negative elements by `alpha`, which broadcasts."""
    return call(PreluDescriptor(), _operands(x=x, alpha=alpha), **options)


def batch_norm(
    x: ArrayLike,
    scale: ArrayLike,
    bias: ArrayLike,
    mean: ArrayLike,
    variance: ArrayLike,
    *,
    eps: float = 1e-5,
    data_layout: Any = "NCHW",
    activation: Any = None,
    **options: Unpack[Options],
) -> Array:
    """Normalizes each channel with the given mean and variance, then scales and shifts it."""
    tensors = {"x": x, "scale": scale, "bias": bias, "mean": mean, "variance": variance}
    params = BatchNormalizationDescriptor(eps=eps, data_layout=data_layout, activation=activation)
    return call(params, [floats(name, value) for name, value in tensors.items()], **options)
