"""The inputs and digests that `armnn-run verify` checks a machine against. cpp/exported/verify.cpp reads them."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from armnn_py import _native
from armnn_py.errors import UnsupportedError
from armnn_py.graph.definition import Signature
from armnn_py.graph.graph import Graph
from armnn_py.model.exported.layout import Data, Record
from armnn_py.model.ports import Ports
from armnn_py.planning.plan import Planner
from armnn_py.planning.runner import Runner, conform_input
from armnn_py.program import Program
from armnn_py.program.recipe import Recipe, Section
from armnn_py.program.slots import Place
from armnn_py.tensor import Array, DataType


def record_run(
    signature: Signature, planner: Planner, graph: Graph, recipe: Recipe, inputs: Mapping[str, ArrayLike], data: Data
) -> Record:
    """It starts from a new state."""
    if signature.has_containers:
        raise UnsupportedError("an input or output of the model is a sequence or an optional, so it cannot be recorded")
    with planner.budget.applied():
        runner = Runner(Program(recipe, planner.target), graph)
    layers: list[Record] = []
    steps = 0

    def observe(section: Section, results: list[tuple[Place, Array]]) -> None:
        nonlocal steps
        steps += len(section.steps)
        if section.work.workload and section.steps:
            digests = [_result(place, array) for place, array in results if array.size]
            layers.append({"name": section.work.layer, "workload": section.work.workload, "results": digests})
            layers[-1]["steps"], steps = steps, 0

    outputs = Ports(signature, runner).drive(inputs, runner.program.watcher(observe))
    return {
        "inputs": [data.add_tensor(conform_input(signature.inputs, name, inputs[name])) for name in signature.inputs],
        "layers": layers,
        "outputs": [{"shape": outputs[name].shape, "digest": _digest(outputs[name])} for name in signature.outputs],
    }


def _result(place: Place, array: Array) -> Record:
    where = {"buffer": place.buffer, "offset": int(place.offset_bytes), "bytes": array.nbytes}
    return where | {"type": str(place.info.data_type), "digest": _digest(array)}


def _digest(array: Array) -> str:
    return _native.Exported.digest(str(DataType.of(array.dtype)), array)
