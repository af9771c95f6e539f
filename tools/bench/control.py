"""Many small steps behind loops and branches, where the runtime's own cost shows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench import peers
from bench.harness import Case, Runner, group, random

_ROUND = "(int64 i, bool c, float[1, 16] h) => (bool go, float[1, 16] next"
_CELL = "p = MatMul(h, w) q = Add(p, e) next = Tanh(q)"


def _branches(count: int) -> str:
    return (
        "y0 = Identity(x) "
        + " ".join(
            f"m{n} = ReduceMean <keepdims = 0> (y{n}) c{n} = Greater(m{n}, zero) y{n + 1} = If(c{n})"
            f" <then_branch = t () => (float[1, 16] a{n}) {{ a{n} = Sub(y{n}, e) }},"
            f" else_branch = f () => (float[1, 16] b{n}) {{ b{n} = Add(y{n}, e) }}>"
            for n in range(count)
        )
        + f" y = Identity(y{count})"
    )


_BODIES = {
    "Loop of 1,000 steps": f"y = Loop(count, yes, x) <body = b {_ROUND}) {{ go = Identity(c) {_CELL} }}>",
    "Loop of 1,000 steps that tests its data": (
        f"y = Loop(count, yes, x) <body = b {_ROUND}) {{ {_CELL}"
        " m = ReduceMax <keepdims = 0> (next) go = Less(m, two) }>"
    ),
    "Loop that stacks 1,000 results": (
        f"z, y = Loop(count, yes, x) <body = b {_ROUND}, float[1, 16] s) {{ go = Identity(c) {_CELL} s = Neg(next) }}>"
    ),
    "Scan of 1,000 steps": (
        "z, y = Scan(x, steps) <num_scan_inputs = 1, body = b (float[1, 16] h, float[1, 16] step)"
        " => (float[1, 16] next, float[1, 16] s) { p = MatMul(h, w) q = Add(p, step) next = Tanh(q) s = Neg(next) }>"
    ),
    "300 If nodes": _branches(300),
}


def _prepare(body: str, threads: int) -> tuple[Runner, dict[str, Runner]]:
    constants = {
        **{"w": random(16, 16, scale=0.1), "e": abs(random(1, 16, scale=0.37)), "steps": random(1000, 1, 16)},
        **{"count": np.array(1000), "yes": np.array(True), "zero": np.array(0, "f"), "two": np.array(2, "f")},
    }
    model = peers.onnx_model(body, inputs := {"x": random(1, 16)}, constants)
    return peers.ours(model, inputs, threads), {"ONNX Runtime": peers.onnxruntime(model, inputs, threads)}


@group("control")
def cases(threads: int) -> Iterator[Case]:
    for name, body in _BODIES.items():
        yield Case(name, partial(_prepare, body, threads))
