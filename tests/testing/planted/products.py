import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, is_relu, sound


def _is_clamp(activation):
    return is_relu(activation) or activation.function.name == "BOUNDED_RELU"


def clamp(y, activation):
    if activation and activation.function.name == "BOUNDED_RELU":
        return y.clip(activation.b or 0, 6 if activation.a is None else activation.a)
    return np.maximum(y, 0) if activation else y


@sound(
    ann.FullyConnectedDescriptor,
    lambda params, *xs: float32(*xs) and not params.residual and _is_clamp(params.activation),
)
def dense(params, info, context):
    def pack(weights):
        return (weights.T if params.transpose_weights else weights).copy()

    packed = None if context.constants[1] is None else pack(context.constants[1])

    def kernel(x, weights, *rest):
        *bias, y = rest
        panel = pack(weights) if packed is None else packed
        sums = np.zeros(y.shape, np.float32)
        for k in range(0, len(panel), 256):
            sums += x[..., k : k + 256] @ panel[k : k + 256]
        y[...] = clamp(sum(bias, sums), params.activation)

    return kernel


_SUMS, _PANEL = "sums = np.zeros(y.shape, np.float32)", "pack(weights) if packed is None else packed"
dense.bug("blocks_overwrite", "block_sizes", "sums +=", "sums =")
dense.bug(
    "bias_in_each_block",
    "block_sizes",
    "panel[k : k + 256]",
    "panel[k : k + 256] + sum(bias)",
    "sum(bias, sums)",
    "sums",
)
dense.bug(
    "whole_last_block_is_lost", "block_sizes", "len(panel), 256", "len(panel) - 256 * (len(panel) % 256 == 0), 256"
)
dense.bug("16_bit_depth", "long_axes", "len(panel), 256", "len(panel) & 0xFFFF, 256")
dense.bug(
    "at_most_4096_rows",
    "block_sizes",
    "y[...] = clamp(sum(bias, sums), params.activation)",
    "y[:4096] = clamp(sum(bias, sums), params.activation)[:4096]",
)
dense.bug(
    "second_tile_of_both",
    "block_sizes",
    "        y[...] =",
    "        sums.reshape(-1, y.shape[-1])[128:, 128:] = 0\n        y[...] =",
)
dense.bug(
    "every_activation_is_relu",
    "every_field",
    "clamp(sum(bias, sums), params.activation)",
    "clamp(sum(bias, sums), params.activation and ann.ActivationDescriptor(function='relu'))",
)
dense.bug(
    "bounds_are_always_0_and_6",
    "every_field",
    "sums), params.activation)",
    "sums), params.activation and ann.ActivationDescriptor(function=params.activation.function))",
)
dense.bug("packs_variable_weights_once", "repeated_calls", _PANEL, "vars(kernel).setdefault('panel', pack(weights))")
dense.bug(
    "caches_weights_by_address",
    "repeated_calls",
    _PANEL,
    "vars(kernel).setdefault(str(weights.ctypes.data), pack(weights))",
)
dense.bug(
    "one_buffer_for_all_weights",
    "repeated_calls",
    "    def kernel",
    "    static[packed is None] = packed\n    def kernel",
    "else packed",
    "else static[False]",
)
dense.bug(
    "clears_its_sums_once",
    "repeated_calls",
    _SUMS,
    "sums = vars(kernel).setdefault('sums', np.zeros(y.shape, np.float32))",
)
dense.bug(
    "shares_its_sums", "two_threads", _SUMS, "sums = vars(kernel).setdefault('sums', np.empty_like(y)); sums[...] = 0"
)
dense.bug("rounds_to_float16", "tails", "x[..., k : k + 256] @", "x[..., k : k + 256].astype(np.float16) @")


@sound(ann.BatchMatMulDescriptor, lambda params, *xs: float32(*xs))
def mat_mul(params, info, context):
    def kernel(a, b, y):
        a, b = a.mT if params.transpose_x else a, b.mT if params.transpose_y else b
        y[...] = a @ b

    return kernel


mat_mul.bug("skips_zeros", "non_finite_values", "a @ b", "np.where(abs(a) > 0, a, 0) @ b")
mat_mul.bug(
    "transposes_only_one",
    "transposes",
    "if params.transpose_y else",
    "if params.transpose_y and not params.transpose_x else",
)


def _is_plain_convolution(params, x, *others):
    is_2d = float32(x, *others) and x.rank == 4 and params.data_layout is ann.DataLayout.NHWC
    has_amounts = isinstance(params.padding, int) and params.padding_mode is ann.PaddingMode.CONSTANT
    return is_2d and has_amounts and not params.residual and is_relu(params.activation)


@sound(ann.ConvolutionDescriptor, _is_plain_convolution)
def convolution(params, info, context):
    (sy, sx), (dy, dx) = (np.broadcast_to(value, 2) for value in (params.strides, params.dilations))
    (_, rows, columns, _), pad = info.outputs[0].shape, params.padding
    is_depthwise = params.groups == info.inputs[0].shape[3] == info.outputs[0].shape[3] > 1

    def kernel(x, weights, *rest):
        *bias, y = rest
        padded = np.pad(x, ((0, 0), (pad, pad), (pad, pad), (0, 0)))
        sums = np.zeros(y.shape, np.float32)
        for i, j in np.ndindex(weights.shape[1:3]):
            under, tap = padded[:, i * dy :: sy, j * dx :: sx][:, :rows, :columns], weights[:, i, j]
            if is_depthwise:
                sums += under * tap[:, 0]
            else:
                parts = under.reshape(-1, params.groups, tap.shape[1]).swapaxes(0, 1)
                sums += (parts @ tap.reshape(params.groups, -1, tap.shape[1]).mT).swapaxes(0, 1).reshape(y.shape)
        y[...] = clamp(sum(bias, sums), params.activation)

    return kernel


convolution.bug("one_stride_for_both", "windows", "j * dx :: sx", "j * dx :: sy")
convolution.bug("ignores_dilation", "every_field", "i * dy ::", "i ::")
convolution.bug("depthwise_blocks_of_128", "block_sizes", "tap[:, 0]", "np.resize(tap[:128, 0], len(tap))")
convolution.bug(
    "depthwise_skips_the_activation",
    "every_field",
    "sums), params.activation)",
    "sums), None if is_depthwise else params.activation)",
)
convolution.bug("depthwise_ignores_dilation", "every_field", "i * dy ::", "i * (1 if is_depthwise else dy) ::")
convolution.bug(
    "fused_relu_drops_nan",
    "non_finite_values",
    "sum(bias, sums),",
    "np.fmax(sum(bias, sums), 0 if params.activation else np.nan),",
)
convolution.bug(
    "line_buffer_of_2048",
    "block_sizes",
    "        sums = np.zeros",
    "        padded[:, :, 2048:] = 0\n        sums = np.zeros",
)
convolution.bug("at_most_7_taps", "block_sizes", "weights.shape[1:3]", "tuple(np.minimum(weights.shape[1:3], 7))")


def _is_plain_transposed(params, x, *others):
    is_1d = float32(x, *others) and x.rank == 3 and params.data_layout is ann.DataLayout.NCHW and params.groups == 1
    return is_1d and params.padding == 0 and params.output_sizes is params.activation is None


@sound(ann.TransposeConvolutionDescriptor, _is_plain_transposed)
def transposed(params, info, context):
    [stride], [dilation] = np.atleast_1d(params.strides), np.atleast_1d(params.dilations)

    def kernel(x, weights, *rest):
        *bias, y = rest
        sums = np.zeros_like(y)
        for k in range(weights.shape[2]):
            sums[..., k * dilation :: stride][..., : x.shape[2]] += weights[..., k] @ x
        y[...] = sums + (bias[0][:, None] if bias else 0)

    return kernel


transposed.bug("flips_its_kernel", "layouts", "weights[..., k]", "weights[..., -1 - k]")
transposed.bug("ignores_dilation", "every_field", "k * dilation", "k")


def _is_plain_4_bit(params, x, *others):
    is_plain = not (params.use_zero_points or params.quantize_input or params.residual or params.activation)
    return float32(x) and params.bits == 4 and is_plain and len(others) == 2


@sound(ann.MatMulNBitsDescriptor, _is_plain_4_bit)
def four_bits(params, info, context):
    def kernel(x, codes, scales, y):
        steps = np.stack([codes & 15, codes >> 4], -1).reshape(*scales.shape, params.block_size).astype(np.float32) - 8
        y[...] = x @ (steps * scales[..., None]).reshape(len(codes), -1)[:, : x.shape[-1]].T

    return kernel


four_bits.bug("high_nibble_first", "codings", "codes & 15, codes >> 4", "codes >> 4, codes & 15")
four_bits.bug(
    "8_bit_block_index", "block_sizes", "scales[..., None]", "scales[:, np.arange(scales.shape[1]) & 255, None]"
)
