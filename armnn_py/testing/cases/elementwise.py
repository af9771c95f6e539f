import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from armnn_py.testing.buffers import awkward, sample
from armnn_py.testing.cases.common import DENORMAL, FLOATS, HALVES, STORAGE_TYPES, TAILS, make, whole
from armnn_py.testing.sweep import NAN_SPREADERS, Case, Cases, sweeps
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.elementwise.activation import fused_activation

_RELU, _ADD = make(ann.ActivationDescriptor, function="relu"), make(ann.ElementwiseBinaryDescriptor, operation="add")
_LESS = make(ann.ComparisonDescriptor, operation="less")
_WITH_TWO = ann.ElementwiseBinaryDescriptor, ann.ComparisonDescriptor, ann.PreluDescriptor, ann.WhereDescriptor
_ON_BITS = ("AND", "OR", "XOR", "SHIFT_LEFT", "SHIFT_RIGHT")


@NAN_SPREADERS.append
def _has_only_a_limit_at_infinity(params: Descriptor) -> bool:
    """The formula itself is ∞ · 0 or ∞ / ∞ there."""
    activation = params if isinstance(params, ann.ActivationDescriptor) else fused_activation(params)
    return bool(
        activation and activation.function.name in ("GELU", "GELU_TANH", "SILU", "HARD_SWISH", "MISH", "SOFTSIGN")
    )


def _of_two(x: Array, y: Array) -> Cases:
    yield Case(_ADD, x, y)
    yield Case(_LESS, x, y)
    yield Case(ann.WhereDescriptor(), sample(*y.shape, seed=2) > 0, x, y)
    if x.shape == np.broadcast_shapes(x.shape, y.shape):
        yield Case(ann.PreluDescriptor(), x, y)


@sweeps(ann.ActivationDescriptor, ann.CastDescriptor, *_WITH_TWO)
def tails() -> Cases:
    """Lengths around each vector size: the last elements need a shorter step. The longest is shared among threads."""
    for length in (0, *TAILS, 50_021):
        yield Case(_RELU, sample(length))
        yield Case(make(ann.CastDescriptor, data_type="int32"), sample(length, spread=50))
        yield from _of_two(sample(length), sample(length, seed=1))


@sweeps(*_WITH_TWO)
def broadcasting() -> Cases:
    """Either operand may have size 1 along an axis, or fewer axes, as in NumPy."""
    full = (2, 3, 5, 7)
    for shape in ((), (7,), (5, 1), (3, 1, 1), (2, 1, 5, 1)):
        yield from _of_two(sample(*full), sample(*shape))
        yield from _of_two(sample(*shape), sample(*full))
    yield from _of_two(sample(9, 1), sample(1, 17))


@sweeps(ann.ActivationDescriptor, *_WITH_TWO)
def halves() -> Cases:
    """The 16-bit floats are computed in float32 and rounded once."""
    for dtype in HALVES:
        yield Case(make(ann.ActivationDescriptor, function="sigmoid"), sample(3, 37, dtype=dtype))
        yield from _of_two(sample(3, 37, dtype=dtype), sample(37, dtype=dtype))


@sweeps(ann.ActivationDescriptor, ann.ElementwiseBinaryDescriptor, ann.PreluDescriptor)
def in_place() -> Cases:
    """The output is the first input's buffer: read each element before writing it, and only once."""
    x, y = sample(3, 37), sample(3, 37, seed=1)
    yield Case(make(ann.ActivationDescriptor, function="tanh"), x, in_place=True)
    yield Case(_ADD, x, y, in_place=True)
    yield Case(ann.PreluDescriptor(), x, y, in_place=True)


@sweeps(ann.ActivationDescriptor)
def functions() -> Cases:
    """Every function, also outside its domain, where the result is NaN."""
    x = np.concatenate([sample(40, spread=0.5), sample(41, spread=4)])
    return (Case(ann.ActivationDescriptor(function=function), x) for function in ann.ActivationFunction)


@sweeps(ann.ActivationDescriptor)
def edges() -> Cases:
    """Every function at the ends of its domain, at its thresholds, and at ties, which round to even."""
    x = np.array([0, 0.49999997, 0.5, 1, 1.5, 2.5, 3, 6], np.float32)
    return (Case(ann.ActivationDescriptor(function=f), np.concatenate([x, -x])) for f in ann.ActivationFunction)


@sweeps(ann.ActivationDescriptor, ann.ElementwiseBinaryDescriptor)
def signed_zeros() -> Cases:
    """A zero has the sign that IEEE 754 gives it, and minimum and maximum take −0 as below +0."""
    x = np.resize(np.array([0.0, -0.0, 0.25, -0.25, 0.0], np.float32), 19)
    for function in ("abs", "neg", "floor", "ceil", "round"):
        yield Case(make(ann.ActivationDescriptor, function=function), x, tolerance=0)
    for operation in ("mul", "div", "minimum", "maximum"):
        yield Case(make(ann.ElementwiseBinaryDescriptor, operation=operation), x[:, None].copy(), x, tolerance=0)


@sweeps(ann.ActivationDescriptor, ann.ElementwiseBinaryDescriptor, ann.PreluDescriptor)
def denormals() -> Cases:
    """Denormals are kept. A workload that flushes them must declare `keeps_denormals = False`."""
    x, y = sample(37, spread=DENORMAL), sample(37, seed=1, spread=DENORMAL)
    for function in ("relu", "bounded_relu", "leaky_relu", "linear", "abs", "neg"):
        yield Case(make(ann.ActivationDescriptor, function=function), x, judge="scaled")
    for operation, other in (("add", y), ("sub", y), ("maximum", y), ("minimum", y), ("mul", sample(37))):
        yield Case(make(ann.ElementwiseBinaryDescriptor, operation=operation), x, other, judge="scaled")
    yield Case(ann.PreluDescriptor(), x, sample(37), judge="scaled")


@sweeps(ann.ActivationDescriptor)
def parameters() -> Cases:
    """`a` and `b` replace a function's usual constants."""
    x = sample(67, spread=2)
    for function in ("bounded_relu", "linear", "hard_sigmoid", "tanh", "selu", "shrink"):
        yield Case(make(ann.ActivationDescriptor, function=function, a=1.5, b=0.25), x)
    for function in ("leaky_relu", "thresholded_relu", "elu", "celu", "silu"):
        yield Case(make(ann.ActivationDescriptor, function=function, a=0.3), x)


@sweeps(ann.ActivationDescriptor)
def large_inputs() -> Cases:
    """An exponential inside the formula overflows, though the result does not."""
    x = np.array([-1e4, -200, -90, -20, 20, 90, 200, 1e4], np.float32)
    for function in ("sigmoid", "tanh", "softplus", "silu", "gelu", "gelu_tanh", "elu", "mish"):
        yield Case(make(ann.ActivationDescriptor, function=function), x)


@sweeps(ann.ElementwiseBinaryDescriptor)
def operations() -> Cases:
    """Every operation, on floats and on integers, and a fused activation."""
    x, y = sample(67, spread=3), sample(67, seed=1)
    numbers, divisors = sample(67, spread=50, dtype="int32"), whole(67, dtype="int32") % 7
    for operation in ann.BinaryOperation:
        params = ann.ElementwiseBinaryDescriptor(operation=operation)
        if operation.name not in _ON_BITS:
            yield Case(params, np.abs(x) if operation is ann.BinaryOperation.POWER else x, y)
        if operation is not ann.BinaryOperation.SQUARED_DIFFERENCE:
            shifts = operation in (ann.BinaryOperation.SHIFT_LEFT, ann.BinaryOperation.SHIFT_RIGHT)
            yield Case(params, *(z.astype("uint32") if shifts else z for z in (numbers, divisors)))
    yield Case(make(ann.ElementwiseBinaryDescriptor, operation="sub", activation="relu"), x, y)


@sweeps(ann.ElementwiseBinaryDescriptor, ann.ComparisonDescriptor)
def special_values() -> Cases:
    """Minimum and maximum propagate NaN, only NOT_EQUAL is true of it, and integers wrap around."""
    for dtype in ("float32", "int8", "int64"):
        x, y = awkward(dtype)[:, None].copy(), awkward(dtype)
        for name in ("minimum", "maximum", "sub"):
            yield Case(make(ann.ElementwiseBinaryDescriptor, operation=name), x, y)
        for operation in ann.ComparisonOperation:
            yield Case(ann.ComparisonDescriptor(operation=operation), x, y)


@sweeps(ann.WhereDescriptor)
def types() -> Cases:
    """Elements of each size."""
    for dtype in STORAGE_TYPES:
        yield Case(ann.WhereDescriptor(), sample(37) > 0, whole(37, dtype=dtype), whole(37, dtype=dtype, seed=1))


@sweeps(ann.CastDescriptor)
def conversions() -> Cases:
    """Floats become integers towards zero, saturating, and NaN gives 0. Integers wrap around."""
    for source in ("float32", "float16", "int32", "uint8", "bool"):
        for target in (*FLOATS, "int8", "uint8", "int32", "int64", "bool"):
            yield Case(make(ann.CastDescriptor, data_type=np.dtype(target).name), awkward(source))
