"""What a tensor is (`TensorInfo`) and where it lies (`TensorHandle`)."""

from armnn_py.tensor.data_type import Array, DataLayout, DataType
from armnn_py.tensor.handle import TensorHandle
from armnn_py.tensor.info import Quantization, TensorInfo

__all__ = ["Array", "DataLayout", "DataType", "Quantization", "TensorHandle", "TensorInfo"]
