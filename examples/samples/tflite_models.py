"""Small TFLite models, written straight as FlatBuffers so that they need no converter.

A table is a dict from a field's place in TFLite's schema to its value.
"""

import flatbuffers
import numpy as np

_TYPES = {"float32": 0, "int32": 2, "int8": 9}
# Each operator's code, and the code of its kind of options.
_OPERATORS = {"MEAN": (40, 27), "RNN": (24, 7), "SOFTMAX": (25, 9)}


def classifier():
    """Says in int8 whether a picture is mostly red, green or blue."""
    levels = (1 / 255, -128)
    tensors = [
        _tensor("picture", np.empty((1, 32, 32, 3), np.int8), levels),
        _tensor("axes", np.int32([1, 2]), constant=True),
        _tensor("colour", np.empty((1, 3), np.int8), levels),
        _tensor("scores", np.empty((1, 3), np.int8), (1 / 256, -128)),
    ]
    return _file(tensors, [("MEAN", [0, 1], [2], {}), ("SOFTMAX", [2], [3], {0: np.float32(8)})])


def total():
    """A recurrent cell that adds its input to its state, and so keeps a running total."""
    tensors = [
        _tensor("x", np.empty((1, 2), np.float32)),
        _tensor("identity", np.eye(2, dtype=np.float32), constant=True),
        _tensor("bias", np.zeros(2, np.float32), constant=True),
        _tensor("so_far", np.empty((1, 2), np.float32), variable=True),
        _tensor("total", np.empty((1, 2), np.float32)),
    ]
    return _file(tensors, [("RNN", [0, 1, 1, 2, 3], [4], {})])


def _tensor(name, array, quantization=None, constant=False, variable=False):
    """Its table, and that of its buffer."""
    table = {0: np.int32(array.shape), 1: np.int8(_TYPES[array.dtype.name]), 3: name, 5: np.bool_(variable)}
    if quantization:
        scale, zero_point = quantization
        table[4] = {2: np.float32([scale]), 3: np.int64([zero_point])}
    return table, {0: array.ravel().view(np.uint8)} if constant else {}


def _file(tensors, nodes):
    """The first tensor is the input and the last is the output. A node is (operator, inputs, outputs, options)."""
    codes, operators = [], []
    for index, (name, inputs, outputs, options) in enumerate(nodes):
        code, kind = _OPERATORS[name]
        codes.append({0: np.int8(code), 3: np.int32(code)})
        operators.append(
            {0: np.uint32(index), 1: np.int32(inputs), 2: np.int32(outputs), 3: np.uint8(kind), 4: options}
        )
    tables = [table | {2: np.uint32(index)} for index, (table, _) in enumerate(tensors, 1)]
    graph = {0: tables, 1: np.int32([0]), 2: np.int32([len(tensors) - 1]), 3: operators}
    model = {0: np.uint32(3), 1: codes, 2: [graph], 4: [{}, *(buffer for _, buffer in tensors)]}
    builder = flatbuffers.Builder()
    builder.Finish(_written(builder, model), b"TFL3")
    return bytes(builder.Output())


def _written(builder, value):
    """Writes a string, an array, a list of tables or a table, and returns its offset."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_written(builder, table) for table in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    offsets = {place: _written(builder, x) for place, x in value.items() if not isinstance(x, np.generic)}
    builder.StartObject(max(value, default=-1) + 1)
    for place, field in value.items():
        if place in offsets:
            builder.PrependUOffsetTRelativeSlot(place, offsets[place], 0)
        else:
            getattr(builder, f"Prepend{field.dtype.name.capitalize()}Slot")(place, field.item(), 0)
    return builder.EndObject()
