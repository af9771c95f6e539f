from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import armnn_py as ann
from bench import peers
from bench.harness import Case, Runner, group, random, workload_runner

# Steps, batch, input and hidden size.
SHAPES = [(100, 1, 64, 64), (100, 1, 256, 256), (50, 8, 256, 512), (25, 32, 512, 256)]
STREAMING_SHAPES = [(1, 1, 257, 128), (33, 1, 8, 4), (1, 33, 8, 8)]
# For each of ONNX's gates, its place in PyTorch's order.
ONNX_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}


def _module(name: str, shape: tuple[int, ...], threads: int) -> Any:
    torch = peers.pytorch(threads)
    torch.manual_seed(0)
    return getattr(torch.nn, name)(*shape[2:]).eval().requires_grad_(False)


def _floats(name: str, shape: tuple[int, ...], threads: int) -> tuple[Runner, dict[str, Runner]]:
    """Everyone runs PyTorch's GRU, which is linear before reset."""
    module, x, hidden = _module(name, shape, threads), random(*shape[:3]), shape[3]
    w, r, first, second = (
        np.concatenate([tensor.numpy()[gate * hidden :][:hidden] for gate in ONNX_ORDER[name]])[None]
        for tensor in module.parameters()
    )
    attributes = f"hidden_size={hidden}" + (", linear_before_reset=1" if name == "GRU" else "")
    constants = {"w": w, "r": r, "b": np.concatenate([first, second], axis=1)}
    model = peers.onnx_model(f"y = {name}<{attributes}>(x, w, r, b)", {"x": x}, constants)
    others, tx = peers.onnx_peers(model, {"x": x}, threads), peers.pytorch(threads).from_numpy(x)
    others["PyTorch"] = lambda: module(tx)[0]
    return peers.ours(model, {"x": x}, threads), others


def _int8(name: str, shape: tuple[int, ...], threads: int) -> tuple[Runner, dict[str, Runner]]:
    layer = ann.ops.rnn_weights_from_pytorch(_module(name, shape, threads).state_dict())
    weights = [ann.TensorHandle(layer[key], constant=True) for key in ("input_weights", "recurrent_weights", "bias")]
    x = np.clip(np.rint(random(*shape[:3]) * 40 + 128), 0, 255).astype(np.uint8)
    scale = ann.TensorHandle(np.full(1, 127 * shape[3] ** 0.5, np.float32), constant=True)
    floats: dict[str, Any] = {"cell": layer["cell"], "optional_inputs": ["bias"]}
    int8: dict[str, Any] = floats | {"optional_inputs": ["bias", "weight_scales"], "data_scale": 40, "data_shift": 128}
    ours = workload_runner(
        ann.RnnDescriptor(**int8, output_type=ann.DataType.FLOAT32), x, *weights, scale, threads=threads
    )
    real = (x.astype(np.float32) - 128) / 40
    return ours, {"our float32": workload_runner(ann.RnnDescriptor(**floats), real, *weights, threads=threads)}


@group("rnn")
def cases(threads: int) -> Iterator[Case]:
    for series, shapes in (("", SHAPES), ("streaming", STREAMING_SHAPES)):
        for name, order in ONNX_ORDER.items():
            for shape in shapes:
                steps, batch, width, hidden = shape
                work = steps * batch * (width + hidden) * len(order) * hidden
                yield Case(f"{name} {shape}", partial(_floats, name, shape, threads), series, multiply_adds=work)
    for shape in SHAPES:
        yield Case(f"LSTM {shape}", partial(_int8, "LSTM", shape, threads), series="int8", tolerance=0.06)
