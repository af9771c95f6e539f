"""A model's signature as a file describes it, and back. cpp/exported/model.cpp reads the same records."""

from collections.abc import Iterable, Mapping
from typing import Any

from armnn_py import _native
from armnn_py.graph.definition import Container, Signature, port, presence_port, rank_port, table_port
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.model.exported.layout import Data, Record, tensor_in
from armnn_py.model.ports import new_state
from armnn_py.tensor import Quantization, TensorInfo
from armnn_py.tensor.dimensions import is_known, named, unknown, unnumbered
from armnn_py.tensor.info import MAX_RANK


def describe(signature: Signature, graph: Graph, data: Data) -> Record:
    """`graph` has the recipe's ports, of which some serve the states, ranks and containers."""
    first = new_state(signature)
    return {
        "inputs": [
            _record(name, info, signature.input_containers.get(name))
            | ({"rank_port": rank_port(name)} if name in signature.any_rank else {})
            for name, info in signature.inputs.items()
        ],
        "outputs": [_record(name, y, signature.output_containers.get(name)) for name, y in signature.outputs.items()],
        "states": [
            _record(name, info)
            | {"port": port(name), "first": data.add_tensor(first[name]), "is_variable": name in signature.variables}
            for name, info in signature.states.items()
        ],
        "ignored_inputs": signature.ignored_inputs,
        "options": list(graph.options),
        "input_ports": _ports(graph.inputs),
        "output_ports": _ports(graph.outputs),
    }


def read(file: _native.Exported) -> tuple[Signature, Graph]:
    """The graph has the recipe's ports, and no layers."""
    inputs, outputs, states = map(file.field, ("inputs", "outputs", "states"))
    signature = Signature(
        _infos(inputs),
        _infos(outputs),
        _infos(states),
        ignored_inputs=tuple(map(str, file.field("ignored_inputs"))),
        any_rank=tuple(record["name"] for record in inputs if "rank_port" in record),
        input_containers=_containers(inputs),
        output_containers=_containers(outputs),
        variables={record["name"]: tensor_in(file, record["first"]) for record in states if record["is_variable"]},
    )
    for record in states:
        if not record["is_variable"] and tensor_in(file, record["first"]).nbytes != _info(record).nbytes:
            raise ValueError(f"state {record['name']!r} has two shapes")
    sources, results = (_tensors(file.field(side)) for side in ("input_ports", "output_ports"))
    graph = Graph(sources, results, [], options=file.field("options"))
    state_ports = list(map(port, signature.states))
    hidden = [*map(rank_port, signature.any_rank), *graph.options]
    _check_ports(sources, [*signature.inputs, *state_ports, *hidden], signature.input_containers)
    _check_ports(results, [*signature.outputs, *state_ports], signature.output_containers)
    return signature, graph


def _record(name: str, info: TensorInfo, container: Container | None = None) -> Record:
    shape = [size if is_known(size) else unnumbered(str(size)) for size in info.shape]
    record: Record = {"name": name, "type": str(info.data_type), "shape": shape}
    if steps := info.quantization:
        scale, offset = (steps.scale, steps.offset) if steps.axis is None else (steps.scales, steps.offsets)
        record["quantization"] = {"scale": scale, "offset": offset, "axis": steps.axis}
    return record | ({"container": container._asdict()} if container else {})


def _infos(records: Iterable[Record]) -> dict[str, TensorInfo]:
    return {record["name"]: _info(record) for record in records}


def _info(record: Record) -> TensorInfo:
    shape = [
        size if not isinstance(size, str) else unknown() if "?" in size else named(size) for size in record["shape"]
    ]
    if not isinstance(record["name"], str):
        raise ValueError("a name is no text")
    steps = record.get("quantization")
    return TensorInfo(shape, record["type"], quantization=steps and Quantization(**steps))


def _containers(records: Iterable[Record]) -> dict[str, Container]:
    found = {record["name"]: Container(**record["container"]) for record in records if "container" in record}
    return {name: x._replace(item_ranks=x.item_ranks and tuple(x.item_ranks)) for name, x in found.items()}


def _ports(tensors: Mapping[str, Tensor]) -> list[Record]:
    return [{"name": name, "type": str(x.info.data_type), "rank": x.info.rank} for name, x in tensors.items()]


def _tensors(ports: Iterable[Any]) -> dict[str, Tensor]:
    return {x["name"]: Tensor(TensorInfo([unknown()] * min(x["rank"], MAX_RANK + 1), x["type"])) for x in ports}


def _check_ports(ports: Iterable[str], expected: list[str], containers: Mapping[str, Container]) -> None:
    for name, (is_optional, item_ranks) in containers.items():
        expected += [presence_port(name)] * bool(is_optional) + [table_port(name)] * (item_ranks is not None)
    if sorted(ports) != sorted(expected):
        raise ValueError("its recipe has other ports than its inputs, outputs and states need")
