"""What a tensor is (`TensorInfo`) and where it lies (`TensorHandle`)."""

from armnn_py.tensor.blocked import BlockedFormat, ExtraFlags
from armnn_py.tensor.data_type import Array, DataLayout, DataType
from armnn_py.tensor.format import MemoryFormat
from armnn_py.tensor.handle import TensorHandle
from armnn_py.tensor.info import TensorInfo
from armnn_py.tensor.quantization import Quantization
from armnn_py.tensor.winograd import WinogradFormat

__all__ = [
    "Array",
    "BlockedFormat",
    "DataLayout",
    "DataType",
    "ExtraFlags",
    "MemoryFormat",
    "Quantization",
    "TensorHandle",
    "TensorInfo",
    "WinogradFormat",
]
