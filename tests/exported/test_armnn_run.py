import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import armnn_py as ann
from armnn_py import _native
from armnn_py.testing import sample
from tests.support.exported import armnn_run, assert_armnn_run_agrees, assert_same, built, changed
from tests.support.models import asset, onnx_model
from tests.test_golden_models import DIGESTS, inputs_of

pytestmark = pytest.mark.host_only


@pytest.mark.parametrize("name", DIGESTS)
def test_trained_models_have_the_bits_of_python(name, path):
    (model := ann.load(asset(f"models/{name}"))).export(path)
    assert_armnn_run_agrees(model, path, inputs_of(name, model))


@pytest.mark.parametrize("rows", [0, 1, 33])
def test_sizes_that_the_export_never_saw(dense, file, rows):
    assert_armnn_run_agrees(dense, file, {"x": sample(rows, 8)})


@pytest.mark.parametrize("data_type", ann.DataType, ids=str)
def test_every_type_passes_through(data_type, path):
    network = ann.Network()
    network.add_output("y", network.add_input("a=b", ["n"], data_type))
    x = np.array([0, 1, 1]).astype(data_type.dtype)
    ann.Model(network).export(path, record={"a=b": x})
    stored = x.view(f"u{x.itemsize}") if x.dtype.type.__module__ == ml_dtypes.__name__ else x
    np.save("x.npy", stored)
    assert armnn_run("run", path, "a=b=x.npy", "-o", "new/folder").stdout == f"0  y  {data_type} (3,)\n"
    assert_same([np.load("new/folder/0.npy")], [stored])
    assert armnn_run("verify", path).returncode == 0


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"])
def test_a_digest_counts_all_nans_as_one(name):
    values = np.array([np.nan, -np.nan, 1, 0, -0.0, -1]).astype(ann.DataType.of(name).dtype)
    digests = [_native.Exported.digest(name, values[n : n + 1]) for n in range(6)]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 5


def test_a_digest_is_fnv_1a():
    assert _native.Exported.digest("uint16", np.frombuffer(b"foobar", np.uint8)) == "85944171f73967e8"


@pytest.mark.parametrize("isa", ann.available_isas())
def test_verify(file, isa):
    run = armnn_run("verify", file, "--isa", isa, "--threads", 3)
    assert run.returncode == 0
    assert run.stdout.startswith("bit-identical: 3 layer(s) and 1 output(s).")
    assert f"with {isa}" in run.stdout


def test_verify_names_the_first_layer_that_differs(file):
    with changed(file) as description:
        [spec] = [x["action"]["spec"] for x in description["recipe"]["steps"] if x["action"]["operator"] == "Softmax"]
        spec["beta"] = 1.001
    run = armnn_run("verify", file)
    assert run.returncode == 1
    assert run.stdout.startswith("The first layer that differs is 'shares' (NeonSoftmaxWorkload), number 2 of 3.")
    assert "arithmetic" not in run.stdout
    with changed(file) as description:
        description["arithmetic"] = 0
    assert "The arithmetic has changed from version 0" in armnn_run("verify", file).stdout


def test_verify_looks_at_the_outputs_too(file):
    with changed(file) as description:
        description["recording"]["outputs"][0]["shape"] = [8, 3]
    assert armnn_run("verify", file).stdout.startswith("The layers agree, but output 'y' differs.")


def test_bench(dense, file):
    np.save("x.npy", sample(5, 8))
    assert "Input x (3, 8): recorded\n4 runs on" in armnn_run("bench", file, "--runs", 4).stdout
    assert "Input x (5, 8): given" in armnn_run("bench", file, "x.npy", "--seconds", 0.001).stdout
    dense.export(file)
    assert "has an open size; give a file" in armnn_run("bench", file).stderr
    ann.load(onnx_model("g (float[2] x) => (y) { y = Neg(x) }")).export(file)
    assert "Run, median" in armnn_run("bench", file, "--runs", 1).stdout


def test_a_model_from_a_pipe(file):
    run = subprocess.run([built("armnn-run"), "verify", "/dev/stdin"], input=file.read_bytes(), capture_output=True)
    assert run.stdout.startswith(b"bit-identical")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("walk model.annx", 2, "expected run, verify or bench"),
        ("run", 2, "the model is missing"),
        ("run model.annx --threads 0", 2, "--threads is '0'"),
        ("run model.annx -o", 2, "-o needs a value"),
        ("verify model.annx x.npy", 2, "verify does not take 'x.npy'"),
        ("run x.npy", 1, "x.npy: the exported file is damaged: it does not begin as one does"),
        ("run model.annx", 1, "input 'x' is missing"),
        ("run model.annx z=x.npy", 1, "the model's inputs are 'x'"),
        ("run model.annx x.npy x=x.npy", 1, "given twice"),
        ("run model.annx none.npy", 1, "cannot read none.npy"),
        ("run model.annx model.annx", 1, "not a .npy file"),
        ("run model.annx double.npy", 1, "double.npy: its type is '<f8'; expected '<f4'"),
        ("run model.annx fortran.npy", 1, "Fortran order"),
        ("run model.annx short.npy", 1, "its length does not fit"),
        ("run model.annx 0.npy -o .", 1, "would replace 0.npy"),
        ("run model.annx x.npy -o x.npy", 1, "x.npy"),
        ("run model.annx x.npy --max-memory 400", 1, "max_memory is 400"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(file, arguments, status, message):
    x = sample(2, 8)
    for name, array in {"x": x, "0": x, "double": x.astype(float), "fortran": np.asfortranarray(x)}.items():
        np.save(name, array)
    Path("short.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    before = {name: name.read_bytes() for name in Path().iterdir()}
    run = armnn_run(*arguments.split())
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (status, "", 1)
    assert message in run.stderr
    assert {name: name.read_bytes() for name in Path().iterdir()} == before
