import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check


def dense(rows, depth, columns, dtype=np.float32):
    weights = sample(columns, depth, seed=1, spread=max(depth, 1) ** -0.5, dtype=dtype)
    return sample(rows, depth, dtype=dtype), weights, sample(columns, seed=2, dtype=dtype)


@pytest.mark.parametrize("columns", [1, 4, 7, 9, 16, 17, 32, 47, 64, 65, 113, 131])
def test_every_tile_shape(columns):
    for rows in (1, 2, 3, 4, 5, 6, 7, 8, 13):
        check(FullyConnectedDescriptor(), *dense(rows, 7, columns))


@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [(9, 129, 65), (9, 257, 20), (9, 700, 3), (361, 5, 18), (1, 600, 260), (100, 40, 130), (7, 1100, 275)],
)
def test_blocks_and_threads_with_residual_and_activation(rows, depth, columns):
    for activation in ("relu", "tanh"):
        params = FullyConnectedDescriptor(residual=True, activation=activation)
        check(params, *dense(rows, depth, columns), sample(rows, columns, seed=3))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_leading_axes_untransposed_weights_and_types(dtype):
    x, weights, _ = dense(6, 9, 19, dtype)
    constant = ann.TensorHandle(weights.T.copy(), constant=True)
    check(FullyConnectedDescriptor(transpose_weights=False), x.reshape(2, 3, 9), constant)


def test_no_features_gives_the_bias():
    x, weights, bias = dense(2, 0, 3)
    np.testing.assert_array_equal(check(FullyConnectedDescriptor(), x, weights, bias)[0], [bias, bias])


def test_a_row_has_the_same_bits_alone_and_in_a_batch():
    x, weights, bias = dense(20, 300, 140)
    together = ann.ops.fully_connected(x, weights, bias)
    np.testing.assert_array_equal(ann.ops.fully_connected(x[7], weights, bias), together[7])


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 4), (4, 5)),
        ((2, 3, 7, 4), (2, 3, 4, 18)),
        ((2, 3, 7, 4), (2, 1, 4, 5)),
        ((2, 1, 7, 4), (3, 4, 5)),
        ((7, 4), (3, 4, 5)),
        ((2, 3, 1, 4), (4, 1)),
        ((2, 3, 0), (2, 0, 4)),
        ((0, 3, 2), (2, 4)),
    ],
)
@pytest.mark.parametrize(("transpose_x", "transpose_y"), [(False, False), (True, False), (False, True)])
def test_batches_broadcast(left, right, transpose_x, transpose_y):
    x, y = sample(*left), sample(*right, seed=1)
    params = BatchMatMulDescriptor(transpose_x=transpose_x, transpose_y=transpose_y)
    check(params, x.mT.copy() if transpose_x else x, y.mT.copy() if transpose_y else y)


@pytest.mark.parametrize(("left", "right"), [((4,), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))])
def test_vectors(left, right):
    x, y = sample(*left), sample(*right, seed=1)
    assert check(BatchMatMulDescriptor(), x, y)[0].shape == ann.ops.batch_mat_mul(x, y).shape == (x @ y).shape


@pytest.mark.parametrize(
    ("params", "inputs", "reason"),
    [
        (FullyConnectedDescriptor(), [(2, 3), (3, 4)], "has 3 features, but the weights .* take 4"),
        (FullyConnectedDescriptor(), [(2, 3), (4, 3), (3,)], r"the bias has shape \(3,\); expected \(4,\)"),
        (FullyConnectedDescriptor(residual=True), [(2, 3), (4, 3)], "number of inputs is 2; expected 3 or 4"),
        (FullyConnectedDescriptor(residual=True), [(2, 3), (4, 3), (4,)], "the residual has shape"),
        (BatchMatMulDescriptor(), [(2, 3), (4, 3)], "cannot be multiplied"),
        (BatchMatMulDescriptor(), [(2, 2, 3), (3, 3, 4)], "do not broadcast"),
        (BatchMatMulDescriptor(transpose_y=True), [(2, 3), (3,)], "input 1 has rank 1"),
    ],
)
def test_refusals(params, inputs, reason):
    assert_refused(params, inputs, [(2, 4)], reason)
