import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.models import onnx_model, run_model


@pytest.mark.parametrize(("parts", "onesided"), [((), 1), ((1,), 0), ((2,), 0)])
@pytest.mark.parametrize("length", [7, 20])
def test_stft_equals_the_fft_of_each_frame(parts, onesided, length):
    x, window = sample(2, 43, *parts), sample(length)
    sizes = ", ".join(map(str, ["n", "t", *parts]))
    text = f"g (float[{sizes}] x) => (y) {{ y = STFT <onesided = {onesided}> (x, step, window) }}"
    y = run_model(onnx_model(text, step=5, window=window), {"x": x})["y"]
    signal = x.reshape(2, 43, -1) @ np.array([1, 1j])[: x[0, 0].size]
    want = np.fft.fft(np.lib.stride_tricks.sliding_window_view(signal, length, 1)[:, ::5] * window)
    np.testing.assert_allclose(y @ np.array([1, 1j]), want[..., : length // 2 + 1 if onesided else length], atol=1e-5)


@pytest.mark.parametrize(("kind", "dtype"), [("float", "f4"), ("float16", "f2")])
@pytest.mark.parametrize(("length", "real_bins"), [(1, [0]), (7, [0]), (20, [0, 10]), (400, [0, 200])])
def test_a_real_bin_has_no_imaginary_part(kind, dtype, length, real_bins):
    text = f"g ({kind}[2, t] x) => (y) {{ y = STFT(x, step, window) }}"
    source = onnx_model(text, step=5, window=sample(length).astype(dtype))
    y = run_model(source, {"x": sample(2, 420).astype(dtype)})["y"][:, :, real_bins]
    assert y[..., 0].any()
    assert not y[..., 1].any()


@pytest.mark.parametrize(
    ("step", "length", "error", "match"),
    [(0, 4, ann.ParseError, "frame_step is"), (1, 5000, ann.UnsupportedError, "a frame has 5000 samples")],
)
def test_frames_that_cannot_be_taken_are_refused_at_load(step, length, error, match):
    with pytest.raises(error, match=match):
        ann.load(onnx_model('g (float[1, t, 1] x) => (y) { y = STFT(x, step, "", length) }', step=step, length=length))
