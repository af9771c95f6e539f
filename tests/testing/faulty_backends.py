"""The example's instance normalization, each time with one of the usual faults."""

import ctypes
import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from plain_backend import PlainInstanceNormalizationWorkload as Sound

import armnn_py as ann


def around(change):
    """The workload that calls `change(execute, inputs, outputs)` in place of the sound `execute`."""

    class Faulty(Sound):
        @classmethod
        def configure(cls, params, info, context):
            execute = Sound.configure(params, info, context)
            return lambda inputs, outputs: change(execute, inputs, outputs)

    return Faulty


class OnePass(Sound):
    @staticmethod
    def moments(x, axes):
        mean = x.mean(axes, keepdims=True)
        return mean, np.maximum((x * x).mean(axes, keepdims=True) - mean * mean, 0)


class IgnoredLayout(Sound):
    @classmethod
    def configure(cls, params, info, context):
        return super().configure(dataclasses.replace(params, data_layout="NCHW"), info, context)


class KeepsFirstGamma(Sound):
    @classmethod
    def configure(cls, params, info, context):
        execute, affine = super().configure(params, info, context), {}
        return lambda inputs, outputs: execute([inputs[0], *affine.setdefault("kept", inputs[1:])], outputs)


class NothingAccepted(Sound):
    @classmethod
    def check_support(cls, params, info):
        raise ann.UnsupportedError("not today")


@around
def SkippedTail(execute, inputs, outputs):
    execute(inputs, [result := np.empty_like(outputs[0])])
    whole_vectors = result.size // 4 * 4
    outputs[0].reshape(-1)[:whole_vectors] = result.reshape(-1)[:whole_vectors]


@around
def WritePastEnd(execute, inputs, outputs):
    execute(inputs, outputs)
    ctypes.memset(outputs[0].ctypes.data + outputs[0].nbytes, 0, -outputs[0].nbytes % 16)


@around
def ReadPastEnd(execute, inputs, outputs):
    ctypes.string_at(inputs[0].ctypes.data, inputs[0].nbytes + -inputs[0].nbytes % 16)
    execute(inputs, outputs)


@around
def ChangedInput(execute, inputs, outputs):
    execute(inputs, outputs)
    if len(inputs) > 1:
        inputs[1][0] = 0


@around
def ClearsOutputFirst(execute, inputs, outputs):
    outputs[0][...] = 0
    execute(inputs, outputs)


@around
def RestoresInput(execute, inputs, outputs):
    execute(inputs, outputs)
    for _ in range(2):
        np.negative(inputs[0], out=inputs[0])


@around
def Raises(execute, inputs, outputs):
    if inputs[0].shape[-1] > 32:
        raise OSError("the device's buffer is too small")
    execute(inputs, outputs)


@around
def Hangs(execute, inputs, outputs):
    if inputs[0].shape[-1] == 67 and inputs[0].size < 2000:
        threading.Event().wait()
    execute(inputs, outputs)


# A forked process would wait for this thread for ever.
DRIVER = ThreadPoolExecutor(1)
DRIVER.submit(int).result()


@around
def OnDriver(execute, inputs, outputs):
    DRIVER.submit(execute, inputs, outputs).result()


def __getattr__(name):
    """What the entry points name: `XBackend` has only the workload `X`."""
    if not name.endswith("Backend"):
        raise AttributeError(name)
    return ann.WorkloadFactory(name.removesuffix("Backend"), [globals()[name.removesuffix("Backend")]])
