import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import ActivationDescriptor as Descriptor
from armnn_py.testing import assert_refused, run_case, sample
from tests.support.accuracy import ACCURACY, EDGES, errors, floats_between
from tests.support.bits import check, same_bits

every_function = pytest.mark.parametrize("function", [function.name for function in ann.ActivationFunction])


@every_function
def test_accuracy_over_all_floats(function):
    x = np.concatenate([floats_between(0, 2**32, 1_048_573), sample(2000, spread=2), sample(500, spread=60), EDGES])
    params = Descriptor(function=function)
    [y] = same_bits(lambda isa, threads: run_case(ann.CpuAcc, params, x, isa=isa, threads=threads))
    found = errors(function, x, y)
    assert found.max() <= ACCURACY[function].ulp, f"at {x[found.argmax()]!r}"


@pytest.mark.parametrize(
    "function", ["tanh", "expm1", "log1p", "sin", "tan", "asin", "atan", "sinh", "asinh", "atanh", "softsign"]
)
def test_odd_functions_keep_zeros_and_denormals(function):
    x = np.array([0.0, -0.0, 1e-45, -1e-45, 1e-40, -1e-40], np.float32)
    assert ann.ops.activation(x, function).tobytes() == x.tobytes()


def test_rounding_keeps_the_sign_of_zero_and_ties_go_to_even():
    x = np.array([-2.5, -1.5, -0.5, -0.0, 0.5, 1.5, 2.5, 8388607.5], np.float32)
    for function, exact in (("round", np.rint), ("floor", np.floor), ("ceil", np.ceil)):
        assert check(Descriptor(function=function), x)[0].tobytes() == exact(x).tobytes()


@pytest.mark.parametrize(
    ("function", "a", "b"),
    [
        ("bounded_relu", 1.5, -0.25),
        ("bounded_relu", -1, 1),
        ("leaky_relu", -2, None),
        ("thresholded_relu", -0.3, None),
        ("linear", 3, -2),
        ("hard_sigmoid", 0.4, 0.1),
        ("tanh", 1.7, 0.6),
        ("elu", 0.3, None),
        ("selu", 2, 3),
        ("celu", 0.5, None),
        ("celu", -2, None),
        ("silu", 1.702, None),
        ("silu", -1, None),
        ("shrink", 1.5, 0.5),
    ],
)
def test_parameters(function, a, b):
    check(Descriptor(function=function, a=a, b=b), sample(300, spread=3))


@pytest.mark.parametrize("shape", [(), (0, 3), *((n,) for n in (1, 3, 4, 7, 8, 15, 16, 17, 1023, 1025)), (3, 20_001)])
def test_lengths_around_each_block(shape):
    check(Descriptor(function="leaky_relu"), sample(*shape))


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.parametrize("function", ["relu", "gelu", "exp"])
def test_sixteen_bit_floats(function, dtype):
    check(Descriptor(function=function), sample(5, 301, dtype=dtype))


@pytest.mark.parametrize("function", ["sin", "expm1"])
def test_a_lane_does_not_depend_on_its_neighbours(function):
    x = sample(64, spread=20)
    mixed = x.copy()
    mixed[::2] = 1e30
    assert (ann.ops.activation(mixed, function)[1::2] == ann.ops.activation(x, function)[1::2]).all()


def test_in_place():
    x = sample(3000)
    want = ann.ops.activation(x, "silu")
    assert (ann.ops.activation(x, "silu", out=x) == want).all()


@pytest.mark.parametrize(
    ("fields", "info", "match"),
    [
        ({"function": "relu", "a": 1}, (2,), "RELU has no parameter a"),
        ({"function": "elu", "a": np.nan}, (2,), "a of ELU is nan"),
        ({"function": "celu", "a": 0}, (2,), "a of CELU is 0"),
        ({"function": "relu"}, ann.TensorInfo((2,), "int32"), "data type int32"),
    ],
)
def test_refusals(fields, info, match):
    assert_refused(Descriptor(**fields), [info], [info], match)
