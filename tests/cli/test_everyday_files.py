"""Sounds, ONNX's test data, folders, classifiers' labels and JSON."""

import json
import struct
import wave
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from armnn_py.cli.classes import read_labels
from armnn_py.cli.numbers import read_bytes
from tests.support.models import onnx_model

LEVELS = np.array([0, 0.5, -0.5, -1, 0.25])


def write_wav(path, samples=LEVELS, rate=16000, width=2):
    samples = np.reshape(samples, (len(samples), -1))
    words = (samples * 2**31).astype("<i4", order="C").reshape(-1, 1).view(np.uint8)[:, -width:]
    with wave.open(path, "wb") as file:
        file.setparams((samples.shape[1], width, rate, 0, "NONE", ""))
        file.writeframes((words ^ 128 if width == 1 else words).tobytes())
    return path


def write_data_set(folder, **tensors):
    Path(folder).mkdir(parents=True)
    for name, values in tensors.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(np.float32(values)), f"{folder}/{name}.pb")


def result(command, *arguments):
    command("run", *arguments, "-o", "y.npy")
    return np.load("y.npy").tolist()


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_sound_of_any_depth_runs_from_minus_one_to_one(command, identity, width):
    assert result(command, identity("float[batch, T]"), write_wav("a.wav", width=width)) == [LEVELS.tolist()]


def test_floats_with_the_extensible_header_and_a_chunk_of_odd_length(command, identity):
    header = struct.pack("<HHIIHHHHIH14x", 0xFFFE, 1, 16000, 64000, 4, 32, 22, 32, 0, 3)
    chunks = b"fmt \x28\0\0\0" + header + b"LIST\1\0\0\0x\0data\x14\0\0\0" + LEVELS.astype("<f4").tobytes()
    Path("a.wav").write_bytes(content := b"RIFF\0\0\0\0WAVE" + chunks)
    assert result(command, model := identity("float[T]"), "a.wav") == LEVELS.tolist()
    Path("a.wav").write_bytes(content[:-4])
    assert "a.wav: this WAV file is damaged or cut short" in command.fails("run", model, "a.wav")


def test_stereo_is_mixed_unless_the_model_has_two_channels(command, identity):
    write_wav("a.wav", stereo := np.stack([LEVELS, 0 * LEVELS], 1))
    assert result(command, identity("float[1, T, 1]"), "a.wav") == (LEVELS / 2).reshape(1, -1, 1).tolist()
    assert result(command, identity("int16[2, T]"), "a.wav") == (stereo.T * 2**15).tolist()
    assert "has 5 samples at 16000 Hz, and float32 [1, 8] takes 8" in command.fails(
        "run", identity("float[1, 8]"), "a.wav"
    )


def test_a_wrong_sample_rate_is_named(command):
    Path("m.onnx").write_bytes(onnx_model("g (float[T] x, int64 sr) => (int64 y) { y = Identity(sr) }"))
    write_wav("low.wav", rate=8000)
    assert result(command, "m.onnx", f"x={write_wav('a.wav')}") == 16000
    assert result(command, "m.onnx", "x=low.wav", "--sample-rate", 8000) == 8000
    for stated in (["sr=16000"], ["--sample-rate", 16000]):
        assert "low.wav has a sample rate of 8000 Hz, but" in command.fails("run", "m.onnx", "x=low.wav", *stated)
    assert "8000 Hz, where most models expect 16000" in command.call("run", "m.onnx", "x=low.wav")[2]


def test_onnx_test_data_is_compared(command, pair):
    write_data_set("case/test_data_set_0", input_0=[2], input_1=[3], output_0=[5], output_1=[6])
    write_data_set("case/test_data_set_1", input_0=[2], input_1=[3], output_0=[5], output_1=[6.5])
    assert "As expected." in command("run", pair, "case/test_data_set_0")
    status, out, _ = command.call("run", pair, "case", "--json")
    assert (status, [each["expected"]["passed"] for each in json.loads(out)["runs"]]) == (1, [True, False])
    assert "Output 'product' differs by 0.5" in command("run", pair, "case/test_data_set_1", "--tolerance", 0.1)
    files = sorted(Path("case/test_data_set_0").glob("input_*"), reverse=True)
    assert [y["max"] for y in json.loads(command("run", pair, *files, "--json"))["outputs"]] == [5, 6]
    Path("bad.pb").write_text("text")
    assert "not one of ONNX's tensors" in command.fails("run", pair, "a=bad.pb")


def test_each_picture_of_a_folder_is_run_and_a_bad_one_stops_no_other(command, identity):
    Path("in").mkdir()
    for name, level in (("a.png", 51), ("c.bmp", 102)):
        Image.new("RGB", (3, 2), (level,) * 3).save(f"in/{name}")
    Path("in/notes.txt").write_text("no picture")
    model = identity()
    report = json.loads(command("run", model, "in/c.bmp", "in/a.png", "-o", "{}.npy", "--json"))
    assert [each["written"] for each in report["runs"]] == [["c.npy"], ["a.npy"]]
    assert np.load("c.npy").max() == np.float32(0.4)
    assert "it would replace in/a.png" in command.fails("run", model, "in", "-o", "in")
    assert "cannot all go to y.png" in command.fails("run", model, "in", "-o", "y.png")
    Path("in/b.png").write_text("no picture")
    status, out, err = command.call("run", model, "in", "-o", "out/")
    assert status == 1
    assert "Ran 2 input(s)" in out
    assert all(part in err for part in ("in/b.png", "PNG", "WAV", ".npz", ".pb"))
    assert {path.name: np.max(Image.open(path)) for path in Path("out").iterdir()} == {"a.png": 51, "c.png": 102}


def test_a_number_fills_its_input(command):
    Path("m.onnx").write_bytes(onnx_model("g (float[N] x, float[2, N, 3] state) => (y) { y = Identity(state) }"))
    np.save("x.npy", np.zeros(4, np.float32))
    assert result(command, "m.onnx", "state=7", "x=x.npy") == np.full((2, 4, 3), 7).tolist()
    report = json.loads(command("bench", "m.onnx", "state=0", "--shape", "N=5", "--runs", 1, "--json"))
    assert report["shapes"] == {"x": [5], "state": [2, 5, 3]}


def test_the_best_classes_with_their_labels(command, identity):
    np.save("x.npy", np.float32([[0.25, np.nan, 0.5]]))
    Path("labels.txt").write_text("cat\ndog\ngreat white shark\n")
    arguments = "run", identity("float[1, 3]"), "x.npy", "--labels", "labels.txt"
    report = json.loads(command(*arguments, "--top", 2, "--json"))
    assert [tuple(row.values()) for row in report["top"]["y"]] == [(2, "great white shark", 0.5), (0, "cat", 0.25)]
    assert report["outputs"][0]["max"] is None
    assert "0.5   great white shark" in command(*arguments)
    Path("labels.txt").write_text("cat\ndog\n")
    assert "has 2 labels, and the model has 3 classes" in command.fails(*arguments)
    Path("labels.txt").write_text("cat\ndog\nshark\n", "utf-16")
    assert "not UTF-8" in command.fails(*arguments)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffcat \r\nsea lion\r\n\r\n"),
        ("a.txt", "1: sea lion\n0: cat"),
        ("a.json", '["cat", "sea lion"]'),
        ("a.json", '{"1": ["n2", "sea lion"], "0": ["n1", "cat"]}'),
        ("config.json", '{"size": 3, "id2label": {"0": "cat", "1": "sea lion"}}'),
    ],
)
def test_forms_of_labels(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_labels(tmp_path / name) == ["cat", "sea lion"]


def test_amounts_of_memory():
    assert list(map(read_bytes, ["3000", "2G", "1.5 KiB", "500MB"])) == [3000, 2**31, 1536, 500_000_000]


def test_a_verdict_as_json(command, pair):
    command("record", pair, "-o", "r.npz")
    verdict = json.loads(command("verify", pair, "r.npz", "--json"))
    assert (verdict["passed"], verdict["bit_identical"], verdict["layer"]) == (True, True, None)
