"""Dense layers whose weights stay in 16 bits or in codes. The sweeps have their shapes; these tests have their bits."""

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.testing import sample
from armnn_py.testing.cases.common import constant
from tests.support.bits import check, same_bits


def packed(steps, bits):
    fields = steps.reshape(len(steps), -1, 8 // bits).astype(int)
    return (fields << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


def coded(columns, blocks, size, bits):
    """The codes one by one and packed, the scales and the zero points."""
    random = np.random.default_rng(bits)
    steps, zeros = (random.integers(0, 2**bits, (columns, blocks, count)) for count in (size, 1))
    return steps, packed(steps, bits).reshape(columns, blocks, -1), sample(columns, blocks), zeros[..., 0]


def n_bits(*arguments, **options):
    return same_bits(lambda isa, threads: [ops.mat_mul_n_bits(*arguments, **options, isa=isa, threads=threads)])[0]


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 20])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_widening_gives_the_bits_of_the_float_weights(bits, rows):
    (steps, codes, scales, zeros), x, bias = coded(83, 5, 32, bits), sample(rows, 150), sample(83)
    weights = ((steps - zeros[..., None]).astype(np.float32) * scales[..., None]).reshape(83, -1)[:, :150]
    y = n_bits(x, codes, scales, zeros.astype(np.uint8), bias, bits=bits)
    np.testing.assert_array_equal(y, ops.fully_connected(x, weights, bias))


def by_the_definition(x, steps, scales, zeros):
    y = np.zeros((len(x), len(steps)), np.float32)
    for block, a in enumerate(x.reshape(len(x), -1, steps.shape[2]).swapaxes(0, 1)):
        peaks = abs(a).max(1, keepdims=True)
        sums = np.rint(a * (np.float32(127) / peaks)).astype(int) @ (steps[:, block] - zeros[:, block, None]).T
        factors = peaks / np.float32(127) * scales[:, block]
        y = (sums.astype(np.float32).astype(np.longdouble) * factors + y).astype(np.float32)
    return y


@pytest.mark.parametrize("size", [16, 32, 128])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_a_quantised_input_follows_the_definition_to_the_bit(bits, size):
    (steps, codes, scales, zeros), x = coded(35, 3, size, bits), sample(15, 3 * size)
    # The largest sums, which would saturate 16 bits, and ties.
    x[0], x[1], x[2, :5] = 1, -1, [127, 0.5, 1.5, 2.5, -0.5]
    steps[0], codes[0] = 2**bits - 1, 255
    options = {"bits": bits, "block_size": size, "quantize_input": True}
    for given, meant in ((zeros.astype(np.uint8), zeros), (None, zeros * 0 + 2 ** (bits - 1))):
        y = n_bits(x, codes, scales, given, **options)
        np.testing.assert_array_equal(y, by_the_definition(x, steps, scales, meant))
        np.testing.assert_array_equal(n_bits(x[4:5], codes, scales, given, **options), y[4:5])


@pytest.mark.parametrize("value", [0, -0.0, 1e-45, 2.0**-121, np.inf, -np.inf, np.nan])
def test_a_tiny_block_counts_as_zeros_and_one_that_is_not_finite_gives_nan(value):
    (_, codes, scales, _), x = coded(19, 2, 32, 4), sample(3, 64)
    x[1, 32:] = 0
    without = n_bits(x, codes, scales, quantize_input=True)
    x[1, 40], without[1] = value, without[1] if np.isfinite(value) else np.nan
    np.testing.assert_array_equal(n_bits(x, codes, scales, quantize_input=True), without)


@pytest.mark.parametrize("rows", [1, 3, 9])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_16_bit_weights_have_the_bits_of_float32(is_transposed, dtype, rows):
    x, weights = sample(rows, 270), sample(251, 270, dtype=dtype, spread=0.1)
    weights[0, :2] = 6e-8, -0.0
    expected = ops.fully_connected(x, weights.astype(np.float32))
    params, weights = (
        ann.FullyConnectedDescriptor(transpose_weights=is_transposed),
        weights if is_transposed else weights.T,
    )
    for given in (weights.copy(), constant(weights.copy()), constant(weights.astype(np.float32, order="C"))):
        np.testing.assert_array_equal(check(params, x, given)[0], expected)


def held_bytes(weights):
    network = ann.Network()
    network.add_output(
        "y", network.add_layer(ann.FullyConnectedDescriptor(), network.add_input("x", (1, 256)), weights)
    )
    return ann.Model(network).compiled.runner.program.native.constant_bytes


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_float32_weights_are_narrowed_only_if_nothing_is_lost(dtype):
    weights = sample(512, 256, dtype=dtype).astype(np.float32)
    assert held_bytes(weights) == weights.nbytes // 2
    for odd in (1 + 2**-23, *([2**-25, 65536] if dtype is np.float16 else [1 + 2**-8 + 2**-12])):
        weights[-1, -1] = odd
        assert held_bytes(weights) == weights.nbytes


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64"])
def test_a_gate_multiplies_the_sums(dtype):
    x, weights, bias, gate = (sample(*shape, dtype=dtype) for shape in ((7, 20), (35, 20), (35,), (7, 35)))
    [y] = check(ann.FullyConnectedDescriptor(residual=True, gated=True), x, weights, bias, gate)
    np.testing.assert_allclose(y, (x.astype(float) @ weights.T + bias) * gate, 2e-3, 1e-5)
