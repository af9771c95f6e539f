"""Originals with what random graphs lack: random numbers, transforms, computed scales and early opsets."""

import re
from collections.abc import Mapping
from random import Random

import numpy as np

from armnn_py.tensor import Array
from armnn_py.testing import sample
from tests.support.models import onnx_model

_CONSTANTS = {
    "step": 3,
    "length": 22,
    "long": 134,
    "axis": 1,
    "rate": 8000,
    "low": np.float32(20),
    "high": np.float32(3000),
    "window": sample(22),
    "wide": sample(40),
    "two": sample(2),
    "ones": np.ones(2, np.float32),
    "last": [2],
    "off": False,
}
# By opset. They read x, of shape (n, 50, 2), and constants.
_GRAPHS = [
    (19, "a = RandomNormal<shape=[50, 2], mean=1.0, scale=2.0, seed=3.0>() y = Add(x, a)"),
    (19, "a = RandomUniform<shape=[3, 2], low=1.0, high=2.0, dtype=10>() y = RandomNormalLike<dtype=1>(a)"),
    (22, "a = RandomUniformLike<low=0.0, high=0.5>(x) y = Bernoulli<dtype=6, seed=1.0>(a)"),
    (19, "a = Flatten(x) y = Multinomial<sample_size=5, dtype=7>(a)"),
    (19, "y, mask = Dropout<seed=1>(x, low, off)"),
    (17, "y = STFT<onesided=0>(x, step, wide)"),
    (17, "a = Flatten(x) y = STFT<onesided=1>(a, step, window, length)"),
    (17, 'w = HannWindow<periodic=1>(length) a = Flatten(x) y = STFT(a, step, w, "")'),
    (17, "a = DFT<axis=1, inverse=0>(x, long) y = DFT<axis=0, inverse=1>(a)"),
    (20, "a = DFT<inverse=1, onesided=1>(x, length, axis) y = DFT<onesided=1>(a)"),
    (17, "y = MelWeightMatrix<output_datatype=1>(step, long, rate, low, high)"),
    (
        10,
        "s = Shape(x) t = Gather(s, last) f = Cast<to=1>(t) c = Concat<axis=0>(ones, f) y = Resize(x, c)",
    ),
    (6, "a = Mul<broadcast=1, axis=2>(x, two) b = Transpose<perm=[0, 2, 1]>(a) y = PRelu(b, two)"),
    (6, "a = Transpose<perm=[0, 2, 1]>(x) y = BatchNormalization<is_test=1, spatial=1>(a, two, two, two, ones)"),
    (6, "a = Unsqueeze<axes=[1]>(x) y = Upsample<height_scale=2.0, width_scale=1.0>(a)"),
    (6, "a = Conv<strides=[2], group=1>(x, x) y = AveragePool<kernel_shape=[1], strides=[2]>(a)"),
    (1, "a = Relu<consumed_inputs=[0]>(x) b = Reshape<shape=[0, -1]>(a) c = Dropout<is_test=1>(b) y = Concat(b, c)"),
]


def signal_model(choices: Random) -> tuple[bytes, Mapping[str, Array]]:
    opset, nodes = choices.choice(_GRAPHS)
    constants = {name: value for name, value in _CONSTANTS.items() if name in re.findall(r"\w+", nodes)}
    return onnx_model(f"g (float[n, 50, 2] x) => (y) {{ {nodes} }}", opset, **constants), {"x": sample(3, 50, 2)}
