import math
from collections.abc import Iterator
from functools import partial

import armnn_py as ann
from bench import peers
from bench.harness import Case, Runner, group, random, workload_runner

SHAPES = [(1, 32, 224, 224), (1, 128, 56, 56), (4, 256, 14, 14), (1, 128, 4000), (8, 64, 256, 256)]


def _ours(shape: tuple[int, ...], layout: ann.DataLayout, threads: int) -> Runner:
    x = random(*layout.join(shape[0], shape[1], shape[2:]))
    x[...] = random(*shape).transpose(ann.DataLayout.NCHW.order_to(layout, len(shape)))
    params = ann.InstanceNormalizationDescriptor(eps=1e-5, data_layout=layout)
    return workload_runner(params, x, random(shape[1]), random(shape[1], scale=0.5), threads=threads)


def _channels_first(shape: tuple[int, ...], threads: int) -> tuple[Runner, dict[str, Runner]]:
    x, gamma, beta = random(*shape), random(shape[1]), random(shape[1], scale=0.5)
    model = peers.onnx_model("y = InstanceNormalization(x, gamma, beta)", {"x": x}, {"gamma": gamma, "beta": beta})
    torch = peers.pytorch(threads)
    tx, weight, bias = map(torch.from_numpy, (x, gamma, beta))
    others = peers.onnx_peers(model, {"x": x}, threads)
    others["PyTorch"] = lambda: torch.nn.functional.instance_norm(tx, weight=weight, bias=bias)
    return _ours(shape, ann.DataLayout.NCHW, threads), others


def _channels_last(shape: tuple[int, ...], threads: int) -> tuple[Runner, dict[str, Runner]]:
    first, order = _ours(shape, ann.DataLayout.NCHW, threads), (0, *range(2, len(shape)), 1)
    return _ours(shape, ann.DataLayout.NHWC, threads), {"our NCHW": lambda: first().transpose(order)}


@group("instance_norm")
def cases(threads: int) -> Iterator[Case]:
    for shape in SHAPES:
        name, moved = "×".join(map(str, shape)), 8 * math.prod(shape)
        yield Case(name, partial(_channels_first, shape, threads), moved_bytes=moved)
        yield Case(name, partial(_channels_last, shape, threads), series="NHWC", moved_bytes=moved)
    tiny = ann.InstanceNormalizationDescriptor(), random(1, 2, 4, 4)
    yield Case("1×2×4×4, the cost of execute()", lambda: (workload_runner(*tiny, threads=threads), {}))
