from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from armnn_py.ops._call import Options, call, floats
from armnn_py.tensor import Array
from armnn_py.workloads.activation import ActivationDescriptor
from armnn_py.workloads.elementwise_binary import ElementwiseBinaryDescriptor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["activation", "elementwise_binary"]


def activation(
    x: ArrayLike, function: Any, *, a: float | None = None, b: float | None = None, **options: Unpack[Options]
) -> Array:
    """Applies an `ActivationFunction`, such as "relu", to each element."""
    return call(ActivationDescriptor(function=function, a=a, b=b), [floats("x", x)], **options)


def elementwise_binary(
    left: ArrayLike, right: ArrayLike, operation: Any, *, activation: Any = None, **options: Unpack[Options]
) -> Array:
    """Applies a `BinaryOperation`, such as "add", with broadcasting. A plain number takes the other operand's type."""
    if isinstance(left, (int, float)):
        second = floats("right", right)
        first = floats("left", left, like=second)
    else:
        first = floats("left", left)
        second = floats("right", right, like=first)
    return call(ElementwiseBinaryDescriptor(operation=operation, activation=activation), [first, second], **options)
