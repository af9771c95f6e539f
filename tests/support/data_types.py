"""Lists of data types, to parametrize tests with."""

INTEGER_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
ALL_TYPES = ["float32", "float16", "bfloat16", *INTEGER_TYPES, "bool"]
