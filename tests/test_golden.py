"""Pinned digests. If one changes, results have changed for users: do it on purpose, and raise the package's version.

CI also runs this file on an x86 CPU without AVX, so it touches every family of kernels.
"""

import numpy as np

import armnn_py as ann
from armnn_py import ops
from armnn_py.tensor.digest import digest
from armnn_py.testing import sample

X, WEIGHTS = sample(1, 5, 9, 11, mean=0.5), sample(6, 5, 3, 3)

RESULTS = {
    "instance_norm": lambda: ops.instance_norm(X, 1.5, 0.25),
    "instance_norm_nhwc_float16": lambda: ops.instance_norm(X.astype(np.float16), data_layout="NHWC"),
    "exp": lambda: ops.activation(X * np.float32(30), "exp"),
    "sigmoid": lambda: ops.activation(X, "sigmoid"),
    "tanh": lambda: ops.activation(X, "tanh"),
    "direct": lambda: ops.convolution(X, WEIGHTS, padding=1, algorithm="direct"),
    "winograd": lambda: ops.convolution(X, WEIGHTS, padding=1, algorithm="winograd_4x4"),
    "depthwise": lambda: ops.convolution(X, WEIGHTS[:5, :1], groups=5),
    "product": lambda: ops.batch_mat_mul(X, X, transpose_y=True),
    "layer_norm": lambda: ops.layer_norm(X, sample(11), sample(11, seed=1)),
    "layer_norm_backward": lambda: ops.layer_norm_backward(X, X * X, *ops.layer_norm_training(X)[1:])[0],
    "lstm": lambda: ops.rnn(X[0], sample(1, 1, 11, 4, 3), sample(1, 1, 3, 4, 3), cell="lstm")[0],
    "gru": lambda: ops.rnn(X[0, :, :1], sample(1, 1, 11, 3, 3), sample(1, 1, 3, 3, 3), cell="lbr_gru")[0],
    "softmax": lambda: ops.softmax(X),
    "mean": lambda: ops.reduce(X, "mean", (1, 2)),
    "pool": lambda: ops.pool(X, "average", 3, strides=2),
    "resize": lambda: ops.resample(X, sizes=(13, 20), method="linear"),
}

DIGESTS = {
    "instance_norm": "857bdb8438b33b84",
    "instance_norm_nhwc_float16": "c0989701f489aaa2",
    "exp": "3f0ac0984b15c10f",
    "sigmoid": "92fe41f21d161621",
    "tanh": "cde1052b5ce33424",
    "direct": "a0c7886a0c14a700",
    "winograd": "7b0b03705a2d898a",
    "depthwise": "5fbb8e2efee6e176",
    "product": "9add0d9dfdacb7dd",
    "layer_norm": "5ed954a8f22eaf06",
    "layer_norm_backward": "bd8ca9447edba5f0",
    "lstm": "723870e6636cd68f",
    "gru": "970774207e87313f",
    "softmax": "d5786e94740f8eab",
    "mean": "4ca1765c6f5c076f",
    "pool": "d2458bd5549590ba",
    "resize": "3d27dd743ef511bc",
}


def test_golden_digests(monkeypatch):
    for isa in ann.available_isas():
        monkeypatch.setenv("ARMNN_PY_ISA", isa)
        assert {name: digest(result())[:16] for name, result in RESULTS.items()} == DIGESTS, isa
