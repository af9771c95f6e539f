"""Quantised sums at and beyond the ends of int32."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import run_case
from tests.support.bits import check
from tests.support.models import run_model
from tests.support.quantized import ROUNDINGS, handle, stored_as

# Each descriptor, and the shapes of its data and weights for one output.
LAYERS = {
    ann.FullyConnectedDescriptor: [(1, -1), (1, -1)],
    ann.BatchMatMulDescriptor: [(1, -1), (-1, 1)],
    ann.ConvolutionDescriptor: [(1, -1, 1), (1, -1, 1)],
    ann.TransposeConvolutionDescriptor: [(1, -1, 1), (1, -1, 1)],
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("kind", LAYERS)
def test_sums_beyond_32_bits_are_exact(kind, rounding):
    x, w = (np.full(140000, value, np.int8).reshape(shape) for value, shape in zip((127, -128), LAYERS[kind]))
    output = stored_as("int8", 2**27, shape=[1] * x.ndim)
    [got] = check(kind(rounding=rounding), handle(x, 1, -128), handle(w, 1, 127), outputs=[output])
    assert got.item() == round(-255 * 255 * 140000 / 2**27)


def dense(bias, weights, rounding="armnn"):
    network, steps = ann.Network(), ann.Quantization(1)
    x = network.add_input("x", (1, weights.shape[1]), "uint8", quantization=steps)
    constants = network.add_constant(weights, quantization=steps), np.int32(bias)
    params = ann.FullyConnectedDescriptor(rounding=rounding)
    network.add_output("y", network.add_layer(params, x, *constants, like=stored_as("int8", 2**25)))
    return network, {"x": np.full((1, weights.shape[1]), 255, np.uint8)}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_a_constant_bias_at_the_limit_is_exact(rounding):
    weights = np.int8([[127], [-127]]).repeat(1000, 1)
    assert run_model(*dense([2**31 - 1, -(2**31)], weights, rounding))["y"].tolist() == [[65, -65]]


@pytest.mark.parametrize(("bias", "weights"), [(0, np.full((1, 80000), 100)), (2**31 - 1 - 255 * 7, [[7, -9]])])
def test_weights_that_bound_their_sums_keep_the_kernel(bias, weights):
    network, inputs = dense([bias], np.int8(weights))
    with ann.Profiler() as profiler:
        assert ann.Model(network).run(inputs)["y"].item() == round((bias + 255 * int(np.sum(weights))) / 2**25)
    assert "int8" in profiler.events[0].kernel


def test_a_bias_at_the_limit_that_comes_with_the_run_is_refused():
    x, outputs = handle(np.int8([[127]]), 1), [stored_as("int8", 2**25, shape=(1, 1))]
    assert check(ann.FullyConnectedDescriptor(), x, x, np.int32([2**31 - 1 - 127**2]), outputs=outputs)[0] == 64
    with pytest.raises(ann.InvalidArgumentError, match="could leave int32"):
        run_case(ann.CpuAcc, ann.FullyConnectedDescriptor(), x, x, np.int32([2**31 - 127**2]), outputs=outputs)


def test_log_softmax_of_many_classes():
    x, output = handle(np.zeros((1, 50000), np.int8), 0.1), stored_as("int8", 1 / 16, 127, shape=(1, 50000))
    [got] = check(ann.SoftmaxDescriptor(logarithm=True, rounding="tflite"), x, outputs=[output])
    assert (got == 127 - round(16 * np.log(50000))).all()


def test_l2_norm_of_a_long_line():
    x, output = handle(np.full((1, 40000), 127, np.int8), 0.1, -128), stored_as("int8", 1 / 128, shape=(1, 40000))
    assert (check(ann.LpNormalizationDescriptor(rounding="tflite"), x, outputs=[output])[0] == 1).all()
