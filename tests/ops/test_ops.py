"""What all of `ops` shares: forgiving inputs, `out=` and the cache."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import DataType, InvalidArgumentError, ops
from armnn_py.tensor.conform import conform
from armnn_py.testing import sample


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
    "big-endian": lambda x: x.astype(">f4"),
    "big-endian float64": lambda x: np.asfortranarray(x, ">f8"),
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "memoryview": memoryview,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_gives_the_same_bits_and_is_left_alone(form):
    x, weights, bias = sample(1, 2, 4, 5), sample(3, 2, 2, 2), sample(3)
    given = [form(tensor) for tensor in (x, weights, bias)]
    writeable = [np.asarray(tensor).flags.writeable for tensor in given]
    np.testing.assert_array_equal(ops.convolution(*given), ops.convolution(x, weights, bias), strict=True)
    np.testing.assert_array_equal(ops.instance_norm(given[0]), ops.instance_norm(x), strict=True)
    for tensor, original in zip(given, (x, weights, bias)):
        np.testing.assert_array_equal(tensor, original)
    assert [np.asarray(tensor).flags.writeable for tensor in given] == writeable


def test_nothing_is_cached_by_an_arrays_identity():
    x, weights = sample(1, 2, 5), sample(3, 2, 2)
    first = ops.convolution(x, weights)
    weights *= 2
    second = ops.convolution(x, weights)
    np.testing.assert_array_equal(second, 2 * first)
    assert not np.shares_memory(first, second)


def test_out():
    x = sample(1, 2, 9)
    expected, out = ops.instance_norm(x), np.empty_like(x)
    assert ops.instance_norm(x, out=out) is out
    assert ops.instance_norm(x, out=x) is x
    np.testing.assert_array_equal([out, x], [expected, expected])
    for unusable in (np.zeros(x.shape), np.zeros((2, 9), np.float32), read_only(x), np.asfortranarray(x), []):
        with pytest.raises(InvalidArgumentError, match="output 0"):
            ops.instance_norm(x, out=unusable)


@pytest.mark.parametrize("number", [2, 2.0, np.float16(2), np.array(2.0)])
def test_a_number_in_any_form(number):
    assert ops.instance_norm([[[1, 3]]], gamma=number).tolist() == [[[-2, 2]]]


@pytest.mark.parametrize("x", [None, "text", [[1], [2, 3]], {}, np.zeros((1, 1, 2), complex), [[[2**70]]]])
def test_what_is_no_array_of_numbers(x):
    with pytest.raises(InvalidArgumentError, match=r"^x: "):
        ops.instance_norm(x)


def test_errors_name_the_workload():
    with pytest.raises(ann.ArmnnError, match=r"NeonInstanceNormalizationWorkload: .*rank 1"):
        ops.instance_norm([1.0])


def test_an_array_that_fits_is_not_copied():
    x = sample(3)
    assert conform(x) is conform(x, DataType.FLOAT32) is x


def test_integers_convert_only_without_loss():
    np.testing.assert_array_equal(conform(np.array([0, 255]), DataType.UINT8), np.uint8([0, 255]), strict=True)
    assert conform([], DataType.INT64).dtype == np.int64
    for value, wanted, message in [
        ([-1, 3], DataType.UINT8, "from -1 to 3, beyond uint8"),
        (np.uint64([2**63]), DataType.INT64, "beyond int64"),
        ([1.5], DataType.INT32, "float64; expected int32"),
        (np.uint8([1]), DataType.FLOAT32, "uint8; expected float32"),
        (np.float32([1]), DataType.BOOL, "float32; expected bool"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            conform(value, wanted)


def test_narrowing_ignores_numpys_error_settings():
    with np.errstate(all="raise"):
        assert conform(np.array([np.inf, 1e-300])).tolist() == [np.inf, 0]


def test_a_finite_value_never_becomes_infinite():
    half, network = np.zeros(2, np.float16), ann.Network()
    network.add_output("y", network.add_input("level", [2], "float16"))
    for attempt, message in [
        (lambda: ann.Model(network).run({"level": np.float32([1, 1e5])}), "input 'level': the value 100000 is beyond"),
        (lambda: ops.activation(np.array([np.inf, -1e39]), "relu"), r"x: the value -1e\+39 is beyond float32"),
        (lambda: ops.elementwise_binary(half, 70_000, "add"), "right: .* ends at ±65504"),
        (lambda: network.add_constant(np.float32([3.4e38]), "bfloat16"), "beyond bfloat16"),
        (lambda: ops.pad(half, [(1, 1)], value=-1e9), "value is .* float16 cannot hold"),
        (lambda: ops.activation(half, "linear", a=1e39), "a of LINEAR .* float32 cannot hold"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            attempt()
    assert conform([65519, -np.inf], DataType.FLOAT16).tolist() == [65504, -np.inf]
