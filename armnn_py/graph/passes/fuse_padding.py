"""Moves padding into the convolution that reads it, where it is only an entry in a table."""

import dataclasses

from armnn_py.graph.matcher import Match, Rewritten, Unmet, Value, clue, fusion, layer
from armnn_py.workloads.core.window import AutoPadding
from armnn_py.workloads.movement.pad import PadDescriptor, PaddingMode
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of

_data, _weights = Value(), Value()
_pad = clue(layer(PadDescriptor, _data)).having(
    "not fill with a number other than 0", lambda params: params.mode is not PaddingMode.CONSTANT or params.value == 0
)
_convolution = layer(ConvolutionDescriptor, _pad, _weights).having(
    "not have SAME padding", lambda params: params.padding not in (AutoPadding.SAME_UPPER, AutoPadding.SAME_LOWER)
)


@fusion("padding", _convolution, grows=True, quantized_too=True)
def fuse_padding(match: Match) -> Rewritten:
    pad, convolution = match.params(_pad), match.params(_convolution)
    batch, channels, spatial = convolution.data_layout.split(pad.padding)
    if any(batch + channels) or min(map(min, spatial)) < 0:
        return Unmet(match.layer(_pad), "pad only spatial axes, and crop none")
    own = [(axis.before, axis.after) for axis in axes_of(convolution, match[_pad].info, match[_weights].info)]
    if any(map(any, own)) and {pad.mode, convolution.padding_mode} != {PaddingMode.CONSTANT}:
        return Unmet(match.last, "not pad again, unless with zeros around zeros")
    padding = tuple((outer[0] + inner[0], outer[1] + inner[1]) for outer, inner in zip(own, spatial))
    params = dataclasses.replace(convolution, padding=padding, padding_mode=pad.mode)
    return [dataclasses.replace(match.last, params=params, inputs=[match[_data], *match.last.inputs[1:]])]
