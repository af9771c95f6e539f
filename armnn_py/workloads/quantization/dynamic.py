"""Quantises float32 to uint8 by the range of all its elements, as ONNX's DynamicQuantizeLinear does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_type


@dataclass(frozen=True, kw_only=True)
class DynamicQuantizeDescriptor(core.Descriptor):
    """The outputs are the bytes, their scale and their zero point."""


def infer(params: DynamicQuantizeDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    check_type("x", inputs[0], [DataType.FLOAT32])
    return [TensorInfo(inputs[0].shape, DataType.UINT8), TensorInfo(()), TensorInfo((), DataType.UINT8)]


def configure(
    params: DynamicQuantizeDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    program.add(specs.DynamicQuantizeSpec(count=inputs[0].info.size), inputs, outputs)


def quantized(x: Array) -> list[Array]:
    """In float32, since the rounding of each quotient is part of the definition."""

    def stored(steps: Array) -> Array:
        return np.asarray(np.clip(np.nan_to_num(steps), 0, 255)).astype(np.uint8)

    x = x.astype(np.float32)
    with np.errstate(all="ignore"):
        low, high = x.min(initial=0), x.max(initial=0)
        scale = np.float32(1) if high == low else (high - low) / np.float32(255)
        offset = stored(np.rint(-low / scale))
        return [stored(np.rint(x / scale) + offset), np.asarray(scale), offset]


OPERATOR = core.Operator(
    name="DynamicQuantize",
    descriptor=DynamicQuantizeDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=lambda params, inputs, info: quantized(inputs[0]),
)


class NeonDynamicQuantizeWorkload(core.NeonWorkload, operator=OPERATOR):
    """One pass finds the range, and one quantises."""


class RefDynamicQuantizeWorkload(core.RefWorkload, operator=OPERATOR):
    """The same on CpuRef."""
