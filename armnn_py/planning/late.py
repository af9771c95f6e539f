"""The layers that Python configures while the model runs, each for itself, and for each set of sizes that it meets.

They are those of other back ends than CpuAcc, the deferred ones, and the few whose `configure` needs a number.
"""

import dataclasses
import functools
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from armnn_py.backends import CpuRef
from armnn_py.errors import UnsupportedError
from armnn_py.graph.control import Deferred, NotKnownYet
from armnn_py.graph.graph import Graph, Layer, Tensor
from armnn_py.graph.optimizer import Optimizer
from armnn_py.planning.runner import Runner
from armnn_py.program import ProgramBuilder, Slot
from armnn_py.program.recipe import NUMPY, SizeValues, Work
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.dimensions import Shape
from armnn_py.workloads.core import Descriptor

Item = TypeVar("Item")
MakeRunner = Callable[[Graph], Runner]
_KERNEL = "python"
# How many configurations one layer keeps.
_MOST_KEPT = 32


def add_late(
    program: ProgramBuilder,
    layer: Layer,
    inputs: Sequence[Slot],
    outputs: Sequence[Slot],
    make_runner: MakeRunner,
    optimizer: Optimizer,
) -> None:
    @functools.lru_cache(_MOST_KEPT)
    def runner_for(params: Descriptor, *shapes: Shape) -> Runner:
        given = [_sized(x, shape) for x, shape in zip(layer.inputs, shapes)]
        results = [Tensor(y.info.with_shape(shape)) for y, shape in zip(layer.outputs, shapes[len(given) :])]
        ports = {str(n): Tensor(x.info) if x.value is not None else x for n, x in enumerate(given)}
        graph = Graph(
            ports, _numbered(results), [dataclasses.replace(layer, params=params, inputs=given, outputs=results)]
        )
        # A back end may have taken the layer before its sizes were known. A fused one is fit for no other.
        return make_runner(graph if layer.is_accelerated else optimizer.assign(graph))

    def run(sources: Sequence[Array], targets: Sequence[Array], sizes: SizeValues) -> None:
        runner = runner_for(layer.params.at(sizes), *(array.shape for array in (*sources, *targets)))
        _run(runner, sources, _numbered(targets))

    workload = layer.backend.workloads[type(layer.params)]
    work = workload.work(layer.params, layer.name, layer.backend.name)
    program.begin(work._replace(is_late=True), inputs, outputs)
    kernel = _KERNEL if layer.is_accelerated else NUMPY if layer.backend is CpuRef else "external"
    program.add_sized_python(run, inputs, outputs, kernel)


def add_deferred(
    program: ProgramBuilder,
    layer: Layer,
    params: Deferred,
    inputs: Sequence[Slot],
    outputs: Sequence[Slot],
    make_runner: MakeRunner,
    optimizer: Optimizer,
) -> None:
    """One step runs the layer and tells its sizes. Then its outputs get memory, and another step fills them."""
    expansions, waiting = (
        _Expansions(layer.inputs, params, lambda graph: make_runner(optimizer(graph))),
        threading.local(),
    )

    def compute(sources: Sequence[Array], targets: Sequence[Array]) -> None:
        waiting.results = list(_run(expansions.runner_for(sources), sources).values())
        targets[0][1:] = params.measure([y.shape for y in waiting.results])

    def deliver(sources: Sequence[Array], targets: Sequence[Array]) -> None:
        for result, target in zip(vars(waiting).pop("results"), targets):
            if result.dtype != target.dtype or (1,) * (target.ndim - result.ndim) + result.shape != target.shape:
                found, expected = (TensorInfo(array.shape, array.dtype) for array in (result, target))
                raise UnsupportedError(f"an output is {found}, but the model was loaded for {expected}")
            target[...] = result

    # The spare element keeps the step from being skipped as empty.
    sizes = program.temporary(TensorInfo([1 + len(params.variables)], DataType.INT64))
    program.begin(Work("DeferredWorkload", layer.name, is_late=True), inputs)
    program.add_python(compute, inputs, [sizes], _KERNEL)
    if params.variables:
        program.read_sizes(sizes.viewed_as(sizes.info.with_shape([len(params.variables)]), 8), params.variables)
    program.begin(Work("", layer.name), outputs=outputs)
    program.add_python(deliver, [], outputs, _KERNEL)


class _Expansions:
    def __init__(self, inputs: Sequence[Tensor], params: Deferred, make_runner: MakeRunner) -> None:
        # The numbers of the inputs whose values it has asked for.
        self._needed: frozenset[int] = frozenset()
        self._runner = functools.lru_cache(_MOST_KEPT)(functools.partial(_expanded, inputs, params, make_runner))

    def runner_for(self, sources: Sequence[Array]) -> Runner:
        while True:
            keys = ((x.shape, x.tobytes() if n in self._needed else None) for n, x in enumerate(sources))
            if isinstance(found := self._runner(*keys), Runner):
                return found
            self._needed |= {found}


def _expanded(
    inputs: Sequence[Tensor], params: Deferred, make_runner: MakeRunner, *keys: tuple[Shape, bytes | None]
) -> Runner | int:
    """Or the number of an input whose value is missing."""
    tensors = [_sized(x, *key) for x, key in zip(inputs, keys)]
    try:
        return make_runner(params.expand(tensors))
    except NotKnownYet as need:
        return tensors.index(need.tensor)


def _sized(tensor: Tensor, shape: Shape, content: bytes | None = None) -> Tensor:
    if tensor.value is not None:
        return tensor
    value = None if content is None else np.frombuffer(content, tensor.info.data_type.dtype).reshape(shape)
    # A value that a run has found is not marked as constant, which may choose a kernel.
    return Tensor(tensor.info.with_shape(shape), value)


def _numbered(items: Sequence[Item]) -> dict[str, Item]:
    return {str(number): item for number, item in enumerate(items)}


def _run(runner: Runner, sources: Sequence[Array], out: dict[str, Array] | None = None) -> dict[str, Array]:
    try:
        return runner.run(_numbered(sources), out)
    finally:
        runner.program.native.release()  # or each configuration would keep working memory of its own
