"""Tensors of more than 2^31 elements. The system maps zeros that are only read to one page, so most cost no memory."""

import os

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.system.target import usable_memory
from tests.support.models import onnx_model

pytestmark = [pytest.mark.host_only, pytest.mark.skipif(usable_memory() < 12 * 2**30, reason="needs 12 GB")]

ROWS, COLUMNS = 2**15 + 1, 2**16


def run(body, dtype="float32", **constants):
    x = np.zeros((1, 1, ROWS, COLUMNS), dtype)
    x[0, 0, -1, -1], x[0, 0, -1, 0] = 5, 3
    graph = f"g ({dtype.removesuffix('32')}[1, 1, H, W] x) => (float[] y) {{ {body} }}"
    return ann.load(onnx_model(graph, **constants)).run({"x": x})["y"].ravel()


@pytest.mark.parametrize(
    ("body", "constants", "last"),
    [
        ("y = ReduceSum(x)", {}, 8),
        ("f = Reshape(x, s) y = ArgMax(f)", {"s": [-1]}, ROWS * COLUMNS - 1),
        ("f = Reshape(x, s) y = Gather(f, i)", {"s": [-1], "i": [2**31]}, 3),
        ("y = Slice(x, a, b, c)", {"a": [-1], "b": [COLUMNS], "c": [3]}, 5),
        ("y = MaxPool<kernel_shape = [1, 2], strides = [1024, 32767]>(x)", {}, 5),
        ("y = Conv<strides = [1024, 65535]>(x, w)", {"w": np.float32([[[[2]]]])}, 10),
        (
            'y = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, , , s)',
            {"s": [1, 1, 2, 2]},
            5,
        ),
    ],
    ids=["sum", "argmax", "gather", "slice", "pooling", "convolution", "resize"],
)
def test_reading(body, constants, last):
    assert run(body, **constants)[-1] == last


@pytest.mark.skipif("ARMNN_PY_LONG" not in os.environ, reason="writes gigabytes; set ARMNN_PY_LONG")
@pytest.mark.parametrize(
    ("body", "dtype", "constants", "first_of_last_row"),
    [
        ("y = Add(x, x)", "uint8", {}, (2**31, 6)),
        ("y = Transpose(x)", "uint8", {}, (ROWS - 1, 3)),
        ("y = Pad(x, p)", "uint8", {"p": [0, 0, 1, 0, 0, 0, 0, 0]}, (2**31 + COLUMNS, 3)),
        ("y = Neg(x)", "float16", {}, (2**31, -3)),
        ("y = InstanceNormalization(x, s, b)", "float16", {"s": np.float16([1]), "b": np.float16([0])}, (2**31, 948)),
    ],
    ids=["add", "transpose", "pad", "negate", "instance_norm"],
)
def test_writing(body, dtype, constants, first_of_last_row):
    y, (index, value) = run(body, dtype, **constants), first_of_last_row
    assert y[index - 1 : index + 2].tolist() == pytest.approx([0, value, 0], rel=1e-3, abs=1e-3)
    assert y[-1] == pytest.approx(value * 5 / 3, rel=1e-3)
