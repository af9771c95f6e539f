"""Pinned digests. If one changes, results have changed for users: do it on purpose, and raise the package's version.

CI also runs this file on an x86 CPU without AVX, so it touches every family of kernels.
"""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.tensor.digest import digest
from tests.support.buffers import sample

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
}


@pytest.mark.parametrize("isa", ann.available_isas())
def test_golden_digests(monkeypatch, isa):
    monkeypatch.setenv("ARMNN_PY_ISA", isa)
    assert {name: digest(result())[:16] for name, result in RESULTS.items()} == DIGESTS
