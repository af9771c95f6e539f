import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model

# Its channels and its last axis have one size, so an operand fits either.
X, S = sample(2, 3, 4, 3), np.float32([0.5, 2, 3])
BY_CHANNEL = S[:, None, None]


def old_model(nodes, opset):
    return onnx_model(f"g (float[n, 3, 4, 3] x) => (y) {{ {nodes} }}", opset, s=S)


@pytest.mark.parametrize(
    ("opset", "nodes", "want"),
    [
        (6, "y = Add<broadcast=1>(x, s)", X + S),
        (6, "h = Abs(x) y = Pow<broadcast=1, axis=1>(h, s)", abs(X) ** BY_CHANNEL),
        (1, "y = Mul<broadcast=1, axis=1, consumed_inputs=[0, 0]>(x, s)", X * BY_CHANNEL),
        (6, "y = Less<broadcast=1, axis=3>(x, s)", X < S),
        (6, "y = PRelu(x, s)", np.where(X < 0, X * BY_CHANNEL, X)),
        (1, "h = Relu<consumed_inputs=[0]>(x) y = Reshape<shape=[0, -1]>(h)", X.clip(0).reshape(2, -1)),
        (3, "h = Dropout<is_test=1>(x) y = Concat(h, x)", np.concatenate([X, X], 1)),
        (6, "y = Upsample<height_scale=2.0, width_scale=1.0>(x)", X.repeat(2, 2)),
        (
            6,
            "y = BatchNormalization<is_test=1, epsilon=0.0>(x, s, s, s, s)",
            (X - BY_CHANNEL) * np.sqrt(BY_CHANNEL) + BY_CHANNEL,
        ),
        (
            6,
            "h = Flatten<axis=3>(x) w = Unsqueeze<axes=[1]>(s) c = ReduceMax(s) y = Gemm<broadcast=1>(h, w, c)",
            X.reshape(-1, 3) @ S[:, None] + 3,
        ),
    ],
)
def test_nodes_keep_their_old_meaning(opset, nodes, want):
    np.testing.assert_allclose(run_model(old_model(nodes, opset), {"x": X})["y"], want, 1e-5, 1e-6)


def test_weights_in_another_file(tmp_path):
    model = onnx.load_model_from_string(old_model("y = Add<broadcast=1>(x, s)", 6))
    onnx.save(model, tmp_path / "old.onnx", save_as_external_data=True, location="old.data", size_threshold=0)
    np.testing.assert_array_equal(ann.load(tmp_path / "old.onnx").run({"x": X})["y"], X + S)


@pytest.mark.parametrize(
    ("opset", "nodes", "message"),
    [
        (
            1,
            'y = Cast<to="FLOAT">(x)',
            "opset 1, and onnx's version converter cannot bring it to 7: No Adapter .* Cast",
        ),
        (6, "y = Add<broadcast=1, axis=4>(x, s)", "cannot align 's' with axis 4"),
        (6, "y = Dropout(x)", "training is not supported"),
        (6, "y = Frobnicate(x)", "Frobnicate"),
    ],
)
def test_what_cannot_be_converted_is_refused(opset, nodes, message):
    with pytest.raises(ann.UnsupportedError, match=message):
        ann.load(old_model(nodes, opset))
