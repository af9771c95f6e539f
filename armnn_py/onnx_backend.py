"""ONNX's standard back-end interface, for its test suite and for tools that are written against it.

outputs = armnn_py.onnx_backend.prepare(onnx.load(path)).run([x])
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx.backend.base import BackendRep, namedtupledict

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.model import Model
from armnn_py.model.loading import load

__all__ = ["prepare", "run_model", "supports_device"]


class PreparedModel(BackendRep):
    def __init__(self, model: Model) -> None:
        self.model = model
        self._outputs = namedtupledict("Outputs", list(model.outputs))

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a dict by name, a list in the model's order, or the only array. The result has both kinds of index."""
        if not isinstance(inputs, Mapping):
            arrays = [inputs] if isinstance(inputs, (np.ndarray, np.generic)) else list(inputs)
            if len(arrays) != len(self.model.inputs):
                raise InvalidArgumentError(f"there are {len(arrays)} inputs; expected {list(self.model.inputs)}")
            inputs = dict(zip(self.model.inputs, arrays))
        return self._outputs(*self.model.run(inputs).values())


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> PreparedModel:
    """`options` are those of `armnn_py.load`. The tolerances that ONNX's test runner passes along are ignored."""
    if not supports_device(device):
        raise UnsupportedError(f"the device is {device!r}; only CPU is supported")
    options = {name: value for name, value in options.items() if name not in ("atol", "rtol")}
    return PreparedModel(load(model, **options))


def run_model(model: onnx.ModelProto, inputs: Any, device: str = "CPU", **options: Any) -> tuple[Any, ...]:
    return prepare(model, device, **options).run(inputs)
