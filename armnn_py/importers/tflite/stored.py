"""What a TFLite file stores, as the package's types: data types, quantisations, declared tensors and weights."""

import numpy as np

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.graph.graph import Tensor
from armnn_py.importers.tflite.file import StoredTensor
from armnn_py.importers.tflite.scales import flipped_bits, quantization_for
from armnn_py.system.limits import check_room
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.tensor.dimensions import unknown


def data_type_of(name: str) -> DataType:
    if name not in DataType.__members__:
        raise UnsupportedError(f"the data type {name} is not supported")
    return DataType[name]


def declared_info(stored: StoredTensor) -> TensorInfo:
    """4-bit weights count as int8."""
    if stored.sparsity:
        raise UnsupportedError("it is sparse")
    data_type = DataType.INT8 if stored.type == "INT4" and stored.data.size else data_type_of(stored.type)
    info = TensorInfo(stored.shape[:64].tolist(), data_type, quantization=_quantization(stored, data_type))
    # The scale of a bias follows from those of the input and the weights. LiteRT's kernels read no other.
    return info if data_type.itemsize <= 2 else TensorInfo(info.shape, data_type)


def resizable_info(stored: StoredTensor) -> TensorInfo:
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
    if stored.blocks or stored.has_custom_quantization:
        raise UnsupportedError("it is quantised in blocks, or in a custom way")
    scales, offsets = stored.scales.tolist(), stored.offsets.tolist()
    # Old converters fill the fields in for indices and sizes too, with zeros.
    if data_type.dtype.kind not in "iu" or not scales or (scales == [0] and data_type.itemsize > 2):
        return None
    limits = np.iinfo(data_type.dtype)
    for offset in offsets:
        if not limits.min <= offset <= limits.max:
            raise ParseError(f"the zero point is {offset}, which {data_type} cannot hold")
    # They also give a bias the axis of its weights.
    axis = None if len(scales) == 1 else 0 if stored.shape.size == 1 else stored.quantized_axis
    return quantization_for(scales, offsets, axis, limits)


def constant_of(stored: StoredTensor) -> Tensor:
    info, data = declared_info(stored), stored.data
    needed = (info.size + 1) // 2 if stored.type == "INT4" else info.nbytes
    if data.size != needed:
        raise ParseError(f"it has {data.size} bytes of data; {info.data_type} {info.shape} needs {needed}")
    if stored.type == "INT4":
        data = (np.stack([data << 4, data], axis=1).view(np.int8) >> 4).ravel()[: info.size]
    values = data != 0 if info.data_type is DataType.BOOL else data.view(info.data_type.dtype)
    values, flips = values.reshape(info.shape), flipped_bits(stored, info)
    return Tensor.constant(values if flips is None else np.asarray(values ^ flips), like=info)
