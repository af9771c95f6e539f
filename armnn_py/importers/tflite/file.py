"""Reads a TFLite file into plain records. Nothing else touches the flatbuffer."""

import contextlib
import functools
import inspect
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from flatbuffers import number_types
from flatbuffers.table import Table

from armnn_py.errors import ArmnnError, ParseError, UnsupportedError
from armnn_py.importers.tflite.custom_options import custom_options
from armnn_py.tensor import Array

_SCHEMA_VERSION = 3
# A table with no fields, whose accessors give the schema's defaults.
_EMPTY_TABLE = struct.pack("<IHHi", 8, 4, 4, 4)


def names_of(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if not name.startswith("_")}


OPERATORS, TYPES = map(names_of, (tflite.BuiltinOperator, tflite.TensorType))
TYPES |= {19: "INT2", 20: "UINT4"}  # later than the package's schema
# The class that reads each member of these unions. Member 0 is none.
_OPTIONS, _LATER_OPTIONS, _INDEX_VECTORS = (
    {number: vars(tflite)[name] for number, name in names_of(union).items() if number}
    for union in (tflite.BuiltinOptions, tflite.BuiltinOptions2, tflite.SparseIndexVector)
)
_BLOCKWISE = 2  # of QuantizationDetails, and later than the package's schema


@dataclass(frozen=True)
class Level:
    """One loop of the walk over a sparse tensor's stored elements. It is dense, or else compressed rows."""

    dense_size: int | None
    segments: Array
    indices: Array


@dataclass(frozen=True)
class Sparsity:
    order: Sequence[int]  # the axis of each level; those past the tensor's own lie inside a block
    blocked_axes: Sequence[int]
    levels: Sequence[Level]


@dataclass(frozen=True)
class Blocks:
    size: int
    shape: Sequence[int]  # in place of the size, or empty
    scales: "StoredTensor"
    offsets: "StoredTensor | None"


@dataclass(frozen=True)
class StoredTensor:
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


@dataclass(frozen=True)
class StoredNode:
    operator: str
    is_custom: bool
    version: int
    inputs: Sequence[int | None]
    outputs: Sequence[int]
    intermediates: Sequence[int]
    options: Mapping[str, Any]
    changed_options: Sequence[str]  # those that differ from the schema's defaults


@dataclass(frozen=True)
class Subgraph:
    tensors: Sequence[StoredTensor]
    nodes: Sequence[StoredNode]
    inputs: Sequence[int]
    outputs: Sequence[int]


@dataclass(frozen=True)
class StoredSignature:
    """One way into the file: a subgraph, and its author's names for its tensors."""

    subgraph: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


class _Content(bytes):
    """Strings are read as slices, which would come out short from a file that is."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index.stop >= len(self):
            raise IndexError
        return super().__getitem__(index)


class File:
    """A subgraph is read when it is first needed."""

    def __init__(self, content: bytes) -> None:
        with _reading():
            model = self._model = tflite.Model.GetRootAs(content := _Content(content))
            if model.Version() != _SCHEMA_VERSION:
                raise UnsupportedError(f"the model has schema version {model.Version()}; supported: {_SCHEMA_VERSION}")
            self._buffers = [_bytes_of(buffer, content) for buffer in _tables(model, "Buffers")]
            self._codes = [_code(code) for code in _tables(model, "OperatorCodes")]
            self.signatures = {_text(x.SignatureKey()): _signature(x) for x in _tables(model, "SignatureDefs")}
        self._subgraphs: dict[int, Subgraph] = {}

    def subgraph(self, index: int) -> Subgraph:
        if index not in self._subgraphs:
            with _reading():
                if index not in range(count := self._model.SubgraphsLength()):
                    raise ParseError(f"this TFLite model is damaged: it refers to subgraph {index}, and has {count}")
                self._subgraphs[index] = self._read(self._model.Subgraphs(index))
        return self._subgraphs[index]

    def _read(self, graph: Any) -> Subgraph:
        tensors = [_tensor(x, self._buffers, _blocks(x, graph, self._buffers)) for x in _tables(graph, "Tensors")]
        nodes = [_node(node, self._codes, len(tensors)) for node in _tables(graph, "Operators")]
        return Subgraph(tensors, nodes, *(_indices(graph, side, len(tensors)) for side in ("Inputs", "Outputs")))


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (IndexError, OverflowError, TypeError, ValueError, struct.error) as error:
        if isinstance(error, ArmnnError):
            raise
        raise ParseError("this TFLite model is damaged or cut short") from None


def _signature(signature: Any) -> StoredSignature:
    sides = ({_text(x.Name()): x.TensorIndex() for x in _tables(signature, side)} for side in ("Inputs", "Outputs"))
    return StoredSignature(signature.SubgraphIndex(), *sides)


def _tables(table: Any, field: str) -> list[Any]:
    return [getattr(table, field)(index) for index in range(getattr(table, f"{field}Length")())]


def _vector(table: Any, field: str) -> Array:
    vector = getattr(table, f"{field}AsNumpy")() if table else None
    return vector if isinstance(vector, np.ndarray) else np.empty(0, np.uint8)


def _indices(table: Any, field: str, count: int, lowest: int = 0) -> list[int]:
    indices: list[int] = _vector(table, field).tolist()
    for index in indices:
        if not lowest <= index < count:
            raise ParseError(f"this TFLite model is damaged: it refers to tensor {index}, and has {count}")
    return indices


def _text(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


def _bytes_of(buffer: Any, content: bytes) -> Array:
    """A file beyond 2 GB has its weights after the flatbuffer."""
    if buffer.Offset() > 1:
        return np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset())
    return _vector(buffer, "Data")


def _code(code: Any) -> tuple[str, bool, int]:
    number = code.BuiltinCode()
    if number == tflite.BuiltinOperator.CUSTOM:
        return _text(code.CustomCode()), True, code.Version()
    return OPERATORS.get(number, f"builtin {number}"), False, code.Version()


def _tensor(tensor: Any, buffers: Sequence[Array], blocks: Blocks | None = None) -> StoredTensor:
    quantization = tensor.Quantization()
    return StoredTensor(
        name=_text(tensor.Name()),
        type=TYPES.get(tensor.Type(), str(tensor.Type())),
        shape=_vector(tensor, "Shape"),
        signature=_vector(tensor, "ShapeSignature"),
        data=buffers[tensor.Buffer()] if tensor.Buffer() else np.empty(0, np.uint8),
        scales=_vector(quantization, "Scale"),
        offsets=_vector(quantization, "ZeroPoint"),
        quantized_axis=quantization.QuantizedDimension() if quantization else 0,
        is_variable=tensor.IsVariable(),
        sparsity=tensor.Sparsity() and _sparsity(tensor.Sparsity()),
        blocks=blocks,
        has_custom_quantization=bool(quantization and quantization.DetailsType() and not blocks),
    )


def _member(kind: type | None, table: Table | None) -> Any:
    """The reader of a union's table."""
    if kind is None or table is None:
        return None
    reader = kind()
    reader.Init(table.Bytes, table.Pos)
    return reader


def _sparsity(sparsity: Any) -> Sparsity:
    levels = [
        Level(
            level.DenseSize() if level.Format() == tflite.DimensionType.DENSE else None,
            _vector(_member(_INDEX_VECTORS.get(level.ArraySegmentsType()), level.ArraySegments()), "Values"),
            _vector(_member(_INDEX_VECTORS.get(level.ArrayIndicesType()), level.ArrayIndices()), "Values"),
        )
        for level in _tables(sparsity, "DimMetadata")
    ]
    return Sparsity(_vector(sparsity, "TraversalOrder").tolist(), _vector(sparsity, "BlockMap").tolist(), levels)


def _blocks(tensor: Any, graph: Any, buffers: Sequence[Array]) -> Blocks | None:
    quantization = tensor.Quantization()
    if not quantization or quantization.DetailsType() != _BLOCKWISE or not (table := quantization.Details()):
        return None
    scales, offsets, size = (table.GetSlot(slot, 0, number_types.Int32Flags) for slot in (4, 6, 8))
    shape = table.GetVectorAsNumpy(number_types.Int32Flags, table.Offset(10)).tolist() if table.Offset(10) else []
    if not 0 <= scales < graph.TensorsLength() or offsets >= graph.TensorsLength():
        raise IndexError
    zero_points = None if offsets < 0 else _tensor(graph.Tensors(offsets), buffers)
    # A writer that leaves the field out names tensor 0, which is then an input.
    if offsets == 0 and zero_points and not zero_points.data.size:
        zero_points = None
    return Blocks(size, shape, _tensor(graph.Tensors(scales), buffers), zero_points)


def _node(node: Any, codes: Sequence[tuple[str, bool, int]], tensor_count: int) -> StoredNode:
    reader = _member(_OPTIONS.get(node.BuiltinOptionsType()), node.BuiltinOptions())
    reader = reader or _member(_LATER_OPTIONS.get(node.BuiltinOptions2Type()), node.BuiltinOptions2())
    options, defaults = (_fields(reader), _defaults(reader.__class__)) if reader else ({}, {})
    changed = [name for name, value in options.items() if value != defaults[name]]
    operator, is_custom, version = codes[node.OpcodeIndex()]
    if is_custom:
        options = custom_options(operator, _vector(node, "CustomOptions").tobytes())
    return StoredNode(
        operator,
        is_custom,
        version,
        inputs=[None if index == -1 else index for index in _indices(node, "Inputs", tensor_count, lowest=-1)],
        outputs=_indices(node, "Outputs", tensor_count),
        intermediates=_indices(node, "Intermediates", tensor_count),
        options=options,
        changed_options=changed,
    )


@functools.cache
def accessors(kind: type) -> dict[str, str]:
    """Each field of a table of options, by its name in the schema."""
    methods = (name for name, member in vars(kind).items() if inspect.isfunction(member))
    fields = (name for name in methods if not name.endswith(("Init", "AsNumpy", "Length", "IsNone")))
    return {re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(): name for name in fields}


@functools.cache
def _vector_fields(kind: type) -> set[str]:
    """flatc's classes are all that the package has of the schema. A vector is a field that has a length."""
    return {field for field in accessors(kind).values() if f"{field}Length" in vars(kind)}


def _fields(reader: Any) -> dict[str, Any]:
    kind: type = type(reader)

    def value(field: str) -> Any:
        if field in _vector_fields(kind):
            return tuple(_vector(reader, field).tolist())
        return _text(found) if isinstance(found := getattr(reader, field)(), bytes) else found

    return {name: value(field) for name, field in accessors(kind).items()}


@functools.cache
def _defaults(kind: Any) -> dict[str, Any]:
    return _fields(kind.GetRootAs(_EMPTY_TABLE))
