"""A script as PyArmNN's users write them: `python pyarmnn_script.py MODULE INPUT.npy MODEL.tflite`. It prints JSON."""

import copy
import importlib
import json
import sys

import numpy as np


def describe(info):
    names = ["DataType", "NumElements", "NumDimensions", "NumBytes", "QuantizationScale", "QuantizationOffset"]
    fields = {name: getattr(info, f"Get{name}")() for name in names}
    return {"shape": list(info.GetShape()), "last": info.GetShape()[1], "text": f"{info} {info.GetShape()}", **fields}


def made_by_hand(ann):
    """Infos, tensors and options, in the forms that PyArmNN 20.08 has."""
    info = ann.TensorInfo(ann.TensorShape((2, 3)), ann.DataType_QSymmS8, 0.1, 3)
    changed, floats = ann.TensorInfo(info), ann.TensorInfo(ann.TensorShape((1, 4)), ann.DataType_Float32)
    changed.GetShape()[0] = 5
    changed.SetQuantizationOffset(-1)
    matches = [info.IsTypeSpaceMatch(other) for other in (info, changed, floats)]
    floats.SetShape(ann.TensorShape((2, 2)))
    floats.SetDataType(ann.DataType_QSymmS16)
    floats.SetQuantizationScale(0.3)
    tensor = ann.Tensor(info)
    views = [ann.Tensor(tensor), copy.copy(tensor), ann.ConstTensor(tensor)]
    tensor.get_memory_area()[:] = range(6)
    options = [ann.OptimizerOptions(False, True), ann.OptimizerOptions(False, False, False, True)]
    properties = [ann.INetworkProperties(*flags) for flags in ((), (True,), (False, True), (True, True))]
    return {
        "infos": [describe(each) for each in (info, changed, floats)],
        "matches": matches,
        "tensors": [(str(view), view.get_memory_area().tolist()) for view in views],
        "empty": [ann.Tensor().GetNumBytes(), ann.ConstTensor().GetNumElements()],
        "options": [(each.m_ReduceFp32ToFp16, each.m_Debug, each.m_ImportEnabled) for each in options],
        "properties": [(each.m_ImportEnabled, each.m_ExportEnabled) for each in properties],
    }


def run(ann, x, path):
    parser = ann.ITfLiteParser()
    network = parser.CreateNetworkFromBinaryFile(path)
    graph = parser.GetSubgraphCount() - 1
    names = parser.GetSubgraphInputTensorNames(graph), parser.GetSubgraphOutputTensorNames(graph)
    source = parser.GetNetworkInputBindingInfo(graph, names[0][0])
    result = parser.GetNetworkOutputBindingInfo(graph, names[1][0])

    runtime = ann.IRuntime(ann.CreationOptions())
    backends = [ann.BackendId("CpuAcc"), ann.BackendId("CpuRef")]
    optimized, messages = ann.Optimize(network, backends, runtime.GetDeviceSpec(), ann.OptimizerOptions())
    network_id, message = runtime.LoadNetwork(optimized)
    outputs = ann.make_output_tensors([result])
    runtime.EnqueueWorkload(network_id, ann.make_input_tensors([source], [x]), outputs)
    [y] = ann.workload_tensors_to_ndarray(outputs)
    loaded = runtime.GetInputTensorInfo(network_id, source[0]), runtime.GetOutputTensorInfo(network_id, result[0])
    runtime.UnloadNetwork(network_id)

    values = [-1e6, -2.5, -0.35, 0.05, 0.25, 0.49999997, 2.5, 300.0]
    types = ["uint8", "int8", "int16", "int32"]
    return {
        "names": names,
        "made_by_hand": made_by_hand(ann),
        "version_parts": ann.GetVersion().split(".")[:2] == [ann.GetMajorVersion(), ann.GetMinorVersion()],
        "messages": [messages, message],
        "infos": [describe(info) for info in (source[1], result[1], *loaded)],
        "has_one_version": ann.GetVersion() == ann.ARMNN_VERSION,
        "is_quantized": source[1].IsQuantized(),
        "codes": [ann.DataType_Float32, ann.DataType_QAsymmU8, ann.DataType_QAsymmS8, ann.DataType_Signed32],
        "quantized": [ann.quantize(v, scale, 3, name) for v in values for scale in (1, 0.1) for name in types],
        "dequantized": [ann.dequantize(v, 0.1, 3, name) for v in (0, 7, 127) for name in types],
        "output": [y.dtype.name, y.shape, outputs[0][1].get_memory_area().shape],
        "y": y.tolist(),
    }


if __name__ == "__main__":
    print(json.dumps(run(importlib.import_module(sys.argv[1]), np.load(sys.argv[2]), sys.argv[3])))
