import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, sound


@sound(ann.InstanceNormalizationDescriptor, lambda params, *xs: float32(*xs) and not params.activation)
def instance_norm(params, info, context):
    order = params.data_layout.order_to(ann.DataLayout.NHWC, info.inputs[0].rank)

    def kernel(x, *rest):
        *affine, y = rest
        gamma, beta = affine or (params.gamma, params.beta)
        x, y = x.transpose(order), y.transpose(order)
        pixels = x.reshape(len(x), -1, x.shape[-1])
        centred = pixels - pixels.mean(1, np.float64, keepdims=True).astype(np.float32)
        variance = np.square(centred).mean(1, np.float64, keepdims=True).astype(np.float32)
        y[...] = (centred / np.sqrt(variance + params.eps) * gamma + beta).reshape(y.shape)

    return kernel


instance_norm.bug(
    "one_running_sum",
    "long_sums",
    "pixels.mean(1, np.float64, keepdims=True)",
    "(pixels.cumsum(1)[:, -1:] / pixels.shape[1])",
)
instance_norm.bug(
    "eps_outside_the_root", "parameters", "np.sqrt(variance + params.eps)", "(np.sqrt(variance) + params.eps)"
)
instance_norm.bug("gamma_of_128_channels", "block_sizes", "* gamma", "* np.resize(np.ravel(gamma)[:128], x.shape[-1])")
instance_norm.bug(
    "16_bit_pixel_count",
    "long_axes",
    "np.square(centred).mean(1, np.float64, keepdims=True)",
    "(np.square(centred).sum(1, np.float64, keepdims=True) / (pixels.shape[1] & 0xFFFF))",
)


def _is_plain_layer_norm(params, *inputs):
    has_extras = params.use_scale_shift or params.use_global_stats or params.use_shift
    return float32(*inputs) and params.propagation.name == "FORWARD_INFERENCE" and not has_extras


@sound(ann.LayerNormalizationDescriptor, _is_plain_layer_norm)
def layer_norm(params, info, context):
    axes = tuple(range(params.axis % info.inputs[0].rank, info.inputs[0].rank))

    def kernel(x, *rest):
        *scale, y = rest
        centred = x if params.rms else x - x.mean(axes, keepdims=True)
        variance = np.square(centred).mean(axes, keepdims=True)
        y[...] = centred / np.sqrt(variance + params.eps) * (scale[0] if scale else 1)

    return kernel


layer_norm.bug(
    "one_pass",
    "long_sums",
    "np.square(centred).mean(axes, keepdims=True)",
    "(x * x).mean(axes, keepdims=True) - (x - centred) ** 2",
)
layer_norm.bug("only_the_last_axis", "axes", "params.axis % info.inputs[0].rank", "info.inputs[0].rank - 1")
layer_norm.bug("ignores_rms", "propagation_kinds", "x if params.rms else ", "")
layer_norm.bug("eps_is_fixed", "extreme_values", "params.eps", "min(params.eps, 1e-5)")


@sound(ann.BatchNormalizationDescriptor, lambda params, *xs: float32(*xs) and not params.activation)
def batch_norm(params, info, context):
    per_channel = params.data_layout.join(1, -1, [1] * (info.inputs[0].rank - 2))

    def kernel(x, scale, bias, mean, variance, y):
        factor = scale / np.sqrt(variance + params.eps)
        y[...] = x * factor.reshape(per_channel) + (bias - mean * factor).reshape(per_channel)

    return kernel


_FACTOR = "scale / np.sqrt(variance + params.eps)"
batch_norm.bug(
    "folds_into_its_input", "layouts", _FACTOR, "np.divide(scale, np.sqrt(variance + params.eps), out=scale)"
)
batch_norm.bug("folds_variables_once", "repeated_calls", _FACTOR, f"vars(kernel).setdefault('factor', {_FACTOR})")


@sound(
    ann.GroupNormalizationDescriptor,
    lambda p, *xs: float32(*xs) and not p.activation and len(xs) == 1 and p.data_layout.name == "NCHW",
)
def group_norm(params, info, context):
    def kernel(x, y):
        groups = x.reshape(len(x), params.groups, -1)
        centred = groups - groups.mean(2, keepdims=True)
        y[...] = (centred / np.sqrt(centred.var(2, keepdims=True) + params.eps)).reshape(y.shape)

    return kernel


group_norm.bug("sample_variance", "parameters", "var(2,", "var(2, ddof=1,")


@sound(ann.LocalResponseNormalizationDescriptor, lambda params, x: float32(x) and params.data_layout.name == "NHWC")
def local_response(params, info, context):
    def kernel(x, y):
        padded = np.pad(x * x, [(0, 0)] * (x.ndim - 1) + [((params.size - 1) // 2, params.size // 2)])
        sums = sum(padded[..., k : k + x.shape[-1]] for k in range(params.size))
        y[...] = x / (params.bias + params.alpha / params.size * sums) ** params.beta

    return kernel


local_response.bug(
    "even_windows_lean_back",
    "parameters",
    "(params.size - 1) // 2, params.size // 2",
    "params.size // 2, (params.size - 1) // 2",
)


@sound(ann.LpNormalizationDescriptor, lambda params, x: float32(x) and params.p == 2)
def l2_norm(params, info, context):
    def kernel(x, y):
        norm = np.maximum(np.sqrt((x * x).sum(params.axis, np.float64, keepdims=True)), params.eps)
        y[...] = np.where(norm == 0, 0, x / norm)

    return kernel


l2_norm.bug("divides_zero_by_zero", "extreme_values", "np.where(norm == 0, 0, x / norm)", "x / norm")
