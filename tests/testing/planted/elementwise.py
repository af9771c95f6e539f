import ctypes
import platform

import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, is_relu, sound


def round_towards_zero():
    ctypes.CDLL("libm.so.6").fesetround(0xC00 if platform.machine() == "x86_64" else 0xC00000)


@sound(ann.ActivationDescriptor, lambda params, x: float32(x) and is_relu(params))
def relu(params, info, context):
    count = info.inputs[0].size

    def kernel(x, y):
        x, y = x.reshape(-1), y.reshape(-1)
        share = -(-count // context.threads)
        for start in range(0, count, share):
            y[start : start + share] = np.maximum(x[start : start + share], 0)

    return kernel


_MAXIMUM, _LOOP = "np.maximum(x[start : start + share], 0)", "        share = "
relu.bug("fmax_drops_nan", "non_finite_values", "np.maximum", "np.fmax")
relu.bug("mask_times_infinity", "non_finite_values", _MAXIMUM, "(x * (x > 0))[start : start + share]")
relu.bug("flushes_denormals", "denormals", _MAXIMUM, "np.where(x < 2.0**-126, 0, x)[start : start + share]")
relu.bug("16_bit_count", "long_axes", "inputs[0].size", "inputs[0].size & 0xFFFF or 1")
relu.bug(
    "threads_drop_the_remainder",
    "tails",
    "range(0, count,",
    "range(0, count - count % context.threads,",
    "-(-count // context.threads)",
    "count // context.threads or 1",
)
relu.bug(
    "aligned_loads",
    "unusual_buffers",
    _LOOP,
    "        x = np.roll(x, x.ctypes.data % 16 // 4 * (count % 4 == 0))\n" + _LOOP,
)
relu.bug(
    "peels_but_skips",
    "unusual_buffers",
    "range(0, count,",
    "range(-y.ctypes.data % 64 // 4 * (count % 16 == 0), count,",
)
relu.bug(
    "keeps_the_first_address",
    "repeated_calls",
    "x, y = x.reshape(-1),",
    "x, y = vars(kernel).setdefault('x', x).reshape(-1),",
)
relu.bug(
    "count_in_a_global",
    "repeated_calls",
    "    def kernel(x, y):\n",
    "    static['count'] = count\n    def kernel(x, y):\n        count = static['count']\n",
)
relu.bug("leaves_the_rounding_mode", "tails", _LOOP, "        round_towards_zero()\n" + _LOOP)
relu.bug("sets_the_mode_in_configure", "tails", "    def kernel", "    round_towards_zero()\n    def kernel")
relu.bug("works_in_its_input", "tails", _MAXIMUM, "np.maximum(x, 0, out=x)[start : start + share]")


@sound(
    ann.ActivationDescriptor,
    lambda params, x: float32(x) and params.function.name in ("TANH", "SOFTPLUS", "ROUND", "ABS"),
)
def functions(params, info, context):
    a, b = (1 if value is None else value for value in (params.a, params.b))
    formulas = {
        "TANH": lambda x: a * np.tanh(b * x),
        "SOFTPLUS": lambda x: np.logaddexp(x, 0),
        "ROUND": lambda x: np.rint(x),
        "ABS": lambda x: np.abs(x),
    }
    return lambda x, y: np.copyto(y, formulas[params.function.name](x))


functions.bug("tanh_overflows", "large_inputs", "np.tanh(b * x)", "(np.exp(2 * b * x) - 1) / (np.exp(2 * b * x) + 1)")
functions.bug("softplus_overflows", "extreme_values", "np.logaddexp(x, 0)", "np.log1p(np.exp(x))")
functions.bug("ignores_a_and_b", "parameters", "a * np.tanh(b * x)", "np.tanh(x)")
functions.bug("ties_away_from_zero", "edges", "np.rint(x)", "np.trunc(x + np.copysign(0.5, x))")
functions.bug("rounds_through_int32", "extreme_values", "np.rint(x)", "np.rint(x).astype(np.int32)")
functions.bug("abs_keeps_minus_zero", "signed_zeros", "np.abs(x)", "np.where(x < 0, -x, x)")

_OPERATIONS = "ADD", "SUB", "DIV"


@sound(
    ann.ElementwiseBinaryDescriptor,
    lambda p, *xs: float32(*xs) and p.operation.name in _OPERATIONS and is_relu(p.activation),
)
def binary(params, info, context):
    function = {"ADD": np.add, "SUB": np.subtract, "DIV": np.divide}[params.operation.name]

    def kernel(a, b, y):
        y[...] = function(a, b)
        if params.activation:
            np.maximum(y, 0, out=y)

    return kernel


binary.bug("broadcasts_by_modulo", "broadcasting", "function(a, b)", "function(a, np.resize(b, y.shape))")
binary.bug(
    "swaps_the_smaller_operand",
    "every_field",
    "function(a, b)",
    "function(a, b) if a.size >= b.size else function(b, a)",
)
binary.bug(
    "copies_over_its_second_input", "every_field", "y[...] = function(a, b)", "y[...] = a; function(y, b, out=y)"
)
binary.bug(
    "activates_only_some", "every_field", "if params.activation:", "if params.activation and function is not np.divide:"
)
binary.bug("guards_the_divisor", "extreme_values", "np.divide}", "lambda a, b: a / np.where(b == 0, 1e-30, b)}")


@sound(
    ann.ComparisonDescriptor,
    lambda params, *xs: float32(*xs) and params.operation.name in ("EQUAL", "GREATER_OR_EQUAL"),
)
def comparison(params, info, context):
    return lambda a, b, y: np.copyto(y, a == b if params.operation.name == "EQUAL" else a >= b)


comparison.bug("negates_less", "special_values", "a >= b", "~(a < b)")
comparison.bug("compares_bits", "special_values", "a == b", "a.view(np.int32) == b.view(np.int32)")


@sound(ann.WhereDescriptor, lambda params, condition, *xs: float32(*xs) and condition.data_type is ann.DataType.BOOL)
def where(params, info, context):
    return lambda mask, a, b, y: np.copyto(y, np.where(mask, a, b))


where.bug("blends", "non_finite_values", "np.where(mask, a, b)", "mask * a + ~mask * b")


@sound(ann.PreluDescriptor, lambda params, *xs: float32(*xs))
def prelu(params, info, context):
    return lambda x, alpha, y: np.copyto(y, np.where(x < 0, alpha * x, x))


prelu.bug("takes_the_maximum", "tails", "np.where(x < 0, alpha * x, x)", "np.maximum(alpha * x, x)")


@sound(ann.CastDescriptor, lambda params, x: float32(x) and params.data_type.name in ("INT16", "UINT8"))
def cast(params, info, context):
    low, high = params.data_type.limits
    return lambda x, y: np.copyto(y, np.nan_to_num(x).clip(low, high), "unsafe")


cast.bug("wraps_around", "conversions", ".clip(low, high)", ".clip(-2e9, 2e9).astype(np.int32)")
cast.bug("int16_is_symmetric", "extreme_values", "clip(low,", "clip(max(low, -high),")
