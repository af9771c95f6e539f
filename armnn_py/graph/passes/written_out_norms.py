"""Finds normalizations that a model writes out as primitives, for the passes that make one layer of each.

    centred   = x − mean(x)                                            (or x itself, for RMS normalization)
    variance  = mean(centred²)  or  max(mean(x²) − mean(x)², 0)        (a mean may be a sum and a division)
    result    = centred / sqrt(variance + eps) · scale + shift         (in the groupings that exporters use)

Matching runs back from the result. Each method of `_Reader` yields the ways in which a tensor is one such term.
"""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.tensor import DataLayout
from armnn_py.tensor.dimensions import Shape, is_known
from armnn_py.workloads.core.axes import axes_of, reduced_shape
from armnn_py.workloads.elementwise.activation import ActivationDescriptor
from armnn_py.workloads.elementwise.binary import ElementwiseBinaryDescriptor
from armnn_py.workloads.movement.reshape import ReshapeDescriptor
from armnn_py.workloads.reductions.pooling import PoolingAlgorithm, PoolingDescriptor
from armnn_py.workloads.reductions.reduce import ReduceDescriptor


class Over(NamedTuple):
    """A tensor, and the axes that a statistic of it is taken over."""

    x: Tensor
    axes: tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Norm:
    x: Tensor
    axes: tuple[int, ...]
    eps: float
    rms: bool
    scale: Tensor | None
    shift: Tensor | None

    @property
    def affine(self) -> list[Tensor]:
        return [tensor for tensor in (self.scale, self.shift) if tensor]

    def varies_along(self, axes: Sequence[int]) -> bool:
        """Whether the scale and the shift have x's sizes along these axes, and broadcast along the others."""
        shape = tuple(size if axis in axes else 1 for axis, size in enumerate(self.x.info.shape))
        return all(_has_shape(tensor, shape) for tensor in self.affine)

    @property
    def instance_layout(self) -> DataLayout | None:
        """The layout in which this is instance normalization. Rank 3 needs a scale or a shift to be taken for one."""
        rank = self.x.info.rank
        if self.rms or not (3 if self.affine else 4) <= rank <= 5:
            return None
        for layout in DataLayout:
            _, channels, spatial = layout.split(range(rank))
            if spatial == self.axes and self.varies_along([channels]) and is_known(self.x.info.shape[channels]):
                return layout
        return None


# Gets a normalization and its last layer. Returns the layers that take that one's place, or None to leave it.
Rewrite = Callable[[Norm, Layer], Sequence[Layer] | None]


def rewrite_norms(graph: Graph, rewrite: Rewrite) -> Graph:
    """Offers the longest form of each normalization whose inner tensors nothing else reads."""
    reader, counts = _Reader(graph), graph.reader_counts()
    replacements: dict[Layer, Sequence[Layer]] = {}
    taken: set[Layer] = set()
    for last in reversed(graph.layers):
        if last in taken or not isinstance(last.params, ElementwiseBinaryDescriptor):
            continue
        for norm in reader.norms(last.outputs[0]):
            members = reader.layers_between([norm.x, *norm.affine], last.outputs[0])
            reads = Counter(tensor for layer in members for tensor in layer.inputs)
            is_closed = all(reads[layer.outputs[0]] == counts[layer.outputs[0]] for layer in members - {last})
            fits = norm.instance_layout or norm.varies_along(norm.axes)
            if is_closed and fits and last.outputs[0].info.rank == norm.x.info.rank:
                taken |= members
                if layers := rewrite(norm, last):
                    replacements |= dict.fromkeys(members, ()) | {last: layers}
                break
    return graph.with_layers([new for layer in graph.layers for new in replacements.get(layer, [layer])])


def reshaped(tensor: Tensor, axes: Sequence[int], rank: int, name: str, layers: list[Layer]) -> Tensor:
    """A scale or shift with just these of the `rank` axes that it broadcasts to. May append a layer."""
    own = [axis - rank + tensor.info.rank for axis in axes]
    shape = tuple(tensor.info.shape[axis] if axis >= 0 else 1 for axis in own)
    if tensor.value is not None:
        return Tensor.constant(tensor.value.reshape(shape))
    params = ReshapeDescriptor(shape=tuple((axis,) if axis >= 0 else 1 for axis in own))
    layers.append(Layer(name, params, [tensor], [Tensor(tensor.info.with_shape(shape))]))
    return layers[-1].outputs[0]


def _has_shape(tensor: Tensor, shape: Shape) -> bool:
    """Leading ones may be missing, as in broadcasting."""
    return (1,) * (len(shape) - tensor.info.rank) + tensor.info.shape == shape


def _broadcasts_back(statistic: Tensor, over: Over) -> bool:
    return _has_shape(statistic, reduced_shape(over.x.info.shape, over.axes, keep_dims=True))


def _number(tensor: Tensor) -> float:
    """A single constant's value, or else NaN, which equals nothing."""
    return float(tensor.value.flat[0]) if tensor.value is not None and tensor.value.size == 1 else math.nan


class _Reader:
    def __init__(self, graph: Graph) -> None:
        self._producers = {
            tensor: layer
            for tensor, layer in graph.producers().items()
            if layer.is_accelerated and tensor.info.data_type.is_float and not getattr(layer.params, "activation", None)
        }

    def layers_between(self, sources: Sequence[Tensor], result: Tensor) -> set[Layer]:
        if result in sources or result.value is not None:
            return set()
        layer = self._producers[result]
        return {layer}.union(*(self.layers_between(sources, tensor) for tensor in layer.inputs))

    def norms(self, result: Tensor) -> Iterator[Norm]:
        for scaled, shift in self._with_optional(result, "ADD"):
            for centred, padded, scale in self._quotients(scaled):
                for over in self._centred(centred):
                    yield from self._layer_norms(over, padded, scale, shift)
                for square, eps in self._padded(padded):
                    for over in self._mean_squares(square):
                        if over.x is centred and _broadcasts_back(padded, over):
                            yield Norm(*over, eps, True, scale, shift)
        # TensorFlow writes x · factor + (shift − mean · factor).
        for product, offset in self._operands(result, "ADD"):
            for shift, moved in self._operands(offset, "SUB"):
                for mean, factor in self._operands(moved, "MUL"):
                    for over in self._means(mean):
                        if (over.x, factor) in self._operands(product, "MUL") and _broadcasts_back(mean, over):
                            for padded, scale in self._factors(factor):
                                yield from self._layer_norms(over, padded, scale, shift)

    def _layer_norms(self, over: Over, padded: Tensor, scale: Tensor | None, shift: Tensor | None) -> Iterator[Norm]:
        for variance, eps in self._padded(padded):
            if over in self._variances(variance) and _broadcasts_back(padded, over):
                yield Norm(*over, eps, False, scale, shift)

    def _operands(self, tensor: Tensor, name: str) -> list[tuple[Tensor, ...]]:
        """The inputs of the elementwise layer of this name that makes the tensor, in each order that means the same."""
        layer = self._producers.get(tensor)
        if layer and isinstance(layer.params, ActivationDescriptor) and layer.params.function.name == name:
            return [tuple(layer.inputs)]
        if layer and isinstance(layer.params, ElementwiseBinaryDescriptor) and layer.params.operation.name == name:
            commutes = name in ("ADD", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE")
            return [tuple(layer.inputs), *([tuple(layer.inputs[::-1])] if commutes else [])]
        return []

    def _with_optional(self, tensor: Tensor, name: str) -> Sequence[tuple[Tensor, Tensor | None]]:
        """`_operands`, and then the tensor itself with no second operand."""
        return [*((a, b) for a, b in self._operands(tensor, name)), (tensor, None)]

    def _unshaped(self, tensor: Tensor) -> Tensor:
        """A reshape keeps statistics in their order, so only the shape in which they meet the data matters."""
        while (layer := self._producers.get(tensor)) and isinstance(layer.params, ReshapeDescriptor):
            tensor = layer.inputs[0]
        return tensor

    def _bases(self, tensor: Tensor, name: str, exponent: float) -> Iterator[Tensor]:
        """What the tensor is this power of, which the activation of this name also computes."""
        yield from (base for (base,) in self._operands(tensor, name))
        yield from (base for base, power in self._operands(tensor, "POWER") if _number(power) == exponent)
        if exponent == 2:
            yield from (a for a, b in self._operands(tensor, "MUL")[:1] if a is b)
        if exponent == -1:
            yield from (divisor for one, divisor in self._operands(tensor, "DIV") if _number(one) == 1)

    def _factors(self, tensor: Tensor) -> Iterator[tuple[Tensor, Tensor | None]]:
        """(padded, scale) of scale / sqrt(padded)."""
        for inverse, scale in self._with_optional(tensor, "MUL"):
            yield from ((padded, scale) for padded in self._bases(inverse, "RSQRT", -0.5))
            for root in self._bases(inverse, "RECIPROCAL", -1):
                yield from ((padded, scale) for padded in self._bases(root, "SQRT", 0.5))

    def _quotients(self, tensor: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor | None]]:
        """(centred, padded, scale) of centred / sqrt(padded) · scale."""
        for quotient, outer in self._with_optional(tensor, "MUL"):
            for centred, factor in self._operands(quotient, "MUL"):
                yield from ((centred, p, inner or outer) for p, inner in self._factors(factor) if not (inner and outer))
            for dividend, root in self._operands(quotient, "DIV"):
                for centred, scale in [(dividend, outer)] if outer else self._with_optional(dividend, "MUL"):
                    yield from ((centred, padded, scale) for padded in self._bases(root, "SQRT", 0.5))

    def _padded(self, tensor: Tensor) -> Iterator[tuple[Tensor, float]]:
        """(variance, eps) of their sum."""
        yield from ((v, _number(eps)) for v, eps in self._operands(tensor, "ADD") if 0 <= _number(eps) < math.inf)

    def _reduced(self, tensor: Tensor, name: str) -> Iterator[Over]:
        layer = self._producers.get(self._unshaped(tensor))
        if layer and isinstance(layer.params, ReduceDescriptor) and layer.params.operation.name == name:
            if axes := axes_of(layer.params.axes, layer.inputs[0].info.rank):
                yield Over(layer.inputs[0], axes)
        elif layer and name == "MEAN" and layer.params == PoolingDescriptor(algorithm=PoolingAlgorithm.AVERAGE):
            yield Over(layer.inputs[0], tuple(range(2, layer.inputs[0].info.rank)))

    def _means(self, tensor: Tensor) -> Iterator[Over]:
        yield from self._reduced(tensor, "MEAN")
        for name in ("MUL", "DIV"):
            for total, constant in self._operands(self._unshaped(tensor), name):
                for over in self._reduced(total, "SUM"):
                    count, number = math.prod(over.x.info.shape[axis] for axis in over.axes), _number(constant)
                    if is_known(count) and (number == count if name == "DIV" else abs(number * count - 1) < 2**-22):
                        yield over

    def _mean_squares(self, tensor: Tensor) -> Iterator[Over]:
        for squares, axes in self._means(tensor):
            yield from (Over(x, axes) for x in self._bases(squares, "SQUARE", 2) if x.info.rank == squares.info.rank)

    def _centred(self, tensor: Tensor, name: str = "SUB") -> Iterator[Over]:
        for x, mean in self._operands(tensor, name):
            yield from (over for over in self._means(mean) if over.x is x and _broadcasts_back(mean, over))

    def _variances(self, tensor: Tensor) -> Iterator[Over]:
        for centred, axes in self._mean_squares(tensor):
            yield from (over for over in self._centred(centred) if over.axes == axes)
        for squares, axes in self._means(tensor):
            yield from (over for over in self._centred(squares, "SQUARED_DIFFERENCE") if over.axes == axes)
        tensor = self._unshaped(tensor)
        clamped = [v for v, zero in self._operands(tensor, "MAXIMUM") if _number(zero) == 0]
        for difference in [tensor, *clamped, *(v for (v,) in self._operands(tensor, "RELU"))]:
            for mean_square, squared_mean in self._operands(difference, "SUB"):
                if mean_square.info.shape == squared_mean.info.shape:
                    means = [over for mean in self._bases(squared_mean, "SQUARE", 2) for over in self._means(mean)]
                    yield from (over for over in self._mean_squares(mean_square) if over in means)
