"""Moves an activation into the layer that produces its input, where that has an `activation` field to spare."""

import dataclasses
from typing import Any

from armnn_py.graph.matcher import Match, Pattern, Rewritten, Unmet, clue, fusion, layer
from armnn_py.tensor import DataType
from armnn_py.workloads.elementwise.activation import ActivationDescriptor, ActivationFunction, WithActivation

# A fused activation reads the float32 result. Where a function jumps, its rounding to 16 bits decides the side.
_JUMPS = {ActivationFunction[name] for name in ("FLOOR", "CEIL", "ROUND", "SIGN", "THRESHOLDED_RELU", "SHRINK")}

_producer: Pattern[Any] = layer(WithActivation)
_activation = layer(
    ActivationDescriptor, clue(_producer).having("have no activation yet", lambda params: not params.activation)
)


@fusion("activations", _activation, grows=True)
def fuse_activations(match: Match) -> Rewritten:
    activation = match.params(_activation)
    if activation.function in _JUMPS and match[_producer].info.data_type in (DataType.FLOAT16, DataType.BFLOAT16):
        return Unmet(match.last, "not be a function that jumps, on 16-bit floats")
    params = dataclasses.replace(match.params(_producer), activation=activation)
    return [dataclasses.replace(match.layer(_producer), params=params, outputs=match.last.outputs)]
