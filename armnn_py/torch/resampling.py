"""Resampling, forward and backward. Both are linear, so each is the other's derivative.

The operator takes a descriptor in three parts: `sizes` and `source_sizes`, which may be symbols, and the rest as JSON.
"""

import dataclasses
import functools
import json
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from armnn_py.errors import InvalidArgumentError
from armnn_py.ops._call import call, tensor
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.torch.library import Operator, array_of, check_tensors, saved_for_jvp
from armnn_py.torch.symbols import Symbols
from armnn_py.workloads.core.checks import check_rank, per_axis
from armnn_py.workloads.resampling.descriptor import ResamplingDescriptor, axes_of
from armnn_py.workloads.resampling.resampling import OPERATOR

Sizes = Sequence[int] | None


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def resample(input: Tensor, **fields: Any) -> Tensor:
    """As `ops.resample`, with the fields of `ResamplingDescriptor`.

    The default convention is PyTorch's "nearest-exact", or its linear modes without `align_corners`.
    """
    check_tensors(input=input)
    symbols = Symbols()
    sizes = symbols.opened(fields.pop("sizes", None))
    params = ResamplingDescriptor(sizes=sizes, **{name: _settled(value) for name, value in fields.items()})
    if not params.propagation.is_forward or params.source_sizes is not None:
        raise InvalidArgumentError("propagation and source_sizes are for a backward pass, which autograd makes")
    if params.axes is None:
        check_rank("the input", TensorInfo([1] * input.ndim), 3, 5)
    axes = axes_of(params, input.ndim)
    sizes = None if params.sizes is None else [*map(symbols.value_of, per_axis("sizes", params.sizes, len(axes)))]
    params = dataclasses.replace(params, sizes=None)
    return Resample.call(input, sizes, None, _encoded(params))


class Resample(Operator):
    """With `source_sizes` it is the backward pass."""

    schema = "resample(Tensor input, SymInt[]? sizes, SymInt[]? source_sizes, str fields) -> Tensor"

    @staticmethod
    def empty(x: Tensor, sizes: Sizes, source_sizes: Sizes, fields: str) -> Tensor:
        symbols = Symbols()
        params = _descriptor(symbols.opened(sizes), symbols.opened(source_sizes), fields)
        return x.new_empty([*map(symbols.value_of, _result_shape(params, symbols.opened(x.shape)))])

    @staticmethod
    def compute(result: Tensor, x: Tensor, sizes: Sizes, source_sizes: Sizes, fields: str) -> None:
        params = _descriptor(_hashable(sizes), _hashable(source_sizes), fields)
        call(params, [tensor("input", array_of(x))], out=array_of(result), threads=torch.get_num_threads())

    @staticmethod
    def vmap(info: Any, axes: Any, x: Tensor, sizes: Sizes, source_sizes: Sizes, fields: str) -> tuple[Tensor, int]:
        rank = x.ndim - 1
        own = [axis - rank for axis in axes_of(_descriptor(None, None, fields), rank)]
        return Resample.call(x.movedim(axes[0], 0), sizes, source_sizes, _changed(fields, axes=own)), 0

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, context.sizes, context.source_sizes, context.fields = inputs
        context.shape = x.shape

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        axes = axes_of(_descriptor(None, None, context.fields), gradient.ndim)
        source_sizes = [context.shape[axis] for axis in axes] if context.source_sizes is None else None
        return Resample.call(gradient, context.sizes, source_sizes, _linear(context.fields)), None, None, None

    @staticmethod
    def jvp(context: Any, tangent: Tensor, *unused: None) -> Tensor:
        with saved_for_jvp(context):
            return Resample.call(tangent, context.sizes, context.source_sizes, _linear(context.fields))


def _settled(value: Any) -> Any:
    """A compiled graph then holds for these values alone."""
    if isinstance(value, (list, tuple)):
        return tuple(map(_settled, value))
    return (
        int(value) if isinstance(value, torch.SymInt) else float(value) if isinstance(value, torch.SymFloat) else value
    )


def _hashable(sizes: Sizes) -> Shape | None:
    return None if sizes is None else tuple(sizes)


def _encoded(params: ResamplingDescriptor) -> str:
    given = {name: value for name, value in vars(params).items() if value != getattr(ResamplingDescriptor, name)}
    return json.dumps(given, default=lambda member: member.name)


def _changed(fields: str, **changes: Any) -> str:
    return json.dumps(json.loads(fields) | changes)


def _linear(fields: str) -> str:
    """What lies outside a crop is constant."""
    return _changed(fields, extrapolation_value=0.0)


@functools.lru_cache(256)
def _descriptor(sizes: Shape | None, source_sizes: Shape | None, fields: str) -> ResamplingDescriptor:
    backward = {} if source_sizes is None else {"propagation": "backward_data", "source_sizes": source_sizes}
    return ResamplingDescriptor(**json.loads(fields) | backward, sizes=sizes)


@functools.lru_cache(256)
def _result_shape(params: ResamplingDescriptor, shape: Shape) -> Shape:
    return OPERATOR.outputs_for(params, [TensorInfo(shape)])[0].shape
