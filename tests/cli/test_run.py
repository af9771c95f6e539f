import json
import os
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from armnn_py.tensor.digest import digest
from armnn_py.testing import sample
from tests.support.models import asset, onnx_model, photo, run_onnxruntime

pytestmark = pytest.mark.host_only


def test_paints_a_photo(command):
    model = asset("models/style_instancenorm.onnx")
    command("run", model, asset("images/coffee.png"), "-o", "painted.png")
    [expected] = run_onnxruntime(model, {"image": photo("coffee")}).values()
    assert np.abs(Image.open("painted.png") - expected[0].transpose(1, 2, 0).clip(0, 1) * 255).max() < 0.76


@pytest.mark.parametrize("saved_as", [np.asfortranarray, lambda x: x.astype(">f4"), lambda x: x.astype(np.float64)])
def test_arrays_as_people_save_them(command, identity, saved_as):
    x = sample(3, 4)
    np.save("x.npy", saved_as(x))
    command("run", identity("float[3, 4]"), "x.npy", "-o", "y.npz")
    np.testing.assert_array_equal(np.load("y.npz")["y"], x, strict=True)


def test_summary_and_profile(command, pair):
    np.savez("in.npz", a=[1.0, 5.0, 3.0], b=[1.0], unrelated=0)
    out = command("run", pair, "in.npz", "--profile", "--isa", "scalar", "--threads", "3")
    row = next(line for line in out.splitlines() if line.startswith("sum"))
    assert row.split() == ["sum", "float32", "[3]", "2", "4", "6", "1", digest(np.float32([2, 6, 4]))[:16]]
    assert "on scalar with 3 thread(s)" in out
    assert "NeonElementwiseBinaryWorkload_Execute" in out
    assert "RefElementwiseBinary" in command("run", pair, "in.npz", "--profile", "--backends", "CpuRef,CpuAcc")


def test_empty_and_bfloat16_outputs(command, identity):
    np.save("x.npy", np.zeros((0, 2)))
    assert "[0, 2]" in command("run", identity("float[N, 2]"), "x.npy")
    command("run", identity("bfloat16[1]"), "x=1.5", "-o", "y.npy")
    assert np.load("y.npy").tolist() == [1.5]


def test_named_inputs_and_outputs_among_the_options(command, pair):
    np.savez("one.npz", [1.0, 2.0])
    command("run", pair, "-o", "sum=s.npy", "a=one.npz", "-o", "all.npz", "b=3")
    assert np.load("s.npy").tolist() == [4, 5]
    assert {name: y.tolist() for name, y in np.load("all.npz").items()} == {"sum": [4, 5], "product": [3, 6]}


def test_odd_paths(command, identity):
    Path("mes données").mkdir()
    Image.new("RGB", (6, 5), "red").save("mes données/é=1 [b].JPG")
    outputs = ["mes données/ç a.PNG", "mes données/lr=2.NPZ", "mes données/ç.NPY"]
    command("run", identity(), "mes données/é=1 [b].JPG", *(f"--output={path}" for path in outputs))
    assert Image.open(outputs[0]).size == (6, 5)
    assert np.load(outputs[1])["y"].shape == np.load(outputs[2]).shape == (1, 3, 5, 6)
    assert len(os.listdir("mes données")) == 4


@pytest.mark.parametrize("name", ["[red]a[/b]", "\x1b[2J\n", "../../up", "file", "a=b", ":smile:", "/a/b:0"])
def test_names_from_a_model_stay_text(command, name):
    model = onnx.load_model_from_string(onnx_model("g (float[1] x) => (float[1] y) { y = Relu(x) }"))
    node = model.graph.node[0]
    model.graph.output[0].name = node.output[0] = node.name = name
    onnx.save(model, "first.onnx")
    out = command("run", "first.onnx", "x=2", "-o", "y.npz", "--profile")
    assert out.count(repr(name)[1:-1]) == 2
    [member] = zipfile.ZipFile("y.npz").namelist()
    assert member.isprintable()
    assert ".." not in member.split("/")

    model.graph.input[0].name = node.input[0] = name
    model.graph.output[0].name = node.output[0] = "y"
    onnx.save(model, "second.onnx")
    for source in ("y.npz", f"{name}=y.npz"):
        command("run", "second.onnx", source, "-o", "z.npy")
        assert np.load("z.npy").tolist() == [2]
    node.op_type = name
    onnx.save(model, "third.onnx")
    assert "\x1b" not in command.call("run", "third.onnx")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "input 'a' is missing"),
        (["x.npy"], "as NAME=x.npy; the model's inputs are 'a', 'b'"),
        (["aa=x.npy"], "there is no input 'aa' (did you mean 'a'?)"),
        (["a=x.npy", "a=1"], "input 'a' is given twice"),
        (["a=nowhere.npy"], "cannot read nowhere.npy: No such file"),
        (["a=..", "b=."], "the folder .. holds no input"),
        (["a=pair.onnx"], "pair.onnx: the format is not one that can be read"),
        (["a=pickled.npy"], "pickled objects"),
        (["a=cut.npy"], "cut.npy: NumPy's format cannot be read"),
        (["cut.npz"], "cut.npz: NumPy's format cannot be read"),
        (["other.npz"], "other.npz holds 'c'; expected 'a', 'b'"),
        (["a=words.npy", "b=1"], "input 'a': the data type is <U1"),
        (["a=1", "b=1", "-o", "y.png"], "pick one with -o NAME=FILE"),
        (["a=1", "b=1", "-o", "summ=y.npy"], "there is no output 'summ'"),
        (["a=1", "b=1", "-o", "sum=y.png"], "output 'sum': float32 [1] is not the shape of a picture"),
        (["a=1", "b=1", "-o", "y.txt"], "y.txt: the extension"),
        (["a=1", "b=1", "-o", "nowhere/y.npz"], "there is no folder nowhere"),
        (["a=1", "b=1", "-o", "."], "not a regular file"),
        (["--threads", "0"], "threads is 0"),
        (["--threads", "many"], "invalid int value"),
        (["--isa", "mmx"], "isa is 'mmx'"),
        (["--backends", "GpuAcc"], "the back end is 'GpuAcc'"),
        (["--colour"], "unrecognized arguments"),
    ],
)
def test_bad_input(command, pair, arguments, message):
    np.save("x.npy", np.ones(2))
    np.save("words.npy", ["a"])
    np.save("pickled.npy", np.array([{}]))
    np.savez("other.npz", c=np.ones(2))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-3])
    Path("cut.npz").write_bytes(Path("other.npz").read_bytes()[:-30])
    before = os.listdir()
    assert message in command.fails("run", pair, *arguments)
    assert os.listdir() == before


def test_a_file_that_is_no_model(command):
    Path("notes.onnx").write_text("not a model")
    assert "notes.onnx: this is not" in command.fails("run", "notes.onnx")


def test_a_git_lfs_pointer_in_place_of_an_input(command, identity):
    Path("cat.png").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "cat.png: this is a Git LFS pointer" in command.fails("run", identity(), "cat.png")


def test_max_memory(command, identity):
    np.save("x.npy", np.zeros(1000))
    assert "max_memory is 3,000" in command.fails("run", identity("float[N]"), "x.npy", "--max-memory", "3000")


def test_a_failed_run_leaves_existing_files(command, pair, monkeypatch):
    Path("old.npz").write_text("old")
    command.fails("run", pair, "a=1", "b=1", "-o", "old.npz", "-o", "sum=y.png")

    def fill_the_disk(arrays):
        yield b"half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("armnn_py.system.numpy_files.encode_npz", fill_the_disk)
    assert "cannot write old.npz: No space" in command.fails("run", pair, "a=1", "b=1", "-o", "old.npz")
    assert Path("old.npz").read_text() == "old"
    assert sorted(os.listdir()) == ["old.npz", "pair.onnx"]


def test_replacing_keeps_links_and_permissions(command, pair):
    Path("old.npz").touch(0o600)
    Path("link.npz").symlink_to("old.npz")
    command("run", pair, "a=1", "b=1", "-o", "link.npz", "-o", "new.npz")
    assert "sum" in np.load("old.npz")
    assert os.stat("old.npz").st_mode & 0o777 == 0o600
    assert os.stat("new.npz").st_mode == os.stat(pair).st_mode


def test_profiles_as_files(command, pair):
    out = command("run", pair, "a=1", "b=2", "--profile", "--trace", "trace.json", "--armnn-profile", "armnn.json")
    assert "GFLOP/s" in out
    assert [item["name"] for item in json.loads(Path("trace.json").read_text())["traceEvents"]] == ["sum", "product"]
    assert list(json.loads(Path("armnn.json").read_text())["ArmNN"]) == ["inference_measurements_#1"]
    assert "no folder" in command.fails("run", pair, "a=1", "b=2", "--trace", "missing/trace.json")
