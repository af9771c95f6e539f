"""The geometry of a window that slides over the spatial axes, for convolution and pooling."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.tensor.conditions import require
from armnn_py.tensor.dimensions import all_of, any_of, maximum, surely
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
        _check_lowest(field, steps[field], values, 1, "values")
    amounts = per_axis("padding", padding, len(sizes))
    return [_padded(WindowAxis(*fields), amount) for *fields, amount in zip(sizes, *lists, amounts)]


def check_fits(axes: Sequence[WindowAxis], may_vanish: Sequence[int] = (False,) * 3) -> None:
    """Each axis needs an output, unless its condition in `may_vanish` holds."""
    spans, padded = tuple(a.span for a in axes), tuple(a.size + a.before + a.after for a in axes)
    require(
        all_of(*(any_of(axis.outputs > 0, is_allowed) for axis, is_allowed in zip(axes, may_vanish))),
        lambda: f"the kernel spans {spans}, which is larger than the padded input {padded}",
    )


def _check_lowest(field: str, given: object, values: Sequence[int], lowest: int, noun: str) -> None:
    holds = all_of(*(value >= lowest for value in values))
    require(holds, lambda: f"{field} is {given}; expected {noun} of at least {lowest}")


def _padded(axis: WindowAxis, amount: int | AutoPadding | tuple[int, int]) -> WindowAxis:
    if amount is AutoPadding.VALID or (isinstance(amount, AutoPadding) and axis.span == 1):
        return axis
    if isinstance(amount, AutoPadding):
        total = (axis.size - 1) // axis.stride * axis.stride + axis.span - axis.size
        # Only a window that is shorter than its stride can leave input unread. Without `maximum`, the sizes cancel.
        total = total if surely(axis.span >= axis.stride) else maximum(total, 0)
        before = (total + (amount is AutoPadding.SAME_LOWER)) // 2
        return axis._replace(before=before, after=total - before)
    before, after = amount if isinstance(amount, tuple) else (amount, amount)
    _check_lowest("padding", amount, (before, after), 0, "amounts")
    return axis._replace(before=before, after=after)
