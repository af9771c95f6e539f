"""Joins 1×1 and depthwise convolutions where the tensor between them would leave the cache."""

import math

from armnn_py.graph.graph import Layer
from armnn_py.graph.matcher import Match, Rewritten, Value, fusion, layer
from armnn_py.tensor import DataLayout, DataType
from armnn_py.tensor.dimensions import is_known
from armnn_py.workloads.movement.pad import PaddingMode
from armnn_py.workloads.products.convolution import ConvolutionDescriptor, axes_of
from armnn_py.workloads.products.convolution_chain import MOST_LINKS, ConvolutionChainDescriptor, convolution_of
from armnn_py.workloads.products.pointwise_with_prelu import PointwiseWithPreluDescriptor
from armnn_py.workloads.products.winograd import nominal

# Of one sample, where open sizes count as they do for Winograd. On Zen 3, smaller tensors gained nothing.
LEAST_BYTES = 1 << 20
# All of a chain's weights are read for each few rows.
_MOST_WEIGHTS = 48 * 1024


def _can_link(made: Layer) -> bool:
    if isinstance(made.params, ConvolutionChainDescriptor):
        return True
    assert isinstance(made.params, ConvolutionDescriptor | PointwiseWithPreluDescriptor)
    params, (data, weights) = convolution_of(made.params), (x.info for x in made.inputs[:2])
    is_plain = params.data_layout is DataLayout.NHWC and data.rank == 4 and data.data_type is DataType.FLOAT32
    if not (is_plain and weights.is_row_major and is_known(*weights.shape)):
        return False
    if params.groups > 1:
        is_depthwise = (weights.shape[0], weights.shape[-1]) == (params.groups, 1)
        return is_depthwise and params.padding_mode is PaddingMode.CONSTANT
    return all(
        (axis.kernel, axis.stride, axis.before, axis.after) == (1, 1, 0, 0) for axis in axes_of(params, data, weights)
    )


def _as_chain(made: Layer) -> ConvolutionChainDescriptor:
    if isinstance(made.params, ConvolutionChainDescriptor):
        return made.params
    assert isinstance(made.params, ConvolutionDescriptor | PointwiseWithPreluDescriptor)
    return ConvolutionChainDescriptor(links=(made.params,), counts=(len(made.inputs) - 1,))


def _pays(match: Match) -> bool:
    first, (_, height, width, channels) = match.layer(_first), match[_first].info.shape
    weights = sum(x.info.size for x in (*first.inputs[1:], *match.last.inputs[1:]) if x.is_constant)
    is_large = 4 * math.prod(map(nominal, (height, width, channels))) >= LEAST_BYTES
    # The rows of a sequence that is laid out as a picture are too long or too short.
    return is_large and min(nominal(height), nominal(width)) >= 8 and weights <= _MOST_WEIGHTS


_LINKS = ConvolutionDescriptor, PointwiseWithPreluDescriptor
_first = layer((*_LINKS, ConvolutionChainDescriptor), Value())
_second = (
    layer(_LINKS, _first)
    .where(
        "be 1×1 or depthwise, as the layer before",
        lambda match: _can_link(match.last) and _can_link(match.layer(_first)),
    )
    .where("read a large tensor", _pays)
    .where("read that tensor only once", lambda match: match[_first] not in match.last.inputs[1:])
    .where("follow a shorter chain", lambda match: len(_as_chain(match.layer(_first)).links) < MOST_LINKS)
)


@fusion("bands", _second, grows=True)
def fuse_convolution_chains(match: Match) -> Rewritten:
    first, second = match.layer(_first), match.last
    head, tail = _as_chain(first), _as_chain(second)
    params = ConvolutionChainDescriptor(links=head.links + tail.links, counts=head.counts + tail.counts)
    return [Layer(second.name, params, [*first.inputs, *second.inputs[1:]], second.outputs)]
