"""Compares Kokoro's waveform with ONNX Runtime's: `tools/python -m stress.kokoro`. It downloads 326 MB.

The model takes the phase of bins that hold only rounding noise, so no two runtimes give the same samples. What is
compared is the length, and the log spectrogram.

The first and last bins of a real signal are real. The model's atan2 gives a negative one the phase π or −π by the sign
of its imaginary part, which is 0 here and rounding noise in ONNX Runtime. So ONNX Runtime, and only it, gets a copy of
the model that sets those parts to 0.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.model.loading import local_path
from armnn_py.tensor import Array

MODEL = "hf://onnx-community/Kokoro-82M-v1.0-ONNX/onnx/model.onnx"
LEAST_CORRELATION = 0.97
PHONEMES = [0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]


def log_spectrogram(waveform: Array) -> Array:
    frames = np.lib.stride_tricks.sliding_window_view(waveform.ravel(), 1024)[::256]
    return np.asarray(np.log(np.abs(np.fft.rfft(frames * np.hanning(1024))) + 1e-5))


def with_real_bins(path: str) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    [(index, stft)] = [(index, node) for index, node in enumerate(graph.node) if node.op_type == "STFT"]
    [length] = [onnx.numpy_helper.to_array(x).item() for x in graph.initializer if x.name == stft.input[3]]
    mask = np.ones((length // 2 + 1, 2), np.float32)
    mask[[0, -1], 1] = 0
    graph.initializer.append(onnx.numpy_helper.from_array(mask, "real_bins"))
    masked = onnx.helper.make_node("Mul", ["noisy_bins", "real_bins"], stft.output)
    stft.output[0] = "noisy_bins"
    graph.node.insert(index + 1, masked)
    return bytes(model.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the voice")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    inputs = {
        "input_ids": np.array([PHONEMES]),
        "style": np.random.default_rng(arguments.seed).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    model = ann.load(MODEL, arguments.threads)
    session = onnxruntime.InferenceSession(with_real_bins(str(local_path(MODEL))), options)
    runners: dict[str, Callable[[], Iterable[Array]]] = {
        "armnn_py": lambda: model.run(inputs).values(),
        "ONNX Runtime": lambda: session.run(None, inputs),
    }
    waveforms = []
    for name, run in runners.items():
        marks = [time.perf_counter()]
        for _ in range(2):
            [waveform] = run()
            marks.append(time.perf_counter())
        print("{}: {} samples; first run {:.2f} s, second {:.2f} s".format(name, waveform.size, *np.diff(marks)))
        waveforms.append(waveform)
    if waveforms[0].shape != waveforms[1].shape:
        sys.exit("the lengths differ")
    correlation = np.corrcoef([log_spectrogram(waveform).ravel() for waveform in waveforms])[0, 1]
    print(f"correlation of the log spectrograms: {correlation:.4f}")
    if not correlation >= LEAST_CORRELATION:
        sys.exit(f"expected at least {LEAST_CORRELATION}")


if __name__ == "__main__":
    main()
