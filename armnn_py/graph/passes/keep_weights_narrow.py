"""Lets dense layers and lookups read weights in the bits that the file has, where they would read a widened copy."""

import dataclasses
from typing import Any, NamedTuple, cast

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Rewritten, Unmet, Value, fusion, layer
from armnn_py.graph.widened import Coded, Widened
from armnn_py.tensor import Array, DataType
from armnn_py.workloads.movement.gather import GatherDescriptor
from armnn_py.workloads.products.epilogue import Dense
from armnn_py.workloads.products.fully_connected import FullyConnectedDescriptor
from armnn_py.workloads.products.gather_weights import GatherWeightsDescriptor
from armnn_py.workloads.products.mat_mul_n_bits import MatMulNBitsDescriptor


class _Form(NamedTuple):
    params: Dense
    weights: list[Tensor]


def _in_bytes(codes: Array, bits: int, block_size: int) -> Array:
    """Rows of codes, as MatMulNBits takes them."""
    whole = np.pad(codes, [(0, 0), (0, -codes.shape[1] % block_size)])
    fields = whole.reshape(len(codes), -1, block_size * bits // 8, 8 // bits)
    return np.asarray(sum(fields[..., place] << place * bits for place in range(8 // bits)))


def _coded_form(coded: Coded, axis: int) -> _Form | None:
    """`axis` is that of the outputs."""
    data_type, (columns, depth) = DataType.of(coded.values.dtype), coded.values.shape[:: 1 - 2 * axis]
    across, along = coded.block[:: 1 - 2 * axis]
    block_size = along if along < depth else -(-depth // 16) * 16
    if block_size % 16:
        return None
    bits, lowest = data_type.bits, int(data_type.limits[0])
    values, scales, zero_points = (x.T if axis else x for x in (coded.values, coded.scales, coded.zero_points))
    # Counted from the lowest, so that no code is negative.
    codes = values.astype(np.int8 if lowest else np.uint8).view(np.uint8) + np.uint8(-lowest)
    rows = np.arange(columns) // across
    weights = [_in_bytes(codes, bits, block_size), scales[rows].astype(np.float32)]
    if np.any((zeros := zero_points.astype(np.int32) - lowest) != 2 ** (bits - 1)):
        weights.append(zeros[rows].astype(np.uint8))
    params = MatMulNBitsDescriptor(bits=bits, block_size=block_size, depth=depth, use_zero_points=len(weights) > 2)
    return _Form(params, list(map(Tensor.constant, weights)))


def _form_of(tensor: Widened, outputs_axis: int) -> _Form | None:
    narrow, axis = tensor.narrow, outputs_axis ^ tensor.is_transposed
    if isinstance(narrow, Tensor):
        return _Form(FullyConnectedDescriptor(transpose_weights=axis == 0), [narrow])
    if axis not in narrow.forms:
        narrow.forms[axis] = _coded_form(narrow, axis)
    return cast(_Form | None, narrow.forms[axis])


_matrix = Value().giving("read weights that the file has in fewer bits", lambda tensor: isinstance(tensor, Widened))
_product = layer(FullyConnectedDescriptor, Value(), _matrix)
_lookup = layer(GatherDescriptor, _matrix)


@fusion("narrow", _product | _lookup)
def keep_weights_narrow(match: Match) -> Rewritten:
    last, params = match.last, cast(Any, match.last.params)
    axis = params.axis % 2 if _lookup in match else 1 - params.transpose_weights
    if (_lookup in match and axis) or not (form := _form_of(cast(Widened, match[_matrix]), axis)):
        return Unmet(last, "have blocks of a multiple of 16 along each output's weights")
    if _lookup in match:
        gather = GatherWeightsDescriptor(product=form.params, data_type=match[_matrix].info.data_type)
        return [dataclasses.replace(last, params=gather, inputs=[last.inputs[1], *form.weights])]
    dense = dataclasses.replace(
        cast(Any, form.params), residual=params.residual, gated=params.gated, activation=params.activation
    )
    return [dataclasses.replace(last, params=dense, inputs=[last.inputs[0], *form.weights, *last.inputs[2:]])]
