"""A rare operator that an importer writes in NumPy. It may move, compare, count, and do elementwise arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core


@dataclass(frozen=True, kw_only=True)
class NumPyDescriptor(core.Descriptor):
    """Both functions take one argument for each input. A result that is smaller than its output fills a corner."""

    infer: Callable[..., Sequence[TensorInfo]]
    compute: Callable[..., Sequence[Array]]

    def __post_init__(self) -> None:
        """No user writes these fields, so there is nothing to convert."""


def _store(results: Sequence[Array], targets: Sequence[Array]) -> Sequence[Array]:
    for result, target in zip(results, targets, strict=True):
        if result.shape != target.shape:
            target.fill(0)  # The rest enters the layer's digest.
        target[tuple(slice(size) for size in result.shape)] = result
    return targets


def configure(
    params: NumPyDescriptor, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    def run(sources: Sequence[Array], targets: Sequence[Array]) -> None:
        with np.errstate(all="ignore"):
            _store(params.compute(*sources), targets)

    program.add_python(run, inputs, outputs)


def reference(params: NumPyDescriptor, inputs: Sequence[Array], info: core.WorkloadInfo) -> Sequence[Array]:
    return _store(params.compute(*inputs), [np.zeros(y.shape, y.data_type.dtype) for y in info.outputs])


OPERATOR = core.Operator(
    name="NumPy",
    descriptor=NumPyDescriptor,
    input_counts=range(2**31),
    infer=lambda params, inputs: params.infer(*inputs),
    configure=configure,
    reference=reference,
    takes_float64=True,
)


class NeonNumPyWorkload(core.NeonWorkload, operator=OPERATOR):
    """The function on CpuAcc."""


class RefNumPyWorkload(core.RefWorkload, operator=OPERATOR):
    """The same function on CpuRef, with floats as float64."""
