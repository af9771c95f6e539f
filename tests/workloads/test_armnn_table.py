"""Runs each row of docs/armnn-workloads.md through the public names, against a formula of this file's own."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import armnn_py as ann
from armnn_py.testing import sample
from armnn_py.testing.cases.common import constant, quantized
from tests.support.models import ROOT

_TABLE = re.findall(r"^\| (\w+) \| (`.*?`) \|", (ROOT / "docs/armnn-workloads.md").read_text("utf-8"), re.MULTILINE)
ROWS = {name: re.findall("`(.*?)`", cell) for name, cell in _TABLE}


class Example(NamedTuple):
    """An expected array gives the output's type too, but float64 stands for float32."""

    inputs: list
    outputs: list
    tolerance: float = 1e-5


def giving(output, *inputs):
    return Example(list(inputs), [output])


def windows(x, kernel, padding=0):
    """Of channels-last data. The window's axes come last."""
    padded = np.pad(x.astype(float), [(0, 0), *[(padding, padding)] * len(kernel), (0, 0)])
    return sliding_window_view(padded, kernel, range(1, x.ndim - 1))


def lstm(data, input_weights, recurrent_weights, bias, state, cell):
    """The steps come first, and the weights are (gates, units, inputs)."""
    sequence = []
    for row in data:
        sums = row @ input_weights.swapaxes(1, 2) + state @ recurrent_weights.swapaxes(1, 2) + bias[:, None]
        admit, keep, _, emit = 1 / (1 + np.exp(-sums.astype(float)))
        cell = keep * cell + admit * np.tanh(sums[2])
        sequence.append(state := emit * np.tanh(cell))
    return np.array(sequence), state, cell


def lstm_inputs(steps):
    shapes = (steps, 2, 3), (4, 5, 3), (4, 5, 5), (4, 5), (2, 5), (2, 5)
    return [sample(*shape, seed=seed, spread=0.5) for seed, shape in enumerate(shapes)]


def float_lstm(steps, order):
    data, *weights, bias, state, cell = given = lstm_inputs(steps)
    sequence, *states = lstm(*given)
    inputs = [x[None, None] for x in (*(w.transpose(2, 0, 1) for w in weights), bias, state, cell)]
    return Example([data.transpose(order), *inputs], [sequence.transpose(order), *(y[None, None] for y in states)])


def stored(real, dtype, scale, offset=0):
    return quantized(np.ascontiguousarray(np.rint(real / scale) + offset, dtype), scale, offset)


def integer_lstm(steps, dtype, offset, arranged):
    """Within a step of the state's scale from the LSTM in floats. `arranged` gives a sequence the workload's axes."""
    byte, word = (dtype, 2**-7, offset), ("int16", 2**-11)
    kinds = byte, byte, byte, ("int32", 2**-14), byte, word
    reals = [np.rint(x / kind[1]) * kind[1] for x, kind in zip(lstm_inputs(steps), kinds)]
    sequence, state, cell = lstm(*reals)
    inputs = [stored(x, *kind) for x, kind in zip([arranged(reals[0]), *reals[1:]], kinds)]
    inputs[3] = inputs[3].to_numpy()  # a bias has no quantisation
    outputs = [stored(arranged(sequence), *byte), stored(state, *byte), stored(cell, *word)]
    return Example(inputs, outputs if dtype == "int8" else outputs[1:], tolerance=2**-7)


def detection():
    """The second box is the first one, moved by a tenth of its width, and is suppressed."""
    anchors = np.float32([[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [0.5, 10.5, 1, 1]])
    encodings = np.float32([[[0, 0, 0, 0], [0, 0.1, 0, 0], [1, 0, np.log(2), 0]]])
    scores = np.float32([[[0, 0.2, 0.9], [0, 0.8, 0.1], [0, 0.5, 0.3]]])
    found = [[[0, 0, 1, 1], [0.5, 10, 2.5, 11], [0, 0, 0, 0]]], [[1, 0, 0]], [[0.9, 0.5, 0]], [2]
    return Example([encodings, scores, anchors], list(map(np.float32, found)))


def transpose_convolution():
    weights, spread = sample(6, 3, 3, 4), np.zeros((2, 7, 11, 6))
    for row, column in np.ndindex(3, 3):
        spread[:, row : row + 6 : 2, column : column + 10 : 2] += X @ weights[:, row, column].T
    return giving(spread, X, weights)


X, Y, V = sample(2, 3, 5, 4), sample(2, 3, 5, 4, seed=1), sample(4, mean=2, spread=0.5)
POSITIVE, VOLUME, BYTES = np.abs(X) + 0.1, sample(2, 3, 4, 5, 4), sample(2, 3, spread=50, dtype="int8")
W, W3, DEPTHWISE = sample(6, 3, 3, 4), sample(6, 2, 2, 2, 4), sample(8, 2, 2, 1)
WIDE = X.reshape(2, 3, 5, 2, 2, 1).transpose(0, 1, 3, 2, 4, 5).reshape(2, 6, 10, 1)
NEIGHBOURS = sliding_window_view(np.pad(X**2, [(0, 0)] * 3 + [(1, 1)]), 3, axis=3)
EXAMPLES = {
    "Abs": giving(abs(X), X),
    "Activation": giving(X.clip(-0.5, 1), X),
    "Addition": giving(X + V, X, V),
    "ArgMinMax": giving(X.argmin(1), X),
    "BatchMatMul": giving(np.einsum("nhic,nhjc->nhij", X, Y), X, Y),
    "BatchNormalization": giving((X - V / 4) / np.sqrt(V + 0.001) * 2 * V - V, X, 2 * V, -V, V / 4, V),
    "BatchToSpaceNd": giving(np.stack(X, 1).reshape(1, 6, 5, 4)[:, 1:, :3], X),
    "Cast": giving((9 * X).astype(np.int32), 9 * X),
    "ChannelShuffle": giving(X[..., [0, 2, 1, 3]], X),
    "Comparison": giving(X > Y, X, Y),
    "Concat": giving(np.concatenate([X, Y], 1), X, Y),
    "Constant": giving(X, constant(X)),
    "ConvertFp16ToFp32": giving(X.astype(np.float16).astype(np.float32), X.astype(np.float16)),
    "ConvertFp32ToFp16": giving(X.astype(np.float16), X),
    "Convolution2d": giving(np.einsum("nhwcyx,oyxc->nhwo", windows(X, (3, 3), 1)[:, ::2, ::2], W), X, W),
    "Convolution3d": giving(np.einsum("ndhwczyx,ozyxc->ndhwo", windows(VOLUME, (2, 2, 2)), W3), VOLUME, W3),
    "DepthToSpace": giving(WIDE, X),
    "DepthwiseConvolution": giving(
        np.einsum("nhwoyx,oyx->nhwo", windows(X.repeat(2, 3), (2, 2)), DEPTHWISE[..., 0]), X, DEPTHWISE
    ),
    "Dequantize": giving((BYTES - 3.0) / 4, quantized(BYTES, 0.25, 3)),
    "DetectionPostProcess": detection(),
    "Division": giving(X / V, X, V),
    "ElementwiseBinary": giving((X - Y) ** 2, X, Y),
    "Exp": giving(np.exp(X), X),
    "Fill": giving(np.full((2, 3), 1.5), np.float32([[1.5]])),
    "FloorDiv": giving(np.int32([3, -4, -4, 3, -2]), np.int32([7, -7, 7, -7, -4]), np.int32([2, 2, -2, -2, 2])),
    "FloorFloat": giving(np.floor(X), X),
    "FullyConnected": giving(X[0, 0] @ Y[0, 0, :4] + V, X[0, 0], Y[0, 0, :4], V),
    "Fused": giving(np.maximum((X + Y) * V - V, 0), X, Y, V, -V),
    "Gather": giving(X[:, [2, 0]], X, np.int32([2, 0])),
    "GatherNd": giving(np.stack([X[1, 2], X[0, 1]]), X, np.int32([[1, 2], [0, 1]])),
    "InstanceNormalization": giving(
        2 * (X - X.mean((1, 2), keepdims=True)) / np.sqrt(X.var((1, 2), keepdims=True) + 0.001) + 1, X
    ),
    "L2NormalizationFloat": giving(X / np.linalg.norm(X, axis=3, keepdims=True), X),
    "Log": giving(np.log(POSITIVE), POSITIVE),
    "LogicalAnd": giving((X > 0) & (Y > 0), X > 0, Y > 0),
    "LogicalNot": giving(X <= 0, X > 0, np.array(True)),
    "LogicalOr": giving((X > 0) | (Y > 0), X > 0, Y > 0),
    "LogSoftmax": giving(X - np.log(np.exp(X).sum(3, keepdims=True)), X),
    "LstmFloat": float_lstm(1, (0, 1, 2)),
    "Maximum": giving(np.maximum(X, Y), X, Y),
    "Mean": giving(X.mean((1, 2), keepdims=True), X),
    "Minimum": giving(np.minimum(X, Y), X, Y),
    "Multiplication": giving(X * V, X, V),
    "Neg": giving(-X, X),
    "NormalizationFloat": giving(X / (2 + 0.5 * NEIGHBOURS.sum(4)) ** 0.75, X),
    "Pad": giving(np.pad(X, ((0, 0), (1, 2), (0, 1), (0, 0)), constant_values=7), X),
    "Permute": giving(np.moveaxis(X, range(4), (0, 2, 3, 1)), X),
    "Pooling2d": giving(windows(X, (3, 3), 1).mean((4, 5)), X),
    "Pooling3d": giving(windows(VOLUME, (2, 2, 2)).max((5, 6, 7)), VOLUME),
    "Prelu": giving(np.where(X < 0, X * V, X), X, V),
    "QLstm": integer_lstm(1, "int8", 0, lambda x: x),
    "Quantize": Example([np.float32([-1, 0.125, 99])], [quantized(np.int8([-1, 4, 127]), 0.25, 3)]),
    "QuantizedLstm": integer_lstm(1, "uint8", 128, lambda x: x[0]),
    "Rank": giving(np.int32(4), constant(np.array(ann.TensorInfo(X.shape).rank, np.int32))),
    "Reduce": giving(X.prod(3), X),
    "Reshape": giving(X.reshape(6, 20), X),
    "Resize": giving(X.repeat(2, 1).repeat(2, 2), X),
    "ReverseV2": giving(np.flip(X, (1, 3)), X),
    "Rsqrt": giving(POSITIVE**-0.5, POSITIVE),
    "Sin": giving(np.sin(X), X),
    "Slice": giving(X[1:, :, 2:4, 1:3], X),
    "Softmax": giving(np.exp(2 * X) / np.exp(2 * X).sum(3, keepdims=True), X),
    "SpaceToBatchNd": giving(np.concatenate([X[:, :, ::2], np.insert(X[:, :, 1::2], 2, 0, axis=2)]), X),
    "SpaceToDepth": giving(X, WIDE),
    "Splitter": Example([X], [X[:, :, :2], X[:, :, 2:]]),
    "Sqrt": giving(np.sqrt(POSITIVE), POSITIVE),
    "Stack": giving(np.stack([X, Y], 1), X[:, None], Y[:, None]),
    "StridedSlice": giving(X[:1, 1:, -1:0:-2], X),
    "Subtraction": giving(X - V, X, V),
    "Tile": giving(np.tile(X, (1, 2, 1, 3)), X),
    "Transpose": giving(X.transpose(0, 2, 3, 1), X),
    "TransposeConvolution2d": transpose_convolution(),
    "UnidirectionalSequenceLstm": integer_lstm(4, "int8", 0, lambda x: x.swapaxes(0, 1)),
    "UnidirectionalSequenceLstmFloat": float_lstm(4, (1, 0, 2)),
}


def descriptors(name):
    return [eval(code, {name: getattr(ann, name) for name in ann.__all__}) for code in ROWS[name]]


def handle(tensor):
    return tensor if isinstance(tensor, ann.TensorHandle) else ann.TensorHandle(np.array(tensor, order="C"))


def real(tensor):
    values, quantization = tensor.to_numpy().astype(float), tensor.info.quantization
    return (values - quantization.offset) * quantization.scale if quantization else values


def execute(prefix, params, inputs, infos):
    name, outputs = type(params).__name__.removesuffix("Descriptor"), list(map(ann.TensorHandle.allocate, infos))
    workload = getattr(ann, f"{prefix}{name}Workload")
    status = workload.validate([x.info for x in inputs], infos, params)
    assert status, status.reason
    workload(getattr(ann, f"{name}QueueDescriptor")(params, inputs, outputs)).execute()
    return outputs


def test_each_row_has_an_example_and_each_example_one_row():
    assert [name for name, _ in _TABLE] == list(EXAMPLES)


@pytest.mark.parametrize("prefix", ["Neon", "Ref"])
@pytest.mark.parametrize("name", ROWS)
def test_a_row_validates_and_executes(name, prefix):
    example, (first, *later) = EXAMPLES[name], descriptors(name)
    inputs, wanted = list(map(handle, example.inputs)), list(map(handle, example.outputs))
    infos = [ann.TensorInfo(y.info.shape) if y.info.data_type is ann.DataType.FLOAT64 else y.info for y in wanted]
    # Each later workload takes the result so far, and one more input.
    count = len(inputs) - len(later)
    results = execute(prefix, first, inputs[:count], infos)
    for params, operand in zip(later, inputs[count:]):
        results = execute(prefix, params, [*results, operand], infos)
    for got, want in zip(results, wanted, strict=True):
        np.testing.assert_allclose(real(got), real(want), rtol=1e-5, atol=example.tolerance)


def test_a_model_makes_one_workload_of_the_fused_row():
    network, (x, *operands) = ann.Network(), EXAMPLES["Fused"].inputs
    y = network.add_input("x", x.shape)
    for params, operand in zip(descriptors("Fused"), operands):
        y = network.add_layer(params, y, operand)
    network.add_output("y", y)
    model = ann.Model(network)
    with ann.Profiler() as profiler:
        np.testing.assert_allclose(model.run({"x": x})["y"], *EXAMPLES["Fused"].outputs, atol=1e-5)
    assert len(profiler.events) == 1
