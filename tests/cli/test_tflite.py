import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.importers.tflite.test_signatures import counter
from tests.support.tflite_files import Builder

pytestmark = pytest.mark.host_only


def write(operator, quantization):
    file = Builder()
    x = file.input("x", (-1, 6, 5, 3), "int8", quantization)
    Path("model.tflite").write_bytes(file.build(file.add(operator, x, out=file.tensor(name="y"))))
    return "model.tflite"


@pytest.mark.parametrize(("quantization", "pixel_scale"), [((0.02, -100), 1 / 255), ((1.0, -128), 1)])
def test_a_picture_is_quantised_as_the_input_says(command, quantization, pixel_scale):
    pixels = np.random.default_rng(0).integers(256, size=(6, 5, 3), dtype=np.uint8)
    Image.fromarray(pixels).save("picture.png")
    command("run", write("DEQUANTIZE", quantization), "picture.png", "-o", "y.npy")
    assert abs(np.load("y.npy")[0] - pixels * pixel_scale).max() <= 0.501 * quantization[0]


def test_inspect_shows_the_quantisation(command):
    assert "int8, scale 0.25, offset -3" in command("inspect", write("DEQUANTIZE", (0.25, -3)))


def test_inspect_describes_a_model_that_cannot_run(command):
    status, out, _ = command.call("inspect", write("MyOwn", (0.25, -3)), "--json")
    report = json.loads(out)
    assert status != 0
    assert report["unsupported"] == ["node 'y' (MyOwn): the custom operator is not supported"]
    assert [report["inputs"][0][key] for key in ("name", "scale", "offset")] == ["x", 0.25, -3]


def test_the_commands_take_a_signature_and_start_from_a_new_state(command):
    Path("two.tflite").write_bytes(counter("step", "reset")[1])
    shown = command("inspect", "two.tflite")
    assert all(word in shown for word in ("step", "amount", "reset", "before", "--signature"))
    assert "Workloads" in command("inspect", "two.tflite", "--signature", "step")
    assert "'step', 'reset'" in command.fails("bench", "two.tflite")
    command("bench", "two.tflite", "--signature", "step", "--runs", 2)
    np.save("x.npy", np.float32([1, 2]))
    command("run", "two.tflite", "x.npy", "--signature", "step", "-o", "total=y.npy", "--profile")
    assert np.load("y.npy").tolist() == [11, 22]
    command("record", "two.tflite", "--signature", "reset", "-o", "run.npz")
    assert "bit-identical" in command("verify", "two.tflite", "run.npz")
