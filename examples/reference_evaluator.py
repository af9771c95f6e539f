"""Workloads inside someone else's graph runner: ONNX's ReferenceEvaluator, on the operators of a style network.

The runner owns the graph and every tensor. Each node configures one workload on open sizes, which packs its weights
once, and then only binds the runner's arrays and the calling thread's scratch. Several threads may run one evaluator.
"""

import threading

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

import armnn_py as ann

_this_thread = threading.local()


def scratch(nbytes):
    """One block for each thread, which all nodes share, since they run in turn."""
    if not hasattr(_this_thread, "scratch") or len(_this_thread.scratch) < nbytes:
        _this_thread.scratch = bytearray(nbytes)
    return _this_thread.scratch


class WorkloadNode(OpRun):
    op_domain = ""
    constants = frozenset()  # the names of the graph's initializers, which a workload may pack

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.workloads = {}

    def execute(self, params, *inputs):
        key = params, *((x.ndim, x.dtype) for x in inputs)
        if key not in self.workloads:
            self.workloads[key] = self.configure(params, inputs)
        workload = self.workloads[key]
        outputs = [np.empty(y.shape, y.data_type.dtype) for y in workload.infer_outputs(inputs)]
        workload.execute(inputs, outputs, scratch(workload.scratch_size_for(inputs)))
        return tuple(outputs)

    def configure(self, params, inputs):
        reads = [
            ann.TensorHandle(x, constant=True)
            if name in self.constants
            else ann.TensorHandle(info=ann.TensorInfo([None] * x.ndim, x.dtype))
            for name, x in zip(self.onnx_node.input, inputs)
        ]
        writes = [ann.TensorHandle(info=y) for y in ann.CpuAcc.infer_outputs([x.info for x in reads], params)]
        return ann.CpuAcc.create_workload(ann.QueueDescriptor(params, reads, writes), name=self.onnx_node.name)


def pairs(pads):
    """ONNX lists all the amounts before, then all those after."""
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :]))


class Conv(WorkloadNode):
    def _run(self, x, w, b=None, *, auto_pad, dilations, group, kernel_shape, pads, strides):
        padding = {"NOTSET": pairs(pads) if pads else 0, "SAME_UPPER": "same"}.get(auto_pad, auto_pad)
        params = ann.ConvolutionDescriptor(
            strides=strides or 1, dilations=dilations or 1, padding=padding, groups=group
        )
        return self.execute(params, x, w, *([] if b is None else [b]))


class InstanceNormalization(WorkloadNode):
    def _run(self, x, scale, bias, *, epsilon):
        return self.execute(ann.InstanceNormalizationDescriptor(eps=epsilon), x, scale, bias)


class Pad(WorkloadNode):
    def _run(self, x, pads, value=None, *, mode):
        params = ann.PadDescriptor(padding=pairs(pads), mode=mode, value=0 if value is None else value.item())
        return self.execute(params, x)


class Resize(WorkloadNode):
    def _run(self, x, roi, scales, *, mode, nearest_mode, coordinate_transformation_mode, **others):
        if mode != "nearest" or others.get("axes"):
            raise NotImplementedError("this example resizes only to the nearest pixel, by a factor for every axis")
        params = ann.ResamplingDescriptor(
            factors=scales.tolist(),
            axes=range(x.ndim),
            nearest_mode=nearest_mode,
            coordinate_mode=coordinate_transformation_mode,
        )
        return self.execute(params, x)


class Relu(WorkloadNode):
    def _run(self, x):
        return self.execute(ann.ActivationDescriptor(function="relu"), x)


class Sigmoid(WorkloadNode):
    def _run(self, x):
        return self.execute(ann.ActivationDescriptor(function="sigmoid"), x)


class Add(WorkloadNode):
    def _run(self, a, b):
        return self.execute(ann.ElementwiseBinaryDescriptor(operation="add"), a, b)


def evaluator(path):
    """Any other operator is left to the evaluator's own NumPy."""
    model = onnx.load(path)
    runner = ReferenceEvaluator(model, new_ops=WorkloadNode.__subclasses__())
    constants = {stored.name for stored in model.graph.initializer}
    for node in runner.rt_nodes_:
        node.constants = constants
    return runner
