"""Small TFLite files made in code, and LiteRT's reference kernels as their oracle.

    file = Builder()
    x = file.input("x", (1, 8, 8, 3))
    y = file.add("CONV_2D", x, weights, bias, stride_h=1, stride_w=1, padding=SAME)
    content = file.build(y)

Tensors are indices. The records in `tensors` and `nodes` are plain dicts, which a test may spoil before `build`.
"""

from typing import NamedTuple

import flatbuffers
import numpy as np
import tflite
from flatbuffers import flexbuffers

from armnn_py.importers.tflite.file import TYPES
from generate.tflite_schema import accessors
from tests.support.models import peer

SAME, VALID = tflite.Padding.SAME, tflite.Padding.VALID
RELU, RELU_N1_TO_1, RELU6, TANH, SIGN_BIT = range(1, 6)

# For the operators whose table of options is not named after them.
_OPTIONS = {
    **dict.fromkeys(["MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D"], "Pool2DOptions"),
    **dict.fromkeys(["MEAN", "SUM", *(f"REDUCE_{x}" for x in ("MIN", "MAX", "PROD", "ANY", "ALL"))], "ReducerOptions"),
    "CONV_3D_TRANSPOSE": "Conv3DOptions",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNNOptions",
    "L2_NORMALIZATION": "L2NormOptions",
    "STABLEHLO_COMPOSITE": "StableHLOCompositeOptions",
}
_TYPES = {name: number for number, name in TYPES.items()}
_BY_LOWER_NAME = {name.lower(): name for name in vars(tflite.BuiltinOptions)}


class Builder:
    def __init__(self, graphs=None):
        self.tensors, self.nodes, self.inputs, self.outputs, self.signatures = [], [], [], [], {}
        self.graphs = graphs or []
        self.index = len(self.graphs)
        self.graphs.append(self)

    def subgraph(self):
        """Nodes refer to it by its `index`. Set its `outputs`. Its `signatures` map a name to two dicts of tensors."""
        return Builder(self.graphs)

    def tensor(self, dtype="float32", quantization=None, shape=(), name=None, data=None, variable=False):
        """`quantization` is (scale, zero point), or lists of them and their axis. A size of -1 may vary."""
        name = f"t{len(self.tensors)}" if name is None else name
        fields = {"name": name, "shape": shape, "quantization": quantization, "data": data, "variable": variable}
        self.tensors.append({"type": str(dtype).upper(), **fields})
        return len(self.tensors) - 1

    def input(self, name, shape, dtype="float32", quantization=None):
        self.inputs.append(self.tensor(dtype, quantization, shape, name))
        return self.inputs[-1]

    def constant(self, value, quantization=None):
        """Lists of Python's integers become int32."""
        array = np.asarray(value)
        array = array.astype(np.int32) if isinstance(value, (list, tuple)) and array.dtype.kind != "b" else array
        return self.tensor(array.dtype, quantization, array.shape, data=array.tobytes())

    def sparse(self, value, blocks=None, order=None, compressed=(-1,), quantization=None):
        """It lists what is not zero. `blocks` are sizes by axis, and `compressed` are places in `order`."""
        blocks = blocks or {}
        order = [*(order or range(value.ndim)), *range(value.ndim, value.ndim + len(blocks))]
        split = value.reshape(
            [n for axis, size in enumerate(value.shape) for n in (size // blocks.get(axis, 1), blocks.get(axis, 1))]
        )
        inner = [2 * axis + 1 for axis in (*blocks, *(other for other in range(value.ndim) if other not in blocks))]
        rows = split.transpose(*(2 * axis for axis in order[: value.ndim]), *inner)[None]
        levels = []
        for level in range(len(order)):
            if level in [place % value.ndim for place in compressed]:
                is_listed = (rows != 0).any(tuple(range(2, rows.ndim)))
                levels.append((np.r_[0, is_listed.sum(1).cumsum()], is_listed.nonzero()[1]))
                rows = rows[is_listed]
            else:
                levels.append(rows.shape[1])
                rows = rows.reshape(-1, *rows.shape[2:])
        tensor = self.tensor(value.dtype, quantization, value.shape, data=rows.tobytes())
        self.tensors[tensor]["sparsity"] = {"order": order, "blocked": list(blocks), "levels": levels}
        return tensor

    def like(self, other):
        return self.tensor(self.tensors[other]["type"], self.tensors[other]["quantization"])

    def add(self, operator, *inputs, out=None, intermediates=(), **options):
        """An input is a tensor, None, or a value for a constant. A name that is no builtin's is a custom operator.

        `out` is the result's tensor or a list of them; by default one like the first input. It is returned.
        A custom operator's options go into a flexbuffer, unless they are given as the bytes `stored`.
        """
        inputs = [-1 if x is None else x if type(x) is int else self.constant(x) for x in inputs]
        out = self.like(inputs[0]) if out is None else out
        outputs = out if isinstance(out, list) else [out]
        fields = {"inputs": inputs, "outputs": outputs, "intermediates": intermediates, "options": options}
        self.nodes.append({"operator": operator, **fields})
        return out

    def build(self, *outputs):
        out, self.outputs = flatbuffers.Builder(), outputs
        operators = list(dict.fromkeys(node["operator"] for graph in self.graphs for node in graph.nodes))
        buffers = [_table(out, "Buffer")]
        lists = {
            "OperatorCodes": [_code(out, operator) for operator in operators],
            "Subgraphs": [graph._written(out, operators, buffers) for graph in self.graphs],
            "Buffers": buffers,
            "SignatureDefs": [_signature(out, x.index, *each) for x in self.graphs for each in x.signatures.items()],
        }
        out.Finish(_table(out, "Model", Version=3, **{key: _tables(out, x) for key, x in lists.items()}), b"TFL3")
        return bytes(out.Output())

    def _written(self, out, operators, buffers):
        tensors = [_tensor(out, len(buffers) + index, **fields) for index, fields in enumerate(self.tensors)]
        buffers += [_table(out, "Buffer", Data=_data(out, x["data"])) for x in self.tensors]
        nodes = [_node(out, operators.index(fields["operator"]), **fields) for fields in self.nodes]
        return _table(
            out,
            "SubGraph",
            Tensors=_tables(out, tensors),
            Inputs=_numbers(out, self.inputs),
            Outputs=_numbers(out, self.outputs),
            Operators=_tables(out, nodes),
        )


class InBlocks(NamedTuple):
    """A quantisation, by the tensors that hold it."""

    scales: int
    zero_points: int
    size: int


class Input(NamedTuple):
    array: np.ndarray
    quantization: tuple | None = None


class Constant(Input):
    pass


def window(padding, stride_h, stride_w, activation=0, **others):
    return dict(padding=padding, stride_h=stride_h, stride_w=stride_w, fused_activation_function=activation, **others)


def one_node(operator, inputs, out=1, resizable=False, **options):
    """A file of one node, and its input arrays. All but an `Input` is a constant.

    `out` is a number of results like the first input, or a type, (type, quantization), or a list of those.
    """
    file, arrays, tensors = Builder(), {}, []
    for item in inputs:
        if type(item) is Input:
            arrays[name := f"x{len(arrays)}"] = item.array
            shape = (-1,) * item.array.ndim if resizable else item.array.shape
            tensors.append(file.input(name, shape, item.array.dtype, item.quantization))
        else:
            tensors.append(None if item is None else file.constant(*(item if type(item) is Constant else [item])))
    if isinstance(out, int):
        results = [file.like(tensors[0]) for _ in range(out)]
    else:
        results = [file.tensor(*((y,) if isinstance(y, str) else y)) for y in (out if isinstance(out, list) else [out])]
    return file.build(*file.add(operator, *tensors, out=results, **options)), arrays


def _table(out, kind, **fields):
    getattr(tflite, f"{kind}Start")(out)
    for name, value in fields.items():
        if value is not None:
            getattr(tflite, f"{kind}Add{name}")(out, value)
    return getattr(tflite, f"{kind}End")(out)


def _tables(out, tables):
    out.StartVector(4, len(tables), 4)
    for table in reversed(tables):
        out.PrependUOffsetTRelative(table)
    return out.EndVector()


def _numbers(out, values, dtype=np.int32):
    return out.CreateNumpyVector(np.array(values, dtype).reshape(-1))


def _data(out, data):
    if data is None:
        return None
    out.Prep(16, len(data))
    return out.CreateByteVector(data)


def _signature(out, subgraph, name, sides):
    inputs, outputs = (
        _tables(out, [_table(out, "TensorMap", Name=out.CreateString(key), TensorIndex=x) for key, x in side.items()])
        for side in sides
    )
    fields = {"Inputs": inputs, "Outputs": outputs, "SubgraphIndex": subgraph}
    return _table(out, "SignatureDef", SignatureKey=out.CreateString(name), **fields)


def _field(out, value):
    if isinstance(value, str):
        return out.CreateString(value)
    if isinstance(value, np.ndarray):
        return _numbers(out, value, value.dtype)
    return _numbers(out, value) if isinstance(value, (list, tuple)) else value


def _code(out, operator):
    code = getattr(tflite.BuiltinOperator, operator, tflite.BuiltinOperator.CUSTOM)
    custom = out.CreateString(operator) if code == tflite.BuiltinOperator.CUSTOM else None
    fields = {"CustomCode": custom, "Version": 2 if operator == "BROADCAST_TO" else 1}
    return _table(out, "OperatorCode", DeprecatedBuiltinCode=min(code, 127), BuiltinCode=code, **fields)


def _tensor(out, buffer, type, name, shape, quantization, data, variable, sparsity=None):
    if isinstance(quantization, InBlocks):
        out.StartObject(len(quantization))
        for slot, number in enumerate(quantization):
            out.PrependInt32Slot(slot, number, 0)
        quantization = _table(out, "QuantizationParameters", Details=out.EndObject(), DetailsType=2)
    elif quantization is not None:
        scales, offsets, *axis = quantization
        quantization = _table(
            out,
            "QuantizationParameters",
            Scale=_numbers(out, scales, np.float32),
            ZeroPoint=_numbers(out, np.full(np.size(scales), offsets) if np.ndim(offsets) == 0 else offsets, np.int64),
            QuantizedDimension=axis[0] if axis else None,
        )
    return _table(
        out,
        "Tensor",
        Name=out.CreateString(name),
        Shape=_numbers(out, [1 if size == -1 else size for size in shape]),
        ShapeSignature=_numbers(out, shape) if -1 in shape else None,
        Type=_TYPES[type],
        Buffer=buffer,
        Quantization=quantization,
        IsVariable=variable,
        Sparsity=sparsity and _sparsity(out, **sparsity),
    )


def _sparsity(out, order, blocked, levels):
    def metadata(level):
        if isinstance(level, int):
            return _table(out, "DimensionMetadata", DenseSize=level)
        fields = {}
        for name, values in zip(("ArraySegments", "ArrayIndices"), level):
            dtype = np.dtype({"uint8": "uint8", "uint16": "uint16"}.get(np.asarray(values).dtype.name, "int32"))
            kind = f"{dtype.name.capitalize()}Vector"
            fields[name] = _table(out, kind, Values=_numbers(out, values, dtype))
            fields[f"{name}Type"] = getattr(tflite.SparseIndexVector, kind)
        return _table(out, "DimensionMetadata", Format=tflite.DimensionType.SPARSE_CSR, **fields)

    fields = {"TraversalOrder": _numbers(out, order), "BlockMap": _numbers(out, blocked)}
    return _table(out, "SparsityParameters", DimMetadata=_tables(out, list(map(metadata, levels))), **fields)


def _node(out, code, operator, inputs, outputs, intermediates, options):
    kind = _OPTIONS.get(operator) or _BY_LOWER_NAME.get(f"{operator.replace('_', '').lower()}options")
    custom = None
    if options and not hasattr(tflite.BuiltinOperator, operator):
        custom, options = options.get("stored", None) or bytes(flexbuffers.Dumps(options)), {}
    fields = {accessors(getattr(tflite, kind))[name]: _field(out, value) for name, value in options.items()}
    union = "BuiltinOptions2" if hasattr(tflite.BuiltinOptions2, kind or "") else "BuiltinOptions"
    stored = {union: _table(out, kind, **fields), f"{union}Type": getattr(getattr(tflite, union), kind)} if kind else {}
    return _table(
        out,
        "Operator",
        OpcodeIndex=code,
        Inputs=_numbers(out, inputs),
        Outputs=_numbers(out, outputs),
        Intermediates=_numbers(out, intermediates),
        CustomOptions=_data(out, custom),
        **stored,
    )


class LiteRT:
    """The reference kernels. State carries on from run to run, as it does in LiteRT."""

    def __init__(self, content, kernels="BUILTIN_REF", **options):
        module = peer("ai_edge_litert.interpreter")
        self.interpreter = module.Interpreter(
            model_content=content, experimental_op_resolver_type=module.OpResolverType[kernels], **options
        )

    def run(self, inputs):
        interpreter = self.interpreter
        indices = {details["name"]: details["index"] for details in interpreter.get_input_details()}
        for name, array in inputs.items():
            interpreter.resize_tensor_input(indices[name], array.shape)
        interpreter.allocate_tensors()
        for name, array in inputs.items():
            interpreter.set_tensor(indices[name], array)
        interpreter.invoke()
        # LiteRT hands out no tensor that turned empty while it ran.
        return {
            y["name"]: interpreter.get_tensor(y["index"]) if y["shape"].all() else np.empty(y["shape"], y["dtype"])
            for y in interpreter.get_output_details()
        }

    def reset(self):
        self.interpreter.allocate_tensors()
        self.interpreter.reset_all_variables()
