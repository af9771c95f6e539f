"""What the command makes of numbers and damaged arrays, and which files it will not write."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py.system import numpy_files
from tests.support.models import onnx_model

pytestmark = pytest.mark.host_only


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("float", {".5": 0.5, "5.": 5, "+2": 2, "-1E-3": np.float32(-1e-3), "007": 7, "1/4": 0.25, "-inf": -np.inf}),
        ("double", {"0.1": 0.1, "1" + "0" * 30: 1e30}),
        ("int64", {"16e3": 16000, "5.": 5, "16_000": 16000, str(2**63 - 1): 2**63 - 1}),
        ("bool", {"true": True, "False": False, "1": True}),
    ],
)
def test_numbers(command, identity, kind, values):
    for spelling, value in values.items():
        command("run", identity(f"{kind}[1]"), f"x={spelling}", "-o", "y.npy")
        assert np.load("y.npy").tolist() == [value]


@pytest.mark.parametrize(
    ("kind", "number"),
    [("int32", ".5"), ("uint8", "-1"), ("int64", "1e99999"), ("int8", "nan"), ("bool", "2"), ("float16", "1e5")],
)
def test_numbers_that_the_type_cannot_hold(command, identity, kind, number):
    assert "cannot hold" in command.fails("run", identity(f"{kind}[1]"), f"x={number}")


def test_only_the_inputs_in_an_archive_are_read(command, identity):
    np.savez("in.npz", x=[1.0, 2.0], settings={"rate": 16000})
    with zipfile.ZipFile("in.npz", "a") as archive:
        archive.writestr("notes.txt", "no array")
    command("run", identity("float[N]"), "in.npz", "-o", "y.npy")
    assert np.load("y.npy").tolist() == [1, 2]
    np.savez("in.npz", x={})
    assert "in.npz: NumPy's format cannot be read: it holds pickled" in command.fails("run", "identity.onnx", "in.npz")


@pytest.mark.parametrize(
    ("descr", "shape"),
    [
        ("'<f4'", f"({10**20},)"),
        ("'<f4'", f"(0, {10**20})"),
        ("'<f4'", "(-1,)"),
        ("()", "(1,)"),
        ("{[]: 1}", "(1,)"),
        ("'|V0'", "(1,)"),
        ("[('a', '>f4')]", "(1,)"),
        ("'<M8[s]'", "(1,)"),
    ],
)
def test_damaged_headers(command, identity, descr, shape):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".encode()
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + bytes(8))
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.write("x.npy")
    for name in ("run", "inspect", "bench"):
        for file in ("x.npy", "x.npz"):
            status, _, err = command.call(name, identity("float[N]"), file)
            assert (status, err[:10]) == (1, "armnn-py: ")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_any_damaged_byte_of_an_archive_is_harmless_or_named(method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("x.npy", numpy_files.encode_npy(np.arange(3)))
    content, refused = file.getvalue(), 0
    for place, byte in enumerate(content):
        try:
            arrays = dict(numpy_files.Archive(content[:place] + bytes([byte ^ 0x81]) + content[place + 1 :]))
        except ann.ParseError:
            refused += 1
        else:
            assert all(array.tolist() == [0, 1, 2] for array in arrays.values())
    assert refused > len(content) // 2


@pytest.fixture
def files(command):
    """A model with its weights, inputs, and other names for them. None may change."""
    model = onnx.load_model_from_string(onnx_model("g (float[H, W] x) => (y) { y = Add(x, w) }", w=np.float32([1])))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    np.savez("x.npz", x=np.ones((2, 2)))
    Image.new("L", (2, 2)).save("demo.png")
    os.link("m.data", "hard.npz")
    os.symlink("m.onnx", "soft.npz")
    os.symlink("new.npy", "dangling.npy")
    os.symlink(".", "here")

    def contents():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before = contents()
    yield
    assert contents() == before


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "line",
    [
        "run m.onnx x.npz --trace m.onnx",
        "run m.onnx x.npz --armnn-profile m.data",
        "run m.onnx x.npz -o hard.npz",
        "run m.onnx x.npz -o soft.npz",
        "run m.onnx x=x.npz -o here/x.npz",
        "run m.onnx demo.png -o y.npy -o y=./demo.png",
        "record m.onnx x.npz -o x.npz",
        "record m.onnx -o hard.npz",
        "record soft.npz -o soft.npz",
        "demo demo.png",
    ],
)
def test_what_is_read_is_not_written(command, line):
    assert "which this command reads" in command.fails(*line.split())


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "line",
    ["-o y.npy --trace y.npy", "--trace t --armnn-profile t", "-o new.npy -o dangling.npy", "-o a.npz -o here/a.npz"],
)
def test_one_file_takes_one_result(command, line):
    assert "another result goes to the same file" in command.fails("run", "m.onnx", "x.npz", *line.split())


def test_a_named_size_that_an_input_contradicts(command, identity):
    np.save("x.npy", np.ones(3))
    assert "--shape says N=5" in command.fails("inspect", identity("float[N]"), "x.npy", "--shape", "N=5")
