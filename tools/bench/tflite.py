from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import is_known
from bench import peers
from bench.harness import Case, Runner, difference, group, random
from tests.support.tflite_int16 import convolution_net
from tests.support.tflite_subgraphs import recurrent_loop


def _litert(model: bytes, x: Array, threads: int, resolver: str) -> Runner:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=model, num_threads=threads, experimental_op_resolver_type=OpResolverType[resolver]
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    # Copying the input in and the result out is not part of the peer's time.
    interpreter.invoke()
    results = [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]

    def run() -> Any:
        interpreter.invoke()
        return results

    return run


def _model(name: str, threads: int) -> tuple[Runner, dict[str, Runner]]:
    model = (peers.ASSETS / "models" / f"{name}.tflite").read_bytes()
    [(key, info)] = ann.load(model).inputs.items()
    x = random(*(size if is_known(size) else 1 for size in info.shape), scale=40 if info.quantization else 1)
    x = x.clip(-128, 127).astype(np.int8) if info.quantization else x
    ours = peers.ours(model, {key: x}, threads)
    if info.quantization and difference(ours(), _litert(model, x, 1, "BUILTIN_REF")()):
        raise SystemExit(f"{name}: differs from LiteRT's reference kernels")
    return ours, {"LiteRT": _litert(model, x, threads, "AUTO")}


@group("tflite-float")
def float_cases(threads: int) -> Iterator[Case]:
    for name in ("resnet8_f32", "vww_f32", "mp_face_landmark"):
        yield Case(name, partial(_model, name, threads))
    for name in ("mp_face_detection_short_range", "ad01_f32", "mnist_lstm_f32"):
        yield Case(name, partial(_model, name, threads), series="(others)")


def _keras(
    cell: str, steps: int, batch: int, inputs: int, units: int, threads: int
) -> tuple[Runner, dict[str, Runner]]:
    model, arrays = recurrent_loop(cell, steps, batch, inputs, units)
    return peers.ours(model, arrays, threads), {"LiteRT": _litert(model, arrays["x"], threads, "AUTO")}


@group("tflite-loops")
def loop_cases(threads: int) -> Iterator[Case]:
    """Recurrent layers as Keras 3 writes them. With a mask, the loop is run round by round."""
    for cell in ("lstm", "gru", "masked lstm"):
        for sizes in ((100, 1, 64, 64), (50, 8, 256, 512)):
            yield Case(f"{cell} {sizes}", partial(_keras, cell, *sizes, threads))


@group("tflite-int8")
def int8_cases(threads: int) -> Iterator[Case]:
    """LiteRT's default kernels are the peer in speed only. They disagree with its reference ones, which we equal."""
    for name in ("resnet8_int8", "vww_int8", "kws_int8", "mobilenet_v2_int8"):
        yield Case(name, partial(_model, name, threads), tolerance=np.inf)
    for name in ("ad01_int8", "micro_speech_int8", "mnist_lstm_int8"):
        yield Case(name, partial(_model, name, threads), series="(others)", tolerance=np.inf)


def _words(kind: str, bias_type: str, threads: int) -> tuple[Runner, dict[str, Runner]]:
    model, arrays = convolution_net(kind, bias_type)
    ours = peers.ours(model, arrays, threads)
    if difference(ours(), _litert(model, arrays["x"], 1, "BUILTIN_REF")()):
        raise SystemExit(f"{kind}: differs from LiteRT's reference kernels")
    return ours, {"LiteRT": _litert(model, arrays["x"], threads, "AUTO")}


@group("tflite-int16")
def int16_cases(threads: int) -> Iterator[Case]:
    """16×8 nets with random weights. The converter writes int64 biases; LiteRT has faster kernels for int32."""
    for kind in ("resnet", "mobilenet", "seanet"):
        for bias_type in ("int64", "int32"):
            yield Case(f"{kind}, {bias_type} biases", partial(_words, kind, bias_type, threads), tolerance=np.inf)
