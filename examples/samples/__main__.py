"""`python examples/samples FOLDER` writes the small models and inputs that the manual's examples use.

It downloads nothing, and needs only what armnn_py itself installs.
"""

import argparse
import wave
from pathlib import Path

import numpy as np
import onnx
import onnx_models
import tflite_models
from onnx.reference import ReferenceEvaluator
from PIL import Image

COLOURS = ["red", "green", "blue"]
SAMPLE_RATE = 16000


def rings(channel):
    """Rings around the middle, which are brightest in one channel."""
    y, x = np.mgrid[-48:48, -64:64]
    pixels = np.dstack([(x * x + y * y) // 8 % 96] * 3)
    pixels[..., channel] += 128
    return Image.fromarray(pixels.astype(np.uint8))


def write_sound(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())


def write_test_data(folder, model, inputs):
    """As ONNX's own tests store it, with the outputs of its reference evaluator."""
    folder.mkdir(exist_ok=True)
    for side, arrays in (("input", inputs.values()), ("output", ReferenceEvaluator(model).run(None, inputs))):
        for index, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), folder / f"{side}_{index}.pb")


def write_all(folder):
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for make in (onnx_models.style, onnx_models.encoder, onnx_models.vad):
        onnx.save(make(), folder / f"{make.__name__}.onnx")
    for make in (tflite_models.classifier, tflite_models.total):
        (folder / f"{make.__name__}.tflite").write_bytes(make())

    rings(0).save(folder / "photo.jpg")
    for channel, colour in enumerate(COLOURS):
        rings(channel).save(folder / "photos" / f"{colour}.png")
    (folder / "labels.txt").write_text("\n".join(COLOURS) + "\n")

    tone = np.sin(np.arange(512, dtype=np.float32) * (2 * np.pi * 440 / SAMPLE_RATE)) / 2
    write_sound(folder / "frame.wav", tone)
    inputs = {"input": tone[None], "state": np.zeros((1, 1), np.float32), "sr": np.array(SAMPLE_RATE, np.int64)}
    write_test_data(folder / "test_data_set_0", onnx_models.vad(), inputs)


parser = argparse.ArgumentParser(prog="python examples/samples", description=__doc__)
parser.add_argument("folder", type=Path, metavar="FOLDER")
folder = parser.parse_args().folder
write_all(folder)
print(f"Wrote the samples into {folder}.")
