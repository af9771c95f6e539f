"""One test of a workload: parameters, inputs, how it is executed and how its results are judged."""

import copy
import dataclasses
import enum
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from armnn_py.backends import WorkloadFactory
from armnn_py.errors import ArmnnError
from armnn_py.tensor import Array, Quantization, TensorHandle, TensorInfo
from armnn_py.testing.checks import handle_of, info_of
from armnn_py.workloads.core import Descriptor, Operator, Status, WorkloadInfo
from armnn_py.workloads.core.operator import operator_of

# See judging.py.
Judge = Literal["plain", "scaled", "lenient"]
# See ordeals.py.
Ordeal = Literal["misaligned", "again", "threads", "read_only"]


class Case:
    """`outputs` and `tolerance` are as in `check_case`, and a tolerance of 0 also tells the two zeros apart.

    With `in_place`, the first output is the first input, or the second for 2. The case `beside` is configured and
    executed between this one's two stages.
    """

    def __init__(
        self,
        params: Descriptor,
        *inputs: Array | TensorHandle,
        outputs: Sequence[TensorInfo] | None = None,
        tolerance: float | None = None,
        in_place: int = False,
        judge: Judge = "plain",
        ordeal: Ordeal | None = None,
        beside: "Case | None" = None,
    ) -> None:
        self.params, self.inputs, self.tolerance, self.in_place = params, inputs, tolerance, in_place
        self.judge, self.ordeal, self.beside = judge, ordeal, beside
        self.info = info_of(params, inputs, outputs)
        self.chooses_outputs = bool(outputs) and self.info != info_of(params, inputs, None)

    @property
    def operator(self) -> Operator:
        return operator_of(self.params)

    @property
    def arrays(self) -> list[Array]:
        """The inputs' memory."""
        return [handle_of(x).bound() for x in self.inputs]

    @property
    def is_row_major(self) -> bool:
        return all(tensor.is_row_major for tensor in (*self.info.inputs, *self.info.outputs))

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("tolerance", "in_place", "judge", "ordeal", "beside")}

    def may_hold_indices(self, number: int) -> bool:
        first, tensor = self.info.inputs[0], self.info.inputs[number]
        return (
            tensor.data_type.name in ("INT32", "INT64")
            and tensor.data_type is not first.data_type
            and not first.quantization
        )

    def status(self, backend: WorkloadFactory) -> Status:
        return backend.is_supported(self.info.inputs, self.info.outputs, self.params)

    def info_for(self, params: Descriptor, inputs: Sequence[TensorInfo]) -> WorkloadInfo | None:
        """These inputs, with outputs that are chosen like this case's. None if the operator does not allow them."""
        try:
            outputs = self.operator.outputs_for(params, inputs)
            if self.chooses_outputs:
                outputs = [
                    own if own.shape == y.shape else resized(own, y.shape) for own, y in zip(self.info.outputs, outputs)
                ]
            self.operator.check(params, info := WorkloadInfo(inputs, outputs))
        except ArmnnError:
            return None
        return info if not self.in_place or self.in_place in sharers(params, info) else None

    def changed(
        self, params: Descriptor | None = None, inputs: Sequence[Array | TensorHandle] | None = None, **options: Any
    ) -> "Case | None":
        """None if the operator does not allow the change."""
        params, inputs = params or self.params, self.inputs if inputs is None else inputs
        info = self.info_for(params, [handle_of(x).info for x in inputs])
        return Case(params, *inputs, outputs=info.outputs, **self.options | options) if info else None

    def with_options(self, **options: Any) -> "Case":
        return self.with_arrays(self.arrays, **options)

    def with_arrays(self, arrays: Sequence[Array], **options: Any) -> "Case":
        """Other values in the same tensors."""
        other = copy.copy(self)
        vars(other).update(options, inputs=tuple(map(TensorHandle, arrays, self.info.inputs)))
        return other

    def __str__(self) -> str:
        inputs, outputs = (", ".join(map(_tensor, side)) for side in (self.info.inputs, self.info.outputs))
        manner = [("in place", "in place of input 1")[self.in_place > 1]] if self.in_place else []
        manner += [f"ordeal {self.ordeal!r}"] if self.ordeal else []
        manner += ["beside another workload"] if self.beside else []
        return ", ".join([f"{written(self.params)} from {inputs} to {outputs}", *manner])


def sharers(params: Descriptor, info: WorkloadInfo) -> list[int]:
    """The values that `in_place` may have."""
    count, output = operator_of(params).in_place, info.outputs[0]
    inputs = info.inputs[: min(count(params) if callable(count) else count, 2)]
    same = (output.size, output.data_type, False)
    return [number for number, x in enumerate(inputs, 1) if (x.size, x.data_type, x.constant) == same]


def resized(info: TensorInfo, shape: Sequence[int]) -> TensorInfo:
    """Scales for each channel are repeated."""
    quantization = info.quantization
    if quantization and (axis := quantization.axis) is not None and axis < len(shape):
        scales, offsets = (np.resize(values, shape[axis]) for values in (quantization.scales, quantization.offsets))
        quantization = quantization if shape[axis] == info.shape[axis] else Quantization(scales, offsets, axis)
    return TensorInfo(shape, info.data_type, quantization=quantization, constant=info.constant)


def written(value: object, package: str = "") -> str:
    """A descriptor as one would write it, without its defaults."""
    if isinstance(value, Descriptor):
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        given = (f"{field.name}={written(item, package)}" for field, item in fields if item != field.default)
        return f"{package}{type(value).__name__}({', '.join(given)})"
    if isinstance(value, tuple):
        return f"[{', '.join(written(item, package) for item in value)}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value.name if isinstance(value, enum.Enum) else value)


def _tensor(info: TensorInfo) -> str:
    if info.quantization and info.quantization.axis is not None:
        return f"{info.data_type} {info.shape} with a scale for each index of axis {info.quantization.axis}"
    return str(info)
