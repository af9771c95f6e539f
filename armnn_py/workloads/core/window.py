"""The geometry of a window that slides over the spatial axes, for convolution and pooling."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core.checks import per_axis


class AutoPadding(enum.Enum):
    """SAME pads so that the output has ceil(size / stride) elements. An odd element goes last, or first for LOWER."""

    VALID = enum.auto()
    SAME = SAME_UPPER = enum.auto()
    SAME_LOWER = enum.auto()


# One amount for every side, or for each axis one amount or a (before, after) pair.
Padding = int | AutoPadding | tuple[int | tuple[int, int], ...]
PerAxis = int | tuple[int, ...]


class WindowAxis(NamedTuple):
    size: int
    kernel: int
    stride: int
    dilation: int
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def outputs(self) -> int:
        return (self.size + self.before + self.after - self.span) // self.stride + 1


def window_axes(
    sizes: Sequence[int], kernel: Sequence[int], strides: PerAxis, dilations: PerAxis, padding: Padding
) -> list[WindowAxis]:
    steps = {"kernel": tuple(kernel), "strides": strides, "dilations": dilations}
    lists = [per_axis(field, value, len(sizes)) for field, value in steps.items()]
    for field, values in zip(steps, lists):
        if any(value < 1 for value in values):
            raise InvalidArgumentError(f"{field} is {steps[field]}; expected values of at least 1")
    amounts = per_axis("padding", padding, len(sizes))
    return [_padded(WindowAxis(*fields), amount) for *fields, amount in zip(sizes, *lists, amounts)]


def check_fits(axes: Sequence[WindowAxis]) -> None:
    if any(axis.outputs < 1 for axis in axes):
        spans, padded = tuple(a.span for a in axes), tuple(a.size + a.before + a.after for a in axes)
        raise InvalidArgumentError(f"the kernel spans {spans}, which is larger than the padded input {padded}")


def _padded(axis: WindowAxis, amount: int | AutoPadding | tuple[int, int]) -> WindowAxis:
    if amount is AutoPadding.VALID:
        return axis
    if isinstance(amount, AutoPadding):
        total = (axis.size - 1) // axis.stride * axis.stride + axis.span - axis.size
        # A negative total changes no output size, so an unknown one needs no clamping.
        total = max(total, 0) if is_known(total) else total
        before = (total + (amount is AutoPadding.SAME_LOWER)) // 2
        return axis._replace(before=before, after=total - before)
    before, after = amount if isinstance(amount, tuple) else (amount, amount)
    if min(before, after) < 0:
        raise InvalidArgumentError(f"padding is {amount}; expected amounts of at least 0")
    return axis._replace(before=before, after=after)
