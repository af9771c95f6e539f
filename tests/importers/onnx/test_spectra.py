import numpy as np
import onnx.reference
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.bits import EMULATED, TARGETS
from tests.support.models import onnx_model, run_model, run_onnxruntime

# Each radix alone and mixed, primes that need Bluestein's method, and twice those, which real signals take in pairs.
LENGTHS = [*range(1, 37), 49, 64, 97, 125, 194, 210, 400, 1024, 1031]


def dft_model(inverse=0, onesided=0, kind="float"):
    node = f"DFT <inverse = {inverse}, onesided = {onesided}> (x, length)"
    return onnx_model(f"g ({kind}[n, t, parts] x, int64 length) => (y) {{ y = {node} }}", 20)


def by_onnx(source, inputs):
    wide = {name: x.astype(float) if x.dtype.kind == "f" else x for name, x in inputs.items()}
    return onnx.reference.ReferenceEvaluator(source).run(None, wide)[0]


def beside_onnxruntime(source, inputs):
    """Our result and its. Under qemu there is no such pair, and our bits are compared with the host's."""
    y = run_model(source, inputs)["y"]
    return [] if EMULATED else [(y, run_onnxruntime(source, inputs)["y"])]


def assert_near(y, want, tolerance=1e-6):
    assert y.shape == want.shape
    assert abs(y - want).max(initial=0) <= tolerance * abs(want).max(initial=0)


@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("onesided", [0, 1])
@pytest.mark.parametrize("inverse", [0, 1])
def test_dft_of_any_length(inverse, onesided, parts):
    source = dft_model(inverse, onesided)
    models = [ann.load(source, threads, isa) for isa, threads in TARGETS]
    reference = ann.load(source, backends=["CpuRef"])
    assert not models[0].compiled.runner.program.python_steps
    for length in LENGTHS:
        for samples in (length, length + 3, length // 3 + 1):
            inputs = {"x": sample(19, samples, parts), "length": np.array(length)}
            y, *others = (model.run(inputs)["y"] for model in models)
            assert_near(y, want := by_onnx(source, inputs))
            assert_near(reference.run(inputs)["y"], want)
            assert all(other.tobytes() == y.tobytes() for other in others)
            assert models[0].run(inputs | {"x": inputs["x"][17:]})["y"].tobytes() == y[17:].tobytes()
            if parts == 1 and y.shape[2] == 2:
                assert not y[:, 2 * np.arange(y.shape[1]) % length == 0, 1].any()


@pytest.mark.parametrize("length", [2**17, 65537, 44100])
def test_long_transforms(length):
    inputs = {"x": sample(2, length, 1), "length": np.array(length)}
    source = dft_model(onesided=1)
    assert_near(run_model(source, inputs, max_memory=200 * length)["y"], by_onnx(source, inputs))


@pytest.mark.parametrize("axis", [0, 1, 2, -2, -4])
@pytest.mark.parametrize("opset", [17, 20])
def test_dft_along_any_axis(opset, axis):
    node = f"DFT <axis = {axis}> (x)" if opset == 17 else 'DFT (x, "", axis)'
    source, inputs = (
        onnx_model(f"g (float[a, 6, c, 2] x) => (y) {{ y = {node} }}", opset, axis=axis),
        {"x": sample(5, 6, 8, 2)},
    )
    for y, want in beside_onnxruntime(source, inputs):
        assert_near(y, want, 1e-5)


def test_dft_of_nothing_and_of_halves():
    assert run_model(dft_model(), {"x": sample(0, 4, 1), "length": 4})["y"].shape == (0, 4, 2)
    assert run_model(dft_model(), {"x": sample(1, 0, 2), "length": 2})["y"].tolist() == [[[0, 0], [0, 0]]]
    x = sample(3, 50, 1).astype(np.float16)
    narrow, wide = (run_model(dft_model(kind=kind), {"x": x, "length": 50})["y"] for kind in ("float16", "float"))
    np.testing.assert_array_equal(narrow, wide.astype(np.float16), strict=True)


@pytest.mark.parametrize(
    ("parts", "length", "message"), [(3, 4, "last size of 1 or 2"), (1, 0, "length is 0"), (1, 2**50, "memory")]
)
def test_transforms_that_cannot_run(parts, length, message):
    with pytest.raises(ann.ArmnnError, match=message):
        ann.load(dft_model()).run({"x": sample(1, 4, parts), "length": length})


@pytest.mark.host_only
def test_stft_whose_frames_the_inputs_give():
    source = onnx_model("g (float[n, t, 1] x, int64 step, float[w] window) => (y) { y = STFT(x, step, window) }")
    model = ann.load(source)
    assert not model.compiled.runner.program.python_steps
    for step, length in ((3, 16), (40, 22), (1000, 8192)):
        inputs = {"x": sample(2, 9000, 1), "step": np.array(step), "window": sample(length)}
        assert_near(model.run(inputs)["y"], run_onnxruntime(source, inputs)["y"], 1e-4)
    with pytest.raises(ann.InvalidArgumentError, match="at least a frame of 8192"):
        model.run(inputs | {"x": sample(1, 8191, 1)})


MEL = "y = MelWeightMatrix(bands, length, rate, low, high)"
MEL_MODEL = onnx_model(f"g (int64 bands, int64 length, int64 rate, float low, float high) => (y) {{ {MEL} }}")


def mel_inputs(*values):
    names, types = ("bands", "length", "rate", "low", "high"), ("i8", "i8", "i8", "f4", "f4")
    return {name: np.array(value, dtype) for name, value, dtype in zip(names, values, types)}


@pytest.mark.parametrize(
    "values", [(80, 400, 16000, 0, 8000), (128, 2048, 44100, 27.5, 16000), (40, 33, 8000, 60, 3800), (3, 64, 99, 9, 9)]
)
def test_mel_weight_matrix(values):
    inputs = mel_inputs(*values)
    for y, want in beside_onnxruntime(MEL_MODEL, inputs):
        np.testing.assert_array_equal(y, want, strict=True)
    y = ann.load(MEL_MODEL).run(inputs)["y"]
    np.testing.assert_array_equal(y, ann.load(onnx_model(f"g () => (y) {{ {MEL} }}", **inputs)).run({})["y"])
    assert not ann.load(MEL_MODEL).compiled.runner.program.python_steps


@pytest.mark.parametrize(
    "values", [(-1, 16, 99, 0, 9), (4, 16, 0, 0, 9), (4, 16, 99, -1, 9), (4, 16, 99, 0, 60), (4, 16, 99, 0, np.nan)]
)
def test_mel_weights_that_make_no_sense(values):
    with pytest.raises(ann.InvalidArgumentError, match=r"is -1|bands|edges"):
        ann.load(MEL_MODEL).run(mel_inputs(*values))


@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize("name", ["Hann", "Hamming", "Blackman"])
def test_windows_of_open_size(name, periodic):
    source = onnx_model(f"g (int64 size) => (y) {{ y = {name}Window <periodic = {periodic}> (size) }}")
    assert not ann.load(source).compiled.runner.program.python_steps
    for size in (2, 400):
        for y, want in beside_onnxruntime(source, {"size": np.array(size)}):
            np.testing.assert_allclose(y, want, atol=1e-6)


@pytest.mark.parametrize(("parts", "onesided"), [((), 1), ((1,), 0), ((2,), 0)])
@pytest.mark.parametrize("length", [7, 20, 22, 36, 42])
def test_stft_equals_the_fft_of_each_frame(parts, onesided, length):
    x, window = sample(2, 143, *parts), sample(length)
    sizes = ", ".join(map(str, ["n", "t", *parts]))
    text = f"g (float[{sizes}] x) => (y) {{ y = STFT <onesided = {onesided}> (x, step, window) }}"
    y = run_model(onnx_model(text, step=5, window=window), {"x": x})["y"]
    signal = x.reshape(2, 143, -1) @ np.array([1, 1j])[: x[0, 0].size]
    want = np.fft.fft(np.lib.stride_tricks.sliding_window_view(signal, length, 1)[:, ::5] * window)
    np.testing.assert_allclose(y @ np.array([1, 1j]), want[..., : length // 2 + 1 if onesided else length], atol=1e-5)


@pytest.mark.parametrize(("kind", "dtype"), [("float", "f4"), ("float16", "f2")])
@pytest.mark.parametrize(("length", "real_bins"), [(1, [0]), (7, [0]), (20, [0, 10]), (400, [0, 200]), (401, [0])])
def test_a_real_bin_has_no_imaginary_part(kind, dtype, length, real_bins):
    text = f"g ({kind}[2, t] x) => (y) {{ y = STFT(x, step, window) }}"
    source = onnx_model(text, step=5, window=sample(length).astype(dtype))
    y = run_model(source, {"x": sample(2, 420).astype(dtype)})["y"][:, :, real_bins]
    assert y[..., 0].any()
    assert not y[..., 1].any()


@pytest.mark.parametrize(
    ("step", "length", "error", "match"),
    [(0, 4, ann.ParseError, "frame_step is"), (1, -2, ann.ParseError, "length is -2")],
)
def test_frames_that_cannot_be_taken_are_refused_at_load(step, length, error, match):
    with pytest.raises(error, match=match):
        ann.load(onnx_model('g (float[1, t, 1] x) => (y) { y = STFT(x, step, "", length) }', step=step, length=length))
