import numpy as np
import pytest
import tflite

import armnn_py as ann
from armnn_py.testing import run_case, sample
from armnn_py.testing.cases.common import constant, quantized
from tests.support.tflite_files import TANH, Builder, LiteRT

BATCH, WIDTH, UNITS = 50, 9, 37
DATA, CELL = (1 / 128, 128), (2**-11, 0)


def bytes_(*shape):
    return sample(*shape, mean=128, spread=73.9, dtype="uint8")


def in_litert(data, input_weights, recurrent_weights, bias, state, cell, scaling):
    """Its basic LSTM has one matrix, in which the candidate comes before the forget gate."""
    file, order = Builder(), [0, 2, 1, 3]
    matrix = np.concatenate([input_weights, recurrent_weights], 2)[order].reshape(4 * UNITS, -1)
    given = {"data": (data, DATA), "state": (state, DATA), "cell": (cell, CELL)}
    x, hidden, memory = (file.input(name, array.shape, array.dtype, kind) for name, (array, kind) in given.items())
    weights = file.constant(matrix, scaling), file.constant(bias[order].ravel(), (scaling[0] / 128, 0))
    results = [
        file.tensor(*kind) for kind in (("uint8", DATA), ("int16", CELL), ("uint8", DATA), ("int16", (2**-12, 0)))
    ]
    options = {"kernel_type": tflite.LSTMKernelType.BASIC, "fused_activation_function": TANH}
    file.add("LSTM", x, hidden, *weights, memory, out=results, **options)
    return LiteRT(file.build(*results[:2])).run({name: array for name, (array, _) in given.items()}).values()


@pytest.mark.host_only
@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize("scaling", [(0.00408021, 100), (0.0007, 0), (2**-6, 128), (0.05, 131)])
def test_the_bits_are_those_of_litert(scaling, backend):
    data, state, cell = bytes_(BATCH, WIDTH), bytes_(BATCH, UNITS), sample(BATCH, UNITS, spread=18900, dtype="int16")
    weights, bias = [bytes_(4, UNITS, depth) for depth in (WIDTH, UNITS)], sample(4, UNITS, spread=9000, dtype="int32")
    inputs = quantized(data, *DATA), *(constant(quantized(w, *scaling)) for w in weights), constant(bias)
    results = run_case(backend, ann.QuantizedLstmDescriptor(), *inputs, quantized(state, *DATA), quantized(cell, *CELL))
    for got, want in zip(results, in_litert(data, *weights, bias, state, cell, scaling), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
@pytest.mark.parametrize("wrap", [constant, ann.TensorHandle])
def test_a_sum_beyond_int32_is_an_error(backend, wrap):
    row, weights = quantized(np.uint8([[255]]), *DATA), constant(quantized(np.full((4, 1, 1), 255, np.uint8), 0.01))
    bias, cell = wrap(np.full((4, 1), 2**31 - 1, np.int32)), quantized(np.int16([[0]]), *CELL)
    with pytest.raises(ann.ArmnnError, match="int32"):
        run_case(backend, ann.QuantizedLstmDescriptor(), row, weights, weights, bias, row, cell)
