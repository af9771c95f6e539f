"""The graph that passes rewrite and a recipe is made from."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from armnn_py.backends import CpuAcc, WorkloadFactory
from armnn_py.system.limits import check_room, hold
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import Condition
from armnn_py.tensor.dimensions import Shape, is_known
from armnn_py.workloads.core import Descriptor, Operator
from armnn_py.workloads.core.operator import operator_of


class Shaped(NamedTuple):
    """The shape that a tensor has where the condition holds."""

    condition: int
    shape: Shape


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Its info may have open sizes."""

    info: TensorInfo
    value: Array | None = field(default=None, repr=False)  # of a constant
    symbols: Array | None = field(default=None, repr=False)  # what load knows of a computed shape: see symbols.py
    stored: "Tensor | None" = field(default=None, repr=False)  # the quantised constant that this one was made from
    # Set by the layout pass: this is that tensor, transposed by that order.
    stands_for: "tuple[Tensor, tuple[int, ...]] | None" = field(default=None, repr=False)
    # If its rank varies, one for each rank, from the lowest. `info` then tells only how many elements there are.
    shapes: Sequence[Shaped] = field(default=(), repr=False)

    @property
    def is_constant(self) -> bool:
        """Unlike asking for `value`, this never computes it: see widened.py."""
        return self.value is not None

    @classmethod
    def constant(cls, value: Array, like: TensorInfo | None = None) -> "Tensor":
        """Takes the array over. `like` gives the quantisation."""
        info = TensorInfo(value.shape, value.dtype, quantization=like.quantization if like else None, constant=True)
        if not (value.flags.c_contiguous and value.flags.aligned):
            check_room("a constant", value.nbytes)
            value = value.copy()
        hold(value)
        return cls(info, value)


def shapes_of(tensor: Tensor) -> Sequence[Shaped]:
    return tensor.shapes or [Shaped(True, tensor.info.shape)]


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    params: Descriptor
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    backend: WorkloadFactory = CpuAcc

    @property
    def operator(self) -> Operator:
        return operator_of(self.params)

    @property
    def is_accelerated(self) -> bool:
        """Passes rewrite only these, so that another back end gets its layers as the model has them."""
        return self.backend is CpuAcc

    @property
    def is_fusible(self) -> bool:
        """A quantised layer is not: each rounds its result, and fusion would leave that out."""
        return self.is_accelerated and not any(x.info.quantization for x in (*self.inputs, *self.outputs))

    def __str__(self) -> str:
        return f"layer {self.name!r} ({self.operator.name})"


@dataclass(frozen=True, eq=False)
class Graph:
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    layers: list[Layer]  # each after those that it reads
    # What the sizes must meet. They outlive the layers that asked for them.
    conditions: Sequence[Condition] = ()
    # Of the outputs whose rank varies. Their tensors have axes of size 1 in front, as many as are missing.
    ranks: Mapping[str, int] = field(default_factory=dict)
    # Variables that no input has as a size, with the expressions that they stand for.
    definitions: Mapping[int, int] = field(default_factory=dict)
    # The outputs that may be the very buffer of an input, with its name.
    updates: Mapping[str, str] = field(default_factory=dict)
    # Inputs that a run may leave out. They hold nothing but their sizes, which are 0 by default.
    options: Sequence[str] = ()

    def with_inputs(self, inputs: Mapping[str, Tensor]) -> "Graph":
        return dataclasses.replace(self, inputs=inputs)

    def with_layers(self, layers: Sequence[Layer]) -> "Graph":
        return dataclasses.replace(self, layers=list(layers))

    def producers(self) -> dict[Tensor, Layer]:
        return {tensor: layer for layer in self.layers for tensor in layer.outputs}

    def check_memory(self) -> None:
        """Counts the constants, and refuses any layer whose outputs alone are too large."""
        for tensor in self.reader_counts():
            if tensor.value is not None:
                hold(tensor.value)
        for layer in self.layers:
            check_room(f"{layer}: the result", sum(y.info.nbytes for y in layer.outputs if is_known(*y.info.shape)))

    def reader_counts(self) -> Counter[Tensor]:
        """How often each tensor is read. Being an output of the model counts."""
        return Counter([*self.outputs.values(), *(tensor for layer in self.layers for tensor in layer.inputs)])
