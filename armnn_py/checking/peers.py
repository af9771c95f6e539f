"""Runs a model's file in ONNX Runtime or LiteRT, and gives the tensors that a comparison wants."""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.definition import Definition
from armnn_py.graph.graph import Tensor
from armnn_py.model.compiled import Compiled
from armnn_py.model.loading import ModelFile, is_tflite
from armnn_py.tensor import Array

Values = dict[Tensor, Array]


def run_onnxruntime(model: Compiled, definition: Definition, inputs: Mapping[str, Array], wanted: Values) -> Values:
    if not isinstance(model.origin, ModelFile) or is_tflite(content := model.origin.whole()):
        raise InvalidArgumentError("onnxruntime runs only ONNX files, and this model is not from one")
    onnxruntime = _imported("onnxruntime", "onnxruntime")
    import onnx

    proto = onnx.load_model_from_string(content)
    tensors = {name: tensor for name, tensor in definition.names.items() if tensor in wanted}
    declared = {value.name for value in proto.graph.output}
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors if name not in declared)
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 4  # Its errors are raised as well.
    # Without this, its products of bytes saturate at 16 bits on an x86 CPU that lacks VNNI.
    settings.add_session_config_entry("session.x64quantprecision", "1")
    with _running("onnxruntime"):
        session = onnxruntime.InferenceSession(proto.SerializeToString(), settings, ["CPUExecutionProvider"])
        return dict(zip(tensors.values(), session.run(list(tensors), dict(inputs))))


def run_litert(model: Compiled, definition: Definition, inputs: Mapping[str, Array], wanted: Values) -> Values:
    """With its reference kernels, which define what TFLite's integers are."""
    if not isinstance(model.origin, ModelFile) or not is_tflite(content := model.origin.whole()):
        raise InvalidArgumentError("litert runs only TFLite files, and this model is not from one")
    litert = _imported("ai_edge_litert.interpreter", "ai-edge-litert")
    from armnn_py.importers.tflite.file import File
    from armnn_py.importers.tflite.signatures import chosen_signature

    ports = chosen_signature(File(content), signature := model.settings.signature)
    indices = {tensor: int(index) for index, tensor in definition.names.items()}
    indices |= {definition.graph.outputs[name]: index for name, index in ports.outputs.items()}
    with _running("litert"):
        interpreter = litert.Interpreter(
            model_content=content,
            experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=True,
        )
        if signature is not None:
            # It refuses to hand out tensors while a runner is alive.
            interpreter.get_signature_runner(signature)(**inputs)
        else:
            for name, index in ports.inputs.items():
                interpreter.resize_tensor_input(index, inputs[name].shape)
            interpreter.allocate_tensors()
            for name, index in ports.inputs.items():
                interpreter.set_tensor(index, inputs[name])
            interpreter.invoke()
        # It hands out no empty tensor either.
        held = (tensor for tensor in indices if tensor in wanted and wanted[tensor].size)
        return {tensor: interpreter.get_tensor(indices[tensor], ports.subgraph) for tensor in held}


PEERS: dict[object, Callable[[Compiled, Definition, Mapping[str, Array], Values], Values]] = {
    "onnxruntime": run_onnxruntime,
    "litert": run_litert,
}


def _imported(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError(f"{package} is not installed, or cannot be imported: {error}") from None


@contextlib.contextmanager
def _running(peer: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Their errors have no other base in common.
        raise UnsupportedError(f"{peer} cannot run this model: {' '.join(str(error).split())}") from error
