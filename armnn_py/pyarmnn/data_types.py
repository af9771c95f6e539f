"""Arm NN's numbers for data types."""

from armnn_py.tensor import DataType

DataType_Float16, DataType_Float32, DataType_QAsymmU8, DataType_Signed32, DataType_Boolean, DataType_QSymmS16 = range(6)
DataType_QSymmS8, DataType_QAsymmS8, DataType_BFloat16, DataType_Signed64 = range(7, 11)

__all__ = [
    "DataType_BFloat16",
    "DataType_Boolean",
    "DataType_Float16",
    "DataType_Float32",
    "DataType_QAsymmS8",
    "DataType_QAsymmU8",
    "DataType_QSymmS8",
    "DataType_QSymmS16",
    "DataType_Signed32",
    "DataType_Signed64",
]

TYPES = {
    DataType_Float16: DataType.FLOAT16,
    DataType_Float32: DataType.FLOAT32,
    DataType_QAsymmU8: DataType.UINT8,
    DataType_Signed32: DataType.INT32,
    DataType_Boolean: DataType.BOOL,
    DataType_QSymmS16: DataType.INT16,
    DataType_QSymmS8: DataType.INT8,
    DataType_QAsymmS8: DataType.INT8,
    DataType_BFloat16: DataType.BFLOAT16,
    DataType_Signed64: DataType.INT64,
}
CODES = {data_type: code for code, data_type in TYPES.items() if code != DataType_QSymmS8}
QUANTIZED_CODES = (DataType_QAsymmU8, DataType_QSymmS16, DataType_QSymmS8, DataType_QAsymmS8)
