"""A layer that stands in for others, which cannot be chosen until a plan knows some values or sizes."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NoReturn

from armnn_py.errors import UnsupportedError
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.tensor import TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.movement.transpose import TransposeDescriptor


class NotKnownYet(Exception):
    """Choosing layers needs this tensor's value, or its sizes."""

    def __init__(self, role: str, tensor: Tensor) -> None:
        super().__init__(role)
        self.role, self.tensor = role, tensor


@dataclasses.dataclass(frozen=True, kw_only=True)
class DeferredDescriptor(core.Descriptor):
    """`expand` gets the inputs with real sizes, and with values where the plan has them. It returns the graph that
    takes the layer's place, with an input for each, or raises `NotKnownYet` for the one whose value it needs.
    """

    expand: Callable[[Sequence[Tensor]], Graph]
    outputs: tuple[TensorInfo, ...]
    # The outputs' axes mean what the first input's do, so they may as well be held in its order.
    keeps_axes: bool = False
    # Graphs that `expand` may return and that exist already, to be checked and optimised at load.
    branches: tuple[Graph, ...] = ()

    def __post_init__(self) -> None:
        """No user writes these fields, so there is nothing to convert."""


def relayout(params: DeferredDescriptor, inputs: Sequence[TensorInfo], order: core.Order) -> core.Relayout | None:
    """Puts transposes around the graph to come. They cancel when that is optimised, if its layers can follow."""
    if not params.keeps_axes or order == tuple(sorted(order)):
        return None
    if any(info.rank != len(order) for info in (inputs[0], *params.outputs)):
        return None
    inverse = tuple(order.index(axis) for axis in range(len(order)))

    def expand(tensors: Sequence[Tensor]) -> Graph:
        held = tensors[0]
        before = _transpose(held, inverse)
        plain = before.outputs[0] if held.value is None else Tensor.constant(held.value.transpose(inverse), held.info)
        try:
            graph = params.expand([plain, *tensors[1:]])
        except NotKnownYet as need:
            raise NotKnownYet(need.role, held if need.tensor is plain else need.tensor) from None
        if any(tensor.info.rank != len(order) for tensor in graph.outputs.values()):
            raise UnsupportedError(f"an output has another rank than {len(order)}, for which the model was loaded")
        name, first = next(iter(graph.inputs.items()))
        after = {name: _transpose(tensor, order) for name, tensor in graph.outputs.items()}
        layers = [dataclasses.replace(before, outputs=[first]), *graph.layers, *after.values()]
        return Graph({**graph.inputs, name: held}, {name: layer.outputs[0] for name, layer in after.items()}, layers)

    outputs = tuple(info.with_shape(info.shape[axis] for axis in order) for info in params.outputs)
    return core.Relayout(DeferredDescriptor(expand=expand, outputs=outputs), [order], order)


def _transpose(tensor: Tensor, order: core.Order) -> Layer:
    result = Tensor(tensor.info.with_shape(tensor.info.shape[axis] for axis in order))
    return Layer("layout", TransposeDescriptor(permutation=order), [tensor], [result])


def _only_in_a_model(*arguments: object) -> NoReturn:
    raise UnsupportedError("a deferred layer runs only as part of a model")


OPERATOR = core.Operator(
    name="Deferred",
    descriptor=DeferredDescriptor,
    input_counts=range(2**31),
    infer=lambda params, inputs: params.outputs,
    configure=_only_in_a_model,
    reference=_only_in_a_model,
    relayout=relayout,
    takes_per_channel=True,
    takes_float64=True,
)


class NeonDeferredWorkload(core.NeonWorkload, operator=OPERATOR):
    """Lets CpuAcc accept or refuse the layer's data types at load."""


class RefDeferredWorkload(core.RefWorkload, operator=OPERATOR):
    """The same for CpuRef."""
