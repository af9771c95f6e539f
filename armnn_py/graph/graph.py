"""The graph that passes rewrite and plans are made from."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from armnn_py.backends import CpuAcc, WorkloadFactory
from armnn_py.system.limits import check_room, hold
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.core import Descriptor, Operator
from armnn_py.workloads.core.operator import operator_of


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Its info may have sizes that are not known yet."""

    info: TensorInfo
    value: Array | None = field(default=None, repr=False)  # of a constant
    symbols: Array | None = field(default=None, repr=False)  # what load knows of a computed shape: see symbols.py
    stored: "Tensor | None" = field(default=None, repr=False)  # the quantised constant that this one was made from
    # Set by the layout pass: this is that tensor, transposed by that order.
    stands_for: "tuple[Tensor, tuple[int, ...]] | None" = field(default=None, repr=False)

    @classmethod
    def constant(cls, value: Array, like: TensorInfo | None = None) -> "Tensor":
        """Takes the array over. `like` gives the quantisation."""
        info = TensorInfo(value.shape, value.dtype, quantization=like.quantization if like else None, constant=True)
        if not (value.flags.c_contiguous and value.flags.aligned):
            check_room("a constant", value.nbytes)
            value = value.copy()
        hold(value)
        return cls(info, value)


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
    layers: Sequence[Layer]  # each after those that it reads

    def with_layers(self, layers: Sequence[Layer]) -> "Graph":
        return dataclasses.replace(self, layers=layers)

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
