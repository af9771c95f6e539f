import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, sound


def _is_bytes(x):
    return x.data_type.itemsize == 1 and bool(x.quantization)


@sound(ann.QuantizeDescriptor, lambda params, x: float32(x) and params.rounding.name == "ONNX")
def quantize(params, info, context):
    stored = info.outputs[0].quantization
    shape = [-1 if axis == stored.axis else 1 for axis in range(info.inputs[0].rank)]
    scales, offsets = np.float32(stored.scales).reshape(shape), np.reshape(stored.offsets, shape)

    def kernel(x, y):
        steps = np.rint(np.nan_to_num(x) / scales) + offsets
        y[...] = steps.clip(*info.outputs[0].data_type.limits)

    return kernel


quantize.bug(
    "ties_round_up",
    "ties_and_saturation",
    "np.rint(np.nan_to_num(x) / scales)",
    "np.floor(np.nan_to_num(x) / scales + 0.5)",
)
quantize.bug("converts_before_it_clamps", "extreme_values", "steps.clip", "steps.astype(np.int32).clip")


@sound(ann.DequantizeDescriptor, lambda params, x: _is_bytes(x))
def dequantize(params, info, context):
    stored = info.inputs[0].quantization
    shape = [-1 if axis == stored.axis else 1 for axis in range(info.inputs[0].rank)]
    scales, offsets = np.float32(stored.scales).reshape(shape), np.reshape(stored.offsets, shape)
    return lambda x, y: np.copyto(y, (x - offsets).astype(np.float32) * scales, "unsafe")


dequantize.bug("subtracts_in_8_bits", "tails", "x - offsets", "x - offsets.astype(x.dtype)")
dequantize.bug(
    "scales_of_256_channels",
    "block_sizes",
    "np.float32(stored.scales)",
    "np.resize(np.float32(stored.scales[:256]), len(stored.scales))",
)


def _is_plain_product(params, x, weights, *bias):
    is_plain = params.rounding.name == "ONNX" and params.transpose_weights and not params.activation
    return _is_bytes(x) and is_plain and weights.quantization.axis is None and len(bias) == 1


@sound(ann.FullyConnectedDescriptor, _is_plain_product)
def quantized_dense(params, info, context):
    source, stored, result = (tensor.quantization for tensor in (*info.inputs[:2], info.outputs[0]))

    def kernel(x, weights, bias, y):
        sums = (x.astype(np.int64) - source.offset) @ (weights.astype(np.int64) - stored.offset).T + bias
        if result:
            factor = np.float32(source.scale) * np.float32(stored.scale) / np.float32(result.scale)
            sums = (np.rint(sums.astype(np.float32) * factor) + result.offset).clip(*info.outputs[0].data_type.limits)
        y[...] = sums

    return kernel


quantized_dense.bug("weights_are_symmetric", "quantized_products", " - stored.offset", "")
quantized_dense.bug(
    "does_not_saturate", "extreme_values", ".clip(*info.outputs[0].data_type.limits)", ".astype(np.int32)"
)
quantized_dense.bug(
    "at_most_2048_terms",
    "block_sizes",
    "(x.astype(np.int64) - source.offset)",
    "((x.astype(np.int64) - source.offset) * (np.arange(x.shape[-1]) < 2048))",
)
