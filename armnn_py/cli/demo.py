"""Shows the package at work on a picture, with no download.

It takes one workload through its three stages, runs a small network that restores contrast and sharpens, and compares
the result's bits on each instruction set.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py.cli import files, reports, terminal, text
from armnn_py.cli.options import add_target_arguments
from armnn_py.cli.picture_files import Picture, encode_picture, picture_format
from armnn_py.cli.pictures import PictureCoding
from armnn_py.system import storage
from armnn_py.tensor import Array
from armnn_py.tensor.digest import digest

_LONGER_SIDE = 720
# Gives each channel a mean of 0.5 and a standard deviation of 0.25.
_CONTRAST = ann.InstanceNormalizationDescriptor(gamma=0.25, beta=0.5, eps=1e-6, data_layout=ann.DataLayout.NHWC)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("picture", nargs="?", type=Path, metavar="PICTURE", help="default: a generated one")
    parser.add_argument("-o", "--output", type=Path, default="demo.png", metavar="FILE", help="default: demo.png")
    add_target_arguments(parser)


def run(options: argparse.Namespace) -> None:
    storage.check_writable(options.output)
    picture_format(options.output)
    storage.check_apart([options.output], [options.picture] if options.picture else [])
    picture = files.read(options.picture) if options.picture else _faded_fractal()
    if not isinstance(picture, Picture):
        raise ann.InvalidArgumentError(f"{options.picture} holds arrays or a sound; expected a picture")
    network = _network(*picture.levels.shape[:2])
    model = ann.Model(network, options.threads, options.isa, options.backends)
    coding = PictureCoding(layout="NHWC")
    inputs = {"picture": coding.to_tensor(picture, model.inputs["picture"])}

    outputs = model.run(inputs)
    comparison = coding.to_picture(np.concatenate([outputs["before"], outputs["after"]], 2), model.outputs["after"])
    storage.write_all({options.output: encode_picture(comparison, options.output)})

    terminal.heading("1. One workload in three stages: NeonInstanceNormalizationWorkload")
    _show_stages(inputs["picture"], model)
    terminal.heading("2. A network of workloads: resize, instance norm, sharpening convolution")
    with ann.Profiler() as profiler:
        model.run(inputs, out=outputs)
    reports.show_events(profiler.events)
    terminal.heading("3. The same bits on every instruction set")
    _show_digests(network, inputs, model.threads)
    terminal.say()
    terminal.say(f"Wrote {options.output}: the picture on the left, the network's result on the right.")


def _network(height: int, width: int) -> ann.Network:
    nhwc = ann.DataLayout.NHWC
    sizes = tuple(max(side * _LONGER_SIDE // max(height, width), 1) for side in (height, width))
    resize = ann.ResamplingDescriptor(method=ann.ResamplingMethod.LINEAR, sizes=sizes, data_layout=nhwc)
    sharpen = np.array([[0, -0.5, 0], [-0.5, 3, -0.5], [0, -0.5, 0]])
    each_channel_alone = np.eye(3)[:, None, None, :] * sharpen[:, :, None]
    convolution = ann.ConvolutionDescriptor(padding=1, padding_mode=ann.PaddingMode.EDGE, data_layout=nhwc)

    network = ann.Network()
    picture = network.add_input("picture", (1, height, width, 3))
    resized = network.add_layer(resize, picture, name="resize")
    contrasted = network.add_layer(_CONTRAST, resized, name="contrast")
    network.add_output("before", resized)
    network.add_output("after", network.add_layer(convolution, contrasted, each_channel_alone, name="sharpen"))
    return network


def _show_stages(pixels: Array, model: ann.Model) -> None:
    workload_type = ann.NeonInstanceNormalizationWorkload
    source = ann.TensorHandle(np.ascontiguousarray(pixels))
    result = ann.TensorHandle.allocate(source.info)
    status = workload_type.validate([source.info], [result.info], _CONTRAST)
    start = time.perf_counter()
    queue = ann.InstanceNormalizationQueueDescriptor(_CONTRAST, [source], [result])
    workload = workload_type(queue, threads=model.threads, isa=model.isa)
    configured = time.perf_counter()
    workload.execute()
    executed = time.perf_counter()
    spreads = (f"{handle.to_numpy()[..., 0].std():.3f}" for handle in (source, result))
    rows = [
        ("validate", status.reason or f"{text.tensor(source.info)} is supported"),
        ("configure", f"{text.duration(configured - start)}; {text.byte_count(workload.scratch_size)} of scratch"),
        ("execute", f"{text.duration(executed - configured)}; red's spread goes from {' to '.join(spreads)}"),
    ]
    terminal.table(["Stage", "Result"], rows)


def _show_digests(network: ann.Network, inputs: dict[str, Array], threads: int) -> None:
    rows = []
    for isa in ann.available_isas():
        for count in sorted({1, threads}):
            model = ann.Model(network, count, isa)
            outputs = model.run(inputs)
            start = time.perf_counter()
            model.run(inputs, out=outputs)
            seconds = time.perf_counter() - start
            rows.append((isa, count, text.duration(seconds), digest(outputs["after"])[: reports.DIGEST_DIGITS]))
    terminal.table(["Instruction set", "Threads", "Time", "Digest"], rows, ["Threads", "Time"])
    if len({row[-1] for row in rows}) > 1:
        raise ann.ArmnnError(
            "the digests differ, which is a bug in this package; please report it with `info`'s output"
        )
    terminal.say("All equal.")


def _faded_fractal(height: int = 360, width: int = 480) -> Picture:
    """A Julia set with little contrast. Only + − × ÷ and roots, so that every CPU starts from the same pixels."""
    y, x = (np.indices((height, width)) - np.reshape([height, width], (2, 1, 1)) / 2) * (1.5 / width)
    steps = np.zeros((height, width))
    for _ in range(120):
        steps += x * x + y * y < 16
        x, y = (x * x - y * y - 0.7269).clip(-9, 9), (2 * x * y + 0.1889).clip(-9, 9)
    depth = steps / 120
    colours = np.dstack([depth * depth, depth, np.sqrt(depth) * (1.25 - depth)])
    return Picture((110 + 60 * colours).astype(np.uint8))
