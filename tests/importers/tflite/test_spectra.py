"""RFFT2D, and the nodes that may follow it."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import assert_close, sample
from tests.importers.tflite.test_operators import compare
from tests.support.models import chooses_layers_late, run_model
from tests.support.tflite_files import Builder


def spectrum(shape, lengths):
    file = Builder()
    return file, file.add("RFFT2D", file.input("x", shape), lengths, out=file.tensor("complex64"))


def parts_of(file, numbers):
    return file.build(*(file.add(name, numbers, out=file.tensor()) for name in ("REAL", "IMAG", "COMPLEX_ABS")))


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("shape", "lengths"), [((2, 3, 1, 32), [1, 32]), ((3, 1, 25), [1, 32]), ((4, 8), [4, 8]), ((2, 5, 11), [8, 4])]
)
def test_against_litert(shape, lengths):
    compare(parts_of(*spectrum(shape, lengths)), {"x": sample(*shape)})


@pytest.mark.parametrize("lengths", [[1, 16], [3, 10]])
@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_open_sizes_any_length_and_magnitudes_whose_squares_leave_float32(lengths, scale):
    content, x = parts_of(*spectrum((-1, -1, -1), lengths)), sample(2, 3, 13) * np.float32(scale)
    assert not chooses_layers_late(ann.load(content))
    want = np.fft.rfft2(x.astype(float) / scale, lengths)
    for got, part in zip(run_model(content, {"x": x}).values(), (want.real, want.imag, abs(want))):
        assert_close(got.astype(float) / scale, part, 1e-5)


@pytest.mark.host_only
def test_complex_numbers_are_moved_whole():
    file, numbers = spectrum((2, 3, 1, 8), [1, 8])
    numbers = file.add("SQUEEZE", numbers, squeeze_dims=[2])
    numbers = file.add("RESHAPE", numbers, file.add("SHAPE", numbers, out=file.tensor("int32"), out_type=2))
    numbers = file.add("EXPAND_DIMS", numbers, np.int32(0))
    moved = file.add("STRIDED_SLICE", file.add("TRANSPOSE", numbers, [0, 1, 3, 2]), [0, 1, 1], [1, 2, 5], [1, 1, 2])
    x = sample(2, 3, 1, 8)
    want = np.fft.rfft(x[:, :, 0])[None].transpose(0, 1, 3, 2)[:, 1:2, 1:5:2]
    for got, part in zip(ann.load(parts_of(file, moved)).run({"x": x}).values(), (want.real, want.imag, abs(want))):
        assert_close(got, part)


@pytest.mark.parametrize(
    ("end", "message"),
    [
        (lambda file, z: z, "COMPLEX64 is not supported in a model's inputs and outputs"),
        (lambda file, z: file.add("REAL", file.input("z", (2,), "complex64"), out=file.tensor()), "inputs and outputs"),
        (lambda file, z: file.add("REAL", file.add("ADD", z, z), out=file.tensor()), "does not take complex numbers"),
        (lambda file, z: file.add("CAST", z, out=file.tensor()), "does not take complex numbers"),
        (lambda file, z: file.add("RESHAPE", z, [-1], out=file.tensor("uint64")), "does not take complex numbers"),
        (lambda file, z: file.add("REAL", np.uint64([1]), out=file.tensor()), "no complex numbers but COMPLEX64"),
    ],
)
def test_nothing_sees_complex_numbers_as_integers(end, message):
    file, numbers = spectrum((1, 8), [1, 8])
    with pytest.raises(ann.UnsupportedError, match=message):
        ann.load(file.build(end(file, numbers)))
