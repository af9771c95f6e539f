from collections.abc import Iterator
from functools import partial

import armnn_py as ann
from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group, random, workload_runner

SHAPES = [(128, 384), (512, 768), (4096, 96), (4096, 1024), (256, 4096)]


def _operands(rows: int, width: int) -> tuple[Array, Array, Array]:
    return random(rows, width), random(width), random(width, scale=0.5)


def _forward(rows: int, width: int, threads: int) -> tuple[Runner, dict[str, Runner]]:
    x, scale, shift = _operands(rows, width)
    model = peers.onnx_model("y = LayerNormalization(x, scale, shift)", {"x": x}, {"scale": scale, "shift": shift})
    torch = peers.pytorch(threads)
    tx, weight, bias = map(torch.from_numpy, (x, scale, shift))
    others = peers.onnx_peers(model, {"x": x}, threads)
    others["PyTorch"] = lambda: torch.nn.functional.layer_norm(tx, (width,), weight, bias)
    params = ann.LayerNormalizationDescriptor(use_scale=True, use_shift=True)
    return workload_runner(params, x, scale, shift, threads=threads), others


def _backward(rows: int, width: int, threads: int) -> tuple[Runner, dict[str, Runner]]:
    (x, scale, shift), gradient = _operands(rows, width), random(1, rows, width)[0]
    torch = peers.pytorch(threads)
    tx, dy, weight, bias = map(torch.from_numpy, (x, gradient, scale, shift))
    _, *saved = torch.native_layer_norm(tx, (width,), weight, bias, 1e-5)
    # The kernel that autograd calls, without autograd's own cost.
    kernel = partial(
        torch.ops.aten.native_layer_norm_backward.default, dy, tx, [width], *saved, weight, bias, [True] * 3
    )
    _, mean, variance = ann.ops.layer_norm_training(x)
    params = ann.LayerNormalizationDescriptor(propagation=ann.PropagationKind.BACKWARD, use_scale=True, use_shift=True)
    ours = workload_runner(params, x, gradient, mean, variance, scale, shift, threads=threads)
    return ours, {"PyTorch": lambda: kernel()[0]}


@group("layer_norm")
def cases(threads: int) -> Iterator[Case]:
    for rows, width in SHAPES:
        name, size = f"{rows}×{width}", rows * width
        yield Case(name, partial(_forward, rows, width, threads), moved_bytes=8 * size)
        yield Case(name, partial(_backward, rows, width, threads), series="backward", moved_bytes=12 * size)
