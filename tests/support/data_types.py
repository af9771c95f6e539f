"""Lists of data types, to parametrize tests with."""

import numpy as np

import armnn_py as ann

INTEGER_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
ALL_TYPES = ["float32", "float16", "bfloat16", *INTEGER_TYPES, "bool"]
STORAGE_TYPES = [data_type for data_type in ann.DataType if data_type.is_storage]


def every_value(data_type):
    """Of a storage type."""
    return np.arange(2**data_type.bits, dtype=np.uint8).view(data_type.dtype)
