from collections.abc import Iterator
from functools import partial

import armnn_py as ann
from bench import peers
from bench.harness import Case, Runner, group, random, workload_runner

Runners = tuple[Runner, dict[str, Runner]]

CASES = {
    "softmax": [
        ("Softmax", (12, 128, 128)),
        ("Softmax", (8, 30522)),
        ("LogSoftmax", (1, 500, 29)),
        ("Softmax<axis=1>", (1, 19, 128, 128)),
    ],
    "reduce": [
        ("ReduceMean<axes=[1]>", (8, 128, 384)),
        ("ReduceMax<axes=[2]>", (1, 512, 500)),
        ("GlobalAveragePool", (1, 1280, 7, 7)),
        ("GlobalAveragePool", (1, 96, 56, 56)),
    ],
    "arg max": [("ArgMax<axis=1>", (1, 19, 128, 256)), ("ArgMax<axis=2>", (1, 40, 6625))],
}
# The algorithm, kernel, stride and padding, and the shape.
POOLS = [
    ("Max", 3, 2, 1, (1, 64, 112, 112)),
    ("Max", 5, 1, 2, (1, 256, 20, 20)),
    ("Average", 2, 2, 0, (1, 128, 56, 56)),
    ("Max", 3, 3, 0, (1, 80, 5325)),
]


def _node(call: str, shape: tuple[int, ...], threads: int) -> Runners:
    inputs = {"x": random(*shape)}
    model = peers.onnx_model(f"y = {call}(x)", inputs, {})
    return peers.ours(model, inputs, threads), peers.onnx_peers(model, inputs, threads)


def _channels_last(params: ann.PoolingDescriptor, shape: tuple[int, ...], threads: int) -> Runners:
    """The layout that pooling has between convolutions."""
    x, torch = random(shape[0], *shape[2:], shape[1]), peers.pytorch(threads)
    is_max = params.algorithm is ann.PoolingAlgorithm.MAX
    pool = getattr(torch.nn.functional, f"{'max' if is_max else 'avg'}_pool{len(shape) - 2}d")
    theirs = partial(pool, torch.from_numpy(x).movedim(-1, 1), params.kernel, params.strides, params.padding)
    return workload_runner(params, x, threads=threads), {"PyTorch": lambda: theirs().movedim(1, -1)}


def _name(call: str, shape: tuple[int, ...]) -> str:
    return f"{call.partition('<')[0]} {'×'.join(map(str, shape))}"


@group("reductions")
def cases(threads: int) -> Iterator[Case]:
    for series, calls in CASES.items():
        for call, shape in calls:
            yield Case(_name(call, shape), partial(_node, call, shape, threads), series)
    for algorithm, kernel, stride, padding, shape in POOLS:
        rank = len(shape) - 2
        window = f"kernel_shape={[kernel] * rank}, strides={[stride] * rank}, pads={[padding] * 2 * rank}"
        call = f"{algorithm}Pool<{window}>"
        yield Case(_name(call, shape), partial(_node, call, shape, threads), "pool")
        params = ann.PoolingDescriptor(
            algorithm=ann.PoolingAlgorithm[algorithm.upper()],
            kernel=kernel,
            strides=stride,
            padding=padding,
            data_layout=ann.DataLayout.NHWC,
        )
        yield Case(_name(call, shape), partial(_channels_last, params, shape, threads), "pool, NHWC")
