import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    params: dict[str, Any]
    inputs: dict[str, Array]
    outputs: dict[str, Array]

    def expect(self, role: str, got: Array, tolerance: float = 0) -> None:
        """|got - want| <= tolerance * (1 + |want|)"""
        want = self.outputs[role]
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            raise AssertionError(f"{role} is {got.dtype} {got.shape}; expected {want.dtype} {want.shape}")
        np.testing.assert_allclose(got.astype(float), want.astype(float), tolerance, tolerance, err_msg=role)

    def expect_within_a_step(self, role: str, got: Array) -> None:
        np.testing.assert_allclose(got.astype(int), self.outputs[role], rtol=0, atol=1, err_msg=role)

    def execute(self, workload: type[ann.Workload], params: Any, *roles: str) -> Array:
        """The output for those of the inputs that an Arm NN case has, each with the quantisation that it gives."""
        y = np.empty_like(self.outputs["output"], order="C")
        inputs = [self._handle(role, np.ascontiguousarray(self.inputs[role])) for role in roles if role in self.inputs]
        workload(ann.QueueDescriptor(params, inputs, [self._handle("output", y)])).execute()
        return y

    def _handle(self, role: str, array: Array) -> ann.TensorHandle:
        p = self.params
        quantization = ann.Quantization(p[f"{role}_scale"], p[f"{role}_offset"]) if f"{role}_scale" in p else None
        return ann.TensorHandle(array, ann.TensorInfo(array.shape, array.dtype, quantization=quantization))


Replayer = Callable[[Case], None]
REPLAYERS: dict[str, Replayer] = {}


def replays(op: str) -> Callable[[Replayer], Replayer]:
    return lambda function: REPLAYERS.setdefault(op, function)


def read_cases(path: Path) -> list[Case]:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        index = json.loads(str(arrays["index"]))
    except (KeyError, OSError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise ann.ParseError(f"{path} is not a vector file: {error}") from None

    def by_role(keys: dict[str, str]) -> dict[str, Array]:
        return {role: arrays[key] for role, key in keys.items()}

    return [Case(c["name"], c["op"], c["params"], by_role(c["inputs"]), by_role(c["outputs"])) for c in index]
