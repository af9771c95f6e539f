"""Moves the scales and the bias into a product that quantises its data as it runs."""

import dataclasses
from typing import Any

import numpy as np

from armnn_py.graph.graph import Tensor
from armnn_py.graph.matcher import Match, Pattern, Rewritten, Value, clue, constant, fusion, layer, shared
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.cast import CastDescriptor
from armnn_py.workloads.products.dynamic import DynamicProductDescriptor
from armnn_py.workloads.quantization.dynamic import DynamicQuantizeDescriptor


def _is_scale_of_data(match: Match) -> bool:
    maker = match.producer(match[_scale])
    is_it = maker and isinstance(maker.params, DynamicQuantizeDescriptor) and maker.outputs[1] is match[_scale]
    return bool(maker and is_it and maker.inputs[0] is match[_data])


def _per_channel() -> Pattern[Any]:
    def fits(match: Match) -> bool:
        sums, own = match[_sums].info, match[part].info
        axis = match.params(_sums).channel_axis(sums.rank) - sums.rank
        return own.rank <= sums.rank and all(
            size == 1 or (place == axis and size == sums.shape[axis]) for place, size in enumerate(own.shape, -own.rank)
        )

    return (part := constant()).where("have a value for each channel, or one for all", fits)


_data, _scale, _scales, _bias = Value(), Value(), _per_channel(), _per_channel()
_sums = layer(DynamicProductDescriptor, _data).giving("give sums", lambda y: y.info.data_type is DataType.INT32)
_floats = layer(CastDescriptor, clue(_sums)).giving("give float32", lambda y: y.info.data_type is DataType.FLOAT32)
_scaled = _floats * shared(_scale.where("read the data's own scale", _is_scale_of_data) * _scales)


@fusion("dynamic", _scaled + _bias | _scaled)
def fuse_dynamic_products(match: Match) -> Rewritten:
    product, result = match.layer(_sums), match[_sums].info
    channels = result.shape[match.params(_sums).channel_axis(result.rank)]
    tables = (np.broadcast_to(match.value(part).ravel(), channels).copy() for part in (_scales, _bias) if part in match)
    inputs = [*product.inputs, *map(Tensor.constant, tables)]
    return [dataclasses.replace(product, inputs=inputs, outputs=match.last.outputs)]
