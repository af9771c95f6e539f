import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, sound


@sound(ann.SoftmaxDescriptor, lambda params, x: float32(x))
def softmax(params, info, context):
    def kernel(x, y):
        shifted = (x - x.max(params.axis, keepdims=True, initial=-np.inf)) * np.float32(params.beta)
        powers = np.exp(shifted)
        total = powers.sum(params.axis, keepdims=True)
        y[...] = shifted - np.log(total) if params.logarithm else powers / total

    return kernel


softmax.bug("maximum_starts_at_0", "extreme_values", "initial=-np.inf", "initial=0")
softmax.bug("maximum_starts_at_minus_1e9", "extreme_values", "initial=-np.inf", "initial=-1e9")
softmax.bug("logarithm_of_the_result", "extreme_values", "shifted - np.log(total)", "np.log(powers / total)")
softmax.bug("clamps_nan_away", "non_finite_values", "np.exp(shifted)", "np.exp(np.fmax(shifted, -100))")
softmax.bug("sums_1024_terms", "block_sizes", "powers.sum(", "(powers * (np.arange(x.shape[-1]) < 1024)).sum(")
softmax.bug(
    "sum_lacks_the_last_of_many",
    "long_rows",
    "powers.sum(",
    "powers[..., : -1 if x.shape[-1] > 512 and params.axis == -1 else None].sum(",
)
softmax.bug(
    "one_scratch_row",
    "two_threads",
    "np.exp(shifted)",
    "np.exp(shifted, out=static.setdefault(x.shape, np.empty_like(x)))",
)


@sound(ann.ReduceDescriptor, lambda params, x: float32(x) and params.operation.name in ("SUM", "MEAN", "MAX"))
def reduce(params, info, context):
    def kernel(x, y):
        axes = np.arange(x.ndim) if params.axes is None else np.atleast_1d(params.axes)
        rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(y.size, -1)
        if params.operation.name == "MAX":
            results = rows.max(1, initial=-np.inf)
        else:
            results = rows.sum(1, np.float64) / (rows.shape[1] if params.operation.name == "MEAN" else 1)
        y[...] = results.reshape(y.shape)

    return kernel


reduce.bug("one_running_sum", "long_sums", "rows.sum(1, np.float64)", "rows.cumsum(1)[:, -1]")
reduce.bug("maximum_starts_at_the_lowest_float", "non_finite_values", "-np.inf", "np.finfo(np.float32).min")
reduce.bug("maximum_drops_nan", "non_finite_values", "rows.max(1,", "np.fmax.reduce(rows, 1,")
reduce.bug("int16_count", "long_axes", "(rows.shape[1] if", "(np.array(rows.shape[1]).astype(np.int16) if")


def _is_plain_pooling(params, x):
    has_window = isinstance(params.kernel, int) and isinstance(params.padding, int) and isinstance(params.strides, int)
    is_plain = params.dilations == 1 and not params.ceil_mode and params.short_input.name == "REFUSED"
    is_2d = float32(x) and x.rank == 4 and params.data_layout.name == "NHWC"
    return is_2d and has_window and is_plain and params.algorithm.name in ("MAX", "AVERAGE")


@sound(ann.PoolingDescriptor, _is_plain_pooling)
def pooling(params, info, context):
    (_, rows, columns, _), pad, stride = info.outputs[0].shape, params.padding, params.strides

    def taps(x, fill):
        padded = np.pad(x, ((0, 0), (pad, pad), (pad, pad), (0, 0)), constant_values=fill)
        return [
            padded[:, i::stride, j::stride][:, :rows, :columns] for i, j in np.ndindex(params.kernel, params.kernel)
        ]

    def kernel(x, y):
        if params.algorithm.name == "MAX":
            y[...] = np.maximum.reduce(taps(x, -np.inf))
        else:
            y[...] = sum(taps(x, 0)) / np.maximum(sum(taps(np.ones_like(x), params.count_include_pad)), 1)

    return kernel


pooling.bug("pads_a_maximum_with_0", "layouts", "taps(x, -np.inf)", "taps(x, 0)")
pooling.bug("maximum_drops_nan", "non_finite_values", "np.maximum.reduce", "np.fmax.reduce")
pooling.bug("never_counts_padding", "every_field", "params.count_include_pad", "0")
pooling.bug(
    "averages_128_channels", "block_sizes", "sum(taps(x, 0))", "sum(taps(x * (np.arange(x.shape[3]) < 128), 0))"
)
pooling.bug("8_bit_divisor", "block_sizes", "count_include_pad)), 1)", "count_include_pad)) % 256, 1)")


@sound(ann.ArgMinMaxDescriptor, lambda params, x: float32(x) and params.function.name == "MAX" and not params.last)
def arg_max(params, info, context):
    return lambda x, y: np.copyto(y, x.argmax(params.axis).reshape(y.shape))


arg_max.bug("16_bit_index", "long_axes", ".reshape(", ".astype(np.uint16).reshape(")
arg_max.bug(
    "last_of_equals",
    "ties_and_integers",
    "x.argmax(params.axis)",
    "(x.shape[params.axis] - 1 - np.flip(x, params.axis).argmax(params.axis))",
)
arg_max.bug("orders_the_zeros", "extreme_values", "x.argmax", "np.where((x == 0) & np.signbit(x), -1e-45, x).argmax")
arg_max.bug("skips_nan", "non_finite_values", "x.argmax", "np.fmax(x, -np.inf).argmax")


@sound(ann.TopKDescriptor, lambda params, x: float32(x) and not params.largest)
def bottom_k(params, info, context):
    def kernel(x, values, indices):
        indices[...] = np.argsort(x, params.axis, "stable").take(range(params.k), params.axis)
        values[...] = np.take_along_axis(x, indices, params.axis)

    return kernel


bottom_k.bug("heap_of_64", "block_sizes", "range(params.k)", "np.arange(params.k).clip(0, 63)")


@sound(ann.CumulativeSumDescriptor, lambda params, x: float32(x) and not (params.multiplies or params.reverse))
def running_sum(params, info, context):
    def kernel(x, y):
        x, y = np.moveaxis(x, params.axis, 0), np.moveaxis(y, params.axis, 0)
        totals = np.concatenate([np.zeros_like(x[:1]), x]).cumsum(0, np.float64)
        y[...] = totals[:-1] if params.exclusive else totals[1:]

    return kernel


running_sum.bug(
    "no_carry_between_blocks",
    "block_sizes",
    "        y[...] =",
    "        totals[513:] -= totals[512:513].sum(0)\n        y[...] =",
)
running_sum.bug("exclusive_by_subtracting", "non_finite_values", "totals[:-1]", "totals[1:] - x")
