"""Small ONNX models in its text syntax. None is trained: the weights are formulas or seeded numbers."""

import numpy as np
import onnx


def _model(graph, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.float32(x), name) for name, x in weights.items())
    return model


def style():
    """Embosses a picture, and stretches its contrast."""
    graph = """style (float[batch, 3, height, width] image) => (float[batch, 3, height, width] stylized) {
        margins = Constant<value_ints = [0, 0, 1, 1, 0, 0, 1, 1]>()
        padded = Pad<mode = "edge">(image, margins)
        embossed = Conv(padded, kernel)
        stretched = InstanceNormalization(embossed, gain, shift)
        stylized = Sigmoid(stretched)
    }"""
    emboss = [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]
    return _model(graph, kernel=np.eye(3)[:, :, None, None] * emboss, gain=[2, 2, 2], shift=[0.5, 0, -0.5])


def encoder():
    """One block of self-attention, for tokens from 0 to 255."""
    graph = """encoder (int64[batch, sequence_length] input_ids) => (float[batch, sequence_length, 32] features) {
        tokens = Gather(embeddings, input_ids)
        queries = MatMul(tokens, to_queries)
        keys = Transpose<perm = [0, 2, 1]>(tokens)
        scores = MatMul(queries, keys)
        shares = Softmax(scores)
        attended = MatMul(shares, tokens)
        summed = Add(tokens, attended)
        features = LayerNormalization(summed, gain)
    }"""
    random = np.random.default_rng(0).random
    return _model(graph, embeddings=random((256, 32)) - 0.5, to_queries=random((32, 32)) - 0.5, gain=np.ones(32))


def vad():
    """Takes a loud sound for a voice. Its state is the energy of the frames so far, which fades."""
    graph = """vad (float[1, samples] input, float[1, 1] state, int64 sr) => (float[1, 1] voice, float[1, 1] energy) {
        squares = ReduceSumSquare(input)
        rate = Cast<to = 1>(sr)
        added = Div(squares, rate)
        faded = Mul(state, fading)
        energy = Add(faded, added)
        loudness = Mul(energy, gain)
        voice = Tanh(loudness)
    }"""
    return _model(graph, fading=0.5, gain=200)
