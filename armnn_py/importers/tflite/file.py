"""Reads a TFLite file into plain records. Nothing else touches the flatbuffer."""

import contextlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError
from armnn_py.importers.tflite.custom_options import custom_options
from armnn_py.importers.tflite.flatbuffer import Table, names_of, numbers_of
from armnn_py.tensor import Array

_SCHEMA_VERSION = 3
OPERATORS, TYPES = map(names_of, ("BuiltinOperator", "TensorType"))
TYPES |= {19: "INT2", 20: "UINT4"}  # later than the package's schema
_CODES, _DENSE = numbers_of("BuiltinOperator"), numbers_of("DimensionType")["DENSE"]
_BLOCKWISE = 2  # of QuantizationDetails, and later than the package's schema


class Level(NamedTuple):
    """One loop of the walk over a sparse tensor's stored elements. It is dense, or else compressed rows."""

    dense_size: int | None
    segments: Array
    indices: Array


class Sparsity(NamedTuple):
    order: Sequence[int]  # the axis of each level; those past the tensor's own lie inside a block
    blocked_axes: Sequence[int]
    levels: Sequence[Level]


class Blocks(NamedTuple):
    size: int
    shape: Sequence[int]  # in place of the size, or empty
    scales: "StoredTensor"
    offsets: "StoredTensor | None"


class StoredTensor(NamedTuple):
    name: str
    type: str
    shape: Array
    signature: Array  # the shape with -1 for each size that may vary, or empty
    data: Array  # bytes
    scales: Array
    offsets: Array
    quantized_axis: int
    is_variable: bool
    sparsity: Sparsity | None
    blocks: Blocks | None
    has_custom_quantization: bool


class StoredNode(NamedTuple):
    operator: str
    is_custom: bool
    version: int
    inputs: Sequence[int | None]
    outputs: Sequence[int]
    intermediates: Sequence[int]
    options: Mapping[str, Any]
    changed_options: Sequence[str]  # those that differ from the schema's defaults


class Subgraph(NamedTuple):
    tensors: Sequence[StoredTensor]
    nodes: Sequence[StoredNode]
    inputs: Sequence[int]
    outputs: Sequence[int]


class StoredSignature(NamedTuple):
    """One way into the file: a subgraph, and its author's names for its tensors."""

    subgraph: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


class File:
    """A subgraph is read when it is first needed."""

    def __init__(self, content: bytes) -> None:
        with _reading():
            model = Table("Model", content)
            if (version := model["version"]) != _SCHEMA_VERSION:
                raise UnsupportedError(f"the model has schema version {version}; supported: {_SCHEMA_VERSION}")
            self._buffers = [_bytes_of(buffer, content) for buffer in model["buffers"]]
            self._codes = [_code(code) for code in model["operator_codes"]]
            self._graphs = model["subgraphs"]
            self.signatures = {x["signature_key"]: _signature(x) for x in model["signature_defs"]}
        self._subgraphs: dict[int, Subgraph] = {}

    def subgraph(self, index: int) -> Subgraph:
        if index not in self._subgraphs:
            with _reading():
                if index not in range(count := len(self._graphs)):
                    raise ParseError(f"this TFLite model is damaged: it refers to subgraph {index}, and has {count}")
                self._subgraphs[index] = self._read(self._graphs[index])
        return self._subgraphs[index]

    def _read(self, graph: Table) -> Subgraph:
        tables = graph["tensors"]
        tensors = [_tensor(x, self._buffers, tables) for x in tables]
        nodes = [_node(node, self._codes, len(tensors)) for node in graph["operators"]]
        return Subgraph(tensors, nodes, *(_indices(graph, side, len(tensors)) for side in ("inputs", "outputs")))


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (IndexError, OverflowError, TypeError, ValueError, struct.error) as error:
        if isinstance(error, ArmnnError):
            raise
        raise ParseError("this TFLite model is damaged or cut short") from None


def _signature(signature: Table) -> StoredSignature:
    sides = ({x["name"]: x["tensor_index"] for x in signature[side]} for side in ("inputs", "outputs"))
    return StoredSignature(signature["subgraph_index"], *sides)


def _vector(table: Table | None, field: str) -> Array:
    vector: Array = table[field] if table else np.empty(0, np.uint8)
    return vector


def _indices(table: Table, field: str, count: int, lowest: int = 0) -> list[int]:
    indices: list[int] = table[field].tolist()
    for index in indices:
        if not lowest <= index < count:
            raise ParseError(f"this TFLite model is damaged: it refers to tensor {index}, and has {count}")
    return indices


def _bytes_of(buffer: Table, content: bytes) -> Array:
    """A file beyond 2 GB has its weights after the flatbuffer."""
    if buffer["offset"] > 1:
        return np.frombuffer(content, np.uint8, buffer["size"], buffer["offset"])
    return _vector(buffer, "data")


def _code(code: Table) -> tuple[str, bool, int]:
    # The older field has only a byte.
    if (number := code["builtin_code"]) < _CODES["PLACEHOLDER_FOR_GREATER_OP_CODES"]:
        number = code["deprecated_builtin_code"]
    if number == _CODES["CUSTOM"]:
        return code["custom_code"], True, code["version"]
    return OPERATORS.get(number, f"builtin {number}"), False, code["version"]


def _tensor(tensor: Table, buffers: Sequence[Array], others: Sequence[Table] = ()) -> StoredTensor:
    """`others` are the subgraph's tensors, among which are the scales of one that is quantised in blocks."""
    quantization, number, buffer, sparsity = (tensor[x] for x in ("quantization", "type", "buffer", "sparsity"))
    details = quantization["details_type"] if quantization else 0
    blocks = _blocks(quantization["details"], others, buffers) if details == _BLOCKWISE and others else None
    return StoredTensor(
        name=tensor["name"],
        type=TYPES.get(number, str(number)),
        shape=tensor["shape"],
        signature=tensor["shape_signature"],
        data=buffers[buffer] if buffer else np.empty(0, np.uint8),
        scales=_vector(quantization, "scale"),
        offsets=_vector(quantization, "zero_point"),
        quantized_axis=quantization["quantized_dimension"] if quantization else 0,
        is_variable=tensor["is_variable"],
        sparsity=sparsity and _sparsity(sparsity),
        blocks=blocks,
        has_custom_quantization=bool(details and not blocks),
    )


def _sparsity(sparsity: Table) -> Sparsity:
    levels = [
        Level(
            level["dense_size"] if level["format"] == _DENSE else None,
            _vector(level.member("array_segments", "SparseIndexVector"), "values"),
            _vector(level.member("array_indices", "SparseIndexVector"), "values"),
        )
        for level in sparsity["dim_metadata"]
    ]
    return Sparsity(sparsity["traversal_order"].tolist(), sparsity["block_map"].tolist(), levels)


def _blocks(table: Table | None, tensors: Sequence[Table], buffers: Sequence[Array]) -> Blocks | None:
    if table is None:
        return None
    scales, offsets, size = (table.at(slot, "i", 0) for slot in (4, 6, 8))
    if scales < 0:
        raise IndexError
    zero_points = None if offsets < 0 else _tensor(tensors[offsets], buffers)
    # A writer that leaves the field out names tensor 0, which is then an input.
    if offsets == 0 and zero_points and not zero_points.data.size:
        zero_points = None
    return Blocks(size, table.at(10, "[i]").tolist(), _tensor(tensors[scales], buffers), zero_points)


def _node(node: Table, codes: Sequence[tuple[str, bool, int]], tensor_count: int) -> StoredNode:
    table = node.member("builtin_options", "BuiltinOptions") or node.member("builtin_options2", "BuiltinOptions2")
    options, changed = _options(table) if table else ({}, [])
    operator, is_custom, version = codes[node["opcode_index"]]
    if is_custom:
        options = custom_options(operator, node["custom_options"].tobytes())
    return StoredNode(
        operator,
        is_custom,
        version,
        inputs=[None if index == -1 else index for index in _indices(node, "inputs", tensor_count, lowest=-1)],
        outputs=_indices(node, "outputs", tensor_count),
        intermediates=_indices(node, "intermediates", tensor_count),
        options=options,
        changed_options=changed,
    )


def _options(table: Table) -> tuple[dict[str, Any], list[str]]:
    """All of them, and the names of those that differ from the schema's defaults."""
    options = {name: tuple(x.tolist()) if isinstance(x := table[name], np.ndarray) else x for name in table.fields}
    return options, [name for name, (_, _, default) in table.fields.items() if options[name] not in (default, (), "")]
