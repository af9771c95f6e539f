import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py import ParseError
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
        raise ParseError(f"{path} is not a vector file: {error}") from None

    def by_role(keys: dict[str, str]) -> dict[str, Array]:
        return {role: arrays[key] for role, key in keys.items()}

    return [Case(c["name"], c["op"], c["params"], by_role(c["inputs"]), by_role(c["outputs"])) for c in index]
