"""MaxPool's indices, MaxUnpool, Col2Im and DeformConv."""

import numpy as np
import pytest

from armnn_py.testing import sample
from tests.support.models import run_onnxruntime
from tests.support.nodes import check_nodes, check_refused, run_reference

POOLS = [
    ((9,), "kernel_shape = [3], strides = [2], pads = [1, 2]"),
    ((7, 8), "kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1"),
    ((7, 8), "kernel_shape = [2, 3], dilations = [3, 2], pads = [1, 0, 1, 2]"),
    ((7, 8), 'kernel_shape = [3, 2], strides = [2, 1], auto_pad = "SAME_LOWER"'),
    ((4, 5, 6), "kernel_shape = [2, 2, 3], strides = [1, 2, 2]"),
]


@pytest.mark.host_only
@pytest.mark.parametrize(("sizes", "window"), POOLS)
@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_indices_equal_onnxruntime(sizes, window, order, dtype):
    x = np.rint(sample(2, 3, *sizes) * 2).astype(dtype)
    check_nodes(f"y, i = MaxPool <{window}, storage_order = {order}> (x)", {"x": x}, run_onnxruntime)


def test_an_index_names_the_value_that_was_pooled():
    x = np.float32([[[-np.inf, -np.inf, 1, np.nan, np.nan, 2]]])
    y, i = check_nodes("y, i = MaxPool <kernel_shape = [2], strides = [2], pads = [2, 0]> (x)", {"x": x})
    assert i.ravel().tolist() == [-1, 0, 3, 4]
    np.testing.assert_array_equal(y.ravel()[1:], x.ravel()[[0, 3, 4]])


@pytest.mark.parametrize("batch", [0, 2])
@pytest.mark.parametrize("shape", ["", ", s"])
def test_unpooling_puts_the_maxima_back(batch, shape):
    window, x = "kernel_shape = [2, 3], strides = [2, 2]", sample(batch, 30, 16 + bool(shape), 19)
    body = f"s = Shape(x) p, i = MaxPool <{window}> (x)\n y = MaxUnpool <{window}> (p, i {shape})"
    [y] = check_nodes(body, {"x": x})
    pooled, indices = check_nodes(f"p, i = MaxPool <{window}> (x)", {"x": x})
    np.testing.assert_array_equal(y, np.where(np.isin(np.arange(x.size), indices).reshape(x.shape), x, 0))
    np.testing.assert_array_equal(y.ravel()[indices], pooled)


@pytest.mark.parametrize("index", [-1, 2])
def test_unpooling_outside_the_output_is_refused(index):
    inputs = {"x": sample(1, 1, 1), "i": np.int64([[[index]]])}
    check_refused("expected 0 to 1", "y = MaxUnpool <kernel_shape = [2]> (x, i)", inputs)


def test_unpooling_into_too_many_elements_is_refused():
    inputs = {"x": sample(1, 4, 2), "i": np.zeros((1, 4, 2), int)}
    check_refused("int64|max_memory", f"y = MaxUnpool <kernel_shape = [{2**62}]> (x, i)", inputs)


def test_a_mean_does_not_count_its_overhang_and_a_dilated_one_is_refused():
    window = "kernel_shape = [3], strides = [2], dilations = [{}], ceil_mode = 1, count_include_pad = 1"
    body, inputs = f"y = AveragePool <{window}> (x)", {"x": np.ones((1, 1, 8), np.float32)}
    [y] = check_nodes(body.format(1), inputs, tolerance=1e-6)
    np.testing.assert_allclose(y.ravel(), [1] * 4)
    check_refused("the divisor is ambiguous", body.format(2), inputs)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("image", "block", "windows", "attributes"),
    [
        ([9], [3], 7, ""),
        ([6, 7], [2, 3], 12, "<strides = [2, 2], pads = [1, 0, 1, 1]>"),
        ([6, 7], [2, 3], 9, "<dilations = [3, 2]>"),
        ([3, 4, 5], [2, 1, 3], 24, ""),
    ],
)
def test_col2im_equals_onnxruntime(image, block, windows, attributes):
    inputs, body = {"x": sample(2, 3 * np.prod(block), windows)}, f"y = Col2Im {attributes} (x, image, block)"
    check_nodes(body, inputs, run_onnxruntime, tolerance=1e-6, image=image, block=block)


def test_col2im_with_sizes_from_the_data():
    body = "image = Reshape(i, two) block = Reshape(b, two)\n y = Col2Im(x, image, block)"
    inputs = {"x": sample(1, 8, 6), "i": np.int64([3, 4]), "b": np.int64([2, 2])}
    check_nodes(body, inputs, run_reference, tolerance=1e-6, two=[2])
    assert check_nodes(body, {**inputs, "x": sample(0, 8, 6)}, two=[2])[0].shape == (0, 2, 3, 4)


@pytest.mark.parametrize(
    ("message", "image", "block"),
    [
        ("has shape", [5], [2]),
        ("has shape", [5], [3]),
        ("at least 1", [2], [0]),
        ("sizes", [-1], [2]),
        ("larger", [1], [2]),
    ],
)
def test_columns_that_do_not_fit_are_refused(message, image, block):
    check_refused(message, "y = Col2Im(x, image, block)", {"x": sample(1, 4, 3)}, image=image, block=block)


def deformed(batch, group, offset_group, outputs):
    return {
        "x": sample(batch, 6, 5, 6),
        "o": sample(batch, offset_group * 12, *outputs, spread=2),
        "m": sample(batch, offset_group * 6, *outputs),
    }, {"w": sample(6, 6 // group, 2, 3), "b": sample(6)}


@pytest.mark.host_only
@pytest.mark.parametrize(("group", "offset_group"), [(1, 1), (2, 1), (1, 3), (2, 3), (6, 6)])
@pytest.mark.parametrize(
    ("window", "outputs", "operands"),
    [("", (4, 4), ""), (", strides = [2, 1], dilations = [1, 2], pads = [1, 0, 2, 1]", (4, 3), ", b, m")],
)
def test_deform_conv_equals_onnxruntime(group, offset_group, window, outputs, operands):
    inputs, constants = deformed(2, group, offset_group, outputs)
    body = f"y = DeformConv <group = {group}, offset_group = {offset_group} {window}> (x, w, o {operands})"
    check_nodes(body, inputs, run_onnxruntime, tolerance=2e-5, **constants)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("batch", [0, 2])
def test_without_offsets_it_is_a_convolution(rank, batch):
    inputs = {"x": sample(batch, 2, *[4] * rank), "w": sample(3, 2, *[2] * rank)}
    inputs["o"] = np.zeros((batch, rank * 2**rank, *[3] * rank), np.float32)
    [y], [want] = (check_nodes(f"y = {call}", inputs, tolerance=1e-5) for call in ("DeformConv(x, w, o)", "Conv(x, w)"))
    np.testing.assert_allclose(y, want, atol=1e-5)


def test_offsets_far_outside_read_zeros():
    inputs, constants = deformed(1, 1, 1, (4, 4))
    inputs["o"] = np.copysign(np.float32(1e30), inputs["o"])
    assert not check_nodes("y = DeformConv(x, w, o)", inputs, **constants)[0].any()


@pytest.mark.parametrize(
    ("message", "attribute"),
    [("offset has shape", "offset_group = 2"), ("channels", "group = 2"), ("1 or more", "offset_group = 0")],
)
def test_groups_that_do_not_fit_are_refused(message, attribute):
    inputs, constants = deformed(1, 1, 1, (4, 4))
    check_refused(message, f"y = DeformConv <{attribute}> (x, w, o)", inputs, **constants)
