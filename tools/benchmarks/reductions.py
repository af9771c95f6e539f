from collections.abc import Iterator
from functools import partial

from benchmarks import peers
from benchmarks.harness import Case, Runner, group, random

CASES = {
    "softmax": [("Softmax", (12, 128, 128)), ("Softmax", (8, 30522)), ("Softmax<axis=1>", (1, 19, 128, 128))],
    "reduce": [("ReduceMean<axes=[1]>", (8, 128, 384)), ("GlobalAveragePool", (1, 1280, 7, 7))],
    "arg max": [("ArgMax<axis=1>", (1, 19, 128, 256))],
    "pool": [
        ("MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>", (1, 64, 112, 112)),
        ("MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>", (1, 256, 20, 20)),
        ("AveragePool<kernel_shape=[2,2], strides=[2,2]>", (1, 128, 56, 56)),
    ],
}


def _prepare(call: str, shape: tuple[int, ...], threads: int) -> tuple[Runner, dict[str, Runner]]:
    inputs = {"x": random(*shape)}
    model = peers.onnx_model(f"y = {call}(x)", inputs, {})
    return peers.ours(model, inputs, threads), peers.onnx_peers(model, inputs, threads)


@group("reductions")
def cases(threads: int) -> Iterator[Case]:
    for series, calls in CASES.items():
        for call, shape in calls:
            name = f"{call.partition('<')[0]} {'×'.join(map(str, shape))}"
            yield Case(name, partial(_prepare, call, shape, threads), series=series)
