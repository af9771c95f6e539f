import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armnn_py as ann
from armnn_py import PadDescriptor as Descriptor
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check
from tests.support.models import onnx_model, run_model, workloads_run

all_modes = pytest.mark.parametrize("mode", list(ann.PaddingMode))
TYPES = [data_type for data_type in ann.DataType if data_type is not ann.DataType.FLOAT64]


def counting(*shape, dtype=np.float32):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) * 7 % 120
    return (values % 3 if dtype == np.bool_ else values).astype(dtype)


def check_exactly(params, x):
    return check(params, x, tolerance=0)[0]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("constant", [9, 9, 1, 2, 3, 9, 9, 9, 9]),
        ("reflect", [3, 2, 1, 2, 3, 2, 1, 2, 3]),
        ("symmetric", [2, 1, 1, 2, 3, 3, 2, 1, 1]),
        ("edge", [1, 1, 1, 2, 3, 3, 3, 3, 3]),
        ("wrap", [2, 3, 1, 2, 3, 1, 2, 3, 1]),
    ],
)
def test_known_values(mode, expected):
    assert ann.ops.pad([1, 2, 3], [(2, 4)], mode, value=9).tolist() == expected


@all_modes
def test_a_long_axis_and_many_small_planes(mode):
    check_exactly(Descriptor(padding=[(0, 0), (-3, 40)], mode=mode), counting(2, 9000))
    check_exactly(Descriptor(padding=[(0, 0), (1, 2), (2, 1)], mode=mode), counting(20, 3, 5))


def test_a_long_axis_backwards():
    x = sample(2, 20000, 3)
    for step in (-1, -3):
        [y] = check(ann.SliceDescriptor(begin=[-5], end=[7], strides=step, axes=[1]), x, tolerance=0)
        np.testing.assert_array_equal(y, x[:, -5:7:step])


@all_modes
@pytest.mark.parametrize("data_type", TYPES)
def test_types(mode, data_type):
    params = Descriptor(padding=((1, 0), (2, 1), (3, 2)), mode=mode, value=1)
    check_exactly(params, counting(2, 4, 19, dtype=data_type.dtype))


@pytest.mark.parametrize("mode", ["constant", "reflect", "wrap"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.uint8])
def test_row_lengths_around_each_vector(mode, dtype):
    for length in (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 300):
        check_exactly(Descriptor(padding=((0, 0), (3, 2)), mode=mode), counting(2, length, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_block_sizes_around_each_chunk(dtype):
    for block in (2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130):
        check_exactly(Descriptor(padding=((2, 2), (0, 0)), mode="reflect"), counting(4, block, dtype=dtype))


@all_modes
@pytest.mark.parametrize("size", [1, 2, 3])
def test_amounts_beyond_the_size(mode, size):
    check_exactly(Descriptor(padding=((7, 11),), mode=mode), counting(size) + 1)


@all_modes
@pytest.mark.parametrize("padding", [((-1, -2), (0, -3)), ((-2, 3), (4, -1)), ((0, 0), (-2, 2)), ((0, -1), (0, 0))])
def test_negative_amounts_remove_first(mode, padding):
    check_exactly(Descriptor(padding=padding, mode=mode, value=-1), counting(5, 6))


@pytest.mark.parametrize(
    ("shape", "padding"),
    [
        ((), ()),
        ((3, 4), ((0, 0), (0, 0))),
        ((0, 3), ((1, 1), (0, 0))),
        ((3, 0), ((1, 0), (2, 1))),
        ((0, 3), ((0, 0), (1, 1))),
        ((2, 3), ((0, 0), (-3, 2))),
        ((2, 3), ((-1, -1), (1, 1))),
    ],
)
def test_empty_tensors_and_no_padding(shape, padding):
    check_exactly(Descriptor(padding=padding, value=5), counting(*shape))


@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_rows_shared_among_threads(mode):
    check_exactly(Descriptor(padding=((1, 1), (0, 2), (3, 3), (3, 3)), mode=mode, value=2), sample(2, 3, 70, 90))


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        (np.int64, 2**62 + 1, 2**62 + 1),
        (np.uint64, 2**63 - 1, 2**63 - 1),
        (np.int8, -128.0, -128),
        (np.bool_, True, True),
        (np.float32, -np.inf, -np.inf),
        (np.float32, np.nan, np.nan),
        (np.float16, 65519, 65504),
    ],
)
def test_extreme_values(dtype, value, stored):
    y = check_exactly(Descriptor(padding=((1, 0),), value=value), np.zeros(2, dtype))
    np.testing.assert_array_equal(y, np.array([stored, 0, 0], dtype))


@pytest.mark.parametrize(("value", "stored"), [(0, 100), (1.25, 103), (-1e9, 0)])
def test_a_quantised_tensor_is_padded_with_the_real_value(value, stored):
    info = ann.TensorInfo((2,), "uint8", quantization=ann.Quantization(0.5, 100))
    y = check_exactly(Descriptor(padding=((1, 0),), value=value), ann.TensorHandle(np.uint8([7, 8]), info))
    assert y.tolist() == [stored, 7, 8]


@given(st.data())
def test_random_shapes(data):
    shape = data.draw(st.lists(st.integers(2, 9), min_size=1, max_size=4))
    padding = [data.draw(st.tuples(st.integers(-1, 4), st.integers(0, 4))) for _ in shape]
    params = Descriptor(padding=padding, mode=data.draw(st.sampled_from(ann.PaddingMode)), value=1)
    check_exactly(params, counting(*shape, dtype=data.draw(st.sampled_from(TYPES)).dtype))


def test_follows_a_channels_last_neighbour():
    text = """g (float[1,4,5,3] x) => (float[1,6,8,3] y) {
        first = Transpose<perm=[0,3,1,2]>(x)
        padded = Pad<mode="edge">(first, pads)
        y = Transpose<perm=[0,2,3,1]>(padded)
    }"""
    model, x = onnx_model(text, pads=[0, 0, 1, 2, 0, 0, 1, 1]), sample(1, 4, 5, 3)
    np.testing.assert_array_equal(run_model(model, {"x": x})["y"], np.pad(x, [(0, 0), (1, 1), (2, 1), (0, 0)], "edge"))
    assert workloads_run(ann.load(model), {"x": x}) == ["Pad"]


BYTES = ann.TensorInfo((2,), "uint8")


@pytest.mark.parametrize(
    ("params", "data", "output", "reason"),
    [
        (Descriptor(padding=((1, 1),)), (2, 3), (4, 3), "padding is.*expected 2 items"),
        (Descriptor(padding=((-2, -1),)), (2,), (0,), "removes more than the axis's 2"),
        (Descriptor(padding=((-3, 5),)), (2,), (4,), "removes more"),
        (Descriptor(padding=((1, 0),), mode="edge"), (0,), (1,), "nothing to repeat"),
        (Descriptor(padding=((-2, 1),), mode="wrap"), (2,), (1,), "nothing to repeat"),
        (Descriptor(padding=((1, 1),)), (2,), (5,), r"output 0 has shape \(5,\)"),
        (Descriptor(padding=((2**62, 2**62),)), (2,), (2,), "beyond 2"),
        *((Descriptor(padding=((0, 0),), value=v), BYTES, BYTES, "cannot hold") for v in (256, -1, 0.5, np.nan)),
    ],
)
def test_refusals(params, data, output, reason):
    assert_refused(params, [data], [output], reason)
