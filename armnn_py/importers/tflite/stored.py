"""What a TFLite file stores, as the package's types: data types, quantisations, declared tensors and weights."""

import numpy as np

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.graph.widened import Coded, Widened
from armnn_py.importers.tflite.complex import refuse_complex
from armnn_py.importers.tflite.file import Blocks, StoredTensor
from armnn_py.importers.tflite.scales import flipped_bits, quantization_for
from armnn_py.importers.tflite.sparse import places_of
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, DataType, Quantization, TensorInfo
from armnn_py.tensor.dimensions import unknown

_PACKED_BITS = {"INT4": 4, "INT2": 2}


class SparseWeights(Tensor):
    """It is dense here, and only the file has it sparse."""


class BlockWeights(Widened):
    """A matrix with a scale for each block, as the floats that it stands for."""


def data_type_of(name: str) -> DataType:
    if name not in DataType.__members__:
        raise UnsupportedError(f"the data type {name} is not supported")
    return DataType[name]


def declared_info(stored: StoredTensor) -> TensorInfo:
    """Weights of fewer bits count as int8, and those in blocks as float32. For complex numbers see complex.py."""
    is_constant = bool(stored.data.size or stored.sparsity)
    if stored.blocks and not is_constant:
        raise UnsupportedError("it is quantised in blocks, and is not constant")
    if stored.blocks or stored.type == "COMPLEX64":
        return TensorInfo(stored.shape[:64].tolist(), DataType.FLOAT32 if stored.blocks else DataType.UINT64)
    data_type = DataType.INT8 if stored.type in _PACKED_BITS and is_constant else data_type_of(stored.type)
    # The scale of a bias follows from those of the input and the weights. LiteRT's kernels read no other.
    is_read = data_type.itemsize <= 2 or stored.has_custom_quantization
    quantization = _quantization(stored, data_type) if is_read else None
    return TensorInfo(stored.shape[:64].tolist(), data_type, quantization=quantization)


def with_own_scale(stored: StoredTensor) -> TensorInfo:
    """Without a shape. Unlike `declared_info`, it has the quantisation of int32 too."""
    data_type = declared_info(stored).data_type
    return TensorInfo((), data_type, quantization=_quantization(stored, data_type))


def resizable_info(stored: StoredTensor) -> TensorInfo:
    refuse_complex(stored)
    info = declared_info(stored)
    if stored.signature.size not in (0, info.rank):
        raise ParseError(f"the shape has {info.rank} dimensions, and its signature {stored.signature.size}")
    varying = set(np.flatnonzero(stored.signature == -1).tolist())
    return info.with_shape(unknown() if axis in varying else size for axis, size in enumerate(info.shape))


def state_info(stored: StoredTensor) -> TensorInfo:
    """No data in the file vouches for the shape."""
    info = declared_info(stored)
    check_room("the state", info.nbytes)
    return info


def _quantization(stored: StoredTensor, data_type: DataType) -> Quantization | None:
    if stored.has_custom_quantization:
        raise UnsupportedError("it is quantised in a custom way, or along several axes")
    scales, offsets = stored.scales, stored.offsets
    # Old converters fill the fields in for indices and sizes too, with zeros.
    if (
        data_type.is_storage
        or not data_type.is_integer
        or not scales.size
        or (data_type.itemsize > 2 and scales.tolist() == [0])
    ):
        return None
    limits = np.iinfo(data_type.dtype)
    if (beyond := offsets[(offsets < limits.min) | (offsets > limits.max)]).size:
        raise ParseError(f"the zero point is {beyond[0]}, which {data_type} cannot hold")
    # They also give a bias the axis of its weights.
    axis = None if len(scales) == 1 else 0 if stored.shape.size == 1 else stored.quantized_axis
    return quantization_for(scales, offsets, axis, limits)


def constant_of(stored: StoredTensor) -> Tensor:
    info = declared_info(stored)
    if stored.blocks:
        return _in_blocks(stored, stored.blocks)
    values, flips = _values(stored, info), flipped_bits(stored, info)
    return (SparseWeights if stored.sparsity else Tensor).constant(
        values if flips is None else np.asarray(values ^ flips), like=info
    )


def _values(stored: StoredTensor, info: TensorInfo) -> Array:
    if not stored.sparsity:
        return _elements(stored, info, info.size).reshape(info.shape)
    check_room("a sparse constant", info.nbytes)
    places = places_of(stored.sparsity, info.shape, stored.data.size * 8 // _bits(stored, info))
    dense = np.zeros(info.size, info.data_type.dtype)
    dense[places] = _elements(stored, info, places.size)
    return dense.reshape(info.shape)


def _bits(stored: StoredTensor, info: TensorInfo) -> int:
    return _PACKED_BITS.get(stored.type, 8 * info.data_type.itemsize)


def _elements(stored: StoredTensor, info: TensorInfo, count: int) -> Array:
    data, bits = stored.data, _bits(stored, info)
    if data.size != (needed := -(-count * bits // 8)):
        raise ParseError(f"it has {data.size} bytes of data; {info.data_type} {info.shape} needs {needed}")
    if bits < 8:
        at_the_top = np.stack([data << shift for shift in range(8 - bits, -1, -bits)], axis=1)
        data = (at_the_top.view(np.int8) >> 8 - bits).ravel()[:count]
    return data != 0 if info.data_type is DataType.BOOL else data.view(info.data_type.dtype)


def _in_blocks(stored: StoredTensor, blocks: Blocks) -> BlockWeights:
    info = declared_info(stored._replace(blocks=None, scales=stored.scales[:0]))
    if info.data_type is not DataType.INT8 or info.rank != 2 or not info.size:
        raise UnsupportedError(f"it is {info} in blocks; supported: a matrix of int8, int4 or int2")
    block = tuple(blocks.shape) or (1, blocks.size)
    if len(block) != 2 or min(block) < 1:
        raise ParseError(f"its blocks have the shape {block}; expected two sizes of 1 or more")
    rows, columns = (-(-size // each) for size, each in zip(info.shape, block))

    def for_each_block(role: str, table: StoredTensor, kinds: str) -> Array:
        own = declared_info(table)
        if own.size != rows * columns or own.data_type.is_float != (kinds == "floats"):
            raise ParseError(f"its {role} are {own}; expected {kinds} for {rows} by {columns} blocks")
        return _values(table, own).reshape(rows, columns)

    scales = for_each_block("scales", blocks.scales, "floats").astype(np.float32)
    offsets = (
        for_each_block("zero points", blocks.offsets, "integers") if blocks.offsets else np.zeros_like(scales, np.int8)
    )
    codes = DataType[stored.type]
    if not np.all(np.isfinite(scales) & (codes.limits[0] <= offsets) & (offsets <= codes.limits[1])):
        raise ParseError(f"a block has a scale that is not finite, or a zero point that {codes} cannot hold")
    return BlockWeights(
        Coded(_values(stored, info).astype(codes.dtype), scales, offsets, (block[0], block[1])), DataType.FLOAT32
    )
