"""Multinomial: draws classes in proportion to their weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.program import specs
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conditions import require
from armnn_py.workloads import core
from armnn_py.workloads.core.checks import check_rank, check_type
from armnn_py.workloads.signals.threefry import numbers_of


@dataclass(frozen=True, kw_only=True)
class MultinomialDescriptor(core.Descriptor):
    """From weights of shape (rows, classes) to int64 of shape (rows, samples). `stream` is as in Random."""

    samples: int
    stream: tuple[int, ...] = ()


def infer(params: MultinomialDescriptor, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
    [weights] = inputs
    check_type("the input", weights, [DataType.FLOAT32])
    check_rank("the input", weights, 2, 2)
    require(weights.shape[1] > 0, lambda: f"the input has shape {weights.shape}; expected at least one class")
    require(params.samples >= 0, lambda: f"the number of samples is {params.samples}; expected 0 or more")
    return [TensorInfo([weights.shape[0], params.samples], DataType.INT64)]


def configure(
    params: MultinomialDescriptor,
    inputs: Sequence[core.Slot],
    outputs: Sequence[core.Slot],
    program: core.ProgramBuilder,
) -> None:
    rows, classes = inputs[0].info.shape
    kernel = specs.MultinomialSpec(stream=params.stream, rows=rows, classes=classes, samples=params.samples)
    program.add(kernel, inputs, outputs)


def reference(params: MultinomialDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> list[Array]:
    [weights], [output] = inputs, info.outputs
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any(1).all()):
        raise InvalidArgumentError("a row has no valid probabilities")
    points = (numbers_of(params.stream, output.size).reshape(output.shape) >> 11) / 2**53
    return [np.array([sums.searchsorted(row * sums[-1], "right") for sums, row in zip(weights.cumsum(1), points)])]


OPERATOR = core.Operator(
    name="Multinomial",
    descriptor=MultinomialDescriptor,
    input_counts=[1],
    infer=infer,
    configure=configure,
    reference=reference,
)


class NeonMultinomialWorkload(core.NeonWorkload, operator=OPERATOR):
    """Multinomial on CpuAcc."""


class RefMultinomialWorkload(core.RefWorkload, operator=OPERATOR):
    """Multinomial on CpuRef."""
